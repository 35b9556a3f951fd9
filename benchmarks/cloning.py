"""Grows a scored cohort by copying its rows in SQL, since judging a million calls would take hours."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import connection, models, transaction

from cohorts.calls.models import Call
from scoring.models import Result
from scoring.results.rollups import fold_some

# What a call or a result has is copied with it, unless only a few calls ever have one.
NOT_COPIED = {"audit", "delivery", "deletion", "dispute", "job", "visit"}
TABLES = [Call] + [
    model
    for model in apps.get_models()
    if {"call_id", "result_id"} & {field.column for field in model._meta.concrete_fields}
    and model._meta.model_name not in NOT_COPIED
]
ROUNDS_AT_ONCE = 50
# Copies keep their links, and their ids rise from round to round as real ones do.
NEW_ID = "(lpad(to_hex(x'0f0000000000'::bigint + round), 12, '0') || left(md5({0}::text), 20))::uuid"
# Each batch of copies is a little older than the last. An original's copies in one batch share their time.
NEW_TIME = "{0} - interval '47 minutes' * %(batch)s"
COPIED_AS = {
    "id": NEW_ID.format("id"),
    "call_id": NEW_ID.format("call_id"),
    "result_id": NEW_ID.format("result_id"),
    "evaluation_id": NEW_ID.format("evaluation_id"),
    "external_id": "external_id || '-' || round",
    "started_at": NEW_TIME.format("started_at"),
    "call_time": NEW_TIME.format("call_time"),
}


def keep_originals() -> None:
    with connection.cursor() as cursor:
        for model in TABLES:
            cursor.execute(f"CREATE TABLE original_{model._meta.db_table} AS SELECT * FROM {model._meta.db_table}")


def add_copies(rounds: range) -> None:
    """One copy of the originals for each round. The product's own triggers and folding make the rollups."""
    with _without_search_indexes():
        for first in rounds[::ROUNDS_AT_ONCE]:
            with transaction.atomic():
                for model in TABLES:
                    _copy(model, range(first, min(first + ROUNDS_AT_ONCE, rounds.stop)))
            while fold_some():
                pass
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


def _copy(model: type[models.Model], rounds: range) -> None:
    table, columns = model._meta.db_table, [each.column for each in model._meta.concrete_fields if not each.generated]
    values = ", ".join(COPIED_AS.get(column, column) for column in columns)
    with connection.cursor() as cursor:
        # Only a result's triggers are needed. Checking every link would take longer than the copying.
        cursor.execute(f"SET LOCAL session_replication_role = {'origin' if model is Result else 'replica'}")
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(columns)}) "
            f"SELECT {values} FROM unnest(%(rounds)s::int[]) round, original_{table} ORDER BY round",
            {"rounds": list(rounds), "batch": rounds.stop // ROUNDS_AT_ONCE},
        )


@contextmanager
def _without_search_indexes() -> Iterator[None]:
    """Building a GIN index once is many times faster than adding to it."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT indexname, indexdef FROM pg_indexes WHERE indexdef LIKE '%USING gin%'")
        indexes = cursor.fetchall()
        for name, _ in indexes:
            cursor.execute(f"DROP INDEX {name}")
        yield
        cursor.execute("SET maintenance_work_mem = '1GB'")
        for _, definition in indexes:
            cursor.execute(definition)
