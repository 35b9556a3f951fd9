from typing import Any

from django.core.management import BaseCommand

from qaproject.local import roles


class Command(BaseCommand):
    help = "Runs only the scheduler. An installation needs one."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        roles.require_shared_settings()
        roles.become(roles.beat_command())
