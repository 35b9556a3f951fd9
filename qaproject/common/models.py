from django.db import models


class RateWindow(models.Model):
    """How much of a limit was used in the current window. Web processes on all machines share it."""

    name = models.CharField(primary_key=True, max_length=255)
    ends_at = models.DateTimeField()
    used = models.IntegerField()

    class Meta:
        db_table = "workspaces_ratewindow"


class Submission(models.Model):
    """A form that a browser has sent. It names no user and no workspace, and the server cannot read its answer."""

    id = models.CharField(primary_key=True, max_length=64)
    sent_at = models.DateTimeField(db_index=True)
    finished = models.BooleanField(default=False)
    answer = models.BinaryField(null=True)
