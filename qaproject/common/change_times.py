"""When a row last changed, kept so that a program that asks for "all since then" misses nothing.

A row gets its time when it is written, but shows only when its transaction commits, perhaps after a later one has been
read. So a writer first takes a shared lock on its workspace. Nobody ever waits for that lock: it only lets a reader see
who is still writing, and since when.
"""

import time
from datetime import datetime
from uuid import UUID

import pgtrigger
from django.db import connection

WAIT_SECONDS = 2.0
LOCK_CLASS = 7301
WRITERS = f"""
    SELECT xact_start FROM pg_locks LEFT JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND classid = {LOCK_CLASS} AND objid = hashtext(%s)::oid AND objsubid = 2
        AND pid <> pg_backend_pid()
"""


def announce(workspace_id: str) -> str:
    """The SQL that a writer runs before it reads the clock."""
    return f"pg_advisory_xact_lock_shared({LOCK_CLASS}, hashtext({workspace_id}::text))"


def touch_trigger(unseen: tuple[str, ...] = (), generated: tuple[str, ...] = ()) -> pgtrigger.Trigger:
    """Sets `touched_at` on every write, so that none can forget to. A change to only `unseen` columns is none."""
    statement = f"PERFORM {announce('NEW.workspace_id')}; NEW.touched_at := clock_timestamp(); RETURN NEW;"
    if unseen:
        altered = " OR ".join(f"NEW.{column} IS DISTINCT FROM OLD.{column}" for column in unseen)
        # A generated column has no new value yet.
        rest = " ".join(f"- '{column}'" for column in unseen + generated)
        same = f"to_jsonb(NEW) {rest} = to_jsonb(OLD) {rest}"
        statement = f"IF TG_OP = 'UPDATE' AND ({altered}) THEN IF {same} THEN RETURN NEW; END IF; END IF; {statement}"
    return pgtrigger.Trigger(
        name="touch",
        when=pgtrigger.Before,
        operation=pgtrigger.Insert | pgtrigger.Update,
        func=statement,
    )


def change_time(workspace_id: UUID) -> datetime:
    """For a change that the current transaction records by itself."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {announce('%s')}", [str(workspace_id)])
    return _clock()


def settled_until(workspace_id: UUID) -> datetime | None:
    """Every change timed before this moment can be read. It is now, unless a writer takes longer than a short wait.

    None means that the database will not say when that writer began.
    """
    now, deadline = _clock(), time.monotonic() + WAIT_SECONDS
    while True:
        with connection.cursor() as cursor:
            cursor.execute(WRITERS, [str(workspace_id)])
            starts = [start for (start,) in cursor if start is None or start < now]
        if not starts or time.monotonic() >= deadline:
            return None if None in starts else min(starts, default=now)
        time.sleep(0.02)


def _clock() -> datetime:
    with connection.cursor() as cursor:
        cursor.execute("SELECT clock_timestamp()")
        return cursor.fetchone()[0]
