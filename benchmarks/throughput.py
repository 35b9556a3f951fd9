"""Scoring against a slow LLM, as a share of what its latency allows."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import openai
from django.db import transaction

from benchmarks import workload
from benchmarks.figures import Figure, Options
from benchmarks.large_workspace import is_settled
from benchmarks.rig import Peak, Rig, Team, until
from cohorts.models import Cohort
from qaproject.local import postgres
from scoring.accuracy.teaching.versions import adopt
from scoring.judge.taught import Taught
from scoring.models import Result
from tests.fake_llm import Received

IN_FLIGHT, LATENCY, ROUNDS = 64, 2.0, 20
LIMIT = IN_FLIGHT / LATENCY
LESSON = "Pass the call only if the agent does this itself, without being asked to."
CONNECTIONS = "SELECT count(*) FROM pg_stat_activity WHERE application_name IN ('web', 'worker', 'beat')"


def rate(requests: Sequence[Received], latency: float) -> float:
    """Requests a second, from the first one's start to the last one's end."""
    starts = [request.began for request in requests]
    return len(starts) / (max(starts) + latency - min(starts))


@transaction.atomic
def add_lessons(cohort: Cohort) -> None:
    taught = Taught()
    for criterion in cohort.rubric.criteria:
        taught = taught.changed(criterion, lessons=(LESSON,))
    adopt(cohort=cohort, taught=taught, changes={}, author="Benchmark")


def warm_up(team: Team, options: Options) -> None:
    """A worker runs for days, so loading its libraries and models is no part of its speed."""
    team.add_cohort(workload.FULL_COHORT)
    team.send(list(workload.calls(IN_FLIGHT, source=options.calls)))
    until(is_settled)


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    llm, count = rig.llm(LATENCY), IN_FLIGHT * ROUNDS
    rig.configure(JUDGE_CONCURRENCY=IN_FLIGHT)
    rig.start("web", "worker", "beat")
    warm_up(rig.team("Earlier"), options)
    team = rig.team("Scoring")
    team.send(list(workload.calls(count, source=options.calls)), batch=100)
    cohort = team.add_cohort(workload.FULL_COHORT | {"enabled": False})
    add_lessons(Cohort.objects.get(pk=cohort))
    llm.requests.clear()
    with postgres.connect() as server, Peak(lambda: server.execute(CONNECTIONS).fetchone()[0]) as connections:
        team.patch(f"/qa/cohorts/{cohort}", {"enabled": True})
        until(lambda: Result.objects.filter(cohort=cohort).scored().count() == count, every=0.5)
    rig.stop()
    judging = [each for each in llm.requests if each.body["messages"][0] == llm.requests[0].body["messages"][0]]
    assert len(judging) == count and LESSON in str(judging[0].body)
    ours = rate(judging, LATENCY)

    llm.requests.clear()
    with openai.OpenAI(base_url=llm.url, api_key="stand-in") as client, ThreadPoolExecutor(IN_FLIGHT) as pool:
        list(pool.map(lambda request: client.chat.completions.create(**request.body), judging))
    yield Figure(
        f"Scoring {count:,} {'real' if options.calls else 'synthetic'} calls, {IN_FLIGHT} in flight, LLM at 2 s",
        f"{ours:.1f} calls/s: {ours / LIMIT:.2f} of the limit, on {connections.value:.0f} connections",
        f"Limit {LIMIT:.0f} calls/s; bare client {rate(llm.requests, LATENCY):.1f}",
        "0.95, on at most 20",
        ours / LIMIT >= 0.95 and connections.value <= 20,
    )
