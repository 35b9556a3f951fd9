from django.db import models
from django.utils import timezone

from cohorts.models import Cohort
from cohorts.save import hold_cohorts
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned
from scoring.accuracy.audits.models import Audit
from scoring.pipeline.taught.models import Teaching

CALL_KEY = ""


class Replay(Leased, Owned):
    """The labelled calls, judged with a teaching and without it, or with a draft of the cohort."""

    cohort = models.ForeignKey(Cohort, models.CASCADE, related_name="+")
    teaching = models.OneToOneField(Teaching, models.CASCADE, null=True, related_name="replay")
    rubric = models.JSONField()
    rubric_version = models.PositiveIntegerField(help_text="The cohort's, when it began.")
    threshold = models.FloatField()
    judge_model = models.CharField(max_length=255, blank=True, help_text="As the cohort or its draft names it.")
    model = models.CharField(max_length=255, blank=True, help_text="The LLM that is asked, if any.")
    author = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
    taught_calls = models.PositiveIntegerField(default=0, help_text="Labels left out because their calls taught.")
    older_calls = models.PositiveIntegerField(default=0, help_text="Labels left out because there are too many.")
    error = models.TextField(blank=True)
    outcome = models.CharField(max_length=10, blank=True, help_text="Set when it has ended.")

    def hold_parents(self) -> None:
        """It writes rows that a call's deletion removes."""
        hold_cohorts(self.cohort.workspace, changing=False)


class ReplayedCall(Owned):
    """Each of the three maps says whether the call fails: under a criterion's key, or as a whole under CALL_KEY."""

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="calls")
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="+")
    weight = models.FloatField()
    label = models.JSONField()
    before = models.JSONField(null=True)
    after = models.JSONField(null=True)
    error = models.TextField(blank=True)
    done = models.BooleanField(default=False)
