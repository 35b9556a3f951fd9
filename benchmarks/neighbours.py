"""What a workspace of many cohorts costs itself, and what its senders cost another workspace."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

from benchmarks import workload
from benchmarks.figures import Figure, Options, median_ms
from benchmarks.rig import Rig, Team
from cohorts.models import Backfill

COHORTS, SENDERS = 200, 10


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    rig.configure(API_REQUESTS_PER_MINUTE=0)
    rig.start("web")
    quiet, busy, numbers, done = rig.team("Quiet"), rig.team("Busy"), count(), Event()
    cohort = quiet.add_cohort(workload.FULL_COHORT)
    for number in range(COHORTS):
        busy.add_cohort({"name": f"Client {number}", "agents": [f"agent-{number}"], "min_duration_seconds": 0})
    Backfill.objects.all().delete()

    def send(team: Team) -> None:
        number = next(numbers)
        team.send([workload.live_call(f"call-{number}") | {"agent": f"agent-{number % COHORTS}"}])

    one, many = (median_ms(lambda team=team: send(team), runs=45) for team in (quiet, busy))
    yield Figure(
        f"Storing a call in a workspace of {COHORTS} cohorts",
        f"{many:.0f} ms: {many / one:.1f} times",
        f"With one cohort, {one:.0f} ms",
        "3 times",
        many <= 3 * one,
    )

    def keep_sending() -> None:
        while not done.is_set():
            send(busy)

    def open_page() -> None:
        quiet.get(f"/w/{quiet.workspace.slug}/cohorts/{cohort}/")

    alone = median_ms(open_page)
    with ThreadPoolExecutor(SENDERS) as pool:
        senders = [pool.submit(keep_sending) for _ in range(SENDERS)]
        try:
            beside = median_ms(open_page)
        finally:
            done.set()
    for sender in senders:
        sender.result()
    yield Figure(
        f"Another workspace's overview, beside {SENDERS} such senders",
        f"{beside:.0f} ms: {beside / alone:.1f} times",
        f"Alone, {alone:.0f} ms",
        "5 times",
        beside <= 5 * alone,
    )
