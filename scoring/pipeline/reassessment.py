"""Bringing a call's verdicts up to date at once, after a late fact or a correction, without asking a judge."""

from cohorts.calls.models import Call
from cohorts.calls.transcript import storable
from scoring.judge.assessment import reassess
from scoring.judge.evidence import Evidence
from scoring.models import Evaluation, Result
from scoring.pipeline.evaluations import SUBSTANCE, NewEvaluation, record
from scoring.pipeline.models import Job
from scoring.results.corrected_turns import corrections_of


def reassess_call(call: Call) -> None:
    """Each result keeps its rubric version and its judge's opinion. Call in the transaction that made the change."""
    results = list(Result.objects.filter(call=call).locked().prefetch_related("evaluation", "cohort"))
    # A worker that holds one of these loaded the call before the change.
    Job.objects.filter(result__in=results, lease__isnull=False).update(stale=True)
    evidence, changes = Evidence(call.transcript, corrections_of([call])[call.pk]), []
    for result in results:
        if previous := result.evaluation:
            judgement = reassess(evidence, result.cohort.rubric_at(previous.rubric_version), previous.judgement)
            evaluation = Evaluation(**{name: getattr(previous, name) for name in (*SUBSTANCE, "replies")})
            if judgement != previous.judgement:
                evaluation.content = storable(judgement.model_dump(mode="json"))
            changes.append(NewEvaluation(result, evidence.uncorrected, evaluation))
    record(changes)
