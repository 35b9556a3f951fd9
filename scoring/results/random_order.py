"""Taking results at random without a scan, by their places in the fixed order `SHUFFLED`."""

import math
from random import Random
from typing import Any, TypeVar

from django.db.models import Func, QuerySet
from django.db.models.lookups import GreaterThanOrEqual, LessThan

from scoring.models import SHUFFLED

FIRST_PLACE, PLACES = -(2**31), 2**32
Row = TypeVar("Row")


def in_random_share(share: float, order: Func = SHUFFLED) -> LessThan[Any]:
    """A condition that this share of any rows meets, and always the same ones."""
    return LessThan(order, FIRST_PLACE + math.floor(share * PLACES))


def share_up_to(place: int) -> float:
    return (place + 1 - FIRST_PLACE) / PLACES


def from_random_place(rows: QuerySet[Any, Row], count: int, random: Random) -> list[Row]:
    """The first so many after a random place in the order, which wraps around."""
    place, rows = FIRST_PLACE + random.randrange(PLACES), rows.order_by(SHUFFLED)
    after = list(rows.filter(GreaterThanOrEqual(SHUFFLED, place))[:count])
    return after + list(rows.filter(LessThan(SHUFFLED, place))[: count - len(after)])
