from typing import Any

from django.core.management import BaseCommand

from qaproject.local import roles


class Command(BaseCommand):
    help = "Runs only a worker, which scores calls and does the scheduled jobs."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        roles.require_shared_settings()
        roles.become(roles.worker_command())
