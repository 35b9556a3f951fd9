"""Putting the failures of newly scored or corrected calls into their cohort's themes."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef

from cohorts.models import Cohort
from cohorts.save import hold_cohorts
from qaproject.common import bulk, locks
from qaproject.common.faults import contained
from scoring.insights.embedder import embedder
from scoring.insights.themes.failures import Failure, failures_of
from scoring.insights.themes.findings import Finding, Severity, findings_of, unchecked_sources
from scoring.insights.themes.variants import place, vectors_of
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.evidence import Evidence
from scoring.models import JudgeKind, Result, ResultQuerySet
from scoring.results.corrected_turns import corrections_of
from scoring.results.facets import Facet
from scoring.results.themes.models import DueReview, Occurrence, Theme, Variant

BATCH = 200
MOVED_AT_ONCE = 250
UNREAD = ("facets", "amounts", "evaluation__replies", "call__words", "call__search")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CallFailures:
    failures: list[Failure]
    facets: list[str]


def waiting() -> ResultQuerySet:
    return Result.objects.scored().filter(themes_due=True)


def hold_themes(cohort: Cohort, *, wait: bool = True) -> bool:
    """For whatever changes a cohort's themes, before it locks any result. No call is deleted meanwhile."""
    hold_cohorts(cohort.workspace, changing=False)
    if wait:
        locks.hold(f"themes:{cohort.pk}")
    return wait or locks.try_hold(f"themes:{cohort.pk}")


def assign_some() -> bool:
    """One batch for each cohort that has work. Returns whether any was done."""
    own = {"cohort": OuterRef("pk")}
    has_work = Exists(waiting().filter(**own)) | Exists(Variant.objects.filter(moving=True, **own))
    done = 0
    for cohort in Cohort.objects.filter(has_work).select_related("workspace"):
        with contained("Updating themes", cohort):
            done += move_some(cohort) + _assign_batch(cohort)
    return done > 0


def _assign_batch(cohort: Cohort) -> int:
    """The newest go first, so live calls do not wait behind a history that is being grouped."""
    batch = waiting().filter(cohort=cohort).order_by("-pk").select_related("evaluation", "call").defer(*UNREAD)
    results = {result.pk: result for result in batch[:BATCH]}
    keys = cohort.themes.exclude(criterion_key="").values_list("criterion_key", flat=True)
    watching = {f"criterion:{key}" for key in keys}
    corrections = corrections_of(result.call for result in results.values())
    read = {pk: _read(result, corrections[result.call_id], cohort, watching) for pk, result in results.items()}
    failures = [failure for each in read.values() for failure in each.failures]
    vectors = {}
    if any(failure.wording for failure in failures):
        if (embed := embedder()) is None:
            return 0
        vectors = vectors_of(failures, embed)
    with transaction.atomic():
        if not results or not hold_themes(cohort, wait=False):
            return 0
        # Locked only now, after the slow part. A result that changed meanwhile waits for the next batch.
        locked = waiting().filter(pk__in=results).locked().values_list("pk", "evaluation", "corrections", "override")
        same = [results[pk] for pk, *now in locked if now == _basis(results[pk])]
        found = [(result, failure) for result in same for failure in read[result.pk].failures]
        variants = place(cohort, [failure for _, failure in found], vectors)
        occurrences = {
            (result.pk, variant.pk): _occurrence(result, failure, variant)
            for (result, failure), variant in zip(found, variants, strict=True)
        }
        Occurrence.objects.filter(result__in=same).only("pk").delete()
        bulk.insert(occurrences.values())
        for result in same:
            result.theme_facets, result.themes_due = read[result.pk].facets, False
        _store_themes(same, ((each.result_id, each.theme_id) for each in occurrences.values()), "themes_due")
        _lend_titles(occurrences.values())
        DueReview.ask_for(cohort)
    return len(same)


