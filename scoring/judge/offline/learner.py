"""Learning a criterion from people's verdicts, and how well that does on each verdict when it is left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohorts.rubric import CriterionSpec
from scoring.judge.offline.cuts import Chances, chances
from scoring.judge.offline.features import ROLES, Features, features_of_sentences
from scoring.judge.offline.learned import Learned, Sign
from scoring.judge.offline.matching import Match, matching_check
from scoring.judge.offline.regression import Rows, regress
from scoring.judge.offline.vectors import SentenceModel
from scoring.judge.offline.wording import read_wording
from scoring.judge.verdicts import JudgesVerdict, Verdict

FEWEST_EACH_WAY = 3
# The larger the noise, the less a row is trusted.
SHOWN, ABSENT, UNREAD, OWN_EXAMPLE, LIBRARY_EXAMPLE = 0.2, 0.4, 2.0, 0.4, 2.0
MOST_LIBRARY_EXAMPLES = 30
# Right answers less this many for each wrong one. A sign must reach LEAST_MERIT of its calls, on either side.
COST_OF_A_MISTAKE, LEAST_MERIT = 2, 0.1
# Under a condition, a call without the behaviour may fail or not apply. It takes this many to say that all fail.
FEWEST_UNDER_A_CONDITION, CLEAR_MAJORITY = 8, 0.8
OPPOSITE: dict[Verdict, Verdict] = {"pass": "fail", "fail": "pass"}


@dataclass(frozen=True, eq=False)
class Marked:
    """A person's verdict on a call, with the turns that show it. If `denied`, only that those turns do not show it."""

    call: Features
    verdict: Verdict
    turns: tuple[int, ...] = ()
    denied: bool = False

    def agrees(self, verdict: JudgesVerdict) -> bool:
        return (verdict == self.verdict) != self.denied


@dataclass(frozen=True)
class HeldOut:
    """How the marked calls fared, each judged by what was learned without it."""

    right: int = 0
    wrong: int = 0
    unsure: int = 0

    @property
    def calls(self) -> int:
        return self.right + self.wrong + self.unsure


@dataclass(frozen=True)
class Attempt:
    """A sign, whether or not it is good enough to use. One with no `merit` only ranks turns."""

    sign: Sign
    held_out: dict[Marked, float]
    merit: float = 0
    chances: Chances | None = None


