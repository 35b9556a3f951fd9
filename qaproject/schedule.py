"""The beat schedule. It is installed at migration, and an operator's edits in django-celery-beat are kept."""

from typing import Any

from django.conf import settings
from django.db.models import Q
from django_celery_beat.models import IntervalSchedule, PeriodicTask

SWEEP = "scoring.pipeline.tasks.sweep"
NOTE = "Installed by CallQA to run every {} seconds. Your changes are kept."


def intervals() -> dict[str, int]:
    """Seconds between runs, by task. Each task is safe to run twice or late."""
    sweep = settings.SWEEP_SECONDS
    return {
        SWEEP: sweep,
        "scoring.pipeline.tasks.queue_rescoring": sweep,
        "scoring.accuracy.tasks.reweigh_samples": sweep,
        "scoring.accuracy.teaching.tasks.teach_judges": sweep,
        "scoring.accuracy.teaching.tasks.prepare_calls": sweep,
        "scoring.accuracy.replays.tasks.run_replays": sweep,
        "scoring.pipeline.tasks.advance_backfills": sweep,
        "scoring.results.tasks.purge_cohorts": sweep,
        "scoring.results.tasks.fold_changes": 3,
        "scoring.insights.tasks.group_questions": 3,
        "scoring.insights.tasks.group_failures": 3,
        "scoring.insights.tasks.review_themes": min(sweep, 10),
        "scoring.insights.tasks.suggest_fixes": sweep,
        "scoring.insights.tasks.name_question_groups": sweep,
        "scoring.insights.reports.tasks.make_reports": sweep,
        "scoring.insights.reports.tasks.mail_reports": sweep,
        "scoring.notifications.alerts.tasks.evaluate_alerts": sweep,
        "scoring.notifications.deliveries.tasks.send_deliveries": min(sweep, 10),
        "scoring.intake.connections.tasks.poll_connections": sweep,
        "scoring.intake.connections.tasks.read_inbox": sweep,
        "scoring.intake.uploads.tasks.run_imports": sweep,
        "scoring.operations.tasks.apply_retention": 3600,
        "scoring.operations.tasks.purge_workspaces": sweep,
        "qaproject.common.tasks.forget_submissions": 3600,
        "qaproject.common.tasks.forget_expired": 3600,
        "billing.tasks.roll_up_months": 3600,
        "qaproject.workspaces.tasks.mail_notices": sweep,
    }


def install(**_: Any) -> None:
    for task, seconds in intervals().items():
        # The operator may have renamed it.
        stored = PeriodicTask.objects.filter(Q(name=task) | Q(task=task)).order_by("pk")
        entry = stored.first() or PeriodicTask(name=task, task=task)
        if entry.pk is None or (_has_installed_interval(entry) and entry.interval.every != seconds):
            every = {"every": seconds, "period": IntervalSchedule.SECONDS}
            entry.interval = IntervalSchedule.objects.filter(**every).first() or IntervalSchedule.objects.create(
                **every
            )
            # Messages that pile up while no worker runs are dropped: one run catches up on everything.
            entry.description, entry.expire_seconds = NOTE.format(seconds), max(seconds, 10)
            entry.save()


def sweep_seconds() -> float:
    """As the operator has it now."""
    interval = IntervalSchedule.objects.filter(periodictask__task=SWEEP).first()
    return interval.schedule.seconds if interval else settings.SWEEP_SECONDS


def _has_installed_interval(entry: PeriodicTask) -> bool:
    in_seconds = entry.interval and entry.interval.period == IntervalSchedule.SECONDS
    return bool(in_seconds and entry.description == NOTE.format(entry.interval.every))
