from importlib import import_module

from django.apps import AppConfig
from django.db.models.signals import post_migrate

# The modules that listen to scoring.results.signals.
RECEIVERS = (
    "scoring.pipeline.weekly_places",
    "scoring.insights.themes.erasure",
    "scoring.intake.deleted_calls",
    "scoring.intake.connections.erasure",
    "scoring.intake.uploads.erasure",
    "scoring.accuracy.teaching.erasure",
    "scoring.insights.fixes.erasure",
    "scoring.insights.reports.labels",
    "scoring.notifications.deliveries.after_call",
)


class ScoringConfig(AppConfig):
    name = "scoring"

    def import_models(self) -> None:
        super().import_models()
        import_module("scoring.pipeline.models")

    def ready(self) -> None:
        for name in RECEIVERS:
            import_module(name)
        post_migrate.connect(import_module("qaproject.schedule").install, sender=self)
        post_migrate.connect(import_module("qaproject.local.database_log").keep_statements_out, sender=self)
