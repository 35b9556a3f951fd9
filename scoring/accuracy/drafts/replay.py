"""A draft rubric or another model, run over the labelled calls to see whether it agrees with reviewers more often."""

from dataclasses import dataclass

from billing.models import Purpose
from cohorts.calls.models import Call
from cohorts.models import Cohort
from cohorts.rubric import Rubric
from scoring.accuracy.audits.labels import Labelled, Labels
from scoring.accuracy.drafts.trials import Trial, try_rubric
from scoring.models import Result
from scoring.statistics.agreement import Pair, Shift, shift
from scoring.statistics.threshold import passes

# The page waits for the answer, so a replay takes only the newest labels.
MOST_BY_LLM, MOST_OFFLINE = 100, 500


@dataclass(frozen=True)
class Replay:
    """`criteria` goes by key, so that a new wording is held against the labels given under the old one."""

    overall: Shift
    criteria: list[tuple[str, Shift]]
    fixed: list[Labelled]
    broken: list[Labelled]
    errors: list[str]
    without_verdict: int
    not_replayed: int


def calls_to_replay(labels: Labels, *, by_llm: bool) -> list[Labelled]:
    return labels.counting[: MOST_BY_LLM if by_llm else MOST_OFFLINE]


def replay(*, labels: Labels, calls: list[Labelled], draft: Cohort, rubric: Rubric) -> Replay:
    """Both sides are counted on the same calls, so one that the draft gives no verdict is left out of both."""
    results = dict(Result.objects.filter(pk__in=[each.audit.result_id for each in calls]).values_list("call", "pk"))
    trials = try_rubric(
        cohort=draft, rubric=rubric, calls=list(Call.objects.filter(pk__in=results)), purpose=Purpose.REPLAY
    )
    by_result = {results[trial.call.pk]: trial for trial in trials}
    tried = [
        (call, weight, by_result[call.audit.result_id])
        for call, weight in zip(calls, labels.weights(calls), strict=True)
        if call.audit.result_id in by_result
    ]
    judged = [
        (
            call,
            Pair(not passes(call.standing, labels.threshold), not call.audit.passed, weight),
            Pair(not passes(trial.standing, draft.pass_threshold), not call.audit.passed, weight),
        )
        for call, weight, trial in tried
        if trial.standing is not None
    ]
    criteria = [(each.name, _on_criterion(each.key, tried)) for each in rubric.criteria]
    errors = [trial.error for trial in trials if trial.error]
    return Replay(
        overall=shift([before for _, before, _ in judged], [after for _, _, after in judged]),
        criteria=[(name, found) for name, found in criteria if found.after.labels],
        fixed=[call for call, before, after in judged if after.agrees > before.agrees],
        broken=[call for call, before, after in judged if after.agrees < before.agrees],
        errors=errors,
        without_verdict=len(trials) - len(judged) - len(errors),
        not_replayed=len(labels.counting) - len(calls),
    )


def _on_criterion(key: str, tried: list[tuple[Labelled, float, Trial]]) -> Shift:
    before, after = [], []
    for call, weight, trial in tried:
        if trial.judgement and key in call.audit.criteria and key in call.verdicts:
            fails = call.audit.criteria[key] == "fail"
            verdict = next(each.verdict for each in trial.judgement.criteria if each.key == key)
            if verdict == "unsure":
                continue
            before.append(Pair(call.verdicts[key] == "fail", fails, weight))
            after.append(Pair(verdict == "fail", fails, weight))
    return shift(before, after)
