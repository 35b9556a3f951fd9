"""A theme's share of each day's calls, as the bars of a small chart."""

from dataclasses import dataclass
from datetime import date, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

from cohorts.models import Cohort
from scoring.insights.latest_call import latest_call_time
from scoring.results.facets import Facet
from scoring.results.percentages import percent
from scoring.results.periods import Period
from scoring.results.rollups import Totals, daily_totals
from scoring.results.scopes import WHOLE, Scope

DAYS = 30
# With fewer calls than this, a day's share is mostly chance. Its bar is faint, and does not set the scale.
ENOUGH_CALLS = 10


@dataclass(frozen=True)
class Bar:
    day: date
    calls: int
    scored: int
    share: float | None
    height: int

    @property
    def is_thin(self) -> bool:
        return self.scored < ENOUGH_CALLS


class Trends:
    """The period's last days that have calls, for all of a cohort's themes in one read."""

    def __init__(self, cohort: Cohort, period: Period, zone: ZoneInfo, scope: Scope = WHOLE) -> None:
        last = latest_call_time(cohort, period).astimezone(zone).date()
        self.days = [last - timedelta(days=back) for back in reversed(range(DAYS))]
        shown = Period.of_days(self.days[0], last, zone)
        within = Period(max(shown.start, period.start), min(shown.end, period.end))
        self._totals = (
            daily_totals(cohort, [Facet.THEME, Facet.GROUPED], within, zone, scope=scope)
            if within.start < within.end
            else {}
        )

    def of(self, theme_id: UUID) -> list[Bar]:
        found = [self._totals.get(day, Totals()) for day in self.days]
        counts = [(each.get(Facet.THEME, str(theme_id)), each.get(Facet.GROUPED)) for each in found]
        shares = [float(own.weight / every.weight) if every.calls else 0 for own, every in counts]
        telling = (share for share, (_, every) in zip(shares, counts, strict=True) if every.calls >= ENOUGH_CALLS)
        top = max(telling, default=0) or max(shares) or 1
        return [
            Bar(day, own.calls, every.calls, percent(share) if every.calls else None, _height(share / top, every.calls))
            for day, (own, every), share in zip(self.days, counts, shares, strict=True)
        ]


def _height(share_of_top: float, scored: int) -> int:
    """Out of 100. A day with calls and no fault keeps a stub, which tells it from a day with no calls."""
    return max(4, min(100, round(100 * share_of_top))) if scored else 0
