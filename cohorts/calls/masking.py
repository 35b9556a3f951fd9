"""Replaces card numbers, and on request phone numbers and email addresses, before a call is stored."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from cohorts.calls.card_numbers import (
    LONGEST,
    SHORTEST,
    Run,
    cards_in_run,
    digits_of,
    has_digits,
    mentions_a_card,
    read_runs,
)
from cohorts.calls.dictation import FIELDS, Piece, dictated_cards, echoes
from cohorts.calls.transcript import Transcript, Turn, Value

CARD, PHONE, EMAIL = "[card number]", "[phone number]", "[email address]"
EMAIL_ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
    r"|\b[\w.+-]{1,64}(?: (?:dot|underscore|dash) \w{1,64}){0,4} at [\w-]{1,63}(?: dot [a-z]{2,24}){1,3}\b"
    r"|\b[\w.+-]{1,64}(?: (?:dot|underscore|dash) \w{1,64}){0,4} at (?:gmail|yahoo|hotmail|outlook|icloud)\.com\b",
    re.IGNORECASE,
)
PHONE_NUMBER = re.compile(
    r"(?<![\w+])(?<!\d[.-])(?:\+\d(?:[ .()-]{0,2}\d){7,14}"  # international
    r"|(?:1[ .-]?)?\(?[2-9]\d\d\)?[ .-]?\d{3}[ .-]?\d{4}"  # North American
    r"|\(?0[1-9]\d{0,3}\)?[ /-]?\d{3,4}[ -]?\d{3,4}|0[1-9](?:[ .]\d\d){4}"  # national, with a leading zero
    r"|[2-9]\d\d-\d{4})(?![\w]|[.-]\d)"
)
SPEAKER_LABEL = re.compile(r"\b(?:user|caller|customer|human)\W{0,3}: ", re.IGNORECASE)

Span = tuple[int, int]
Mask = Callable[[str], str]
SomeValue = TypeVar("SomeValue", bound=Value)


def mask_text(text: str, *, cards: bool = True, phones: bool = False, emails: bool = False) -> str:
    if cards and len(text) >= SHORTEST and has_digits(text, SHORTEST):
        text = _mask_cards(text)
    if emails:
        text = EMAIL_ADDRESS.sub(EMAIL, text)
    if phones and has_digits(text, 7):
        text = _mask_phones(text)
    return text


# Every call of an agent carries the same long prompt.
_mask_instructions = lru_cache(maxsize=32)(mask_text)


def mask_call(call: Transcript, *, cards: bool = True, phones: bool = False, emails: bool = False) -> Transcript:
    """The call with its sensitive values replaced, or the same object if it has none."""
    if not (cards or phones or emails):
        return call
    mask = partial(mask_text, cards=cards, phones=phones, emails=emails)
    turns = call.turns
    while cards and (masked := _mask_spoken_cards(turns)) is not turns:
        turns = masked
    if phones or emails:
        turns = tuple(_mask_speech(turn, partial(mask, cards=False)) for turn in turns)
    return _changed(
        call,
        turns=tuple(_mask_evidence(turn, mask) if turn.tool_calls or turn.knowledge else turn for turn in turns),
        instructions=_mask_instructions(call.instructions, cards=cards, phones=phones, emails=emails),
        disconnection_reason=mask(call.disconnection_reason)[:255],
        extracted=_mask_data(call.extracted, mask),
        metadata=_mask_data(call.metadata, mask),
    )


def _changed(value: SomeValue, **fields: Any) -> SomeValue:
    changes = {name: new for name, new in fields.items() if new != getattr(value, name)}
    return value.model_copy(update=changes) if changes else value


def _mask_speech(turn: Turn, mask: Mask) -> Turn:
    return _changed(turn, text=mask(turn.text), reference_text=turn.reference_text and mask(turn.reference_text))


def _mask_evidence(turn: Turn, mask: Mask) -> Turn:
    tools = tuple(
        _changed(tool, arguments=_mask_data(tool.arguments, mask), result=_mask_data(tool.result, mask))
        for tool in turn.tool_calls
    )
    return _changed(turn, tool_calls=tools, knowledge=tuple(map(mask, turn.knowledge)))


def _mask_data(value: Any, mask: Mask) -> Any:
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {mask(name): _mask_data(part, mask) for name, part in value.items()}
    if isinstance(value, list):
        if 1 < len(value) <= LONGEST and all(isinstance(part, str | int) for part in value):
            joined = " ".join(map(str, value))
            if len(joined) <= 2 * LONGEST and mask(joined) == CARD:
                return CARD
        return [_mask_data(part, mask) for part in value]
    if isinstance(value, int | float) and 1e9 <= value < 1e19 and value == int(value):
        written = str(int(value))
        return masked if (masked := mask(written)) != written else value
    return value


def _span(run: Run) -> Span:
    return run[0].start, run[-1].end


def _replace(text: str, spans: Iterable[Span], marker: str) -> str:
    parts: list[str] = []
    reached = 0
    for start, end in sorted(spans):
        if start >= reached:
            parts += [text[reached:start], marker]
        reached = max(reached, end)
    return "".join(parts) + text[reached:]


def _mask_cards(text: str) -> str:
    runs = read_runs(text)
    expected = mentions_a_card(text)
    spans = [_span(card) for run in runs for card in cards_in_run(run, text, expected=expected)]
    # A transcript kept as one string has a card's groups on several lines.
    if len(runs) > 1 and (expected or SPEAKER_LABEL.search(text)):
        breaks = [found.start() for found in re.finditer("\n", text)]
        pieces = [Piece(bisect(breaks, run[0].start), "text", text, run) for run in runs if len(digits_of(run)) >= 3]
        spans += [_span(piece.run) for chain in dictated_cards(pieces, expected=False) for piece in chain]
    # A marker mentions a card, which widens the search, so look again until nothing is left.
    return _mask_cards(_replace(text, spans, CARD)) if spans else text


def _mask_phones(text: str) -> str:
    text = PHONE_NUMBER.sub(PHONE, text)
    dictated = (
        run
        for run in read_runs(text)
        if 7 <= len(digits_of(run)) <= 15
        and sum(len(group.digits) == 1 or text[group.start].isalpha() for group in run) >= 5
    )
    return _replace(text, map(_span, dictated), PHONE)


def _mask_spoken_cards(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    # A card comes from one speaker, so most calls need no closer look.
    by_speaker: dict[str, list[str]] = defaultdict(list)
    for turn in turns:
        by_speaker[turn.role] += [turn.text, turn.reference_text or ""]
    speeches = [" ".join(texts) for texts in by_speaker.values()]
    if not any(has_digits(speech, SHORTEST) for speech in speeches):
        return turns
    pieces = [
        Piece(index, field, text, run)
        for index, turn in enumerate(turns)
        for field in FIELDS
        if (text := getattr(turn, field)) and has_digits(text, 2)
        for run in read_runs(text)
        if len(digits_of(run)) >= 2
    ]
    cards = list(_spoken_cards(turns, pieces, expected=any(map(mentions_a_card, speeches))))
    if not cards:
        return turns
    spans: dict[int, dict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for piece in [*(piece for card in cards for piece in card), *echoes(cards, pieces)]:
        spans[piece.turn][piece.field].append(_span(piece.run))
    return tuple(
        _changed(turn, **{field: _replace(getattr(turn, field), found, CARD) for field, found in spans[index].items()})
        for index, turn in enumerate(turns)
    )


def _spoken_cards(turns: Sequence[Turn], pieces: list[Piece], *, expected: bool) -> Iterator[list[Piece]]:
    voices = defaultdict(list)
    for piece in pieces:
        cards = list(cards_in_run(piece.run, piece.text, expected=expected))
        yield from ([replace(piece, run=card)] for card in cards)
        if not cards:
            voices[turns[piece.turn].role, piece.field].append(piece)
    for voice in voices.values():
        yield from dictated_cards(voice, expected=expected)
