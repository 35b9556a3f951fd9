"""Finds the header among a table's first rows, even one whose every name is new."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from cohorts.calls.files.columns import named_header
from cohorts.calls.files.labels import SIDES, known_role
from cohorts.calls.files.profiles import as_moment, as_seconds

MAX_ROWS_ABOVE_HEADER = 50
MAX_COLUMNS = 1000
LONGEST_TITLE = 100


@dataclass(frozen=True)
class FoundHeader:
    titles: tuple[str, ...]
    # The rows above the data, the header among them. A table with no header has none.
    rows_above: int
    # How many fields it names, if it names a transcript and more.
    named: int = 0


def find_header(rows: Sequence[Sequence[str]]) -> FoundHeader | None:
    """A title such as "Transcript" looks like a header too, so the row that names the most fields wins."""
    filled = [(place, cells) for place, cells in enumerate(rows) if _extent(cells) and len(cells) <= MAX_COLUMNS]
    if not filled:
        return None
    names = {place: len(header.fields) for place, cells in filled if (header := named_header(cells))}
    best = max(names, key=names.__getitem__, default=None)
    if best is not None and names[best] > 1:
        return FoundHeader(_titles(rows[best]), best + 1, names[best])
    width = median_low(_extent(cells) for _, cells in filled[-20:])
    width = max([width, *(_extent(cells) for _, cells in filled[:2] if len(filled) < 4 and _are_titles(cells))])
    place, cells = next((place, cells) for place, cells in filled if _extent(cells) >= width)
    if _are_titles(cells) and not _is_first_turn(cells, rows[place + 1 :]):
        return FoundHeader(_titles(cells), place + 1)
    if best is not None:
        return FoundHeader(_titles(rows[best]), best + 1)
    return FoundHeader(tuple(f"Column {number + 1}" for number in range(max(len(cells) for _, cells in filled))), 0)


def _titles(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple(cell.strip()[:200] for cell in cells)


def _extent(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _are_titles(cells: Sequence[str]) -> bool:
    return not any(
        len(cell) > LONGEST_TITLE or ": " in cell or as_seconds(cell) is not None or as_moment(cell)
        for cell in map(str.strip, cells)
    )


def _is_first_turn(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A column may be titled "Agent", but then its values are not speakers' labels too."""
    return any(
        known_role(cell) in SIDES and {known_role(row[index]) for row in below if index < len(row)} - {None} >= {side}
        for index, cell in enumerate(cells)
        for side in SIDES
        if side != known_role(cell)
    )
