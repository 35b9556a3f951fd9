"""Brings the database's tables up to date."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg
from django.apps import AppConfig
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from qaproject.local.environment import SetupError, private_folder
from qaproject.local.locks import locked


def _connect() -> psycopg.Connection[Any]:
    """The connection pool would only report a timeout, after a long wait."""
    try:
        return psycopg.connect(**{"connect_timeout": 10, **connection.get_connection_params()}, autocommit=True)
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
    """Goes by the migrations' names, since importing them all, or the models, would slow every start."""
    with locked(private_folder("run") / "migrate.lock"), _connect() as database:
        try:
            return set(_migration_names()) <= set(database.execute("SELECT app, name FROM django_migrations"))
        except psycopg.errors.UndefinedTable:
            return False


def _migration_names() -> Iterator[tuple[str, str]]:
    for app in map(AppConfig.create, settings.INSTALLED_APPS):
        for file in Path(app.path, "migrations").glob("[!_]*.py"):
            yield app.label, file.stem
