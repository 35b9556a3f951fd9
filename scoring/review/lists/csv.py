"""A list of results as a spreadsheet, streamed a batch at a time."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from django.http import StreamingHttpResponse
from django.urls import reverse
from django.utils.text import slugify

from cohorts.models import Cohort
from qaproject.common.spreadsheets import csv_response
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Role
from scoring.models import Result
from scoring.review.lists.query import ResultQuery, load_details
from scoring.review.period_picker import viewer_zone

BATCH = 500
VERDICT_WORDS = {True: "pass", False: "fail", None: None}
YES_OR_NO = {True: "yes", False: "no", None: None}
COLUMNS = [
    *("call_id", "started_at", "agent", "agent_version", "duration_seconds", "status", "judge", "rubric_version"),
    *("verdict", "judge_verdict", "override", "override_by", "override_note", "weighted_score", "score"),
    *("critical_failure", "resolved", "sampling_chance", "tags", "summary"),
]


def results_csv(request: MemberRequest, cohort: Cohort, query: ResultQuery) -> StreamingHttpResponse:
    zone, rubric, site = viewer_zone(), cohort.rubric, request.build_absolute_uri("/").rstrip("/")
    results = query.results(cohort, zone).defer("facets", "amounts")
    internal = request.membership.may(Role.REVIEWER)

    def rows() -> Iterator[list[object]]:
        for batch in query.order.batches(results, BATCH):
            load_details(batch, cohort)
            for result in batch:
                link = site + reverse("sheet", args=[request.workspace.slug, result.pk])
                yield [*_own_cells(result, zone, internal), *_rubric_cells(result), link]

    header = [
        *COLUMNS,
        *(f"criterion: {criterion.name}" for criterion in rubric.criteria),
        *(f"metric: {metric.name}" for metric in rubric.metrics),
        "sheet",
    ]
    return csv_response(f"{slugify(cohort.name) or 'cohort'}-calls.csv", header, rows())


def _own_cells(result: Result, zone: ZoneInfo, internal: bool) -> list[object]:
    call, judgement = result.call, result.judgement
    return [
        *(call.external_id, result.call_time.astimezone(zone).isoformat(timespec="seconds")),
        *(call.agent, call.agent_version, call.duration_seconds, result.status, result.judge, result.rubric_version),
        *(VERDICT_WORDS[result.passed], VERDICT_WORDS[result.ai_passed]),
        *(result.override, result.override_by, result.note_for(internal=internal)),
        *(result.weighted_score, result.score),
        *(judgement and YES_OR_NO[result.critical_failure], YES_OR_NO[result.resolved], result.chance),
        *(judgement and ", ".join(judgement.tags), judgement and judgement.summary),
    ]


def _rubric_cells(result: Result) -> list[object]:
    """By the current rubric. A result from an earlier one leaves empty what it was not judged on."""
    judgement, rubric = result.judgement, result.cohort.rubric
    verdicts = {each.key: each.verdict for each in judgement.criteria} if judgement else {}
    scores = {each.name: each.score for each in judgement.metrics} if judgement else {}
    return [*(verdicts.get(each.key) for each in rubric.criteria), *(scores.get(each.name) for each in rubric.metrics)]
