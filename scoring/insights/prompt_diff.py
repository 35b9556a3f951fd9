"""The difference between two texts of an agent's prompt, line by line, with the changed words marked."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field
from rapidfuzz.distance import Indel

CONTEXT_LINES = 1
MOST_LINES = 300
# Comparing takes time in the square of the length, so a longer text is cut, and a longer line has no words marked.
LINES_COMPARED, WORDS_COMPARED = 10_000, 2_000
WORD = re.compile(r"\w+\s*|\W\s*")
Kind = Literal["same", "removed", "added", "skipped"]


class Words(BaseModel):
    text: str
    changed: bool = False


class DiffLine(BaseModel):
    kind: Kind = Field(description="`skipped` stands for lines that are not shown, and its text says how many.")
    parts: list[Words]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)


def diff_lines(before: str, after: str) -> list[DiffLine]:
    """Empty if only blank lines and the spaces at the ends of lines differ."""
    old, new = ([line.rstrip() for line in text.splitlines() if line.strip()] for text in (before, after))
    if old == new:
        return []
    lines = list(_lines(old[:LINES_COMPARED], new[:LINES_COMPARED]))
    if max(len(old), len(new)) > LINES_COMPARED or len(lines) > MOST_LINES:
        return [*lines[:MOST_LINES], _line("skipped", "The rest is too long to show")]
    return lines


def _lines(old: list[str], new: list[str]) -> Iterator[DiffLine]:
    for same, removed, added in _stretches(old, new):
        if not same:
            yield from _changed(old[removed], new[added])
            continue
        kept = old[removed]
        head = 0 if removed.start == added.start == 0 else CONTEXT_LINES
        tail = 0 if (removed.stop, added.stop) == (len(old), len(new)) else CONTEXT_LINES
        if (hidden := len(kept) - head - tail) < 2:
            yield from (_line("same", line) for line in kept)
        else:
            yield from (_line("same", line) for line in kept[:head])
            yield _line("skipped", f"{hidden:,} unchanged lines")
            yield from (_line("same", line) for line in kept[len(kept) - tail :])


def _changed(removed: list[str], added: list[str]) -> list[DiffLine]:
    pairs = [_marked(*pair) for pair in zip(removed[:MOST_LINES], added, strict=False)]
    return [
        *(old for old, _ in pairs),
        *(_line("removed", line) for line in removed[len(pairs) :]),
        *(new for _, new in pairs),
        *(_line("added", line) for line in added[len(pairs) :]),
    ]


def _marked(before: str, after: str) -> tuple[DiffLine, DiffLine]:
    """Two lines that have little in common read better with no marks."""
    old, new = WORD.findall(before), WORD.findall(after)
    stretches = _stretches(*([word.strip() for word in side] for side in (old, new))) if _is_short(old, new) else []
    if 2 * sum(gone.stop - gone.start for same, gone, _ in stretches if same) < min(len(old), len(new)):
        return _line("removed", before), _line("added", after)
    removed = [Words(text="".join(old[part]), changed=not same) for same, part, _ in stretches if old[part]]
    added = [Words(text="".join(new[part]), changed=not same) for same, _, part in stretches if new[part]]
    return DiffLine(kind="removed", parts=removed), DiffLine(kind="added", parts=added)


def _is_short(*sides: list[str]) -> bool:
    return all(len(words) <= WORDS_COMPARED for words in sides)


def _stretches(old: Sequence[str], new: Sequence[str]) -> list[tuple[bool, slice, slice]]:
    """Runs that are the same on both sides, and the runs between them."""
    ids: dict[str, int] = {}
    found: list[tuple[bool, slice, slice]] = []
    for edit in Indel.opcodes(*([ids.setdefault(each, len(ids)) for each in side] for side in (old, new))):
        same, old_start, new_start = edit.tag == "equal", edit.src_start, edit.dest_start
        if found and found[-1][0] == same:
            _, earlier_old, earlier_new = found.pop()
            old_start, new_start = earlier_old.start, earlier_new.start
        found.append((same, slice(old_start, edit.src_end), slice(new_start, edit.dest_end)))
    return found


def _line(kind: Kind, text: str) -> DiffLine:
    return DiffLine(kind=kind, parts=[Words(text=text)])
