"""Finding a behaviour in speech from sentences that show it. The library's checks and authors' examples share this."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scoring.judge.dialogue import Line
from scoring.judge.language import is_mostly_english
from scoring.judge.offline.finding import Found
from scoring.judge.offline.library import checks
from scoring.judge.offline.passages import Passages, nameless
from scoring.judge.offline.vectors import SentenceModel, values_in, with_shapes
from scoring.judge.text import quoted

# A sentence scores about 1 where it is an example and 0 where it is a counter-example. Between these, it is unsure.
SHOWN, ABSENT, ABSENT_IF_OPEN_ENDED = 0.55, 0.2, 0.12
# Nothing is absent while a sentence resembles an example. The fewer they are, the wider the gaps between them.
RESEMBLES_ONE, RESEMBLES_STEP, MANY_EXAMPLES = 0.17, 0.045, 10
CLEARLY_NEARER = 0.15
# Another check's sentence may show this behaviour too: the nearest are left out, and the rest are trusted less.
MAY_OVERLAP = 0.6
NOISE, NOISE_OF_OTHERS = 0.05, 0.4
LIKELIEST = 3


@dataclass(frozen=True, eq=False)
class Detector:
    """Kernel ridge regression, with a weight for each sentence of the library and each example."""

    model: SentenceModel
    passages: Passages
    examples: np.ndarray
    own: np.ndarray
    weights: np.ndarray

    def scores(self, rows: np.ndarray) -> np.ndarray:
        library = _library(self.model)[1]
        return np.hstack([_kernel(rows, library), _kernel(rows, self.own)]) @ self.weights

    def look(self, lines: Sequence[Line], *, open_ended: bool = False, shown_at: float = SHOWN) -> Found:
        pieces = [(line, text) for line in lines for text in self.passages.of(line)]
        texts = [text for _, text in pieces]
        pieces += [piece for piece in pieces if nameless(piece[1]) != piece[1]]
        texts += [nameless(text) for _, text in pieces[len(texts) :]]
        rows = with_shapes(texts, self.model.meanings(texts))
        scores = self.scores(rows)
        ranked = [(pieces[index], scores[index]) for index in np.argsort(-scores, kind="stable")]
        if shown := [piece for piece, score in ranked if score >= shown_at]:
            turns = tuple(sorted({line.number for line, _ in shown}))
            return Found(True, f"The {shown[0][0].turn.role} said {quoted(shown[0][1])}.", turns)
        cut = ABSENT_IF_OPEN_ENDED if open_ended else ABSENT
        scores = np.where(self._resemble(rows), np.maximum(scores, cut), scores)
        if near := [pieces[index] for index in np.argsort(-scores, kind="stable") if scores[index] >= cut]:
            turns = tuple(sorted(list(dict.fromkeys(line.number for line, _ in near))[:LIKELIEST]))
            return Found(None, f"The nearest that the {near[0][0].turn.role} came was {quoted(near[0][1])}.", turns)
        if not is_mostly_english(lines):
            return Found(None, "Some of the speech is not in English.")
        return Found(False, "Nothing like it was said.")

    def _resemble(self, rows: np.ndarray) -> np.ndarray:
        """About as near to an example as to any counter-example, or holding the kind of value that most hold."""
        nearest = (rows @ self.examples.T).max(axis=1)
        usual = (values_in(self.examples).mean(axis=0) > 0.5) & values_in(rows)
        near = nearest >= RESEMBLES_ONE + RESEMBLES_STEP * min(len(self.examples), MANY_EXAMPLES)
        return (near & ((rows @ self.own.T).max(axis=1) < nearest + CLEARLY_NEARER)) | usual.any(axis=1)


@lru_cache(maxsize=1024)
def detector(model: SentenceModel, says: tuple[str, ...], unlike: tuple[str, ...], role: str = "agent") -> Detector:
    places, library = _library(model)
    texts = list(dict.fromkeys([*says, *unlike]))
    own = _rows(model, texts)
    examples = own[: len(set(says))]
    nearness = (library @ examples.T).max(axis=1)
    ordinary = [places[text] for text in checks()[role].says]
    spoken = {places[text] for each in checks().values() for text in each.says}
    # An author's example may well be what is ordinary elsewhere.
    plain = [row for row in ordinary if nearness[row] < MAY_OVERLAP or (says[0] in places and nearness[row] < 0.99)]
    others = [row for row in sorted(spoken - set(ordinary)) if nearness[row] < MAY_OVERLAP]
    known = np.vstack([library[plain + others], own])
    noise = [NOISE] * len(plain) + [NOISE_OF_OTHERS] * len(others) + [NOISE] * len(own)
    wanted = [0.0] * len(plain + others) + [float(text in says) for text in texts]
    weights = np.zeros(len(library) + len(own), dtype=np.float32)
    weights[[*plain, *others, *range(len(library), len(weights))]] = np.linalg.solve(
        _kernel(known, known) + np.diag(noise), wanted
    )
    return Detector(model, Passages(says), examples, own, weights)


def look_for(model: SentenceModel, name: str, lines: Sequence[Line], *, shown_at: float = SHOWN) -> Found:
    check = checks()[name]
    found = detector(model, check.says, check.unlike, "agent" if check.wordings else "caller")
    return found.look(lines, open_ended=check.open_ended, shown_at=shown_at)


@lru_cache(maxsize=2)
def _library(model: SentenceModel) -> tuple[dict[str, int], np.ndarray]:
    texts = list(dict.fromkeys(text for check in checks().values() for text in (*check.says, *check.unlike)))
    return {text: row for row, text in enumerate(texts)}, with_shapes(texts, model.stored_meanings(texts))


def _rows(model: SentenceModel, texts: list[str]) -> np.ndarray:
    places, library = _library(model)
    return np.vstack(
        [library[places[text]] if text in places else with_shapes([text], model.meanings([text])) for text in texts]
    )


def _kernel(rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.exp(rows @ known.T - 1)
