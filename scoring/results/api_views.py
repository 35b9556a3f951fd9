"""The bases of the API views that are about one cohort or one result."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from cohorts.models import Cohort
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Role
from scoring.models import Result


class CohortPartView(WorkspaceView):
    def cohort(self, cohort_id: UUID) -> Cohort:
        return get_object_or_404(self.workspace.cohort_set, pk=cohort_id)


class ResultPartView(WorkspaceView):
    write_role = Role.REVIEWER

    def result(self, result_id: UUID) -> Result:
        return get_object_or_404(Result.objects.of(self.workspace).select_related("cohort", "evaluation"), pk=result_id)
