"""Schedules name their task by its module, and the cache holds pickled classes. Both have moved."""

from typing import Any

from django.db import migrations

MOVED = {
    "scoring.tasks.score": "scoring.pipeline.tasks.score",
    "scoring.tasks.sweep": "scoring.pipeline.tasks.sweep",
    "scoring.tasks.queue_rescoring": "scoring.pipeline.tasks.queue_rescoring",
    "scoring.tasks.advance_backfills": "scoring.pipeline.tasks.advance_backfills",
    "scoring.tasks.reweigh_samples": "scoring.accuracy.tasks.reweigh_samples",
    "scoring.tasks.purge_cohorts": "scoring.results.tasks.purge_cohorts",
    "scoring.tasks.apply_retention": "scoring.operations.tasks.apply_retention",
    "scoring.insights.tasks.fold_changes": "scoring.results.tasks.fold_changes",
    "scoring.alerts.tasks.evaluate_alerts": "scoring.notifications.alerts.tasks.evaluate_alerts",
    "scoring.deliveries.tasks.send_deliveries": "scoring.notifications.deliveries.tasks.send_deliveries",
    "scoring.connections.tasks.poll_connections": "scoring.intake.connections.tasks.poll_connections",
    "scoring.connections.tasks.read_inbox": "scoring.intake.connections.tasks.read_inbox",
    "scoring.uploads.tasks.run_imports": "scoring.intake.uploads.tasks.run_imports",
}


def rename_tasks(apps: Any, schema_editor: Any) -> None:
    schedules = apps.get_model("django_celery_beat", "PeriodicTask").objects
    for old, new in MOVED.items():
        schedules.filter(task=old).update(task=new)
        schedules.filter(name=old).update(name=new)


class Migration(migrations.Migration):
    dependencies = [
        ("scoring", "0001_initial"),
        ("django_celery_beat", "0019_alter_periodictasks_options"),
        ("workspaces", "0002_shared_counters"),
    ]

    operations = [
        migrations.RunPython(rename_tasks),
        migrations.RunSQL("DELETE FROM cache WHERE cache_key LIKE '%:intake:%'"),
    ]
