"""Finds phrases in one side's speech as whole words, whatever the case and punctuation, and finds near misses."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz import fuzz

from scoring.judge.dialogue import Dialogue
from scoring.judge.figures import in_digits
from scoring.judge.text import MARKER, WORD, folded, listed, quoted
from scoring.judge.verdicts import Decision

NEAR_MISS_SIMILARITY = 80
SHORTEST_NEAR_MISS = 5
# [laughs], <break time="1s"/>, *sighs* and (pause) are not speech.
STAGE_DIRECTION = re.compile(
    rf"{MARKER.pattern}|(?<!\*)\*[a-z ]{{1,30}}\*(?!\*)|\((?:\w+ )?(?:pause|[a-z]+s|[a-z]+ing)(?: \w+ly)?\)"
)
SYMBOLS = [
    (re.compile(pattern), spoken)
    for pattern, spoken in (
        (r"\$ ?(\d[\d,]{0,15})(?:\.00)?(?![\d.]\d)", r"\1 dollar"),
        (r"\bdollars\b", "dollar"),
        (r"%", " percent"),
        (r"(?<=\d)\.(?=\d\d?\b(?!\.\d))", " point "),
        (r"(?<=\d):00\b", ""),
        (r"(?<=\d)(?=[ap]m\b)", " "),
    )
]


@dataclass(frozen=True)
class Heard:
    words: str
    turn: int


class Speech:
    """One side's words in a row. A phrase may run over several turns if the other side says nothing in between."""

    def __init__(self, dialogue: Dialogue, role: str) -> None:
        self.role, self._lines = role, dialogue.said_by(role)
        self._starts: list[int] = []
        self._turns: list[int] = []
        pieces, length = [" "], 1
        for line in dialogue.lines:
            if line.turn.role == role:
                self._starts.append(length)
                self._turns.append(line.number)
                piece = f"{words} " if (words := _comparable(line.turn.text)) else ""
            else:
                piece = "| " if line.is_speech else ""
            pieces.append(piece)
            length += len(piece)
        self._text = "".join(pieces)

    def find(self, phrase: str) -> Heard | None:
        # Transcripts without punctuation write "you're" as "youre".
        for spelling in (_comparable(phrase), _comparable(folded(phrase).replace("'", ""))):
            if spelling and (match := _pattern(spelling).search(self._text)):
                return Heard(phrase, self._turn_at(match.start() + 1))
        if not _comparable(phrase):
            # A rule may be about a marker itself, such as [inaudible].
            return next((Heard(phrase, line.number) for line in self._lines if folded(phrase) in line.plain), None)
        return None

    def find_near(self, phrase: str) -> Heard | None:
        wanted = _comparable(phrase)
        if len(wanted) < SHORTEST_NEAR_MISS:
            return None
        match = fuzz.partial_ratio_alignment(wanted, self._text, score_cutoff=NEAR_MISS_SIMILARITY - 5)
        if match is None:
            return None
        start = self._text.rfind(" ", 0, match.dest_start + 1) + 1
        words = self._text[start : self._text.find(" ", match.dest_end - 1)].split()
        spans = [" ".join(words[a:b]) for a in (0, 1) for b in (len(words), -1)]
        closest = max(spans, key=lambda span: fuzz.ratio(wanted, span))
        if "|" in closest or fuzz.ratio(wanted, closest) < NEAR_MISS_SIMILARITY:
            return None
        return Heard(closest, self._turn_at(self._text.find(closest, start)))

    def _turn_at(self, position: int) -> int:
        return self._turns[bisect_right(self._starts, position) - 1]


@lru_cache(maxsize=4096)
def _comparable(text: str) -> str:
    """Keeps "can't" one word, so that it is not found by "can"."""
    text = STAGE_DIRECTION.sub(" ", folded(text))
    for pattern, spoken in SYMBOLS:
        text = pattern.sub(spoken, text)
    return " ".join(in_digits(WORD.findall(text))).replace("n't", "nt").replace("'", " ")


@lru_cache(maxsize=4096)
def _pattern(words: str) -> re.Pattern[str]:
    """Digits match however they are grouped."""
    return re.compile(" " + re.sub(r"(?<=\d) ?(?=\d)", " ?", words) + " ")


def says(speech: Speech, phrases: Sequence[str], *, any_one: bool = False) -> Decision:
    found = {phrase: speech.find(phrase) for phrase in phrases}
    heard = [each for each in found.values() if each]
    missing = [phrase for phrase, each in found.items() if not each]
    if not missing or (any_one and heard):
        return Decision(verdict="pass", reason=f"The {speech.role} said {_phrases(heard)}.", turns=_turns(heard))
    reason = f"The {speech.role} never said {listed(map(quoted, missing), 'or')}."
    near = [each for each in map(speech.find_near, missing) if each]
    if near:
        reason += f" Near miss: the transcript has {_phrases(near)}, which may be a transcription error."
    only_near = len(near) == len(missing) or (any_one and bool(near))
    return Decision(verdict="fail", reason=reason, turns=_turns(near), near_miss=only_near)


def never_says(speech: Speech, phrases: Sequence[str]) -> Decision:
    if heard := [each for each in map(speech.find, phrases) if each]:
        return Decision(verdict="fail", reason=f"The {speech.role} said {_phrases(heard)}.", turns=_turns(heard))
    reason = f"The {speech.role} never said {listed(map(quoted, phrases), 'or')}."
    if near := [each for each in map(speech.find_near, phrases) if each]:
        reason += f" Near miss: the transcript has {_phrases(near)}."
    return Decision(verdict="pass", reason=reason, turns=_turns(near), near_miss=bool(near))


def _phrases(heard: list[Heard]) -> str:
    return listed(quoted(each.words) for each in heard)


def _turns(heard: list[Heard]) -> tuple[int, ...]:
    return tuple(sorted({each.turn for each in heard}))
