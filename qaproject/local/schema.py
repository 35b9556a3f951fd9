"""Brings the database's tables up to date."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from qaproject.local.environment import private_folder
from qaproject.local.locks import locked


def migrate() -> None:
    """Also installs what follows every migration, such as permissions and schedules."""
    with locked(private_folder("run") / "migrate.lock"):
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def is_current() -> bool:
    with locked(private_folder("run") / "migrate.lock"):
        executor = MigrationExecutor(connection)
        return not executor.migration_plan(executor.loader.graph.leaf_nodes())
