from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import query_parameters, respond
from scoring.insights.overview.figures import Overview, overview
from scoring.results.api_views import CohortPartView
from scoring.results.filters import ScopeFilter, ZonedPeriod


class OverviewQuery(ScopeFilter, ZonedPeriod):
    pass


class OverviewView(CohortPartView):
    @extend_schema(summary="A cohort's figures", parameters=query_parameters(OverviewQuery), responses=Overview)
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(OverviewQuery)
        zone = query.zone(self.workspace)
        return respond(overview(cohort, zone=zone, period=query.period(zone), scope=query.scope))
