from django.db import models
from django.db.models import Q
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.workspaces.models import Owned
from scoring.models import Result
from scoring.statistics.audit_design import Draw


class Audit(Owned):
    """A call drawn for a blind label. Its reviewer then sees the judge's verdict, so no call is drawn twice."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="audits", db_index=False)
    result = models.OneToOneField(Result, models.CASCADE, related_name="audit")
    reviewer = models.CharField(max_length=255)

    drawn_at = models.DateTimeField(default=timezone.now)
    drawn_from_failed = models.BooleanField()
    drawn_threshold = models.FloatField()
    drawn_rubric_version = models.PositiveIntegerField()
    stratum_share = models.FloatField(help_text="The cohort's share with this verdict, adjusted for the call's chance.")
    cohort_calls = models.FloatField(help_text="The calls that the cohort's results stood for at the draw.")
    read_before = models.BooleanField(default=False, db_default=False, help_text="Its reviewer had opened its sheet.")

    passed = models.BooleanField(null=True)
    criteria = models.JSONField(default=dict, help_text="Verdicts by criterion key.")
    rubric_version = models.PositiveIntegerField(null=True, help_text="The rubric that the label answers to.")
    labelled_at = models.DateTimeField(null=True, help_text="Set with no verdict when the reviewer could not tell.")
    revised = models.BooleanField(default=False, help_text="Changed after the judge's verdict was shown.")

    class Meta:
        indexes = [
            models.Index(fields=["cohort", "id"], name="audit_by_cohort"),
            models.Index(fields=["cohort", "reviewer"], condition=Q(labelled_at=None), name="audit_open"),
        ]

    @property
    def draw(self) -> Draw:
        return Draw(self.drawn_from_failed, self.stratum_share, self.drawn_threshold, self.drawn_rubric_version)
