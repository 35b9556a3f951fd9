"""A cohort's labels beside the judge's present verdicts, and which of them still count."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from statistics import fmean
from typing import Self

from django.db.models import F, Max, Min

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec, Rubric
from scoring.accuracy.audits.models import Audit
from scoring.models import ALWAYS_FAILS, ALWAYS_PASSES, Result
from scoring.pipeline.judges import judge_for
from scoring.pipeline.taught.models import TaughtCall
from scoring.results.facets import Facet, judges_verdicts
from scoring.results.periods import ALL_HISTORY, QUARTER_HOUR, Period
from scoring.results.rollups import added, totals
from scoring.statistics.agreement import Pair
from scoring.statistics.audit_design import Label, label_weights
from scoring.statistics.audited_rate import Strata, gather
from scoring.statistics.threshold import passes

MAX_LABELS = 5000


@dataclass(frozen=True)
class Labelled:
    """A label, with what the judge says of the call today."""

    audit: Audit
    external_id: str
    call_time: datetime
    standing: float
    verdicts: dict[str, str]
    rubric_version: int
    judge: tuple[str, str, str]
    # The judge has learned from this call, so it says nothing of how the judge does on others.
    taught: bool = False
    has_verdict: bool = True

    @property
    def tests_the_judge(self) -> bool:
        """A label that was not blind still counts in the rate: people read the worst calls, which must not drop out."""
        return not (self.taught or self.audit.read_before)

    @property
    def label(self) -> Label:
        return Label(self.audit.draw, self.standing, bool(self.audit.passed))


@dataclass(frozen=True)
class Compared:
    call: Labelled
    pair: Pair


@dataclass(frozen=True)
class RubricChange:
    """What differs in the rubric since some labels were given. Weights and metrics change no reviewer's answer."""

    version: int
    labels: int
    added: list[str]
    removed: list[str]
    reworded: list[str]
    critical: list[str]

    @classmethod
    def between(cls, old: Rubric, new: Rubric, *, version: int, labels: int) -> Self:
        before, after = ({each.key: each for each in rubric.criteria} for rubric in (old, new))
        kept = [(before[key], each) for key, each in after.items() if key in before]
        return cls(
            version,
            labels,
            added=[each.name for key, each in after.items() if key not in before],
            removed=[each.name for key, each in before.items() if key not in after],
            reworded=[now.name for then, now in kept if then.question != now.question],
            critical=[now.name for then, now in kept if then.critical != now.critical],
        )

    @property
    def alters_the_call(self) -> bool:
        return bool(self.added or self.removed or self.reworded or self.critical)

    def alters(self, criterion: str) -> bool:
        return criterion in self.added or criterion in self.reworded


