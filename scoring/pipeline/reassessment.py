"""Bringing a call's verdicts up to date at once, after a late fact or a correction, with no LLM request."""

from cohorts.calls.models import Call
from scoring.judge.llm.reply import read_replies
from scoring.judge.llm.schema import InvalidReply
from scoring.models import Job, JudgeKind, Priority, Result
from scoring.pipeline import queue
from scoring.pipeline.claims import rubric_of
from scoring.pipeline.evaluations import NewEvaluation, record
from scoring.pipeline.work import Answer, Case, evaluate
from scoring.results.corrected_turns import corrections_of


def reassess_call(call: Call) -> None:
    """Each result keeps its rubric version and what its LLM said. Call inside the transaction that made the change."""
    results = list(Result.objects.filter(call=call).locked().prefetch_related("evaluation"))
    # A worker that holds one of these loaded the call before the change.
    Job.objects.filter(result__in=results, lease__isnull=False).update(stale=True)
    transcript, corrections, changes = call.transcript, corrections_of([call])[call.pk], []
    for result in results:
        if (previous := result.evaluation) is None:
            continue
        case = Case(
            transcript, rubric_of(result.cohort_id, previous.rubric_version), previous.rubric_version, corrections
        )
        answer = Answer(previous.model, previous.request_digest, previous.replies)
        try:
            if previous.judge == JudgeKind.LLM:
                answer.opinion = read_replies(case.heard, case.rubric, previous.replies)
        except InvalidReply:
            queue.enqueue(Result.objects.filter(pk=result.pk), Priority.LIVE)
            continue
        evaluation = evaluate(case, answer)
        evaluation.provisional = previous.provisional
        changes.append(NewEvaluation(result, transcript, evaluation))
    record(changes)
