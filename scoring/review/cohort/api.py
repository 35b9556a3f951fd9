from typing import Any, cast
from uuid import UUID

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from billing.models import Plan
from cohorts.changes import CohortChanges
from cohorts.conditions import OPERATORS
from cohorts.models import Cohort
from cohorts.rubric import METRICS
from cohorts.save import save_cohort
from qaproject.common.api import PAGING, NoUnknownFields, page_of, respond
from qaproject.workspaces.api_views import WorkspaceView
from scoring.judge.metrics.metric import metric_named
from scoring.pipeline import backfills, rescores
from scoring.pipeline.run_now import run_and_wait
from scoring.results.api_views import CohortPartView
from scoring.results.deletion import delete_cohort
from scoring.results.periods import Period
from scoring.review.cohort.serializers import CohortSerializer

COHORT_PAGE = page_of("CohortPage", CohortSerializer)


class Run(BaseModel):
    scored: int = Field(description="Finished while waiting.")
    queued: int = Field(description="Still waiting.")
    over_spend_limit: int = Field(description="Left unscored by the spend limit.")


class RescoreRequest(NoUnknownFields):
    start_date = serializers.DateField(default=None, allow_null=True)
    end_date = serializers.DateField(default=None, allow_null=True)
    apply = serializers.BooleanField(default=False, help_text="False only counts.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given["start_date"] and given["end_date"] and given["start_date"] > given["end_date"]:
            raise ValidationError({"end_date": ["The end date is before the start date."]})
        return given


class Rescore(BaseModel):
    results: int
    applied: bool


class MetricDescription(BaseModel):
    name: str
    label: str
    description: str
    default_threshold: float
    judged: bool = Field(description="Judged by the LLM when there is one; otherwise always computed.")


class Pricing(BaseModel):
    free_minutes: float
    price_per_minute: float


class Catalogue(BaseModel):
    metrics: list[MetricDescription]
    filter_operators: list[str]
    pricing: Pricing


class SavingView(CohortPartView):
    def save(self, cohort: Cohort, *, partial: bool) -> Cohort:
        changes = cast(CohortChanges, self.body(CohortSerializer, partial=partial))
        save_cohort(cohort=cohort, changes=changes, actor=self.key)
        # In most workspaces one chunk is the whole backfill, so the next request already sees true counts.
        backfills.advance(cohort)
        return cohort


class CohortsView(SavingView):
    @extend_schema(operation_id="cohorts_list", summary="List cohorts", parameters=PAGING, responses=COHORT_PAGE)
    def get(self, request: Request) -> Response:
        cohorts = self.workspace.cohort_set.prefetch_related("criteria", "metrics")
        return self.page(cohorts, lambda found: CohortSerializer(found, many=True).data)

    @extend_schema(summary="Create a cohort", request=CohortSerializer, responses={201: CohortSerializer})
    def post(self, request: Request) -> Response:
        return Response(CohortSerializer(self.save(Cohort(workspace=self.workspace), partial=False)).data, 201)


class CohortView(SavingView):
    @extend_schema(summary="A cohort", responses=CohortSerializer)
    def get(self, request: Request, cohort_id: UUID) -> Response:
        return Response(CohortSerializer(self.cohort(cohort_id)).data)

    @extend_schema(summary="Change a cohort", request=CohortSerializer, responses=CohortSerializer)
    def patch(self, request: Request, cohort_id: UUID) -> Response:
        return Response(CohortSerializer(self.save(self.cohort(cohort_id), partial=True)).data)

    @extend_schema(summary="Delete a cohort and its results", responses={204: None})
    def delete(self, request: Request, cohort_id: UUID) -> Response:
        delete_cohort(cohort=self.cohort(cohort_id), actor=self.key)
        return Response(status=204)


class RunView(CohortPartView):
    @extend_schema(summary="Score what is left, waiting up to 20 seconds", request=None, responses=Run)
    def post(self, request: Request, cohort_id: UUID) -> Response:
        progress = run_and_wait(self.cohort(cohort_id))
        return respond(Run.model_validate(progress, from_attributes=True))


class RescoreView(CohortPartView):
    @extend_schema(summary="Count or re-score a period's results, for free", request=RescoreRequest, responses=Rescore)
    def post(self, request: Request, cohort_id: UUID) -> Response:
        cohort, given = self.cohort(cohort_id), self.body(RescoreRequest)
        period = Period.of_days(given["start_date"], given["end_date"], self.workspace.zone)
        if not given["apply"]:
            return respond(Rescore(results=rescores.count(cohort, period), applied=False))
        if not cohort.enabled:
            raise ValidationError({"apply": ["The cohort is off. Turn it on to re-score."]})
        return respond(Rescore(results=rescores.rescore(cohort=cohort, period=period, actor=self.key), applied=True))


class CatalogueView(WorkspaceView):
    @extend_schema(summary="Metrics, filter operators and pricing", responses=Catalogue)
    def get(self, request: Request) -> Response:
        price = Plan.of(self.workspace).price
        catalogue = Catalogue(
            metrics=[
                MetricDescription(name=name, judged=metric_named(name).judged, **vars(kind))
                for name, kind in METRICS.items()
            ],
            filter_operators=list(OPERATORS),
            pricing=Pricing(free_minutes=float(price.free_minutes), price_per_minute=float(price.per_minute)),
        )
        return respond(catalogue)
