"""Scoring against a slow LLM, as a share of what its latency allows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import openai

from benchmarks import workload
from benchmarks.figures import Figure, Options
from benchmarks.rig import Peak, Rig, until
from qaproject.local import postgres
from scoring.models import Result
from tests.fake_llm import Received

IN_FLIGHT, LATENCY, ROUNDS = 64, 2.0, 20
LIMIT = IN_FLIGHT / LATENCY
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name IN ('web', 'worker', 'beat')"


def rate(requests: Sequence[Received], latency: float) -> float:
    """Requests a second, from the first one's start to the last one's end."""
    starts = [request.began for request in requests]
    return len(starts) / (max(starts) + latency - min(starts))


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    llm, count = rig.llm(LATENCY), IN_FLIGHT * ROUNDS
    rig.configure(JUDGE_CONCURRENCY=IN_FLIGHT)
    rig.start("web", "worker", "beat")
    team = rig.team("Scoring")
    team.send(list(workload.calls(count, source=options.calls)), batch=100)
    with postgres.connect() as server, Peak(lambda: server.execute(CONNECTIONS).fetchone()[0]) as connections:
        team.add_cohort(workload.FULL_COHORT)
        until(lambda: Result.objects.scored().count() == count, every=0.5)
    rig.stop()
    judging = [each for each in llm.requests if each.body["messages"][0] == llm.requests[0].body["messages"][0]]
    assert len(judging) == count
    ours = rate(judging, LATENCY)

    llm.requests.clear()
    with openai.OpenAI(base_url=llm.url, api_key="stand-in") as client, ThreadPoolExecutor(IN_FLIGHT) as pool:
        list(pool.map(lambda request: client.chat.completions.create(**request.body), judging))
    yield Figure(
        f"Scoring {count:,} {'real' if options.calls else 'synthetic'} calls, {IN_FLIGHT} in flight, LLM at 2 s",
        f"{ours:.1f} calls/s: {ours / LIMIT:.2f} of the limit, on {connections.value:.0f} connections",
        f"Limit {LIMIT:.0f} calls/s; bare client {rate(llm.requests, LATENCY):.1f}",
        "0.90, on at most 20",
        ours / LIMIT >= 0.9 and connections.value <= 20,
    )
