"""A cohort's labels beside the judge's present verdicts, and which of them still count."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Self

from django.db.models import F

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec, Rubric
from scoring.accuracy.audits.models import Audit
from scoring.models import JudgeKind, Result
from scoring.pipeline.judges import judge_for
from scoring.results.facets import SEPARATOR, Facet
from scoring.results.periods import QUARTER_HOUR, Period
from scoring.results.rollups import added, totals
from scoring.statistics.agreement import Pair
from scoring.statistics.audit_design import Label, label_weights
from scoring.statistics.audited_rate import Evidence, gather
from scoring.statistics.threshold import passes

MAX_LABELS = 5000


@dataclass(frozen=True)
class Labelled:
    """A label, with what the judge says of the call today."""

    audit: Audit
    external_id: str
    standing: float
    verdicts: dict[str, str]
    rubric_version: int
    judge: tuple[str, str]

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
        before, after = ({each.name: each for each in rubric.criteria} for rubric in (old, new))
        kept = [name for name in after if name in before]
        return cls(
            version,
            labels,
            added=[name for name in after if name not in before],
            removed=[name for name in before if name not in after],
            reworded=[name for name in kept if _question(before[name]) != _question(after[name])],
            critical=[name for name in kept if before[name].critical != after[name].critical],
        )

    @property
    def alters_the_call(self) -> bool:
        return bool(self.added or self.removed or self.reworded or self.critical)

    def alters(self, criterion: str) -> bool:
        return criterion in self.added or criterion in self.reworded


class Labels:
    """The newest MAX_LABELS of a cohort. Overrides play no part: people choose those, so they are no random sample."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort, self.threshold = cohort, cohort.pass_threshold
        self.all = _load(cohort)
        given = Counter(each.audit.rubric_version or 0 for each in self.all)
        versions = cohort.versions.filter(number__in={*given, *(each.rubric_version for each in self.all)})
        self.rubrics = {row.number: row.rubric for row in versions.order_by("number")}
        self.changes = {
            number: RubricChange.between(rubric, cohort.rubric, version=number, labels=given[number])
            for number, rubric in self.rubrics.items()
            if given[number]
        }
        self.counting = [each for each in self.all if not self._change_since(each).alters_the_call]
        found = totals(cohort, [Facet.JUDGE_STANDING]).of(Facet.JUDGE_STANDING)
        self.standings = {float(standing): float(total.weight) for (standing,), total in found.items()}

    @cached_property
    def judge(self) -> tuple[str, str]:
        """The kind of judge and the model that would score a call now."""
        llm = judge_for(self.cohort.workspace, self.cohort.judge_model) if self.cohort.rubric.needs_llm else None
        return (JudgeKind.LLM.value, llm.model) if llm else (JudgeKind.OFFLINE.value, "")

    @cached_property
    def unseen(self) -> float:
        """The share of today's calls that came after the average draw, by their number or by their time."""
        calls = sum(self.standings.values())
        if not self.counting or not calls:
            return 0
        audits = [each.audit for each in self.counting]
        since = audits[len(audits) // 2].drawn_at + QUARTER_HOUR
        later = totals(self.cohort, [Facet.JUDGE_STANDING], Period(start=since))
        newer = float(added(later.of(Facet.JUDGE_STANDING).values()).weight)
        return max(1 - fmean(audit.cohort_calls for audit in audits) / calls, newer / calls)

    def evidence(self) -> Evidence:
        return gather([each.label for each in self.counting], self.standings, self.threshold, unseen=self.unseen)

    def weights(self, calls: list[Labelled]) -> list[float]:
        return label_weights([each.label for each in calls], self.standings, self.threshold)

    def on_the_call(self) -> list[Compared]:
        """Only verdicts of today's judge and criteria say how far that judge can be trusted."""
        now = self.cohort.rubric
        alike = {
            n for n, rubric in self.rubrics.items() if (rubric.criteria, rubric.metrics) == (now.criteria, now.metrics)
        }
        return [
            Compared(each, Pair(not passes(each.standing, self.threshold), not each.audit.passed, weight))
            for each, weight in zip(self.counting, self.weights(self.counting), strict=True)
            if each.judge == self.judge and each.rubric_version in alike
        ]

    def on_criterion(self, criterion: CriterionSpec) -> list[Compared]:
        name, test = criterion.name, _test(criterion)
        alike = {number for number, rubric in self.rubrics.items() if test in map(_test, rubric.criteria)}
        return [
            Compared(each, Pair(each.verdicts[name] == "fail", each.audit.criteria[name] == "fail", weight))
            for each, weight in self._weighted
            if name in each.audit.criteria and name in each.verdicts
            if not self._change_since(each).alters(name) and each.rubric_version in alike
            if criterion.rule or each.judge == self.judge
        ]

    @cached_property
    def _weighted(self) -> list[tuple[Labelled, float]]:
        return list(zip(self.all, self.weights(self.all), strict=True))

    def _change_since(self, call: Labelled) -> RubricChange:
        return self.changes[call.audit.rubric_version or 0]


def _question(criterion: CriterionSpec) -> object:
    """A reviewer answers to the description. Only where there is none does the rule say what is asked."""
    return criterion.description.split() or criterion.rule


def _test(criterion: CriterionSpec) -> object:
    """All that the judge's verdict on a criterion depends on."""
    return criterion.name, criterion.rule or criterion.description.split()


def _load(cohort: Cohort) -> list[Labelled]:
    audits = list(cohort.audits.filter(passed__isnull=False).order_by("-pk")[:MAX_LABELS])
    results = Result.objects.scored().filter(pk__in=[audit.result_id for audit in audits], judge_standing__isnull=False)
    columns = ("id", "external_id", "judge_standing", "facets", "rubric_version", "judge", "model")
    rows = {row[0]: row[1:] for row in results.annotate(external_id=F("call__external_id")).values_list(*columns)}
    labelled = []
    for audit in audits:
        if audit.result_id in rows:
            external_id, standing, facets, rubric_version, judge, model = rows[audit.result_id]
            parts = (facet.split(SEPARATOR) for facet in facets)
            verdicts = {each[1]: each[2] for each in parts if each[0] == Facet.CRITERION}
            labelled.append(Labelled(audit, external_id, standing, verdicts, rubric_version, (judge, model)))
    return labelled
