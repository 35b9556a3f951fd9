from uuid import UUID

from django import forms
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import query_parameters, respond
from scoring.insights.questions.top import DEFAULT_LIMIT, MAX_LIMIT, TopQuestions, top_questions
from scoring.results.api_views import CohortPartView
from scoring.results.filters import ZonedPeriod


class QuestionsQuery(ZonedPeriod):
    limit = forms.IntegerField(required=False, min_value=1, max_value=MAX_LIMIT, help_text="1 to 50; 20 by default.")


class TopQuestionsView(CohortPartView):
    @extend_schema(summary="What callers ask most", parameters=query_parameters(QuestionsQuery), responses=TopQuestions)
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(QuestionsQuery)
        limit, period = query.cleaned_data["limit"] or DEFAULT_LIMIT, query.period(query.zone(self.workspace))
        return respond(top_questions(cohort, limit=limit, period=period))
