from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from cohorts.save import hold_cohorts
from qaproject.common.leases import Leased
from qaproject.workspaces.models import Owned
from scoring.results.themes.models import Theme


class GroupingFault(models.Model):
    """Why workers cannot load the embedding model, kept here so that the pages can say."""

    embedding_model = models.CharField(primary_key=True, max_length=1000)
    cause = models.TextField()
    at = models.DateTimeField()


class SuggestedFix(Leased, Owned):
    """An LLM's advice on one theme. It may quote the calls that were read, so it goes when any of them does."""

    theme = models.OneToOneField(Theme, models.CASCADE, related_name="+")
    asked_by = models.CharField(max_length=255)
    asked_at = models.DateTimeField(default=timezone.now)
    calls_read = ArrayField(models.UUIDField(), default=list)
    advice = models.JSONField(null=True)
    error = models.TextField(blank=True, help_text="Why the last try failed.")

    def lease_time(self) -> timedelta:
        """A request cannot renew its lease while it waits for the answer."""
        return 4 * super().lease_time()

    def hold_parents(self) -> None:
        hold_cohorts(self.workspace, changing=False)
