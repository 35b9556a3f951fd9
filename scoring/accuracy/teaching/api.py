from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cohorts.rubric import MAX_CRITERIA
from qaproject.common.api import NoUnknownFields, respond
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Workspace
from scoring.accuracy.replays.start import replay_teaching
from scoring.accuracy.teaching.lessons import review_lessons
from scoring.accuracy.teaching.runs import criterion_to_teach, teach
from scoring.accuracy.teaching.state import CohortTeaching, TeachingWithReplay, teaching_of, teaching_with_replay
from scoring.accuracy.teaching.versions import forget, undo
from scoring.judge.llm.lessons import LESSON_LENGTH
from scoring.pipeline.taught.models import Teaching
from scoring.results.api_views import CohortPartView

MOST_LESSONS_AT_ONCE = 1000


def find_teaching(workspace: Workspace, teaching_id: UUID) -> Teaching:
    teachings = Teaching.objects.filter(workspace=workspace, cohort__deleting=False)
    return get_object_or_404(teachings.select_related("cohort__workspace").defer("content"), pk=teaching_id)


class TeachRequest(NoUnknownFields):
    criteria = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        min_length=1,
        max_length=MAX_CRITERIA,
        help_text="Names or keys. All of them by default.",
    )


class ForgetRequest(NoUnknownFields):
    criterion = serializers.CharField(help_text="A name or a key.")


class ApprovedLesson(NoUnknownFields):
    id = serializers.UUIDField()
    text = serializers.CharField(required=False, max_length=LESSON_LENGTH, help_text="Replaces the LLM's words.")


class LessonsRequest(NoUnknownFields):
    approve = serializers.ListField(child=ApprovedLesson(), default=list, max_length=MOST_LESSONS_AT_ONCE)
    reject = serializers.ListField(child=serializers.UUIDField(), default=list, max_length=MOST_LESSONS_AT_ONCE)


class TeachView(CohortPartView):
    @extend_schema(summary="What the cohort's judge has been taught", responses=CohortTeaching)
    def get(self, request: Request, cohort_id: UUID) -> Response:
        return respond(teaching_of(self.cohort(cohort_id)))

    @extend_schema(summary="Start learning from the corrections", request=TeachRequest, responses={202: CohortTeaching})
    def post(self, request: Request, cohort_id: UUID) -> Response:
        cohort = self.cohort(cohort_id)
        teach(cohort=cohort, criteria=self.body(TeachRequest).get("criteria", ()), actor=self.key)
        return respond(teaching_of(cohort), 202)


class ForgetView(CohortPartView):
    @extend_schema(summary="Forget what one criterion was taught", request=ForgetRequest, responses=CohortTeaching)
    def post(self, request: Request, cohort_id: UUID) -> Response:
        cohort = self.cohort(cohort_id)
        forget(
            cohort=cohort, criterion=criterion_to_teach(cohort, self.body(ForgetRequest)["criterion"]), actor=self.key
        )
        return respond(teaching_of(cohort))


class LessonsView(CohortPartView):
    @extend_schema(summary="Approve and reject lessons", request=LessonsRequest, responses=CohortTeaching)
    def post(self, request: Request, cohort_id: UUID) -> Response:
        cohort, given = self.cohort(cohort_id), self.body(LessonsRequest)
        approve = {each["id"]: each.get("text", "") for each in given["approve"]}
        review_lessons(cohort=cohort, approve=approve, reject=given["reject"], actor=self.key)
        return respond(teaching_of(cohort))


class TeachingView(WorkspaceView):
    @extend_schema(summary="One teaching, with its replay on the audit's labels", responses=TeachingWithReplay)
    def get(self, request: Request, teaching_id: UUID) -> Response:
        return respond(teaching_with_replay(find_teaching(self.workspace, teaching_id)))


class UndoView(WorkspaceView):
    @extend_schema(summary="Undo the teaching that is in use", request=None, responses=TeachingWithReplay)
    def post(self, request: Request, teaching_id: UUID) -> Response:
        undo(teaching=(teaching := find_teaching(self.workspace, teaching_id)), actor=self.key)
        return respond(teaching_with_replay(teaching))


class ReplayView(WorkspaceView):
    @extend_schema(summary="Replay a teaching on today's labels", request=None, responses={202: TeachingWithReplay})
    def post(self, request: Request, teaching_id: UUID) -> Response:
        replay_teaching(teaching := find_teaching(self.workspace, teaching_id))
        return respond(teaching_with_replay(teaching), 202)
