"""Batches through the API, against COPY of the same rows into the same table."""

import json
from collections.abc import Iterator

from django.db import connection

from benchmarks import workload
from benchmarks.figures import Figure, Options, seconds_of
from benchmarks.rig import Rig
from cohorts.calls.models import Call

CALLS, BATCH = 10_000, 1000


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    rig.start("web")
    team = rig.team("Ingest")
    team.add_cohort(workload.FULL_COHORT)
    calls = list(workload.twenty_turn_calls(CALLS, "ingest"))
    bodies = [json.dumps(calls[first : first + BATCH]) for first in range(0, CALLS, BATCH)]

    def send() -> None:
        for body in bodies:
            reply = team.http.post("/qa/calls", content=body, headers={"Content-Type": "application/json"})
            assert reply.json()["created"] == BATCH

    ours = CALLS / seconds_of(send)
    table = Call._meta.db_table
    columns = ", ".join(field.column for field in Call._meta.concrete_fields if not field.generated)
    with connection.cursor() as cursor:
        with cursor.copy(f"COPY {table} ({columns}) TO STDOUT") as source:
            rows = b"".join(source)
        cursor.execute(f"TRUNCATE {table} CASCADE")

        def copy() -> None:
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as target:
                target.write(rows)

        copied = CALLS / seconds_of(copy)
    yield Figure(
        "Batch ingest of 20-turn calls, matched to a cohort",
        f"{ours:,.0f} calls/s: {ours / copied:.2f} of it",
        f"COPY, {copied:,.0f} calls/s",
        "0.35",
        ours >= 0.35 * copied,
    )
