"""Knows a card or social security number by its digits alone, where nobody has asked for one."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from cohorts.calls.masking.numbers import Number

ISSUERS = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}"  # Mastercard
    r"|3[47]\d{13}"  # American Express
    r"|3(?:0[0-59]|[689]\d)(?:\d{11}|\d{13})"  # Diners Club
    r"|(?:35\d\d|220[0-4]|5[06-8]\d\d|6\d{3})(?:\d{12}|\d{15})"  # JCB, Mir, Maestro, Discover, UnionPay, RuPay
    r"|62\d{15,16}|8[12]\d{14}"
)
SHORTEST, LONGEST = 13, 19
# Other lengths are far more often barcodes, phone numbers and ids, of which one in ten passes the Luhn check.
USUAL_LENGTHS = (16, 15)
USUAL_GROUPS = {(4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 4, 3), (8, 8)}
EXPIRY_AND_CODE = re.compile(r"(?:0[1-9]|1[0-2])[23]\d(?:\d{3,4})?")
MOST_DIGITS_BESIDE = 10
SOCIAL_AS_WRITTEN = re.compile(r"(?<![\w-])(?!000|666)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])")


def is_card(digits: str) -> bool:
    if not ISSUERS.fullmatch(digits):
        return False
    doubled = sum((0, 2, 4, 6, 8, 1, 3, 5, 7, 9)[int(digit)] for digit in digits[-2::-2])
    return (doubled + sum(map(int, digits[::-2]))) % 10 == 0


def resembles_card(digits: str, sizes: Sequence[int]) -> bool:
    """Whether it would be a card, grouped as people group one, but for a wrong, missing or extra digit."""
    lengths = [length for length in USUAL_LENGTHS if abs(len(digits) - length) <= 1]
    odd_groups = sum(size not in (1, 2, 4) for size in sizes)
    is_issued = any(ISSUERS.fullmatch(digits.ljust(length, "0")[:length]) for length in lengths)
    return is_issued and odd_groups <= (2 if digits.startswith("3") else 1)


def split_at_cards(number: Number, *, mentioned: bool) -> Iterator[tuple[Number, bool]]:
    """The number in parts, each with whether it is a card. `mentioned` is whether there is talk of one nearby."""
    reached = 0
    if len(number.digits) >= SHORTEST and not number.is_iban:
        for first, after in sorted(_places(number, mentioned=mentioned), key=lambda place: (place[0], -place[1])):
            if first >= reached:
                if first > reached:
                    yield number.part(reached, first), False
                yield number.part(first, after), True
                reached = after
    if reached < len(number.groups):
        yield number.part(reached, len(number.groups)) if reached else number, False


def _places(number: Number, *, mentioned: bool) -> Iterator[tuple[int, int]]:
    sizes, count = number.sizes, len(number.groups)
    for first, size in enumerate(sizes):
        if size >= SHORTEST and _is_card_in_one_block(number, first, mentioned=mentioned):
            yield first, first + 1
        elif size == 4:
            for after in range(first + 3, min(first + 5, count) + 1):
                if sizes[first:after] in USUAL_GROUPS and _is_grouped_card(number, first, after):
                    yield first, after
    # With any other grouping, a card begins or ends the number: its expiry date and code may stand beside it.
    digits = number.digits
    from_start = [(0, used) for used, length in _lengths(sizes[: 2 * LONGEST]) if is_card(digits[:length])]
    to_end = [
        (count - used, count) for used, length in _lengths(sizes[: -2 * LONGEST : -1]) if is_card(digits[-length:])
    ]
    for first, after in from_start + to_end:
        part = number.part(first, after)
        if not part.is_formatted and not _follows(number, first, "+"):
            is_usual, beside = len(part.digits) in USUAL_LENGTHS, len(digits) - len(part.digits)
            is_spoken = number.line.lower[part.start].isalpha()
            is_singly = is_spoken or (max(part.sizes) <= 2 and beside <= MOST_DIGITS_BESIDE)
            if (is_usual and is_singly) or (not beside and (is_usual or mentioned)):
                yield first, after


def _lengths(sizes: Sequence[int]) -> list[tuple[int, int]]:
    """Each count of leading groups that is as long as a card, with that length."""
    return [
        (used, total) for used, total in enumerate(accumulate(sizes), 1) if used > 1 and SHORTEST <= total <= LONGEST
    ]


def _is_card_in_one_block(number: Number, index: int, *, mentioned: bool) -> bool:
    digits = number.groups[index].digits
    if _follows(number, index, ".") or (len(digits) < 16 and _follows(number, index, "+")):
        return False
    if is_card(digits) and (mentioned or len(digits) in USUAL_LENGTHS):
        return True
    # Keyed in, a card may run on into its expiry date or code.
    return any(
        (EXPIRY_AND_CODE.fullmatch(digits, size) or (mentioned and len(digits) - size in (3, 4)))
        and is_card(digits[:size])
        for size in USUAL_LENGTHS
    )


def _is_grouped_card(number: Number, first: int, after: int) -> bool:
    """In a table of numbers, four columns in a row would often pass. A card is set off from what is beside it."""
    groups, text = number.groups, number.line.lower
    if len(number.digits) > LONGEST + MOST_DIGITS_BESIDE:
        inner = text[groups[first].end : groups[first + 1].start]
        if any(0 < at < len(groups) and text[groups[at - 1].end : groups[at].start] == inner for at in (first, after)):
            return False
    part = number.part(first, after)
    return is_card(part.digits) and not part.is_formatted


def _follows(number: Number, index: int, sign: str) -> bool:
    """Whether a group is a fraction, after ".", or a phone number, after "+"."""
    start = number.groups[index].start
    before = number.line.lower[max(0, start - 2) : start]
    return before.endswith(sign) and (before[0].isdigit() if sign == "." else not before[0].isalnum())


def card_in_pieces(pieces: Sequence[Number], *, mentioned: bool) -> Sequence[Number]:
    """The card that ends with the last of one speaker's numbers, if there is one."""
    digits = ""
    for first in reversed(range(len(pieces))):
        digits = pieces[first].digits + digits
        if len(digits) > 16 + MOST_DIGITS_BESIDE:
            break
        if len(digits) >= SHORTEST and _make_a_card(pieces[first:], digits, mentioned=mentioned):
            return pieces[first:]
    return ()


