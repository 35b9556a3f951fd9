"""Finds card numbers that are given in pieces, over several turns, and the other side's read-backs of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from cohorts.calls.card_numbers import LONGEST, USUAL_GROUPS, Run, digits_of, is_card

# Room for the other side's "mm-hm" and one "hang on" between two groups of a number.
MOST_TURNS_BETWEEN_GROUPS = 4
# Characters that the speaker may say between two groups. A long call has enough prices, dates and flight numbers
# to pass the Luhn check by chance, and what sets dictation apart is that little else is said.
USUAL_ASIDE, ODD_ASIDE = 240, 45
# Within one turn nobody needs to lead back to the number, so an aside there counts for more.
SAME_TURN_WEIGHT = 3
OTHER_NUMBER_BEFORE = re.compile(r"(?:[$€£¥₹#\w]|\d:|\bending (?:in|with) )$", re.IGNORECASE)
OTHER_NUMBER_AFTER = re.compile(r"[%\w]|:\d| (?:dollars?|euros?|pounds?|percent|[ap]\.?m)\b", re.IGNORECASE)
FIELDS = ("text", "reference_text")


@dataclass(frozen=True)
class Piece:
    """A run of digits in one field of one turn, whose whole text is `text`."""

    turn: int
    field: str
    text: str
    run: Run

    @property
    def digits(self) -> str:
        return digits_of(self.run)

    @property
    def is_other_number(self) -> bool:
        """Whether it is plainly a price, a time, part of a code or a card's last digits."""
        start, end = self.run[0].start, self.run[-1].end
        before = OTHER_NUMBER_BEFORE.search(self.text[max(0, start - 13) : start])
        return bool(before or OTHER_NUMBER_AFTER.match(self.text, end))


def dictated_cards(pieces: list[Piece], *, expected: bool) -> Iterator[list[Piece]]:
    """The cards among one speaker's pieces. Odd groupings count only when a card is `expected`."""
    pieces = [piece for piece in pieces if not piece.is_other_number]
    yield from _chains(pieces, expected=expected)
    # A group that was said twice, because the other side missed it, counts once.
    once = [next(repeats) for _, repeats in groupby(pieces, key=lambda piece: piece.digits)]
    if len(once) < len(pieces):
        yield from _chains(once, expected=False)
    yield from _corrected_chains(pieces)


def _aside(before: Piece, after: Piece) -> float:
    between = after.run[0].start - before.run[-1].end
    if after.turn - before.turn > MOST_TURNS_BETWEEN_GROUPS:
        return float("inf")
    if before.turn == after.turn:
        return SAME_TURN_WEIGHT * between
    # A transcript kept as one string has its turns in the same text.
    return between if before.text is after.text and between > 0 else len(before.text) + between


def _chains(pieces: list[Piece], *, expected: bool) -> Iterator[list[Piece]]:
    """Consecutive pieces that make a card. The last may go on with the expiry date."""
    for first in range(len(pieces)):
        digits, longest_aside = pieces[first].digits, 0.0
        sizes = [len(digits)]
        for last in range(first + 1, min(first + LONGEST, len(pieces))):
            piece = pieces[last]
            longest_aside = max(longest_aside, _aside(pieces[last - 1], piece))
            if len(digits) >= LONGEST or longest_aside > USUAL_ASIDE:
                break
            in_fours, size = all(size % 4 == 0 for size in sizes), 0
            for used, group in enumerate(piece.run[:LONGEST], 1):
                digits, size = digits + group.digits, size + len(group.digits)
                is_whole = used == len(piece.run)
                is_usual = (in_fours and len(digits) == 16) or (is_whole and (*sizes, size) in USUAL_GROUPS)
                if (is_usual or (expected and is_whole and longest_aside <= ODD_ASIDE)) and is_card(digits):
                    yield [*pieces[first:last], replace(piece, run=piece.run[:used])]
            sizes.append(size)


def _corrected_chains(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Five groups of four that are a card without the one that was misspoken or repeated."""
    for first in range(len(pieces) - 4):
        five = pieces[first : first + 5]
        if all(len(piece.digits) == 4 for piece in five) and max(map(_aside, five, five[1:])) <= USUAL_ASIDE:
            readings = ("".join(piece.digits for piece in five[:wrong] + five[wrong + 1 :]) for wrong in (1, 2, 3))
            if any(map(is_card, readings)):
                yield five


def echoes(cards: list[list[Piece]], pieces: list[Piece]) -> Iterator[Piece]:
    """Read-backs and other transcriptions of a card, which need not be whole or even right."""
    fragments: set[str] = set()
    during: set[tuple[int, str]] = set()
    just_after: dict[int, str] = {}
    for card in cards:
        digits = "".join(piece.digits for piece in card)
        fragments.update(digits[start : start + 6] for start in range(len(digits) - 5))
        first, last = card[0], card[-1]
        during.update((turn, field) for turn in range(first.turn, last.turn) for field in FIELDS)
        during.update((last.turn, field) for field in FIELDS if field != last.field)
        if first.turn < last.turn:
            just_after[last.turn + 1] = digits
    for piece in pieces:
        digits = piece.digits
        is_near = (piece.turn, piece.field) in during or digits in just_after.get(piece.turn, "")
        repeats = any(digits[start : start + 6] in fragments for start in range(len(digits) - 5))
        if (is_near and len(digits) >= 3) or repeats:
            yield piece
