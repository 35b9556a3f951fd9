"""The one comparison that turns a standing into a verdict. `scoring.models.with_verdict` is its form in SQL."""

from typing import overload


@overload
def passes(standing: float, threshold: float) -> bool: ...
@overload
def passes(standing: float | None, threshold: float) -> bool | None: ...
def passes(standing: float | None, threshold: float) -> bool | None:
    return None if standing is None else standing >= threshold
