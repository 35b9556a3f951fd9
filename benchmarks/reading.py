"""Pages, search and the idle sweep, on one cohort as it grows to a million results."""

from collections.abc import Iterator
from functools import partial
from itertools import starmap
from typing import Any

from django.db import connection

from benchmarks import cloning, workload
from benchmarks.figures import Figure, Options, median_ms
from benchmarks.rig import Rig, Team, until
from qaproject import schedule
from qaproject.celery import app
from scoring.insights.questions.groups import ungrouped
from scoring.models import Job

ORIGINALS, SMALL, MEDIUM, LARGE = 1000, 10_000, 100_000, 1_000_000
RARE_WORD, RARE_CALLS = "zanzibar", 20
# Each word is put in one call of so many, at this offset, so that the rows' titles hold whatever the calls say.
PLANTED = {"lisbon": (100, 0), "oslo": (3, 0), "quito": (3, 1)}
PAGES = {
    "Overview page": "",
    "Calls page, failed on one criterion": "calls/?verdict=fail&criterion=Verifies",
    "Calls page, one tag on one version": "calls/?tag=DEAD_AIR&agent_version=2",
    "Calls page, two filters that match many": "calls/?verdict=fail&resolved=true",
    "Top questions page": "questions/",
}
SEARCHES = {
    f"Search for a word in {RARE_CALLS} calls": f"calls/?q={RARE_WORD}",
    "Search for a word in 1% of calls": "calls/?q=lisbon",
    "Search for a word in a third of calls": "calls/?q=oslo",
    "Search for two such words that never meet": "calls/?q=oslo+quito",
    "Search for a rare form of a common word, in quotes": 'calls/?q="recordings"',
    "Search for a phrase in most calls": 'calls/?q="this call is recorded"',
    "Search for common words that never stand together": 'calls/?q="is the you"',
}
SWEEP = "Every scheduled task, with nothing to do"
INDEX_SCANS = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = 'call_search'"


def with_planted_words(number: int, call: dict[str, Any]) -> dict[str, Any]:
    words = " ".join(word for word, (every, offset) in PLANTED.items() if number % every == offset)
    first, *rest = call["turns"]
    return call | {"turns": [first | {"text": f"{first['text']} {words}"}, *rest]}


def seed(rig: Rig, team: Team) -> str:
    """The originals go through the real pipeline. The calls with the rare word are not copied."""
    cohort = team.add_cohort(workload.FULL_COHORT)
    rare = {"turns": [{"role": "caller", "text": f"I am calling from {RARE_WORD}."}]}
    rig.start("worker", "beat")
    team.send(list(starmap(with_planted_words, enumerate(workload.calls(ORIGINALS)))))
    until(lambda: not Job.objects.exists() and not ungrouped().exists())
    cloning.keep_originals()
    team.send([call | rare for call in workload.calls(RARE_CALLS, "rare")])
    until(lambda: not Job.objects.exists() and not ungrouped().exists())
    rig.stop("worker", "beat")
    return cohort


def run_scheduled_tasks() -> None:
    for name in schedule.intervals():
        app.tasks[name].run()


def timings(team: Team, cohort: str) -> dict[str, float]:
    base = f"/w/{team.workspace.slug}/cohorts/{cohort}/"
    pages = {work: median_ms(partial(team.get, base + path)) for work, path in (PAGES | SEARCHES).items()}
    return pages | {SWEEP: median_ms(run_scheduled_tasks)}


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    app.loader.import_default_modules()
    rig.start("web")
    team = rig.team("Reading")
    cohort, rounds, ms = seed(rig, team), 1, {}
    for size in (SMALL, MEDIUM, LARGE):
        wanted = max(rounds, options.size(size) // ORIGINALS)
        cloning.add_copies(range(rounds, wanted))
        rounds, ms[size] = wanted, timings(team, cohort)

    def compared(work: str, baseline: int, target: str, met: bool) -> Figure:
        large, small = ms[LARGE][work], ms[baseline][work]
        return Figure(
            f"{work}, at {options.size(LARGE):,}",
            f"{large:.0f} ms: {large / small:.1f} times",
            f"{small:.0f} ms at {options.size(baseline):,}",
            target,
            met,
        )

    for work in PAGES:
        yield compared(work, SMALL, "2 times, 200 ms", ms[LARGE][work] <= min(2 * ms[SMALL][work], 200))
    rig.stop()
    with connection.cursor() as cursor:
        cursor.execute(INDEX_SCANS)
        (scans,) = cursor.fetchone()
    for work in SEARCHES:
        yield compared(work, MEDIUM, "3 times, by index", scans > 0 and ms[LARGE][work] <= 3 * ms[MEDIUM][work])
    yield compared(SWEEP, SMALL, "The same", ms[LARGE][SWEEP] <= 1.5 * ms[SMALL][SWEEP])
