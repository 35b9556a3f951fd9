from typing import Any

from django.core.management.base import BaseCommand
from django.db import transaction
from django.utils import timezone

from cohorts.models import Cohort
from cohorts.publishing import save_cohort
from qaproject.workspaces.first_user import first_operator
from qaproject.workspaces.founding import create_workspace
from qaproject.workspaces.models import Workspace
from scoring.api.cohort_serializers import CohortSerializer
from scoring.demo.calls import synthetic_calls
from scoring.demo.rubric import COHORTS
from scoring.pipeline.receiving import receive_calls


class Command(BaseCommand):
    help = "Adds a workspace of synthetic calls, once. The worker scores them with the offline judge."

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        if Workspace.objects.filter(is_demo=True).exists():
            return
        workspace = create_workspace(name="Demo", admin=first_operator(), is_demo=True)
        for body in COHORTS:
            fields = CohortSerializer(data=body)
            fields.is_valid(raise_exception=True)
            save_cohort(cohort=Cohort(workspace=workspace), changes=fields.validated_data, actor="Demo")
        receive_calls(workspace=workspace, transcripts=list(synthetic_calls(now=timezone.now())), history=True)
