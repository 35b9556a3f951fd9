"""A call as numbers to learn from: each passage's meaning and words, with its turn and the turns around it."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from scoring.judge.dialogue import Dialogue, sentence
from scoring.judge.offline.passages import LONG_SENTENCE, Passages
from scoring.judge.offline.vectors import SENTENCES_REMEMBERED, SentenceModel, with_shapes
from scoring.judge.vocabulary import term

# Raise it with any change here. What was learned from other features then lapses.
FEATURES_REVISION = 1
ROLES = ("agent", "caller", "other")
# Words and pairs of words are hashed into these, so that a row has one length and holds no text.
WORD_SLOTS, MOST_GRAMS = 1024, 2 * LONG_SENTENCE + 1
WORDS, TURN, BEFORE, AFTER, CONSTANT = 0.8, 0.6, 0.6, 0.4, 0.3
# Of a long turn nearby, only the passages next to this one are its context.
CONTEXT_PASSAGES = 3

# With no examples to line up with, the passages are the same for every criterion, and are the library's too.
_passages = Passages(())


@dataclass(frozen=True)
class Piece:
    """A passage of speech, or the use of a tool."""

    turn: int
    role: str
    text: str
    is_tool: bool = False


def pieces_of(dialogue: Dialogue) -> list[Piece]:
    found = [
        Piece(tool.turn, "agent", " ".join([*tool.words[:LONG_SENTENCE], tool.outcome]), is_tool=True)
        for tool in dialogue.tools
    ]
    found += [Piece(line.number, line.turn.role, text) for line in dialogue.lines for text in _passages.of(line)]
    return sorted(found, key=lambda piece: piece.turn)


def encode(pieces: Sequence[Piece], model: SentenceModel) -> np.ndarray:
    """All that is slow to work out about the pieces, as compact records."""
    texts = [piece.text for piece in pieces]
    meanings = with_shapes(texts, model.meanings(texts))
    fields = [("turn", "i4"), ("role", "u1"), ("meaning", "f2", meanings.shape[1]), ("words", "i2", MOST_GRAMS)]
    records = np.zeros(len(pieces), dtype=fields)
    if pieces:
        records["turn"], records["role"] = [each.turn for each in pieces], [ROLES.index(each.role) for each in pieces]
        records["meaning"], records["words"] = meanings, [_word_slots(text) for text in texts]
    return records


class Features:
    """One row for each piece. The rows are put together only for learning: scoring weighs their blocks apart."""

    def __init__(self, records: np.ndarray, *, in_context: bool = True) -> None:
        self.records, self.turns, self._in_context = records, records["turn"], in_context

    def of(self, role: str) -> np.ndarray:
        """The places of one speaker's pieces."""
        return np.flatnonzero(self.records["role"] == ROLES.index(role))

    def rows(self, places: np.ndarray) -> np.ndarray:
        return np.hstack([block[index[places]] for block, index in self._blocks])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        scores, start = np.zeros(len(self.records), dtype=np.float32), 0
        for block, index in self._blocks:
            scores += (block @ weights[start : (start := start + block.shape[1])])[index]
        return scores

    @cached_property
    def _blocks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each block, with the row of it that each piece takes."""
        meanings, slots = self.records["meaning"].astype(np.float32), self.records["words"]
        each = np.arange(len(meanings))
        words = np.zeros((len(meanings), WORD_SLOTS + 1), dtype=np.float32)
        counts = np.count_nonzero(slots, axis=1)[:, None]
        words[each[:, None], np.abs(slots)] = np.sign(slots) * (WORDS / np.sqrt(np.maximum(counts, 1)))
        words[:, 0] = CONSTANT
        return [(meanings, each), (words, each), *self._context(meanings)]

    def _context(self, meanings: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        _, starts, turn = np.unique(self.turns, return_index=True, return_inverse=True)
        ends = np.append(starts[1:], len(meanings))[: len(starts)]
        sums = np.vstack([np.zeros_like(meanings, shape=(1, meanings.shape[1])), np.cumsum(meanings, axis=0)])

        def between(first: np.ndarray, last: np.ndarray) -> np.ndarray:
            added = sums[last] - sums[first]
            return added / np.maximum(np.linalg.norm(added, axis=1, keepdims=True), 1e-6)

        reach = CONTEXT_PASSAGES * self._in_context
        yield TURN * between(starts, ends), turn
        yield BEFORE * between(np.maximum(starts - reach, np.append(0, starts)[:-1]), starts), turn
        yield AFTER * between(ends, np.minimum(ends + reach, np.append(ends, len(meanings))[1:])), turn


def features_of_sentences(texts: Sequence[str], model: SentenceModel) -> Features:
    """Each as a turn by itself, with nothing said around it."""
    pieces = [Piece(number, "agent", text) for number, text in enumerate(texts)]
    return Features(encode(pieces, model), in_context=False)


@lru_cache(maxsize=SENTENCES_REMEMBERED)
def _word_slots(text: str) -> np.ndarray:
    """Numbered from 1, and half of them negative so that words that share a slot cancel out on average."""
    words = [term(word) or word if word.isalpha() else re.sub(r"\d", "0", word) for word in sentence(text).words]
    words = words[:LONG_SENTENCE]
    pairs = map(" ".join, pairwise(["^", *words, "?" if "?" in text else "."]))
    hashes = [zlib.crc32(gram.encode(errors="replace")) for gram in dict.fromkeys([*words, *pairs])]
    slots = np.zeros(MOST_GRAMS, dtype=np.int16)
    slots[: len(hashes)] = [(1 + each % WORD_SLOTS) * (1 if each >> 31 else -1) for each in hashes]
    return slots
