"""The controls above a cohort's calls: a menu for each common filter, and a chip for any other that a link brought."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from django.utils import timezone

from cohorts.calls.agents import agent_name
from cohorts.models import Cohort
from cohorts.releases import versions_of
from scoring.models import JudgeKind, Status
from scoring.results.facets import Facet
from scoring.results.filters import JUDGES_VERDICTS, VERDICTS
from scoring.results.questions import group_label
from scoring.results.queues import QUEUES
from scoring.results.rollups import totals
from scoring.review.formats import metric_label, node_label, tag_label
from scoring.review.lists.query import ResultQuery
from scoring.review.period_picker import day_label

MAX_OPTIONS = 300
CALL_VERDICTS = dict(VERDICTS) | {"not_applicable": "No verdict"}
YES_OR_NO = {"critical": ("Critical failure", "No critical failure"), "resolved": ("Resolved", "Not resolved")}


@dataclass(frozen=True)
class Menu:
    name: str
    label: str
    options: list[tuple[str, str]]
    chosen: str


@dataclass(frozen=True)
class Chip:
    text: str
    parameters: dict[str, str]
    query_without: str


def menus(cohort: Cohort, query: ResultQuery) -> list[Menu]:
    found = totals(cohort, [Facet.TAG, Facet.NODE], limit=MAX_OPTIONS)
    versions = list(versions_of(cohort).reverse().values_list("agent", "version")[:MAX_OPTIONS])

    def menu(name: str, label: str, values: Iterable[str], spell: Callable[[str], str] = str) -> Menu:
        chosen = query.cleaned_data[name]
        return Menu(name, label, [(each, spell(each)) for each in dict.fromkeys([*values, chosen]) if each], chosen)

    verdict = dict(JUDGES_VERDICTS)[query.cleaned_data["criterion_verdict"] or "fail"]
    every = [
        menu("verdict", "Verdict", CALL_VERDICTS, CALL_VERDICTS.__getitem__),
        menu("criterion", f"{verdict} criterion", [criterion.name for criterion in cohort.rubric.criteria]),
        menu("tag", "Tag", sorted(tag for (tag,) in found.of(Facet.TAG)), tag_label),
        menu("node", "Step", sorted(node for (node,) in found.of(Facet.NODE)), node_label),
        menu(
            "agent", "Agent", sorted(agent for agent, _ in versions), lambda agent: agent_name(agent, cohort.workspace)
        ),
        menu("agent_version", "Version", [version for _, version in versions]),
        menu("reviewed", "Reviewed", ["false", "true"], {"false": "Not yet", "true": "Yes"}.__getitem__),
        menu("queue", "Queue", QUEUES, QUEUES.__getitem__),
    ]
    return [each for each in every if each.options]


def chips(cohort: Cohort, query: ResultQuery) -> list[Chip]:
    chosen = query.chosen
    return [
        Chip(
            text,
            {name: chosen[name] for name in names if name in chosen},
            urlencode({name: value for name, value in chosen.items() if name not in names}),
        )
        for text, *names in _without_a_menu(cohort, query)
    ]


def _without_a_menu(cohort: Cohort, query: ResultQuery) -> Iterator[tuple[str, ...]]:
    """Each filter's words, then its parameters."""
    given, verdicts = query.cleaned_data, dict(JUDGES_VERDICTS)
    for name, word in (("since", "From"), ("until", "Before")):
        if given[name]:
            moment = timezone.localtime(given[name])
            yield f"{word} {day_label(moment.date())}, {moment:%H:%M}", name
    if given["status"]:
        yield f"Status: {Status(given['status']).label}", "status"
    if given["judge"]:
        yield f"Judge: {JudgeKind(given['judge']).label}", "judge"
    for name, (yes, no) in YES_OR_NO.items():
        if given[name]:
            yield yes if given[name] == "true" else no, name
    if given["criterion_verdict"]:
        yield f"Criterion: {verdicts[given['criterion_verdict']]}", "criterion_verdict"
    if given["metric"]:
        verdict = verdicts[given["metric_verdict"] or "fail"]
        yield f"{metric_label(given['metric'])}: {verdict}", "metric", "metric_verdict"
    if given["field"]:
        yield f"{given['field']}: {given['value']}", "field", "value"
    if given["question"]:
        yield f"Asked: {group_label(cohort, given['question']) or 'a question that is no longer listed'}", "question"
    if given["theme"]:
        yield f"Theme: {cohort.themes.surviving(given['theme']) or 'one that is no longer listed'}", "theme"
