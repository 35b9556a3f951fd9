"""Keeps transcripts out of the log of an operator's own PostgreSQL, which by default quotes every failed statement."""

import logging
from typing import Any

from django.db import ProgrammingError, connection, transaction
from psycopg import sql

logger = logging.getLogger(__name__)

QUIET = {"log_min_error_statement": "panic", "log_error_verbosity": "terse"}
ADVICE = "PostgreSQL may write transcripts to its log, and CallQA may not change that. As a superuser, run: %s;"


def keep_statements_out(**_: Any) -> None:
    """Changes only CallQA's own sessions, from the next one on."""
    with connection.cursor() as cursor:
        for name, value in QUIET.items():
            cursor.execute("SELECT current_setting(%s), current_user, current_database()", [name])
            present, role, database = cursor.fetchone()
            if present == value:
                continue
            names = map(sql.Identifier, (role, database, name))
            statement = sql.SQL("ALTER ROLE {} IN DATABASE {} SET {} = {}").format(*names, value).as_string()
            try:
                with transaction.atomic():
                    cursor.execute(statement)
            except ProgrammingError:
                logger.warning(ADVICE, statement)
