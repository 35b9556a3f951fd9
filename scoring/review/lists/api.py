from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import PAGING, query_parameters
from scoring.results.api_views import CohortPartView
from scoring.results.documents import ListedResult, for_listing, listed_result
from scoring.results.filters import ResultsQuery
from scoring.results.sync import SyncedPage, SyncQuery, changed_results, synced_page


class ResultsView(CohortPartView):
    @extend_schema(
        summary="List a cohort's results",
        parameters=[*query_parameters(ResultsQuery), *query_parameters(SyncQuery), *PAGING],
        responses=SyncedPage[ListedResult],
    )
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(ResultsQuery)
        results = for_listing(query.results(cohort, query.zone(self.workspace)))
        return synced_page(
            self,
            lambda since: results.filter(changed_results(cohort, since)),
            lambda found: (listed_result(each, internal=self.sees_internal) for each in found),
        )