def may_open_a_card(number: Number) -> bool:
    """Holds for the first piece of any card that `split_at_cards` or `card_in_pieces` finds with none mentioned."""
    size = len(number.digits)
    return size >= SHORTEST or (number.digits[0] in "234568" and (size % 4 == 0 or number.line.is_terse))


def _make_a_card(pieces: Sequence[Number], digits: str, *, mentioned: bool) -> bool:
    lengths = tuple(len(piece.digits) for piece in pieces)
    sizes = [size for piece in pieces for size in piece.sizes]
    in_fours = all(length % 4 == 0 for length in lengths[:-1])
    is_dictated = in_fours or lengths in USUAL_GROUPS or all(piece.line.is_terse for piece in pieces)
    if mentioned and resembles_card(digits, sizes if is_dictated else lengths) and (is_dictated or min(lengths) >= 3):
        return True
    if len(pieces) == 1 or not is_dictated:
        return False
    if is_card(digits) and (len(digits) in USUAL_LENGTHS or lengths in USUAL_GROUPS):
        return True
    if not in_fours or len(digits) < 20 or any(size not in (1, 2, 4) for size in sizes[:-1]):
        return False
    # The expiry date follows, or one group of four was misspoken or repeated.
    readings = (digits[:wrong] + digits[wrong + 4 : 20] for wrong in (16, 12, 8, 4))
    return is_card(digits[:16]) or (len(digits) == 20 and any(map(is_card, readings)))
