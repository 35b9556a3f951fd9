"""The `callqa` command: Django's management commands, with the private database running while they need it."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from qaproject.common.loading import loading
from qaproject.local import schema
from qaproject.local.environment import SetupError, uses_private_database
from qaproject.local.postgres import Postgres

# These start other programs, which need not wait for this one to load the models.
START_PROGRAMS = {"up", "web", "worker", "beat"}
MANAGE_THEIR_OWN_SERVERS = {"backup", "restore"}
NEED_NO_DATABASE = {"check", "collectstatic", "diffsettings", "findstatic", "sendtestemail", "spectacular", "startapp"}
TAKE_THE_SCHEMA_AS_IT_IS = {"migrate", "makemigrations", "showmigrations", "sqlmigrate", "squashmigrations", "dbshell"}


@contextmanager
def _private_database(command: str) -> Iterator[None]:
    # Leave by an exception, so that a server started for this command is stopped.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    with Postgres().in_use():
        try:
            if command not in TAKE_THE_SCHEMA_AS_IT_IS and not schema.is_current():
                schema.migrate()
            yield
        finally:
            schema.disconnect()


def _needs_private_database(command: str) -> bool:
    return (
        uses_private_database()
        and command in get_commands().keys() - MANAGE_THEIR_OWN_SERVERS - NEED_NO_DATABASE
        and not {"-h", "--help"} & set(sys.argv)
    )


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "qaproject.settings"
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    try:
        if command in START_PROGRAMS:
            # A faulty setting is named here, not in another program's log.
            import_module("qaproject.settings")
            load_command_class("qaproject.local", command).run_from_argv(sys.argv)
            return
        with loading():
            django.setup()
        with _private_database(command) if _needs_private_database(command) else nullcontext():
            execute_from_command_line()
    except (SetupError, ImproperlyConfigured) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        # Spares the interpreter a last walk over all that is loaded.
        gc.freeze()
