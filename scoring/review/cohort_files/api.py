from typing import cast
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from cohorts.changes import CohortChanges
from scoring.pipeline import backfills
from scoring.results.api_views import CohortPartView
from scoring.review.cohort.serializers import CohortSerializer
from scoring.review.cohort_files.definition import file_response, import_cohort


class CohortExportView(CohortPartView):
    @extend_schema(summary="A cohort's definition, as a file to import", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, cohort_id: UUID) -> HttpResponse:
        return file_response(self.cohort(cohort_id))


class CohortImportView(CohortPartView):
    @extend_schema(
        summary="Create a cohort from its file, or replace the definition of the one with that name",
        request=CohortSerializer,
        responses={200: CohortSerializer, 201: CohortSerializer},
    )
    def post(self, request: Request) -> Response:
        given = cast(CohortChanges, self.body(CohortSerializer))
        imported = import_cohort(workspace=self.workspace, given=given, replace=True, start=True, actor=self.key)
        backfills.advance(imported.cohort)
        return Response(CohortSerializer(imported.cohort).data, 201 if imported.created else 200)
