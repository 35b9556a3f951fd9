"""Peak resident memory of an import, an export and a backfill, against a tenth of the work."""

import json
import subprocess
from collections.abc import Iterator

from django.conf import settings

from benchmarks import workload
from benchmarks.figures import Figure, Options
from benchmarks.rig import Peak, Rig, Team, megabytes, until
from cohorts.models import Backfill
from scoring.insights.questions.groups import ungrouped
from scoring.pipeline.models import Job
from tests.local.installation import CALLQA

CALLS = 200_000
# The backfill checks every call and judges this share of them.
SAMPLE_RATE = 10
FLAT = 1.25


def importing(rig: Rig, team: Team, count: int) -> float:
    path = settings.DATA_DIR / "calls.jsonl"
    with path.open("w") as file:
        file.writelines(json.dumps(call) + "\n" for call in workload.calls(count))
    command = [CALLQA, "import_calls", path, "--workspace", team.workspace.slug]
    with (
        subprocess.Popen(command, env=rig.env, stdout=subprocess.PIPE) as run,
        Peak(lambda: megabytes(run.pid)) as peak,
    ):
        report, _ = run.communicate()
    assert f"{count} created" in report.decode()
    path.unlink()
    return peak.value


def exporting(rig: Rig, team: Team, count: int) -> float:
    rig.start("web")
    with Peak(lambda: megabytes(rig.pid("web"))) as peak, team.http.stream("GET", "/qa/calls/export") as reply:
        assert sum(chunk.count(b"\n") for chunk in reply.iter_bytes()) == count
    rig.stop()
    return peak.value


def backfilling(rig: Rig, team: Team, count: int) -> float:
    rig.start("web", "worker", "beat")
    with Peak(lambda: megabytes(rig.pid("worker"))) as peak:
        team.add_cohort(workload.FULL_COHORT | {"sample_rate": SAMPLE_RATE})
        until(lambda: not any(rows.exists() for rows in (Backfill.objects, Job.objects, ungrouped())), every=1)
    rig.stop()
    return peak.value


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    large = options.size(CALLS)
    teams = {large // 10: rig.team("Small"), large: rig.team("Large")}
    for work, job, most in (
        ("an import", importing, 300),
        ("an export", exporting, 500),
        ("a backfill", backfilling, 500),
    ):
        tenth, whole = (job(rig, team, count) for count, team in teams.items())
        yield Figure(
            f"Memory in {work} of {large:,} calls",
            f"{whole:.0f} MB",
            f"{tenth:.0f} MB for {large // 10:,}",
            f"Flat, under {most} MB",
            whole <= min(FLAT * tenth, most),
        )
