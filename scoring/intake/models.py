from django.db import models
from django.utils import timezone

from cohorts.calls.models import Call
from qaproject.workspaces.models import Owned


class DeletedCall(Owned):
    """Keeps a poll, a late webhook or an earlier upload from bringing a deleted call back."""

    key = models.CharField(max_length=64, help_text="The hash of its external id.")
    deleted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "connections_deletedcall"
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_mark_per_deleted_call")]


class CallAlias(Owned):
    """Knows a call that came in a file without an id, when a later import reads it with other choices."""

    call = models.ForeignKey(Call, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, help_text="A keyed hash, since an alias is made from unmasked bytes.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "key"], name="one_call_per_alias")]
