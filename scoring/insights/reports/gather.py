"""Reading a cohort's part of a report from the tallies."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID
from zoneinfo import ZoneInfo

from cohorts.calls.agents import agent_name
from cohorts.models import Cohort
from scoring.accuracy.audits.accuracy import accuracy
from scoring.accuracy.audits.labels import Labels
from scoring.insights.releases.comparison import Change, compare
from scoring.insights.releases.sides import batches_of, period_side
from scoring.insights.releases.topics import RESOLUTION, Kind
from scoring.insights.releases.versions import latest_releases, scored_versions
from scoring.insights.reports.days import Days
from scoring.insights.reports.figures import (
    Audited,
    Before,
    ChangeName,
    CohortFigures,
    CriterionLine,
    FixedTheme,
    QuestionLine,
    ReleaseLine,
    Stretch,
    ThemeLine,
)
from scoring.insights.themes.figures import themes_of
from scoring.models import JudgeKind
from scoring.pipeline.backfills import unchecked_calls
from scoring.results.facets import Facet
from scoring.results.percentages import mean_percent
from scoring.results.periods import Period
from scoring.results.rollups import Totals, added, pass_rate, totals
from scoring.results.themes.models import State
from scoring.statistics.sequential import Verdict

LINES = 5
MOST_LISTED, MOVERS = 8, 3
# With more of the two periods' calls than this under another rubric or judge, their rates measure different things.
OTHERWISE_JUDGED = 0.05
KINDS = (
    *(Facet.SCORED, Facet.STANDING, Facet.RESOLUTION, Facet.CRITICAL, Facet.CRITERION),
    *(Facet.JUDGE, Facet.STATUS, Facet.SKIP, Facet.THEME),
)


@dataclass
class Gathering:
    cohort: Cohort
    days: Days
    zone: ZoneInfo

    @cached_property
    def period(self) -> Period:
        return self.days.period(self.zone)

    @cached_property
    def earlier(self) -> Period:
        return self.days.before.period(self.zone)

    def figures(self) -> CohortFigures:
        cohort = self.cohort
        unchecked = unchecked_calls(cohort)
        now, then = totals(cohort, KINDS, self.period), totals(cohort, KINDS, self.earlier)
        scored, (passed, failed) = now.get(Facet.SCORED), now.verdicts(cohort.pass_threshold)
        passing, resolving = self._changes()
        themes, fixed = self._themes(then)
        return CohortFigures(
            id=cohort.pk,
            name=cohort.name,
            pass_threshold=cohort.pass_threshold,
            calls_reviewed=scored.calls,
            passed=passed.calls,
            failed=failed.calls,
            without_verdict=scored.calls - passed.calls - failed.calls,
            critical_failures=now.get(Facet.CRITICAL).calls,
            judged_offline=now.get(Facet.JUDGE, JudgeKind.OFFLINE).calls,
            unfinished=added(now.of(Facet.STATUS).values()).calls + unchecked,
            skipped={reason: total.calls for (reason,), total in now.of(Facet.SKIP).items()},
            sampled=scored.weight > scored.calls,
            pass_rate=pass_rate(passed, failed),
            resolution_rate=now.get(Facet.RESOLUTION).mean(),
            before=Before(
                calls_reviewed=then.get(Facet.SCORED).calls,
                pass_rate=pass_rate(*then.verdicts(cohort.pass_threshold)),
                resolution_rate=then.get(Facet.RESOLUTION).mean(),
            ),
            pass_rate_change=passing,
            resolution_rate_change=resolving,
            audited_pass_rate=self._audited(),
            trend_days=self.days.stretch_length,
            trend=[self._stretch(days) for days in self.days.stretches()] if scored.calls else [],
            criteria=self._criteria(now, then),
            themes=themes,
            fixed_themes=fixed,
            releases=self._releases(),
            questions=self._questions(),
        )

    def _changes(self) -> tuple[ChangeName, ChangeName]:
        """Of the pass rate and the resolution rate."""
        old, new = (period_side(self.cohort, "", None, period) for period in (self.earlier, self.period))
        (found,) = compare(self.cohort, [(old, new)])
        if old.calls and new.calls and found.left_out > OTHERWISE_JUDGED * (old.calls + new.calls):
            return "not_comparable", "not_comparable"
        resolution = next(each for each in found.others if each.topic == RESOLUTION)
        return found.passes.outcome.verdict.value, resolution.outcome.verdict.value

    def _stretch(self, days: Days) -> Stretch:
        found = totals(self.cohort, [Facet.STANDING], days.period(self.zone))
        passed, failed = found.verdicts(self.cohort.pass_threshold)
        return Stretch(start_date=days.first, calls=passed.calls + failed.calls, pass_rate=pass_rate(passed, failed))

    def _audited(self) -> Audited | None:
        found = accuracy(Labels(self.cohort), with_criteria=False)
        rate, first, last = found.audited_pass_rate, found.covers_from, found.covers_until
        if not (rate and first and last) or first > self.days.last or last < self.days.first:
            return None
        return Audited(
            **dict(rate),
            labels=found.labels,
            judged_pass_rate=found.judged_pass_rate,
            covers_from=first,
            covers_until=last,
        )

    def _criteria(self, now: Totals, then: Totals) -> list[CriterionLine]:
        lines = []
        for each in self.cohort.rubric.criteria:
            (passed, failed), before = (
                [found.get(Facet.CRITERION, each.key, verdict) for verdict in ("pass", "fail")] for found in (now, then)
            )
            if (rate := pass_rate(passed, failed)) is not None:
                figures = {"calls": passed.calls + failed.calls, "pass_rate_before": pass_rate(*before)}
                lines.append(CriterionLine(name=each.name, critical=each.critical, pass_rate=rate, **figures))
        return sorted(lines, key=lambda line: line.pass_rate)

    def _themes(self, before: Totals) -> tuple[list[ThemeLine], list[FixedTheme]]:
        """The commonest, and those that were fixed in the period and have stayed so."""
        found = [each for each in themes_of(self.cohort, self.period) if each.state != State.IGNORED]
        titles = {each.pk: each.plain_title for each in self.cohort.themes.filter(pk__in=[each.id for each in found])}
        common = [
            ThemeLine(
                title=titles.get(each.id, ""),
                calls_before=before.get(Facet.THEME, str(each.id)).calls,
                **each.model_dump(include={"id", "calls", "share", "state"}),
            )
            for each in found[:LINES]
            if each.calls
        ]
        fixed = [
            FixedTheme(
                id=each.id,
                title=titles.get(each.id, ""),
                since=each.fixed_at.astimezone(self.zone).date(),
                version=each.shifts[-1].agent_version or "",
                share_before=each.shifts[-1].share_before,
                share_after=each.shifts[-1].share_after,
            )
            for each in found
            if each.fixed_at and self.period.start <= each.fixed_at < self.period.end
        ]
        return common, sorted(fixed, key=lambda each: -each.share_before)[:MOST_LISTED]

    def _releases(self) -> list[ReleaseLine]:
        """Those first heard in the period, judged on the calls up to its end."""
        so_far = Period(end=self.period.end)
        latest = latest_releases(
            scored_versions(self.cohort, batches_of(self.cohort, so_far), so_far), limit=MOST_LISTED
        )
        releases = [each for each in reversed(latest) if each.candidate.first_call_at >= self.period.start]
        comparisons = compare(self.cohort, [each.sides for each in releases]) if releases else []
        return [
            ReleaseLine(
                agent=agent_name(release.candidate.agent, self.cohort.workspace),
                version=release.candidate.name,
                baseline=release.baseline.name,
                first_call=release.candidate.first_call_at.astimezone(self.zone).date(),
                pass_rate=mean_percent(found.passes.candidate),
                baseline_pass_rate=mean_percent(found.passes.baseline),
                verdict=found.verdict.value,
                better=_named(found.that_got(Verdict.BETTER)),
                worse=_named(found.that_got(Verdict.WORSE)),
            )
            for release, found in zip(releases, comparisons, strict=True)
        ]

    def _questions(self) -> list[QuestionLine]:
        found = totals(self.cohort, [Facet.QUESTION], self.period, limit=LINES).of(Facet.QUESTION)
        return [
            QuestionLine(id=UUID(group), calls=total.calls, resolution_rate=total.mean())
            for (group,), total in found.items()
        ]


def _named(changes: list[Change]) -> list[str]:
    return list(dict.fromkeys(map(_name, changes)))[:MOVERS]


def _name(change: Change) -> str:
    """A fault is named as its rate, or it would be the fault that got better."""
    name = change.label
    if change.topic.is_a_fault:
        return f"how often {name[:1].lower()}{name[1:]}" if change.theme else f"the rate of “{name}”"
    return f"the {name.lower()}" if change.topic.kind == Kind.OVERALL else f"“{name}”"
