"""Runs a judge over labelled calls and compares. No result is stored or charged."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from threading import Event

from billing.models import Purpose
from qaproject.workspaces.models import Workspace
from scoring.accuracy.evaluation.labelled import LabelledCall, RightAnswers
from scoring.judge.verdicts import Judgement, JudgesVerdict, Verdict, verdict_of
from scoring.pipeline.judges import Answer, Case, Judge
from scoring.pipeline.llm.failures import FailureKind
from scoring.pipeline.outside_queue import Consult, consulting, judgement_of, threads_for
from scoring.statistics.agreement import Pair, agreement

ALL_CRITERIA = "All criteria"
RETRY_SECONDS = (1.0, 4.0)
LONGEST_WAIT_SECONDS = 60
NOT_ASKED = "Not asked, because the judge had rejected an earlier request."


@dataclass(frozen=True)
class LabelCheck:
    external_id: str
    kind: str
    subject: str
    label: Verdict
    verdict: JudgesVerdict
    reason: str


@dataclass(frozen=True)
class CallCheck:
    """One call's comparisons, or else why the judge gave no answer."""

    comparisons: tuple[LabelCheck, ...] = ()
    error: str = ""
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass(frozen=True)
class SubjectFigures:
    """A miss passes a labelled failure and a false alarm fails a labelled pass. Undecided verdicts are in neither.

    Both shares are of all labels. Not applicable on a labelled failure lets it through, and counts as wrong.
    """

    subject: str
    compared: int
    kappa: float | None
    labelled_failures: int
    misses: int
    labelled_passes: int
    false_alarms: int
    undecided: int
    share_decided: float
    share_wrong: float


@dataclass
class Scorecard:
    judged: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    prompt_tokens: int = 0
    completion_tokens: int = 0
    comparisons: list[LabelCheck] = field(default_factory=list)

    def add(self, outcome: CallCheck) -> None:
        self.judged += not outcome.error
        self.errors.update([outcome.error] if outcome.error else [])
        self.prompt_tokens += outcome.prompt_tokens
        self.completion_tokens += outcome.completion_tokens
        self.comparisons += outcome.comparisons

    @property
    def disagreements(self) -> list[LabelCheck]:
        return [each for each in self.comparisons if each.verdict not in (each.label, "unsure")]

    @property
    def figures(self) -> list[SubjectFigures]:
        """All criteria together, then each criterion, each metric and `resolved`."""
        subjects = defaultdict(list)
        for each in self.comparisons:
            subjects[each.kind, each.subject].append(each)
        criteria = [each for each in self.comparisons if each.kind == "criterion"]
        together = [_figures(ALL_CRITERIA, criteria)] if criteria else []
        return together + [_figures(subject, rows) for (_, subject), rows in sorted(subjects.items())]


def judge_labelled(
    calls: Iterable[LabelledCall], judge: Judge, workspace: Workspace | None = None
) -> Iterator[CallCheck]:
    """In order. After a rejected key or a spent quota, no further request is sent."""
    rejected = Event()

    def outcome(labelled: LabelledCall) -> CallCheck:
        if rejected.is_set():
            return CallCheck(error=NOT_ASKED)
        case = Case(labelled.call, labelled.labels.rubric)
        answer = _consult_patiently(consult, case)
        found, tokens = judgement_of(case, answer), (answer.prompt_tokens, answer.completion_tokens)
        if isinstance(found, Judgement):
            return CallCheck(tuple(_compare(labelled.call.external_id, labelled.labels, found)), "", *tokens)
        if found.kind is FailureKind.REJECTED:
            rejected.set()
        return CallCheck((), str(found), *tokens)

    with consulting(judge, workspace=workspace, purpose=Purpose.EVALUATION) as consult, threads_for(judge) as threads:
        yield from threads.map(outcome, calls)


def _consult_patiently(consult: Consult, case: Case) -> Answer:
    answer = consult(case)
    for seconds in RETRY_SECONDS:
        if not answer.failure or answer.failure.kind not in (FailureKind.OUTAGE, FailureKind.RATE_LIMIT):
            break
        time.sleep(min(max(seconds, answer.failure.retry_after), LONGEST_WAIT_SECONDS))
        answer = consult(case)
    return answer


def _compare(external_id: str, labels: RightAnswers, judgement: Judgement) -> Iterator[LabelCheck]:
    for label, criterion in zip(labels.criteria, judgement.criteria, strict=True):
        yield LabelCheck(external_id, "criterion", criterion.name, label.verdict, criterion.verdict, criterion.reason)
    for metric in judgement.metrics:
        expected = labels.metrics[metric.name]
        yield LabelCheck(external_id, "metric", metric.name, expected, verdict_of(metric.passed), metric.reason)
    if labels.resolved is not None:
        verdicts = verdict_of(labels.resolved), verdict_of(judgement.resolved)
        yield LabelCheck(external_id, "resolved", "resolved", *verdicts, judgement.summary)


def _figures(subject: str, comparisons: Sequence[LabelCheck]) -> SubjectFigures:
    pairs = [Pair(c.verdict == "fail", c.label == "fail") for c in comparisons if c.verdict in ("pass", "fail")]
    found, failures = agreement(pairs), sum(pair.reviewer_fails for pair in pairs)
    let_through = sum(
        (each.kind, each.label, each.verdict) == ("criterion", "fail", "not_applicable") for each in comparisons
    )
    return SubjectFigures(
        subject=subject,
        compared=len(pairs),
        kappa=found.kappa,
        labelled_failures=failures,
        misses=found.misses,
        labelled_passes=len(pairs) - failures,
        false_alarms=found.false_alarms,
        undecided=len(comparisons) - len(pairs),
        share_decided=round(len(pairs) / len(comparisons), 3),
        share_wrong=round((found.misses + found.false_alarms + let_through) / len(comparisons), 3),
    )
