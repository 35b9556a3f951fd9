"""What a sample rate buys at a cohort's volume."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Self

from billing.pricing import Price
from cohorts.models import Cohort
from scoring.statistics.detection import chance_of_seeing, rule_of_three

WINDOW = timedelta(days=28)
DAYS_A_MONTH = 30
ONE_IN = (20, 100, 1000)


@dataclass(frozen=True)
class Sighting:
    """The chances, out of 100, that the sample holds a problem that is on one call in `one_in`."""

    one_in: int
    in_a_day: float
    in_a_week: float


@dataclass(frozen=True)
class Reach:
    """A problem that a week's sample does not show is on fewer than one call in `clean_week_one_in`."""

    calls_a_day: float
    sampled_a_day: float
    capped: bool
    monthly_cost: Decimal
    sightings: list[Sighting]
    clean_week_one_in: int | None

    @classmethod
    def of(cls, cohort: Cohort, *, calls_a_day: float, seconds: float, price: Price) -> Self:
        """`seconds` is a call's mean length. The cost leaves the free minutes aside, as other cohorts share them."""
        wanted = 7 * calls_a_day * cohort.sample_rate / 100
        weekly = wanted if cohort.weekly_max is None else min(wanted, cohort.weekly_max)
        daily, bound = weekly / 7, rule_of_three(weekly)
        return cls(
            calls_a_day=calls_a_day,
            sampled_a_day=daily,
            capped=weekly < wanted,
            monthly_cost=Price(Decimal(0), price.per_minute).cost(Decimal(daily * DAYS_A_MONTH * seconds)),
            sightings=[
                Sighting(each, 100 * chance_of_seeing(1 / each, daily), 100 * chance_of_seeing(1 / each, weekly))
                for each in ONE_IN
            ],
            clean_week_one_in=int(1 / bound) if bound and bound <= 0.5 else None,
        )


def days_between(first_call: datetime, last_call: datetime) -> float:
    """The days to spread the window's calls over. Less than a day of calls counts as one day's."""
    return max(1.0, min(last_call - first_call, WINDOW) / timedelta(days=1))
