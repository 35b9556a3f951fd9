"""How the review pages spell figures and names, and link a figure to its calls."""

import json
from collections.abc import Mapping
from urllib.parse import urlencode

from django import template

from cohorts.eligibility import SkipReason
from cohorts.rubric import METRICS
from cohorts.tags import TAGS, tag_label
from qaproject.workspaces.templatetags.components import MISSING
from scoring.judge.metrics.metric import metric_named
from scoring.judge.verdicts import WHOLE_CALL, Judgement, StepReview, Tag

register = template.Library()
register.filter(tag_label)


@register.simple_tag(takes_context=True)
def calls_link(context: template.Context, **filters: object) -> str:
    """The calls behind a figure. Provisional results are in no figure, so they are left out of its list too."""
    scored_only = {"status": "scored"} if context["provisional"] else {}
    query = urlencode({**context["period"].days, **(context.get("scope") or {}), **scored_only, **filters})
    return f"{context['calls_url']}?{query}" if query else context["calls_url"]


@register.simple_tag
def evidence(tag: Tag, step: StepReview) -> str:
    """A tag that names no turn stands for its whole step."""
    return " ".join(map(str, tag.turns or range(step.first_turn, step.last_turn + 1)))


@register.filter
def pairs(named: Mapping[str, object]) -> list[tuple[str, object]]:
    """For names that come from users: a template's `.items` would find a key called "items" first."""
    return list(named.items())


@register.filter
def figure(number: float | None) -> str:
    return MISSING if number is None else "100" if number == 100 else f"{number:.1f}"


@register.filter
def exact(setting: float) -> str:
    """A number that somebody chose, such as a threshold, is not rounded or padded."""
    return f"{setting:g}"


@register.filter
def percent(rate: float | None) -> str:
    return MISSING if rate is None else f"{figure(rate)}%"


@register.filter
def count(number: int) -> str:
    return f"{number:,}"


@register.filter
def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@register.filter
def clock(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes}:{second:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{second:02}"


@register.filter
def tag_meaning(tag: str) -> str:
    return TAGS.get(tag, tag)


@register.filter
def verdict_word(verdict: str) -> str:
    return verdict.replace("_", " ")


@register.filter
def node_label(node: str) -> str:
    return "Whole call" if node == WHOLE_CALL else node


@register.filter
def metric_label(name: str) -> str:
    return METRICS[name].label if name in METRICS else name


@register.filter
def metric_meaning(name: str) -> str:
    return METRICS[name].description


@register.filter
def measure(value: float | None, metric: str) -> str:
    """The raw value of the metrics whose unit means something to a reader."""
    return "" if value is None else metric_named(metric).unit.format(value)


@register.filter
def critical_tags(judgement: Judgement | None) -> list[str]:
    steps = judgement.steps if judgement else ()
    return sorted({tag.tag for step in steps for tag in step.tags if tag.critical})


@register.filter
def critical_failures(judgement: Judgement) -> list[str]:
    """The names of what fails a call whatever its score."""
    return [
        *map(tag_label, critical_tags(judgement)),
        *(each.name for each in judgement.criteria if each.critical and each.verdict == "fail"),
        *(metric_label(each.name) for each in judgement.metrics if each.critical and each.passed is False),
    ]


@register.filter
def skip_label(reason: str) -> str:
    return SkipReason(reason).label


@register.filter
def as_text(value: object) -> str:
    if value is None:
        return MISSING
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
