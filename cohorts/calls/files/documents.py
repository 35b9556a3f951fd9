"""Text and Markdown transcripts: the calls in one, and the facts written above and below each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from cohorts.calls.files.columns import match
from cohorts.calls.files.labels import SIDES
from cohorts.calls.files.speakers import Cast
from cohorts.calls.files.written_lines import WrittenLine
from cohorts.calls.files.written_turns import speaker_keys, with_labels_settled

CALL_TITLE = re.compile(r"\W{0,20}(?:test )?(?:call|conversation|scenario|transcript|session|run) ?#?\d.{0,80}", re.I)
FACT_FIELDS = {"call_id", "started_at", "date", "ended_at", "duration"}
YEAR = re.compile(r"\b(?:19|20)\d\d\b")
DECORATION = "#*=~_- "
MAX_HEADER_LINES = 60
MAX_FACTS = 100
NOTES = "Notes"


@dataclass
class WrittenCall:
    facts: dict[str, str]
    lines: list[WrittenLine]


def is_dialogue(lines: Sequence[WrittenLine], cast: Cast) -> bool:
    """Whether people speak in these lines. A note has labels too, but each of them once."""
    said = [line for line in with_labels_settled([line for line in lines if line.text], cast) if line.label]
    if any(_is_turn(line, cast) for line in said):
        return True
    counts = Counter(line.key for line in said if not _fact_field(line))
    return len(counts) > 1 and (max(counts.values()) > 1 or len(said) == sum(bool(line.text) for line in lines) == 2)


def calls_in(lines: Sequence[WrittenLine], cast: Cast) -> Iterator[tuple[int, Sequence[WrittenLine]]]:
    """Where each call begins, and its lines. A call begins where the first one's title or facts come again."""
    header = {line.key for line in lines[: _header_length(lines, cast)] if _fact_field(line)}
    opening = takewhile(lambda line: not _is_turn(line, cast), lines[:5])
    is_titled = any(CALL_TITLE.fullmatch(line.text) for line in opening)
    begin = block = 0
    seen: set[str] = set()
    is_divided = False
    for index, line in enumerate(lines):
        if not line.text or line.is_divider:
            block, is_divided = index + 1, is_divided or line.is_divider
        elif _is_turn(line, cast):
            block, is_divided = -1, False
        key = "#" if is_titled and CALL_TITLE.fullmatch(line.text) else line.key if line.key in header else ""
        is_apart = (
            key == "#" or _fact_field(line) == "call_id" or (block >= 0 and (is_divided or YEAR.search(line.text)))
        )
        if key in seen and is_apart:
            start = index if key == "#" or block < 0 else block
            if is_dialogue(lines[index : index + MAX_HEADER_LINES], cast) and is_dialogue(lines[begin:start], cast):
                yield begin, lines[begin:start]
                begin, seen = start, set()
        seen.update([key] if key else [])
    yield begin, lines[begin:]


def take_apart(lines: Sequence[WrittenLine], cast: Cast) -> WrittenCall:
    """Nothing is lost: what is neither a turn nor a fact is kept as notes."""
    first, last = _header_length(lines, cast), _footer_place(lines, cast)
    body = with_labels_settled([line for line in lines[first:last] if line.text], cast)
    speakers = speaker_keys(body, cast)
    turns = [line for line in body if line.label and line.key in speakers]
    counts = Counter(line.key for line in turns)
    are_timed = 4 * sum(bool(line.start) for line in turns) >= 3 * len(turns)
    spoken: list[WrittenLine] = []
    rest, is_open = list(lines[:first]), False
    for line in body:
        if line.is_divider:
            is_open = False
        elif line.label and line.key in speakers and not is_open:
            is_usual = cast.role(line.label) or counts[line.key] > 1 or len(speakers) <= 2
            is_open = bool(line.start or cast.chosen(line.label) or (is_usual and not are_timed))
        (spoken if is_open else rest).append(line)
    return WrittenCall(_facts([*rest, *lines[last:]]), spoken)


def _facts(lines: Sequence[WrittenLine]) -> dict[str, str]:
    facts: dict[str, str] = {}
    notes = []
    for line in lines:
        if line.label and line.words and line.label not in (*facts, NOTES) and len(facts) < MAX_FACTS:
            facts[line.label] = line.words.strip("`*")
        elif any(map(str.isalnum, line.text)) and (not line.is_divider or CALL_TITLE.fullmatch(line.text)):
            notes.append(line.text.strip(DECORATION))
    return facts | ({NOTES: "\n".join(notes)} if notes else {})


def _fact_field(line: WrittenLine) -> str | None:
    if not line.label or line.start or not line.words:
        return None
    return next(iter(match((line.label,), "call").fields.keys() & FACT_FIELDS), None)


def _is_turn(line: WrittenLine, cast: Cast) -> bool:
    return bool(line.label and (line.start or cast.role(line.label) in SIDES))


def _header_length(lines: Sequence[WrittenLine], cast: Cast) -> int:
    """The lines above the first turn. Among a call's facts, "Agent: Maya" is one of them."""
    top = lines[:MAX_HEADER_LINES]
    counts = Counter(line.key for line in lines[: 2 * MAX_HEADER_LINES] if line.label and not _fact_field(line))
    length, has_facts, begins_with_side = 0, False, None
    for index, line in enumerate(top):
        is_side = bool(line.label) and (cast.role(line.label) in SIDES or (counts[line.key] > 2 and line.is_speech))
        if line.is_divider and line.text.startswith("|"):
            continue
        if not line.text or line.is_divider:
            has_more = any(each.label for each in lines[index : index + MAX_HEADER_LINES])
            if has_facts and has_more and (line.is_divider or not begins_with_side):
                length = index
            has_facts, begins_with_side = has_facts and not line.text and length != index, begins_with_side or None
        elif (line.start and line.label) or (is_side and line.is_speech):
            break
        elif begins_with_side is None or _fact_field(line):
            begins_with_side = is_side if begins_with_side is None else begins_with_side
            has_facts = has_facts or bool(_fact_field(line))
            length = index + 1 if has_facts and not begins_with_side else length
    return length


def _footer_place(lines: Sequence[WrittenLine], cast: Cast) -> int:
    """Where a last paragraph of facts begins, such as "Duration: 0:45"."""
    filled = next((index + 1 for index in reversed(range(len(lines))) if lines[index].text), 0)
    place = next((index + 1 for index in reversed(range(filled)) if not lines[index].text), 0)
    last = lines[place:filled]
    is_footer = place and any(map(_fact_field, last)) and not any(_is_turn(line, cast) for line in last)
    return place if is_footer and (_fact_field(last[0]) or not last[0].is_speech) else len(lines)
