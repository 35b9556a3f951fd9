"""Choosing the calls for a theme's brief."""

from uuid import UUID

from cohorts.calls.store import masked, masked_text
from scoring.insights.fixes.brief import Brief, ShownCall
from scoring.insights.nearby import nearby_results
from scoring.insights.regression.failed_calls import theme_failures
from scoring.models import Result, with_verdict
from scoring.results.corrected_turns import corrections_of
from scoring.results.facets import Facet
from scoring.results.themes.models import Theme

FAILING_CALLS, GOOD_CALLS, CHOSEN_AMONG = 4, 2, 12


def brief_of(theme: Theme) -> tuple[Brief, list[UUID]] | None:
    """With the ids of its calls. They are all of one agent version, the latest to fail, so that one prompt fits all."""
    failures = sorted(theme_failures(theme, limit=CHOSEN_AMONG), key=lambda each: each.result.call_time, reverse=True)
    if not failures:
        return None
    latest = failures[0].call.agent, failures[0].call.agent_version
    own = [each for each in failures if (each.call.agent, each.call.agent_version) == latest]
    failures = sorted(own, key=lambda each: not each.call.instructions)[:FAILING_CALLS]
    good = _good_results(theme, failures[0].result)
    corrections = corrections_of(each.result.call for each in failures)
    for texts in corrections.values():
        texts |= {turn: masked_text(theme.workspace, text) for turn, text in texts.items()}
    brief = Brief(
        title=failures[0].fault.name,
        expected=failures[0].fault.expected,
        context=theme.cohort.rubric.context,
        prompt=failures[0].call.instructions,
        failing=[
            ShownCall(each.call, each.fault.reason, each.fault.turns, corrections[each.result.call_id])
            for each in failures
        ],
        passing=[ShownCall(masked(theme.workspace, each.call.transcript)) for each in good],
    )
    return brief, [each.call_id for each in (*(failure.result for failure in failures), *good)]


def _good_results(theme: Theme, result: Result) -> list[Result]:
    """Calls of the same version that pass and are not in the theme. Those that went through the same steps go first."""
    near = nearby_results(result).filter(
        with_verdict(True, theme.cohort.pass_threshold), call__agent_version=result.call.agent_version, themes_due=False
    )
    in_theme = Facet.THEME.key(str(theme.pk))
    steps = {each for each in result.facets if each.startswith(Facet.NODE.key(""))}
    likeness = {
        pk: len(steps.intersection(facets))
        for pk, facets, themes in near.values_list("pk", "facets", "theme_facets")
        if in_theme not in themes
    }
    best = sorted(likeness, key=lambda pk: -likeness[pk])[:GOOD_CALLS]
    return list(Result.objects.filter(pk__in=best).select_related("call").order_by("pk"))
