"""How the audit, release and sampling pages spell and draw their figures."""

import math
from dataclasses import dataclass

from django import template

from qaproject.workspaces.templatetags.components import MISSING
from scoring.results.percentages import Estimate
from scoring.review.formats import percent

register = template.Library()


@dataclass(frozen=True)
class Scale:
    """An interval and a mark to hold it against, as percentages of the way from `start` to `end`."""

    start: int
    end: int
    left: float
    width: float
    point: float
    mark: float


@register.simple_tag
def rate_scale(rate: Estimate, judged: float) -> Scale:
    start = max(0, math.floor((min(rate.low, judged) - 5) / 10) * 10)
    return _scale(rate, judged, start, min(100, math.ceil((max(rate.high, judged) + 5) / 10) * 10))


@register.simple_tag
def change_scale(change: Estimate) -> Scale:
    reach = math.ceil((max(-change.low, change.high) + 1) / 10) * 10
    return _scale(change, 0, -reach, reach)


@register.filter
def signed(points: float | None) -> str:
    if points is None:
        return MISSING
    return f"{points:+.1f}".replace("-", "\N{MINUS SIGN}") if points else "0.0"


@register.filter
def share(part: float | None) -> str:
    return MISSING if part is None else percent(100 * part)


@register.filter
def odds(chance: float) -> str:
    """A chance out of 100, never rounded into a certainty."""
    return "over 99%" if chance > 99 else "under 1%" if 0 < chance < 1 else f"{chance:.0f}%"


@register.filter
def about(number: float) -> str:
    """A forecast, to two significant figures."""
    return f"{float(f'{number:.2g}'):,g}" if number < 100_000 else f"{float(f'{number:.2g}'):,.0f}"


def _scale(interval: Estimate, mark: float, start: int, end: int) -> Scale:
    def place(value: float) -> float:
        return round(100 * (value - start) / (end - start), 2)

    left = place(interval.low)
    return Scale(start, end, left, round(place(interval.high) - left, 2), place(interval.estimate), place(mark))
