"""The fault drill: whatever breaks while calls arrive, each acknowledged call ends with one result and one charge."""

import os
import signal
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random
from threading import Event

import httpx2

from benchmarks import races, workload
from benchmarks.figures import Figure, Options
from benchmarks.rig import Rig, Team, until
from billing.models import UsageEntry
from qaproject.local import postgres, schema, valkey
from scoring.models import Result
from tests.fake_llm import Behaviour

CALLS, BATCH, SECONDS_BETWEEN_BATCHES = 2000, 10, 0.3
TIMEOUT, LATENCY = 3, 0.3
LLM_FAULTS = (
    [Behaviour(status=500)] * 80
    + [Behaviour(content="The call went well, I think.")] * 80
    + [Behaviour(delay=10 * TIMEOUT)] * 40
    + [Behaviour(status=429, headers={"Retry-After": 1})] * 15
)


def send_all(team: Team, calls: int) -> tuple[set[str], int]:
    """Retries as a platform would. Returns the acknowledged ids and the number of retries."""
    acknowledged, retries = set(), 0
    for first in range(0, calls, BATCH):
        batch = [workload.live_call(f"drill-{number}") for number in range(first, first + BATCH)]
        while batch[0]["external_id"] not in acknowledged:
            try:
                team.send(batch)
                acknowledged |= {call["external_id"] for call in batch}
            except httpx2.HTTPError:
                retries += 1
            time.sleep(SECONDS_BETWEEN_BATCHES)
    return acknowledged, retries


def kill_worker(rig: Rig) -> None:
    os.killpg(rig.pid("worker"), signal.SIGKILL)
    rig.stop("worker")
    rig.start("worker")


def wipe_valkey(rig: Rig) -> None:
    """It keeps nothing on disk, so it comes back empty."""
    rig.broker.process.wait_until_stopped(0)
    time.sleep(2)
    rig.broker.start()
    until(valkey.answers)


def crash_postgres(rig: Rig) -> None:
    """SIGQUIT stops it with no checkpoint, so it comes back through crash recovery."""
    schema.disconnect()
    os.kill(int(rig.database.process.pid_file.read_text()), signal.SIGQUIT)
    rig.database.process.wait_until_stopped(30)
    time.sleep(2)
    rig.database.start()
    until(postgres.answers)


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    llm = rig.llm(LATENCY)
    script = LLM_FAULTS + [llm.usual] * CALLS
    llm.script.extend(Random(1).sample(script, len(script)))
    rig.configure(LEASE_SECONDS=10, SWEEP_SECONDS=5, JUDGE_TIMEOUT_SECONDS=TIMEOUT, JUDGE_PATIENCE_SECONDS=10)
    rig.configure(WEB_WORKERS=2)
    rig.start("web", "worker", "beat")
    team, reviewers, calls, calm = rig.team("Drill"), rig.team("Reviews"), options.size(CALLS), Event()
    team.add_cohort(workload.FULL_COHORT)
    for cohort in races.COHORTS:
        reviewers.add_cohort(races.RUBRIC | cohort)
    with ThreadPoolExecutor(2) as pool:
        sending, racing = pool.submit(send_all, team, calls), pool.submit(races.race_until, calm, reviewers)
        try:
            for fault in (kill_worker, wipe_valkey, crash_postgres) * 2:
                time.sleep(8)
                fault(rig)
            acknowledged, retries = sending.result()
        finally:
            calm.set()
    calm_since = time.monotonic()
    judged = Result.objects.scored().filter(workspace=team.workspace, judge="llm")
    with suppress(TimeoutError):
        until(lambda: judged.count() >= len(acknowledged), 600, every=0.5)
    recovery = time.monotonic() - calm_since

    results = Counter(judged.values_list("call__external_id", flat=True))
    charges = Counter(UsageEntry.objects.values_list("call_external_id", flat=True))
    lost = sum(not (results[call] and charges[call]) for call in acknowledged)
    twice = sum(results[call] > 1 or charges[call] > 1 for call in acknowledged)
    shown = team.get(f"/qa/cohorts/{judged.first().cohort_id}/overview").json()["calls_analyzed"]
    yield Figure(
        f"Fault drill: {len(acknowledged):,} calls, 6 crashes, {len(LLM_FAULTS)} LLM faults",
        f"{lost} lost, {twice} charged twice, {shown:,} in the overview; all done {recovery:.0f} s after the last",
        f"The sender retried {retries} times; {len(llm.requests):,} LLM requests",
        "0 and 0",
        (lost, twice, shown) == (0, 0, len(acknowledged)),
    )
    statuses = racing.result()
    yield Figure(
        f"Meanwhile, {statuses.total():,} reviews, facts, resends and deletions that race for the same calls",
        f"{statuses[500]} answered 500",
        ", ".join(f"{times:,} answered {status}" for status, times in sorted(statuses.items())),
        "None",
        statuses[200] > 0 and not statuses[500],
    )
