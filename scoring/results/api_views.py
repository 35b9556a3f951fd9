"""The bases of the API views that are about one cohort or one result."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from cohorts.models import Cohort
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Role
from scoring.models import Result
from scoring.results.locks import find_result


class ReaderView(WorkspaceView):
    @property
    def sees_internal(self) -> bool:
        return Role(self.key.role).covers(Role.REVIEWER)


class CohortPartView(ReaderView):
    def cohort(self, cohort_id: UUID) -> Cohort:
        return get_object_or_404(self.workspace.cohort_set, pk=cohort_id)


class ResultPartView(ReaderView):
    write_role = Role.REVIEWER

    def result(self, result_id: UUID) -> Result:
        return find_result(self.workspace.pk, result_id)
