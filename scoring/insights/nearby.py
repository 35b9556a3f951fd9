"""The calls that an agent took around one of its calls, found at a cost that does not grow with the cohort."""

from scoring.models import Result, ResultQuerySet

CALLS_EACH_WAY = 200


def nearby_results(result: Result) -> ResultQuerySet:
    """Scored results of the same cohort and agent, the latest first."""
    ids = Result.objects.filter(cohort=result.cohort_id).values_list("pk", flat=True)
    before = ids.filter(call_time__lte=result.call_time).order_by("-call_time")[:CALLS_EACH_WAY]
    after = ids.filter(call_time__gt=result.call_time).order_by("call_time")[:CALLS_EACH_WAY]
    near = Result.objects.scored().filter(pk__in=[*before, *after], call__agent=result.call.agent)
    return near.order_by("-call_time")
