"""The calls and cohorts that the benchmarks use."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from django.utils import timezone

from cohorts.rubric import METRICS
from scoring.operations.demo.calls import synthetic_calls

CRITERIA = {
    "Greets": "The agent greets the caller and says who it is.",
    "Verifies": "The agent verifies the caller's identity before changing anything.",
    "Reads back": "The agent reads the details back before it confirms them.",
    "Completes": "The caller's request is carried out.",
    "Closes": "The agent offers more help before the call ends.",
}
# Takes every call, and asks for all that a cohort can.
FULL_COHORT = {
    "name": "Everything",
    "min_duration_seconds": 0,
    "include_voicemail": True,
    "criteria": [{"name": name, "description": description} for name, description in CRITERIA.items()],
    "metrics": [{"name": name} for name in METRICS],
}


@cache
def _synthetic() -> list[dict[str, Any]]:
    calls = synthetic_calls(now=timezone.now(), count=1000)
    return [call.model_dump(mode="json", exclude_defaults=True) for call in calls if len(call.turns) >= 6]


def calls(count: int, prefix: str = "call", *, source: Path | None = None) -> Iterator[dict[str, Any]]:
    """The demo's synthetic calls, or a file's, repeated under new ids."""
    originals = [json.loads(line) for line in source.read_text().splitlines()] if source else _synthetic()
    for number, call in enumerate(islice(cycle(originals), count)):
        yield call | {"external_id": f"{prefix}-{number}"}


def live_call(external_id: str) -> dict[str, Any]:
    return _synthetic()[0] | {"external_id": external_id, "started_at": timezone.now().isoformat()}


def twenty_turn_calls(count: int, prefix: str) -> Iterator[dict[str, Any]]:
    """A shorter call is said over again, later on its clock."""
    for call in calls(count, prefix):
        length, turns = call["duration_seconds"], []
        for number, turn in enumerate(islice(cycle(call["turns"]), 20)):
            delay = number // len(call["turns"]) * length
            turns.append(turn | {edge: round(turn[edge] + delay, 2) for edge in ("start", "end") if edge in turn})
        yield call | {"turns": turns, "duration_seconds": round(delay + length, 1)}
