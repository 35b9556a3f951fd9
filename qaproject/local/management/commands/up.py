import os
from argparse import ArgumentParser
from typing import Any

import django
from django.conf import settings
from django.core.management import BaseCommand, call_command

from qaproject.local import roles, schema
from qaproject.local.environment import data_dir, uses_private_database
from qaproject.local.supervisor import Supervisor


class Command(BaseCommand):
    help = "Runs all of CallQA on this machine: PostgreSQL, Valkey, migrations, the web server, a worker and beat."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=roles.port_number, default=8000, help="the port on 127.0.0.1 (8000)")
        parser.add_argument("--demo", action="store_true", help="add, once, a workspace of synthetic calls")

    def handle(self, *, port: int, demo: bool, **options: Any) -> None:
        supervisor = Supervisor(port)
        settings.PUBLIC_URL = supervisor.url.rstrip("/")
        with supervisor.servers():
            was_current = schema.is_current()
            if was_current:
                supervisor.start_web()
            django.setup()
            # Also with nothing to migrate, since the schedule follows the settings.
            schema.migrate()
            self._explain_sign_in()
            if not uses_private_database() and not os.environ.get("CALLQA_ENCRYPTION_KEYS"):
                self._say(f"The keys in {data_dir() / 'keys'} belong with this database. Back them up with it.")
            if not was_current:
                supervisor.start_web()
            if demo:
                call_command("load_demo")
            schema.disconnect()
            supervisor.start_the_rest()
            self._say(f"CallQA is running at {supervisor.url} (Ctrl-C stops it). Data and logs: {data_dir()}")
            supervisor.watch()

    def _explain_sign_in(self) -> None:
        """Comes as soon as the user exists, so that a later fault cannot lose the password."""
        from qaproject.workspaces.first_user import create_first_user  # noqa: PLC0415  It needs the models.

        if first_user := create_first_user():
            email, password = first_user
            self._say(f"\nSign in as the first user. The password is shown only this once.\n  Email:    {email}")
            self._say(f"  Password: {password}\n")
        else:
            self._say("Lost your password? Run `callqa changepassword EMAIL`.")

    def _say(self, text: str) -> None:
        self.stdout.write(text + "\n")
        self.stdout.flush()
