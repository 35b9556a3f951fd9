"""Reviews, facts, resends and the deletion of one call, all at the same moment."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from random import Random
from threading import Event
from typing import Any

import httpx2
from django.urls import reverse

from benchmarks import workload
from benchmarks.rig import Team

GREETS = {"name": "Greets", "rule": {"type": "says", "phrases": ["help"]}}
BOOKS = {"name": "Books", "rule": {"type": "extracted", "field": "booked", "operator": "eq", "value": True}}
RUBRIC = {"min_duration_seconds": 0, "criteria": [GREETS, BOOKS], "metrics": [{"name": "word_error_rate"}]}
# Between them, a call's results are reached in each of the ways that take a lock.
COHORTS = [
    {"name": "All"},
    {"name": "Capped", "weekly_max": 1000},
    {"name": "Undisputed", "extraction_filters": [{"field": "disputed", "operator": "not_exists"}]},
]
# A call is raced this many rounds after it arrives, so some are scored by then and some are being judged.
ROUNDS_OF_DELAY = 6
CSRF_TOKEN = "r" * 32

Request = tuple[str, str, dict[str, Any]]


def race_until(done: Event, team: Team) -> Counter[int]:
    """Returns how often each status was answered."""
    team.http.cookies["csrftoken"] = team.http.headers["X-CSRFToken"] = CSRF_TOKEN
    statuses: Counter[int] = Counter()
    chance = Random(1)

    def send(request: Request) -> int:
        return team.http.request(*request[:2], **request[2]).status_code

    with ThreadPoolExecutor(8) as pool:
        for number in count():
            if done.wait(0.1):
                break
            # Outages are part of the drill.
            with suppress(httpx2.HTTPError):
                statuses[send(("POST", "/qa/calls", {"json": workload.live_call(f"race-{number}")}))] += 1
                for call in team.get(f"/qa/calls?external_id=race-{number - ROUNDS_OF_DELAY}").json()["results"]:
                    requests = _requests(team, call)
                    statuses.update(pool.map(send, chance.sample(requests, len(requests))))
    return statuses


def _requests(team: Team, call: dict[str, Any]) -> list[Request]:
    slug, path = team.workspace.slug, f"/qa/calls/{call['id']}"
    resent = workload.live_call(call["external_id"]) | {"extracted": {"resent": True}}
    requests: list[Request] = [
        ("PATCH", path, {"json": {"extracted": {"booked": False}}}),
        ("PATCH", path, {"json": {"extracted": {"disputed": True}}}),
        ("POST", "/qa/calls", {"json": resent}),
        ("GET", path, {}),
        ("GET", reverse("call", args=[slug, call["id"]]), {}),
        ("DELETE", path, {}) if hash(path) % 2 else ("POST", reverse("call-delete", args=[slug, call["id"]]), {}),
    ]
    outcomes = team.get(path).json()["annotations"].values()
    for result_id in [outcome["result_id"] for outcome in outcomes if "result_id" in outcome][-2:]:
        sheet = f"/qa/results/{result_id}"
        requests += [
            ("PUT", f"{sheet}/wer-corrections", {"json": {"corrections": [{"turn": 1, "text": "Hello?"}]}}),
            ("POST", reverse("sheet-correction", args=[slug, result_id]), {"data": {"turn": 0, "text": "Hello."}}),
            ("PATCH", sheet, {"json": {"override": "fail", "note": "Too curt."}}),
            ("PATCH", sheet, {"json": {"criteria": {"Greets": {"verdict": "fail", "turns": [0]}}, "resolved": False}}),
            ("POST", f"{sheet}/comments", {"json": {"text": "Listen to the start."}}),
            ("POST", f"{sheet}/disputes", {"json": {"reason": "It was polite."}}),
            ("GET", f"{sheet}/history", {}),
            ("GET", reverse("sheet", args=[slug, result_id]), {}),
        ]
    return requests
