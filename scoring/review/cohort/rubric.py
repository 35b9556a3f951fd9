"""The Rubric tab: what calls are judged on, and how that has changed."""

from collections.abc import Iterator
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from cohorts.rubric import CriterionSpec, MetricSpec, PhraseRule, Rubric, Rule, ToolRule
from cohorts.tags import TAGS
from qaproject.workspaces.access import MemberRequest
from scoring.judge.rules import phrase_rule_in_words
from scoring.review.cohort.frame import cohort_frame
from scoring.review.formats import metric_label

VERSIONS_SHOWN = 20


@require_safe
def rubric_tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    context = cohort_frame(request, cohort_id, "cohort-rubric")
    cohort = context["cohort"]
    try:
        number = int(request.GET.get("version", cohort.rubric_version))
    except ValueError:
        raise Http404 from None
    if not 1 <= number <= cohort.rubric_version:
        raise Http404
    # A window around the chosen version, so every one can be reached. The extra one is only compared with.
    versions = list(
        cohort.versions.filter(number__lte=number + VERSIONS_SHOWN // 2).order_by("-number")[: VERSIONS_SHOWN + 1]
    )
    rubrics = {version.number: version.rubric for version in versions}
    rubric = rubrics[number]
    context |= {
        "number": number,
        "rubric": rubric,
        "criteria": [(each, each.rule and _rule_words(each.rule)) for each in rubric.criteria],
        "default_tags": TAGS,
        "versions": [
            (version, list(_changes(rubrics.get(version.number - 1), rubrics[version.number])))
            for version in versions[:VERSIONS_SHOWN]
        ],
    }
    return render(request, "review/rubric.html", context)


def _rule_words(rule: Rule) -> str:
    if isinstance(rule, PhraseRule):
        return phrase_rule_in_words(rule)
    if isinstance(rule, ToolRule):
        return f"{rule.tool} is called" if rule.type == "tool_called" else f"{rule.tool} succeeds"
    return str(rule)


def _changes(before: Rubric | None, after: Rubric) -> Iterator[str]:
    if before is None:
        yield "The first version"
        return
    old, new = _parts(before), _parts(after)
    for key, (name, part) in new.items():
        if old.get(key) != (name, part):
            yield f"{'Changed' if key in old else 'Added'} {name}"
    yield from (f"Removed {name}" for key, (name, _) in old.items() if key not in new)
    if before.step_review != after.step_review:
        yield f"Turned step review {'on' if after.step_review else 'off'}"
    if before.step_prompt != after.step_prompt:
        yield "Changed the step prompt"
    if before.context != after.context:
        yield "Changed the facts about the business"
    if before.critical_tags != after.critical_tags:
        yield "Changed the critical tags"
    if old == new and list(old) != list(new):
        yield "Changed the order"


def _parts(rubric: Rubric) -> dict[tuple[str, str], tuple[str, CriterionSpec | MetricSpec]]:
    criteria = {("criterion", each.key): (f"“{each.name}”", each) for each in rubric.criteria}
    return {**criteria, **{("metric", each.name): (metric_label(each.name), each) for each in rubric.metrics}}
