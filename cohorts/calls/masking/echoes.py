"""Read-backs and other copies of a secret, which need not be whole or even right."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz.distance import Levenshtein

from cohorts.calls.masking.cues import Topic
from cohorts.calls.masking.numbers import Line, Number
from cohorts.calls.masking.requests import DATES, AskedSecret

# This many digits in a row of a long secret do not turn up elsewhere in a call by chance.
FRAGMENT = 6
MOST_COMPARED = 40


class KnownSecrets:
    """What has been masked in one call so far."""

    def __init__(self) -> None:
        self.fragments: dict[str, Topic] = {}
        self.values: dict[str, Topic] = {}

    def add(self, found: Iterable[AskedSecret]) -> None:
        by_voice: dict[tuple[Topic, str], list[str]] = defaultdict(list)
        for finding in sorted(dict.fromkeys(found), key=lambda each: (each.line.turn, each.start)):
            by_voice[finding.topic, finding.line.speaker].append(finding.digits)
            if len(finding.digits) >= 3:
                self.values.setdefault(finding.digits, finding.topic)
        for (topic, _), pieces in by_voice.items():
            if topic in (Topic.CARD, Topic.SOCIAL):
                self.fragments |= dict.fromkeys(_fragments("".join(pieces)), topic)

    def echoes(self, lines: Sequence[Line], found: Sequence[AskedSecret]) -> Iterator[AskedSecret]:
        if not self.fragments and not found:
            return
        by_turn: dict[int, list[AskedSecret]] = defaultdict(list)
        for finding in found:
            by_turn[finding.line.turn].append(finding)
        for line in lines:
            recent = [each for turn in (line.turn - 1, line.turn) for each in by_turn.get(turn, ())[-MOST_COMPARED:]]
            others = [each for each in recent if each.line is not line]
            masked_ends = sorted(each.end for each in by_turn.get(line.turn, ()) if each.line is line)
            for number in line.numbers:
                if bisect_right(masked_ends, number.start) < bisect_right(masked_ends, number.end):
                    continue
                if topic := self._long_secret_in(number) or _repeated(number, others):
                    yield AskedSecret.of(topic, number)

    def _long_secret_in(self, number: Number) -> Topic | None:
        if not self.fragments or len(number.digits) > MOST_COMPARED:
            return None
        return next(filter(None, map(self.fragments.get, _fragments(number.digits))), None)


def _fragments(digits: str) -> Iterator[str]:
    pieces = (digits[start : start + FRAGMENT] for start in range(len(digits) - FRAGMENT + 1))
    # A round sum shares its zeros with too many cards.
    return (piece for piece in pieces if not piece.endswith("0000"))


def _repeated(number: Number, just_said: list[AskedSecret]) -> Topic | None:
    digits = number.digits
    if not just_said or number.is_measure:
        return None
    for finding in just_said:
        if finding.topic in DATES and len(digits) >= 2:
            # "Twelve twenty-nine" may come back as "December 2029".
            is_same = len(digits) <= 8 and digits[-2:] == finding.digits[-2:] and not number.is_formatted
        elif len(digits) < 3:
            is_same = number.line.is_terse and digits in finding.digits
        else:
            is_close = not number.is_formatted and Levenshtein.distance(digits, finding.digits, score_cutoff=1) <= 1
            is_same = is_close or digits in finding.digits
        if is_same:
            return finding.topic
    return None
