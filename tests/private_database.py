"""Starts a PostgreSQL of this run's own when the first test asks for a database."""

import pytest

from qaproject.local.postgres import NOT_DURABLE, Postgres


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    with Postgres(NOT_DURABLE).in_use():
        yield
