"""Runs a judge over labelled calls and compares. No result is stored or charged."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event

from django.conf import settings

from billing.models import Purpose
from qaproject.workspaces.models import Workspace
from scoring.accuracy.evaluation.labelled import LabelledCall, Labels
from scoring.judge.verdicts import Judgement, JudgesVerdict, Verdict
from scoring.pipeline.judges import Answer, Case, Judge, consulting
from scoring.pipeline.llm.failures import FailureKind
from scoring.pipeline.work import evaluate
from scoring.statistics.agreement import Pair, agreement

ALL_CRITERIA = "All criteria"
RETRY_SECONDS = (1.0, 4.0)
LONGEST_WAIT_SECONDS = 60
VERDICTS: dict[bool | None, Verdict] = {True: "pass", False: "fail", None: "not_applicable"}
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
class Figures:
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
class Measurement:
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
    def figures(self) -> list[Figures]:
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
        if answer.failure:
            if answer.failure.kind is FailureKind.REJECTED:
                rejected.set()
            return CallCheck((), str(answer.failure), answer.prompt_tokens, answer.completion_tokens)
        compared = _compare(labelled.call.external_id, labelled.labels, evaluate(case, judge, answer).judgement)
        return CallCheck(tuple(compared), "", answer.prompt_tokens, answer.completion_tokens)

    at_once = judge.server.concurrency or settings.JUDGE_CONCURRENCY if judge.server else 1
    with (
        consulting(judge, workspace=workspace, purpose=Purpose.EVALUATION) as consult,
        ThreadPoolExecutor(at_once) as pool,
    ):
        yield from pool.map(outcome, calls)


def _consult_patiently(consult: Callable[[Case], Answer], case: Case) -> Answer:
    answer = consult(case)
    for seconds in RETRY_SECONDS:
        if not answer.failure or answer.failure.kind not in (FailureKind.OUTAGE, FailureKind.RATE_LIMIT):
            break
        time.sleep(min(max(seconds, answer.failure.retry_after), LONGEST_WAIT_SECONDS))
        answer = consult(case)
    return answer


def _compare(external_id: str, labels: Labels, judgement: Judgement) -> Iterator[LabelCheck]:
    for label, criterion in zip(labels.criteria, judgement.criteria, strict=True):
        yield LabelCheck(external_id, "criterion", criterion.name, label.verdict, criterion.verdict, criterion.reason)
    for metric in judgement.metrics:
        expected = labels.metrics[metric.name]
        yield LabelCheck(external_id, "metric", metric.name, expected, VERDICTS[metric.passed], metric.reason)
    if labels.resolved is not None:
        verdicts = VERDICTS[labels.resolved], VERDICTS[judgement.resolved]
        yield LabelCheck(external_id, "resolved", "resolved", *verdicts, judgement.summary)


def _figures(subject: str, comparisons: Sequence[LabelCheck]) -> Figures:
    pairs = [Pair(c.verdict == "fail", c.label == "fail") for c in comparisons if c.verdict in ("pass", "fail")]
    found, failures = agreement(pairs), sum(pair.reviewer_fails for pair in pairs)
    let_through = sum(
        (each.kind, each.label, each.verdict) == ("criterion", "fail", "not_applicable") for each in comparisons
    )
    return Figures(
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
