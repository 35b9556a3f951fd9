from typing import Any

from django.core.management.base import BaseCommand
from django.db import transaction
from django.utils import timezone

from cohorts.models import Cohort
from cohorts.save import save_cohort
from qaproject.workspaces.first_user import first_operator
from qaproject.workspaces.models import Program, Workspace
from qaproject.workspaces.new_workspace import create_workspace
from scoring.intake.ingest import receive_calls
from scoring.operations.demo.calls import synthetic_calls
from scoring.operations.demo.rubric import COHORTS
from scoring.review.cohort.serializers import CohortSerializer


class Command(BaseCommand):
    help = "Adds a workspace of synthetic calls, once. The worker scores them with the offline judge."
    requires_system_checks = []

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        if Workspace.objects.filter(is_demo=True).exists():
            return
        workspace = create_workspace(name="Demo", admin=first_operator(), is_demo=True)
        for body in COHORTS:
            fields = CohortSerializer(data=body)
            fields.is_valid(raise_exception=True)
            save_cohort(cohort=Cohort(workspace=workspace), changes=fields.validated_data, actor=Program.DEMO)
        receive_calls(workspace=workspace, transcripts=list(synthetic_calls(now=timezone.now())), history=True)
