"""All that a release is tested on, and how one side did on each, from its totals."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from cohorts.models import Cohort
from cohorts.tags import tag_label
from scoring.insights.themes.rates import share_of
from scoring.results.facets import Facet
from scoring.results.rollups import Total, Totals
from scoring.results.themes.models import Theme
from scoring.review.formats import metric_label, node_label
from scoring.statistics.samples import Sample

KINDS = (Facet.STANDING, Facet.SCORED, Facet.RESOLUTION, Facet.METRIC, Facet.METRIC_VALUE, Facet.CRITERION)
KINDS_WITH_NAMES = (Facet.NODE, Facet.TAG, Facet.THEME, Facet.GROUPED, Facet.UNCHECKED)
HIGHEST_STEP_SCORE = 10


class Kind(StrEnum):
    """In the order in which changes are named."""

    OVERALL = "overall"
    THEME = "theme"
    CRITERION = "criterion"
    METRIC = "metric"
    STEP = "step"
    TAG = "tag"


class Topic(NamedTuple):
    kind: Kind
    name: str

    @property
    def is_a_fault(self) -> bool:
        """It is tested as the share of calls without it, so that higher is better, and shown the other way round."""
        return self.kind in (Kind.THEME, Kind.TAG)


PASS_RATE, RESOLUTION, SCORE = (Topic(Kind.OVERALL, name) for name in ("pass_rate", "resolution_rate", "average_score"))


class Topics:
    """Knows a cohort's names. `themes` are those to test, by id."""

    def __init__(self, cohort: Cohort, themes: Mapping[str, Theme]) -> None:
        self.rubric, self.threshold, self.themes = cohort.rubric, cohort.pass_threshold, themes

    def found_in(self, found: Totals) -> Iterator[Topic]:
        """All but the pass rate."""
        yield from (RESOLUTION, SCORE)
        for kind, facet in ((Kind.METRIC, Facet.METRIC), (Kind.CRITERION, Facet.CRITERION)):
            yield from (Topic(kind, name) for name, verdict in found.of(facet) if verdict in ("pass", "fail"))
        yield from (Topic(Kind.THEME, pk) for (pk,) in found.of(Facet.THEME) if pk in self.themes)
        yield from (Topic(Kind.STEP, name) for (name,), total in found.of(Facet.NODE).items() if total.measured)
        yield from (Topic(Kind.TAG, name) for (name,) in found.of(Facet.TAG))

    def sample(self, topic: Topic, found: Totals) -> Sample:
        """From 0 to 1, and higher is better."""
        name = topic.name
        match topic.kind:
            case Kind.OVERALL if topic == PASS_RATE:
                return _share_that_pass(*found.verdicts(self.threshold))
            case Kind.OVERALL:
                return _mean(found.get(Facet.RESOLUTION if topic == RESOLUTION else Facet.SCORED))
            case Kind.METRIC:
                return _mean(found.get(Facet.METRIC, name, "pass") + found.get(Facet.METRIC, name, "fail"))
            case Kind.CRITERION:
                return _share_that_pass(*(found.get(Facet.CRITERION, name, each) for each in ("pass", "fail")))
            case Kind.STEP:
                return _mean(found.get(Facet.NODE, name), highest=HIGHEST_STEP_SCORE)
            case Kind.TAG:
                return _rest(share_of(found.get(Facet.TAG, name), found.get(Facet.SCORED)))
            case Kind.THEME:
                unchecked = found.get(Facet.UNCHECKED, self.themes[name].source)
                return _rest(share_of(found.get(Facet.THEME, name), found.get(Facet.GROUPED), unchecked))

    def label(self, topic: Topic) -> str:
        """It quotes no call, since alerts and reports keep it."""
        spell: dict[Kind, Callable[[str], str]] = {
            Kind.OVERALL: lambda name: name.replace("_", " ").capitalize(),
            Kind.METRIC: metric_label,
            Kind.THEME: lambda pk: self.themes[pk].plain_title,
            Kind.CRITERION: self.rubric.name_of,
            Kind.STEP: node_label,
            Kind.TAG: tag_label,
        }
        return spell[topic.kind](topic.name)


def call_filter(topic: Topic, found: Totals) -> dict[str, str]:
    """The filter that lists the calls behind a figure: those that did badly, where there is such a thing."""
    if topic.kind == Kind.OVERALL:
        return {PASS_RATE: {"verdict": "fail"}, RESOLUTION: {"resolved": "false"}}.get(topic, {})
    if topic.kind == Kind.METRIC and not found.get(Facet.METRIC, topic.name, "fail").calls:
        return {"metric": topic.name, "metric_verdict": "pass"}
    return {"node" if topic.kind == Kind.STEP else topic.kind.value: topic.name}


def _share_that_pass(passed: Total, failed: Total) -> Sample:
    return share_of(passed, passed + failed)


def _rest(sample: Sample) -> Sample:
    return replace(sample, total=sample.weight - sample.total, squared_total=sample.weight - sample.total)


def _mean(total: Total, *, highest: int = 100) -> Sample:
    """Calls with no amount are left out. The tallies hold only their weight, so their number is taken from that."""
    if not total.measured:
        return Sample()
    part = float(total.measured / total.weight)
    return Sample(
        max(1, round(total.calls * part)),
        float(total.measured),
        float(total.squared_weight) * part,
        float(total.total) / highest,
        float(total.squared_total) / highest**2,
    )
