"""Changes to a cohort that alter how stored results read, though they rewrite none: a moved threshold, a new name."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

MOST_KEPT = 50


class Rereading(BaseModel):
    """It altered the results whose standing lies `between` two thresholds, the higher excluded; with None, all."""

    at: datetime
    between: tuple[float, float] | None = None

    def alters(self, *standings: float | None) -> bool:
        if self.between is None:
            return True
        low, high = self.between
        return any(each is not None and low <= each < high for each in standings)


def with_another(stored: list[dict[str, Any]], latest: Rereading) -> list[dict[str, Any]]:
    """Past the limit the two oldest become one, which at worst has a result sent again."""
    kept = [*map(Rereading.model_validate, stored), latest]
    if len(kept) > MOST_KEPT:
        kept[:2] = [Rereading(at=kept[1].at)]
    return [each.model_dump(mode="json") for each in kept]
