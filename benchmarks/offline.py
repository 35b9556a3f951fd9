"""Scoring with no LLM, from a new cohort to stored and charged results."""

from collections.abc import Iterator

from benchmarks import workload
from benchmarks.figures import Figure, Options, seconds_of
from benchmarks.offline_judge import assess
from benchmarks.rig import Rig, until
from cohorts.calls.models import Call
from cohorts.models import Cohort
from scoring.models import Result
from scoring.pipeline.models import Heartbeat

CALLS = 500


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    rig.start("web", "worker", "beat")
    team = rig.team("Offline")
    team.send(list(workload.calls(CALLS, source=options.calls)), batch=100)
    until(Heartbeat.objects.exclude(name=Heartbeat.BEAT).exists)

    def score() -> None:
        team.add_cohort(workload.FULL_COHORT)
        until(lambda: Result.objects.scored().count() == CALLS, every=0.25)

    ours = CALLS / seconds_of(score)
    rig.stop()
    rubric, transcripts = Cohort.objects.get().rubric, [call.transcript for call in Call.objects.all()]
    pure = CALLS / seconds_of(lambda: [assess(transcript, rubric) for transcript in transcripts])
    yield Figure(
        f"Offline scoring of {CALLS:,} {'real' if options.calls else 'synthetic'} calls, end to end",
        f"{ours:.0f} calls/s: {ours / pure:.2f} of it",
        f"The judge alone, {pure:.0f} calls/s",
        "0.5, or 150 calls/s",
        ours >= min(pure / 2, 150),
    )