@transaction.atomic
def move_some(cohort: Cohort) -> int:
    """Brings calls after their variants, once a merge or a split has put those in another theme."""
    moving = Variant.objects.filter(cohort=cohort, moving=True).select_related("theme").defer("vector_sum")
    if not moving.exists() or not hold_themes(cohort, wait=False):
        return 0
    targets: dict[UUID, list[UUID]] = defaultdict(list)
    result_ids, arrived, room = set(), [], MOVED_AT_ONCE
    for variant in moving[:MOVED_AT_ONCE]:
        target = variant.theme.merged_into_id or variant.theme_id
        # As two ranges, so that the index passes over those that have moved.
        astray = [variant.occurrences.filter(**{side: target}) for side in ("theme__lt", "theme__gt")]
        rows = [row for each in astray for row in each.values_list("pk", "result")[:room]][:room]
        targets[target] += [pk for pk, _ in rows]
        result_ids |= {result_id for _, result_id in rows}
        room -= len(rows)
        if not room:
            break
        arrived.append(variant.pk)
    results = list(Result.objects.filter(pk__in=result_ids).locked().only("theme_facets"))
    for target, ids in targets.items():
        Occurrence.objects.filter(pk__in=ids).update(theme=target)
    _store_themes(results, Occurrence.objects.filter(result__in=results).values_list("result", "theme"))
    Variant.objects.filter(pk__in=arrived).update(moving=False)
    DueReview.ask_for(cohort)
    return len(results) + len(arrived)


def _read(result: Result, corrections: Mapping[int, str], cohort: Cohort, watching: set[str]) -> CallFailures:
    """A call that cannot be read is in no theme's rate, and holds up no other."""
    result.cohort = cohort
    try:
        evidence, judgement, own = Evidence(result.call.transcript, corrections), result.judgement, result.ai_judgement
        assert judgement and own
        judged = findings_of(own, evidence, cohort.rubric)
        standing = findings_of(judgement, evidence, cohort.rubric) if result.corrections else judged
        if result.override == "pass" and result.ai_passed is False:
            standing = _confirmed(standing, result)
        withdrawn = [each for each in judged if all(each.source != other.source for other in standing)]
        # A criterion that only watches a theme would list its calls a second time.
        standing = [each for each in standing if each.source not in watching or each.severity > Severity.MINOR]
        failures = failures_of(standing, evidence, offline=result.judge == JudgeKind.OFFLINE, withdrawn=withdrawn)
        unchecked = [Facet.UNCHECKED.key(source) for source in unchecked_sources(judgement, evidence)]
    except Exception:
        logger.exception("Result %s could not be read for themes.", result.pk)
        return CallFailures([], [])
    return CallFailures(failures, [Facet.GROUPED.key(), *unchecked])


def _confirmed(findings: list[Finding], result: Result) -> list[Finding]:
    """Passing a call that the judge failed overrules every finding but those that a person stands by."""
    kept = {f"{each.kind}:{each.key}" for each in result.corrected_findings if each.kind != FindingKind.RESOLVED}
    return [each for each in findings if each.source in kept]


def _basis(result: Result) -> list[object]:
    return [result.evaluation_id, result.corrections, result.override]


def _occurrence(result: Result, failure: Failure, variant: Variant) -> Occurrence:
    return Occurrence(
        workspace_id=result.workspace_id,
        theme_id=variant.theme.merged_into_id or variant.theme_id,
        variant=variant,
        result=result,
        call_time=result.call_time,
        turns=list(failure.turns),
        step=failure.step,
        tool=failure.tool,
        title=failure.title,
        reason=failure.reason,
        severity=failure.severity,
        effects=list(failure.effects),
    )


def _store_themes(results: list[Result], members: Iterable[tuple[UUID, UUID]], *also: str) -> None:
    """A call is in a theme once, however many of its findings lead there."""
    themes = defaultdict(set)
    for result_id, theme_id in members:
        themes[result_id].add(Facet.THEME.key(str(theme_id)))
    for result in results:
        others = [facet for facet in result.theme_facets if not facet.startswith(Facet.THEME.key(""))]
        result.theme_facets = [*others, *sorted(themes[result.pk])]
    bulk.update(results, ["theme_facets", *also])


def _lend_titles(occurrences: Iterable[Occurrence]) -> None:
    titled = {each.theme_id: each.pk for each in occurrences if each.title and each.theme_id == each.variant.theme_id}
    themes = list(Theme.objects.filter(pk__in=titled, typical=None).only("pk"))
    for theme in themes:
        theme.typical_id = titled[theme.pk]
    bulk.update(themes, ["typical"])
