from typing import Any

from django.core.management.base import BaseCommand, CommandError

from qaproject.workspaces.key_rotation import rotate_keys


class Command(BaseCommand):
    help = "Re-encrypts all that is stored with the first of CALLQA_ENCRYPTION_KEYS. Safe to stop and to run again."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        unreadable = 0
        for rotation in rotate_keys():
            unreadable += rotation.unreadable
            self.stdout.write(
                f"{rotation.place}: {rotation.rotated} re-encrypted, {rotation.current} already current"
                + (f", {rotation.unreadable} unreadable" if rotation.unreadable else "")
            )
        if unreadable:
            raise CommandError(
                f"No listed key opens {unreadable} of the values, and they were left as they are. "
                "Add the missing key to the end of CALLQA_ENCRYPTION_KEYS and run this again."
            )
        self.stdout.write("Everything is under the newest key. Keep the older keys for as long as older backups.")
