"""How far a cohort's calls reach."""

from datetime import datetime

from django.utils import timezone

from cohorts.models import Cohort
from scoring.models import Result
from scoring.results.periods import ALL_HISTORY, Period


def latest_call_time(cohort: Cohort, period: Period = ALL_HISTORY) -> datetime:
    """Now, if there is none. A call that is dated in the future is passed over."""
    now = timezone.now()
    results = Result.objects.filter(period.contains("call_time"), cohort=cohort, call_time__lte=now)
    return results.order_by("-call_time").values_list("call_time", flat=True).first() or now
