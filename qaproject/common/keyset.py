"""Paging by a row's place in an index, so that the last page of a million costs what the first does."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from django.core.exceptions import BadRequest, ValidationError
from django.db.models import BooleanField, F, Model, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce
from django.http import QueryDict

PAGE_SIZE = 50
ROWS_ABOVE = 5
PARAMETERS = ("after", "before", "around")
Row = TypeVar("Row", bound=Model)


class Place(NamedTuple):
    value: Any
    id: UUID


@dataclass(frozen=True)
class KeysetPage(Generic[Row]):
    """`previous` and `next` are cursors, or None at an end."""

    rows: list[Row]
    previous: str | None
    next: str | None


@dataclass(frozen=True)
class Order:
    """By one column and then the id. Rows with no value come last in either direction.

    Rows are found by walking the column's index. With `few`, they are found by their filter's index and then sorted.
    """

    label: str
    model: type[Model]
    column: str
    descending: bool = False
    few: bool = False

    @property
    def is_one_stretch(self) -> bool:
        """Otherwise the rows with no value are read by a query of their own."""
        return not self._field.null

    def place_of(self, row: Model) -> Place:
        return Place(getattr(row, self.column), row.pk)

    def cursor(self, row: Model) -> str:
        value = getattr(row, self.column)
        return f"{row.pk.hex}_{'' if value is None else value}"

    def read(self, cursor: str) -> Place:
        row_id, _, value = cursor.partition("_")
        try:
            return Place(self._field.to_python(value) if value or not self._field.null else None, UUID(row_id))
        except (ValidationError, ValueError):
            raise BadRequest("This link's place in the list is damaged.") from None

    def beyond(self, rows: QuerySet[Row], place: Place | None, count: int, *, backwards: bool = False) -> list[Row]:
        """The nearest rows first. The row at `place` need not exist any more."""
        found: list[Row] = []
        for stretch in self._stretches(rows, place, backwards):
            if len(found) < count:
                found += stretch[: count - len(found)]
        return found

    def page(self, rows: QuerySet[Row], asked: QueryDict) -> KeysetPage[Row]:
        """`around` gives a page that holds that place: the first page if it can."""
        after, before, around = (self.read(cursor) if (cursor := asked.get(name)) else None for name in PARAMETERS)
        if before and len(found := self.beyond(rows, before, PAGE_SIZE + 1, backwards=True)) > PAGE_SIZE:
            shown = found[:PAGE_SIZE][::-1]
            return KeysetPage(shown, self.cursor(shown[0]), self.cursor(shown[-1]))
        if around and len(found := self.beyond(rows, around, PAGE_SIZE, backwards=True)) == PAGE_SIZE:
            after = self.place_of(found[ROWS_ABOVE])
        found = self.beyond(rows, after, PAGE_SIZE + 1)
        shown = found[:PAGE_SIZE]
        previous = (self.cursor(shown[0]) if shown else asked.get("after")) if after else None
        return KeysetPage(shown, previous, self.cursor(shown[-1]) if len(found) > PAGE_SIZE else None)

    def batches(self, rows: QuerySet[Row], size: int) -> Iterator[list[Row]]:
        place = None
        while batch := self.beyond(rows, place, size):
            yield batch
            place = self.place_of(batch[-1])

    @property
    def _field(self) -> Any:
        return self.model._meta.get_field(self.column)

    def _stretches(self, rows: QuerySet[Row], place: Place | None, backwards: bool) -> list[QuerySet[Row]]:
        sign, past, lookup = ("-", "<", "pk__lt") if self.descending != backwards else ("", ">", "pk__gt")
        key = Coalesce(self.column, self.column) if self.few else F(self.column)  # No index has that expression.
        rows = rows.order_by(key.desc() if sign else key.asc(), sign + "pk")
        valued = rows.filter(**{f"{self.column}__isnull": False})
        empty = rows.filter(**{self.column: None}) if self._field.null else rows.none()
        if place is None:
            return [empty, valued] if backwards else [valued, empty]
        if place.value is None:
            return [empty.filter(**{lookup: place.id}), *([valued] if backwards else [])]
        # Only a row comparison lets PostgreSQL start the index scan at the place.
        table = self.model._meta.db_table
        further = RawSQL(f"({table}.{self.column}, {table}.id) {past} (%s, %s)", place, output_field=BooleanField())
        return [valued.filter(further), *([] if backwards else [empty])]
