"""Brings the database's tables up to date."""

from collections.abc import Iterator
from pathlib import Path

import psycopg
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from qaproject.local.environment import SetupError, private_folder
from qaproject.local.locks import locked


def require_connection() -> None:
    """The connection pool would only report a timeout, after a long wait."""
    try:
        psycopg.connect(**{"connect_timeout": 10, **connection.get_connection_params()}).close()
    except psycopg.OperationalError as error:
        raise SetupError(f"Cannot connect to the database: {str(error).splitlines()[0]}") from None


def disconnect() -> None:
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]


def migrate() -> None:
    """Also installs what follows every migration, such as permissions and schedules."""
    with locked(private_folder("run") / "migrate.lock"):
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def is_current() -> bool:
    """Goes by the migrations' names, since importing them all would slow every command."""
    with locked(private_folder("run") / "migrate.lock"):
        return set(_migration_names()) <= MigrationRecorder(connection).applied_migrations().keys()


def _migration_names() -> Iterator[tuple[str, str]]:
    for app in apps.get_app_configs():
        for file in Path(app.path, "migrations").glob("[!_]*.py"):
            yield app.label, file.stem
