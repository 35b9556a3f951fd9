"""The calls that wait for a person."""

from uuid import UUID

from django.db.models import QuerySet

from cohorts.models import Cohort
from scoring.results.facets import Facet, Queue
from scoring.results.models import Dispute
from scoring.results.rollups import totals

SETTLED = "settled"
QUEUES = {
    Queue.DISPUTED.value: "Disputed",
    Queue.UNSURE.value: "Unsure",
    Queue.REWORDED.value: "Corrected before a rewording",
    SETTLED: "Settled disputes",
}
OF_DISPUTES = (Queue.DISPUTED, SETTLED)


def disputed_results(cohort: Cohort, *, settled: bool) -> QuerySet[Dispute, UUID]:
    return Dispute.objects.filter(cohort=cohort, settled_at__isnull=not settled).values_list("result", flat=True)


def waiting(cohort: Cohort) -> dict[str, int]:
    """The length of each queue that has any call."""
    lengths = {name: total.calls for (name,), total in totals(cohort, [Facet.QUEUE]).of(Facet.QUEUE).items()}
    lengths[Queue.DISPUTED] = len(set(disputed_results(cohort, settled=False)))
    return {name: lengths[name] for name in QUEUES if lengths.get(name)}
