"""Writing many rows as one JSON parameter. Django's bulk methods spend their time building SQL for each value."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import psycopg
from django.db import connection, models
from pydantic_core import to_json

from qaproject.common.encryption import EncryptedTextField

CHUNK = 100


def insert(rows: Iterable[models.Model], *, skip_existing: bool = False) -> set[Any]:
    """Returns the primary keys of the rows that were inserted. Call in a transaction.

    Rows are sent a chunk at a time with no wait for an answer, so PostgreSQL stores one while the next is being made.
    """
    rows = iter(rows)
    if not (chunk := list(islice(rows, CHUNK))):
        return set()
    meta = chunk[0]._meta
    fields = [field for field in meta.concrete_fields if not field.generated]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    statement = f"""
        INSERT INTO {meta.db_table} ({columns})
        SELECT {columns} FROM json_populate_recordset(NULL::{meta.db_table}, %s)
        {"ON CONFLICT DO NOTHING" if skip_existing else ""} RETURNING {meta.pk.column}
    """
    sent = []
    connection.ensure_connection()
    with connection.wrap_database_errors, connection.connection.pipeline():
        while chunk:
            sent.append(psycopg.Cursor(connection.connection).execute(statement, [_as_json(chunk, fields)]))
            for row in chunk:
                row._state.adding, row._state.db = False, connection.alias
            chunk = list(islice(rows, CHUNK))
    return {key for cursor in sent for (key,) in cursor}


def upsert(
    model: type[models.Model], records: Sequence[Mapping[str, Any]], *, key: Sequence[str], replace: Sequence[str]
) -> None:
    """For rows so many that making a model of each would take longer than storing it. A record names its columns."""
    if not records:
        return
    table, columns = model._meta.db_table, ", ".join(f'"{name}"' for name in records[0])
    statement = f"""
        INSERT INTO {table} ({columns}) SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)
        ON CONFLICT ({", ".join(key)}) DO UPDATE SET {", ".join(f'"{name}" = excluded."{name}"' for name in replace)}
    """
    # Django's own cursor would quote the whole parameter into the statement first.
    connection.ensure_connection()
    with connection.wrap_database_errors:
        psycopg.Cursor(connection.connection).execute(statement, [to_json(records).decode()])


def update(rows: Sequence[models.Model], names: Collection[str]) -> None:
    if not rows:
        return
    meta = rows[0]._meta
    fields = [field for field in meta.concrete_fields if field.name in names]
    statement = f"""
        UPDATE {meta.db_table} AS stored SET {", ".join(f'"{each.column}" = given."{each.column}"' for each in fields)}
        FROM json_populate_recordset(NULL::{meta.db_table}, %s) AS given
        WHERE stored.{meta.pk.column} = ANY(%s) AND stored.{meta.pk.column} = given.{meta.pk.column}
    """
    with connection.cursor() as cursor:
        cursor.execute(statement, [_as_json(rows, [meta.pk, *fields]), [row.pk for row in rows]])


def _as_json(rows: Sequence[models.Model], fields: Sequence["models.Field[Any, Any]"]) -> str:
    records = [{field.column: getattr(row, field.attname) for field in fields} for row in rows]
    for field in fields:
        if isinstance(field, EncryptedTextField):
            for record in records:
                record[field.column] = field.get_prep_value(record[field.column])
    return to_json(records).decode()
