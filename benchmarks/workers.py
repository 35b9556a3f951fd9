"""A second worker: what it adds, and what it shares with the first."""

import time
from collections.abc import Iterator

from benchmarks import workload
from benchmarks.figures import Figure, Options
from benchmarks.rig import Rig, until
from benchmarks.throughput import LATENCY, rate
from billing.models import UsageEntry
from scoring.models import Evaluation
from scoring.pipeline.models import Heartbeat, Job
from tests.fake_llm import Behaviour, FakeLLM

IN_FLIGHT, ROUNDS = 16, 12
REQUESTS_PER_MINUTE, RETRY_AFTER = 300, 5
# A 429 reaches the other worker through the database, which takes a moment.
NEWS_SECONDS = 0.5


def start_workers(rig: Rig, *names: str) -> None:
    rig.start(*names)
    until(lambda: Heartbeat.objects.count() == len(rig.processes) - 1)


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    llm = rig.llm(LATENCY)
    rig.configure(JUDGE_CONCURRENCY=IN_FLIGHT)
    rig.start("web")
    team = rig.team("Workers")
    team.add_cohort(workload.FULL_COHORT)

    def score(count: int, prefix: str) -> float:
        llm.requests.clear()
        team.send(list(workload.calls(count, prefix)), batch=1000)
        until(lambda: not Job.objects.exists())
        return rate(llm.requests, LATENCY)

    start_workers(rig, "worker")
    one = score(IN_FLIGHT * ROUNDS, "one")
    start_workers(rig, "worker-2")
    two = score(2 * IN_FLIGHT * ROUNDS, "two")
    twice = len(llm.requests) - 2 * IN_FLIGHT * ROUNDS
    assert Evaluation.objects.count() == UsageEntry.objects.count() == 3 * IN_FLIGHT * ROUNDS
    yield Figure(
        f"Two workers, {IN_FLIGHT} in flight each",
        f"{two:.1f} calls/s: {two / one:.2f} times, {twice} asked twice",
        f"One worker, {one:.1f} calls/s",
        "1.8 times, none twice",
        two >= 1.8 * one and not twice,
    )

    llm.requests.clear()
    team.send(list(workload.calls(8 * IN_FLIGHT, "refused")))
    yield _backing_off(llm)
    until(lambda: not Job.objects.exists())

    rig.stop("worker", "worker-2")
    rig.configure(JUDGE_REQUESTS_PER_MINUTE=REQUESTS_PER_MINUTE)
    start_workers(rig, "worker", "worker-2")
    paced = 60 * score(REQUESTS_PER_MINUTE // 2, "paced")
    yield Figure(
        f"Two workers under a limit of {REQUESTS_PER_MINUTE} requests a minute",
        f"{paced:.0f} a minute",
        f"With no limit, {60 * two:.0f}",
        "The limit, together",
        paced <= REQUESTS_PER_MINUTE,
    )


def _backing_off(llm: FakeLLM) -> Figure:
    """One request of the second round is refused, so only one worker sees the 429."""
    until(lambda: len(llm.requests) >= 2 * IN_FLIGHT, every=0.01)
    llm.script.append(Behaviour(status=429, headers={"Retry-After": RETRY_AFTER}))
    until(lambda: not llm.script, every=0.005)
    refused_at = time.monotonic()
    time.sleep(RETRY_AFTER)
    during = sum(NEWS_SECONDS < request.began - refused_at < RETRY_AFTER for request in llm.requests)
    return Figure(
        f"Two workers after one 429 with Retry-After {RETRY_AFTER}",
        f"{during} requests from {NEWS_SECONDS} s to {RETRY_AFTER} s after it",
        f"Unhindered, {2 * IN_FLIGHT * (RETRY_AFTER // LATENCY):.0f}",
        "None",
        during == 0,
    )