class Labels:
    """The newest MAX_LABELS of a cohort. Marks and corrections play no part: they are no random sample."""

    def __init__(self, cohort: Cohort, *, with_unsure: bool = False) -> None:
        """`with_unsure` keeps calls that have lost their verdict since the draw, each on the side that it had then."""
        self.cohort, self.threshold = cohort, cohort.pass_threshold
        self.all = [each for each in _load(cohort) if each.has_verdict or with_unsure]
        given = Counter(each.audit.rubric_version or 0 for each in self.all)
        versions = cohort.versions.filter(number__in={*given, *(each.rubric_version for each in self.all)})
        self.rubrics = {row.number: row.rubric for row in versions.order_by("number")}
        self.changes = {
            number: RubricChange.between(rubric, cohort.rubric, version=number, labels=given[number])
            for number, rubric in self.rubrics.items()
            if given[number]
        }
        self.counting = [each for each in self.all if not self._change_since(each).alters_the_call]
        self.all_standings = self._standings(ALL_HISTORY)
        # A call that came after the last draw had no chance of a label, so the labels do not vouch for it.
        reach = max((max(each.audit.drawn_at, each.call_time) for each in self.counting), default=None)
        self.covered = Period(end=reach + QUARTER_HOUR) if reach else ALL_HISTORY
        self.standings = self._standings(self.covered) if reach else self.all_standings

    def _standings(self, period: Period) -> dict[float, float]:
        found = totals(self.cohort, [Facet.JUDGE_STANDING], period).of(Facet.JUDGE_STANDING)
        return {float(standing): float(total.weight) for (standing,), total in found.items()}

    def covered_days(self) -> tuple[date, date] | None:
        """The days of the first and the last call that the labels stand for, in the workspace's zone."""
        results = Result.objects.filter(self.covered.contains("call_time"), cohort=self.cohort)
        first, last = results.aggregate(Min("call_time"), Max("call_time")).values()
        zone = self.cohort.workspace.zone
        return (first.astimezone(zone).date(), last.astimezone(zone).date()) if self.counting and first else None

    @cached_property
    def judge(self) -> tuple[str, str, str]:
        """The kind of judge and the model that would score a call now. Its version counts once it has scored one."""
        judge = judge_for(self.cohort, self.cohort.rubric)
        if totals(self.cohort, [Facet.JUDGE_VERSION]).get(Facet.JUDGE_VERSION, judge.version).calls:
            return judge.kind, judge.model, judge.version
        latest = Result.objects.filter(cohort=self.cohort).scored().order_by("-scored_at")
        last = latest.values_list("judge", "model", "judge_version").first()
        return judge.kind, judge.model, last[2] if last and last[:2] == (judge.kind, judge.model) else judge.version

    @cached_property
    def unseen(self) -> float:
        """The share of today's calls that came after the average draw, by their number or by their time."""
        calls = sum(self.standings.values())
        if not self.counting or not calls:
            return 0
        audits = [each.audit for each in self.counting]
        since = audits[len(audits) // 2].drawn_at + QUARTER_HOUR
        later = totals(self.cohort, [Facet.JUDGE_STANDING], Period(since, self.covered.end))
        newer = float(added(later.of(Facet.JUDGE_STANDING).values()).weight)
        return max(1 - fmean(audit.cohort_calls for audit in audits) / calls, newer / calls)

    def strata(self) -> Strata:
        return gather([each.label for each in self.counting], self.standings, self.threshold, unseen=self.unseen)

    def weights(self, calls: list[Labelled]) -> list[float]:
        return label_weights([each.label for each in calls], self.standings, self.threshold)

    def on_the_call(self) -> list[Compared]:
        """Only verdicts of today's judge and criteria say how far that judge can be trusted."""
        now = _judged_parts(self.cohort.rubric)
        alike = {n for n, rubric in self.rubrics.items() if _judged_parts(rubric) == now}
        return [
            Compared(each, Pair(not passes(each.standing, self.threshold), not each.audit.passed, weight))
            for each, weight in zip(self.counting, self.weights(self.counting), strict=True)
            if each.judge == self.judge and each.rubric_version in alike and each.tests_the_judge
        ]

    def on_criterion(self, criterion: CriterionSpec) -> list[Compared]:
        key, test = criterion.key, _test(criterion)
        alike = {number for number, rubric in self.rubrics.items() if test in map(_test, rubric.criteria)}
        return [
            Compared(each, Pair(each.verdicts[key] == "fail", each.audit.criteria[key] == "fail", weight))
            for each, weight in self._weighted
            if key in each.audit.criteria and key in each.verdicts
            if not self._change_since(each).alters(criterion.name) and each.rubric_version in alike
            if not each.audit.read_before
            if criterion.rule or (each.judge == self.judge and not each.taught)
        ]

    @cached_property
    def _weighted(self) -> list[tuple[Labelled, float]]:
        return list(zip(self.all, self.weights(self.all), strict=True))

    def _change_since(self, call: Labelled) -> RubricChange:
        return self.changes[call.audit.rubric_version or 0]


def _test(criterion: CriterionSpec) -> object:
    """All that the judge's verdict on a criterion depends on."""
    return criterion.key, criterion.rule or (criterion.wording.split(), criterion.examples)


def _judged_parts(rubric: Rubric) -> object:
    return rubric.without_names().criteria, rubric.metrics, rubric.context, rubric.critical_tags


def _load(cohort: Cohort) -> list[Labelled]:
    audits = list(cohort.audits.filter(passed__isnull=False).order_by("-pk")[:MAX_LABELS])
    results = Result.objects.scored().filter(pk__in=[audit.result_id for audit in audits])
    columns = (
        "id",
        "external_id",
        "call_time",
        "judge_standing",
        "facets",
        "rubric_version",
        "judge",
        "model",
        "judge_version",
    )
    rows = {row[0]: row[1:] for row in results.annotate(external_id=F("call__external_id")).values_list(*columns)}
    taught = set(TaughtCall.objects.filter(result__in=rows).values_list("result", flat=True))
    labelled = []
    for audit in audits:
        if audit.result_id in rows:
            external_id, call_time, standing, facets, rubric_version, kind, model, version = rows[audit.result_id]
            verdicts = {key: verdict for key, verdict in judges_verdicts(facets).items() if verdict != "unsure"}
            drawn_as = ALWAYS_FAILS if audit.drawn_from_failed else ALWAYS_PASSES
            labelled.append(
                Labelled(
                    audit,
                    external_id,
                    call_time,
                    drawn_as if standing is None else standing,
                    verdicts,
                    rubric_version,
                    (kind, model, version),
                    taught=audit.result_id in taught,
                    has_verdict=standing is not None,
                )
            )
    return labelled