class Learner:
    def __init__(self, criterion: CriterionSpec, marked: Sequence[Marked], model: SentenceModel) -> None:
        self.criterion, self.marked, self.model = criterion, marked, model
        self.wording = read_wording(criterion.wording)
        self._attempts: dict[tuple[Verdict, int], Attempt] = {}

    @cached_property
    def match(self) -> Match | None:
        return None if self.wording.is_exact else matching_check(self.model, self.wording)

    @property
    def visible(self) -> Verdict:
        """The verdict that a turn can show, going by the wording."""
        return "fail" if (self.match or self.wording).forbids else "pass"

    @property
    def has_enough(self) -> bool:
        """Whether there are verdicts enough to try, on both sides of one of them."""
        return any(_enough(verdict, self.marked) for verdict in {each.verdict for each in self.marked})

    @cached_property
    def chosen(self) -> list[Attempt]:
        """The best sign, then the best among the calls without it. A third verdict needs no sign."""
        chosen: list[Attempt] = []
        left = self.marked
        while len(chosen) < 2:
            named = {each.verdict for each in left if each.turns and not each.denied}
            verdicts = sorted((named | {self.visible}) - {each.sign.verdict for each in chosen})
            tried = [self.attempt(verdict, left) for verdict in verdicts if _enough(verdict, left)]
            if not tried or (best := max(tried, key=lambda each: each.merit)).merit < LEAST_MERIT:
                break
            chosen.append(best)
            left = [each for each in left if each.verdict != best.sign.verdict]
        return chosen

    @cached_property
    def learned(self) -> Learned | None:
        signs = tuple(each.sign for each in self.chosen)
        return Learned(signs=signs, otherwise=self._otherwise([sign.verdict for sign in signs])) if signs else None

    def held_out(self) -> HeldOut:
        if (learned := self.learned) is None:
            return HeldOut(unsure=len(self.marked))
        scores = {each.sign.verdict: each.held_out for each in self.chosen}

        def fare(marked: Marked) -> str:
            verdict, near = learned.outcome(lambda sign: scores[sign.verdict].get(marked) or sign.score(marked.call))
            if marked.denied and near is None:
                return "right"
            return "unsure" if verdict == "unsure" else "right" if marked.agrees(verdict) else "wrong"

        return HeldOut(**Counter(map(fare, self.marked)))

    def attempt(self, verdict: Verdict, among: Sequence[Marked]) -> Attempt:
        if (verdict, len(among)) not in self._attempts:
            self._attempts[verdict, len(among)] = self._attempt(verdict, among)
        return self._attempts[verdict, len(among)]

    def _attempt(self, verdict: Verdict, among: Sequence[Marked]) -> Attempt:
        role = self._role(verdict, among)
        rows = {each: own for each in among if (own := _rows(each, verdict, role))}
        shown = np.array([each.shows for each in rows.values()], dtype=bool)
        weights, without = regress(list(rows.values()), self._given(verdict, role, is_blind=not shown.any()))
        held_out = {each: _highest(each, role, fit) for each, fit in zip(rows, without, strict=True)}
        scores = np.array(list(held_out.values()))
        likely = chances(scores, shown) if min(shown.sum(), (~shown).sum()) >= FEWEST_EACH_WAY else None
        found = likely.cuts if likely else None
        low, high = found or (0, 0)
        sign = Sign(
            verdict=verdict, role=role, weights=weights.astype("<f2").tobytes(), absent_below=low, shown_from=high
        )
        if found is None:
            return Attempt(sign, held_out)
        said = (scores >= high).astype(int) - (scores < low)
        points = np.select([said == 0, (said > 0) == shown], [0, 1], -COST_OF_A_MISTAKE)
        return Attempt(sign, held_out, float(points[shown].mean() + points[~shown].mean()) / 2, likely)

    def _role(self, verdict: Verdict, among: Sequence[Marked]) -> str:
        """The speaker that the wording is about, unless people mostly point at another."""
        named = [each for each in among if each.verdict == verdict and each.turns and not each.denied]
        counts = {
            role: sum(np.isin(each.call.turns[each.call.of(role)], each.turns).any() for each in named)
            for role in ROLES
        }
        return self.wording.role if 2 * counts[self.wording.role] >= len(named) else max(ROLES, key=counts.__getitem__)

    def _given(self, verdict: Verdict, role: str, *, is_blind: bool) -> list[Rows]:
        """The author's examples and the library's. With no example at all, the wording is a first lead."""
        own = {"pass": self.criterion.examples.met, "fail": self.criterion.examples.broken}
        sentences = [(own.get(verdict, ()), True, OWN_EXAMPLE)]
        sentences += [(texts, False, OWN_EXAMPLE) for other, texts in own.items() if other != verdict]
        if self.match and verdict == self.visible and role == "agent":
            says = self.match.check.says
            sentences.append((says[:: len(says) // MOST_LIBRARY_EXAMPLES + 1], True, LIBRARY_EXAMPLE))
        if is_blind:
            sentences.append(((self.wording.behaviour, *self.wording.phrases), True, LIBRARY_EXAMPLE))
        return [
            Rows(
                features_of_sentences(texts, self.model).rows(np.arange(len(texts))), shows, np.full(len(texts), noise)
            )
            for texts, shows, noise in sentences
            if texts
        ]

    def _otherwise(self, signed: list[Verdict]) -> JudgesVerdict:
        rest = Counter(each.verdict for each in self.marked if not each.denied and each.verdict not in signed)
        expected = OPPOSITE.get(signed[0]) if len(signed) == 1 else None
        if expected and rest.total() < FEWEST_EACH_WAY:
            is_open = self.wording.is_conditional and expected == "fail"
            return "unsure" if is_open else expected
        if not rest:
            return "unsure"
        verdict, count = rest.most_common(1)[0]
        is_open = self.wording.is_conditional and verdict == "fail" and count < FEWEST_UNDER_A_CONDITION
        return verdict if count >= CLEAR_MAJORITY * rest.total() and not (is_open and len(signed) == 1) else "unsure"


def _enough(verdict: Verdict, among: Sequence[Marked]) -> bool:
    sides = Counter(each.agrees(verdict) for each in among if each.verdict == verdict or not each.denied)
    return min(sides[True], sides[False]) >= FEWEST_EACH_WAY


def _rows(marked: Marked, verdict: Verdict, role: str) -> Rows | None:
    """None where the call says nothing about this verdict in this speaker's turns."""
    places = marked.call.of(role)
    named = np.isin(marked.call.turns[places], marked.turns)
    if not len(places) or (marked.denied and (marked.verdict != verdict or not named.any())):
        return None
    if marked.denied:
        return Rows(marked.call.rows(places), False, np.where(named, ABSENT, UNREAD))
    shows = marked.verdict == verdict
    places = places[named] if shows and named.any() else places
    return Rows(marked.call.rows(places), shows, np.full(len(places), SHOWN if shows else ABSENT))


def _highest(marked: Marked, role: str, weights: np.ndarray) -> float:
    return float(marked.call.scores(weights)[marked.call.of(role)].max())
