"""What one workspace feels while another scores its history."""

import hmac
import json
import statistics
import time
from collections.abc import Iterator
from itertools import islice

from benchmarks import workload
from benchmarks.figures import Figure, Options, seconds_of
from benchmarks.rig import Rig, Team, until
from benchmarks.throughput import IN_FLIGHT, LATENCY
from scoring.intake.connections.models import Connection, Method
from scoring.models import Result
from scoring.pipeline.models import Heartbeat, Job

HISTORY, LIVE_CALLS, WEBHOOKS = 50_000, 8, 200
SECRET = "benchmark"


def live_seconds(team: Team, prefix: str) -> list[float]:
    """From sending a call to its result."""

    def score(external_id: str) -> None:
        team.send([workload.live_call(external_id)])
        result = Result.objects.scored().filter(call__workspace=team.workspace, call__external_id=external_id)
        until(result.exists, every=0.05)

    return [seconds_of(lambda number=number: score(f"{prefix}-{number}")) for number in range(LIVE_CALLS)]


def acknowledgement_p95(team: Team, connection: Connection, prefix: str) -> float:
    """In milliseconds, for signed Retell deliveries that arrive ten a second."""
    waits = []
    for number, call in enumerate(workload.twenty_turn_calls(WEBHOOKS, prefix)):
        speech = [
            {"role": "agent" if turn["role"] == "agent" else "user", "content": turn.get("text", "")}
            for turn in call["turns"]
        ]
        ended = {"call_id": f"{prefix}-{number}", "call_status": "ended", "transcript_object": speech}
        body, sent = json.dumps({"event": "call_analyzed", "call": ended}), str(time.time_ns() // 10**6)
        signature = hmac.digest(SECRET.encode(), (body + sent).encode(), "sha256").hex()
        began = time.monotonic()
        headers = {"X-Retell-Signature": f"v={sent},d={signature}", "Content-Type": "application/json"}
        team.http.post(f"/hooks/{connection.pk}", content=body, headers=headers).raise_for_status()
        waits.append(1000 * (time.monotonic() - began))
        time.sleep(0.1)
    return statistics.quantiles(waits, n=20)[-1]


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    rig.llm(LATENCY)
    rig.configure(JUDGE_CONCURRENCY=IN_FLIGHT)
    rig.start("web", "worker", "beat")
    busy, live, history = rig.team("Busy"), rig.team("Live"), options.size(HISTORY)
    calls = workload.calls(history)
    while batch := list(islice(calls, 1000)):
        busy.send(batch, batch=1000)
    live.add_cohort(workload.FULL_COHORT)
    connection = Connection.objects.create(
        workspace=live.workspace, name="Retell", source="retell", method=Method.WEBHOOK, webhook_secret=SECRET
    )
    until(Heartbeat.objects.exclude(name=Heartbeat.BEAT).exists)

    idle_wait, idle_p95 = statistics.median(live_seconds(live, "idle")), acknowledgement_p95(live, connection, "a")
    until(lambda: not Job.objects.exists())
    busy.add_cohort(workload.FULL_COHORT)
    busy_wait, busy_p95 = max(live_seconds(live, "busy")), acknowledgement_p95(live, connection, "b")
    assert Job.objects.filter(workspace=busy.workspace).exists()
    later = (busy_wait - idle_wait) / LATENCY
    yield Figure(
        f"A live call during another workspace's {history:,}-call backfill",
        f"{busy_wait:.1f} s at worst: {later:.1f} latencies later",
        f"Idle, {idle_wait:.1f} s",
        "1.5 latencies",
        later <= 1.5,
    )
    yield Figure(
        "Webhook acknowledgement during that backfill",
        f"p95 {busy_p95:.0f} ms: {busy_p95 / idle_p95:.1f} times",
        f"Idle, {idle_p95:.0f} ms",
        "3 times",
        busy_p95 <= 3 * idle_p95,
    )
