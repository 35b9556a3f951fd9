"""A workspace as a team would have it after some months, which can be grown to any size."""

from collections.abc import Iterator
from datetime import timedelta
from random import Random
from typing import Any

from django.utils import timezone

from benchmarks import cloning, workload
from benchmarks.rig import Rig, Team, until
from billing.rollups import roll_up
from qaproject.workspaces.models import User
from scoring.insights.questions.groups import ungrouped
from scoring.models import Result
from scoring.pipeline.models import Job

ORIGINALS = 1000
AGENTS, VERSIONS = 12, 6
CORRECTED, OVERRIDDEN, LABELLED = 30, 20, 40
RARE_WORD, RARE_CALLS = "zanzibar", 20
# Each word is put in one call of so many, at this offset, so that a search finds the same whatever the calls say.
PLANTED = {"lisbon": (100, 0), "oslo": (3, 0), "quito": (3, 1)}
SMALL_COHORT = {"name": "Sampled", "agents": ["agent-3"], "sample_rate": 5, "metrics": [{"name": "latency"}]}


class LargeWorkspace:
    def __init__(self, rig: Rig, team: Team) -> None:
        """The originals go through the real pipeline. The calls with the rare word are not copied."""
        self.rig, self.team, self.random, self.rounds = rig, team, Random(18), 1
        User.objects.filter(pk=team.admin.pk).update(is_superuser=True)
        self.cohort = team.add_cohort(workload.FULL_COHORT)
        rig.start("worker", "beat")
        team.send(list(self._varied_calls()))
        until(is_settled)
        self._review()
        until(is_settled)
        cloning.keep_originals()
        team.add_cohort(SMALL_COHORT)
        rare = {"turns": [{"role": "caller", "text": f"I am calling from {RARE_WORD}."}]}
        team.send([call | rare for call in workload.calls(RARE_CALLS, "rare")])
        until(is_settled)
        rig.stop("worker", "beat")

    def grow_to(self, results: int) -> None:
        wanted = max(self.rounds, results // ORIGINALS)
        cloning.add_copies(range(self.rounds, wanted))
        self.rounds = wanted
        roll_up(self.team.workspace)

    def _varied_calls(self) -> Iterator[dict[str, Any]]:
        """The first agents take most of the calls."""
        for number, call in enumerate(workload.calls(ORIGINALS)):
            words = " ".join(word for word, (every, offset) in PLANTED.items() if number % every == offset)
            first, *rest = call["turns"]
            yield call | {
                "agent": f"agent-{int(AGENTS * self.random.random() ** 3)}",
                "agent_version": str(1 + number * VERSIONS // ORIGINALS),
                "turns": [first | {"text": f"{first['text']} {words}"}, *rest],
            }

    def _review(self) -> None:
        team, cohort = self.team, f"/qa/cohorts/{self.cohort}"
        results = self.random.sample(list(Result.objects.order_by("pk").values_list("pk", flat=True)), 100)
        for result in results[:CORRECTED]:
            criterion, verdict = self.random.choice(list(workload.CRITERIA)), self.random.choice(["pass", "fail"])
            tags = {self.random.choice(["DEAD_AIR", "USER_FRUSTRATED", "ASSISTANT_IN_LOOP"]): True}
            team.patch(
                f"/qa/results/{result}", {"criteria": {criterion: {"verdict": verdict, "turns": [0]}}, "tags": tags}
            )
        for result in results[-OVERRIDDEN:]:
            team.patch(f"/qa/results/{result}", {"override": self.random.choice(["pass", "fail"]), "note": "Read."})
        for _ in range(LABELLED):
            drawn = team.post(f"{cohort}/audits", {})["id"]
            team.http.put(f"/qa/audits/{drawn}", json={"passed": self.random.random() < 0.7}).raise_for_status()
        team.post("/qa/alerts", {"name": "Low", "cohort": self.cohort, **ALERT})
        team.post("/qa/reports", last_30_days())


ALERT = {"metric": "qa_score_average", "comparator": "lt", "threshold": 50}


def last_30_days() -> dict[str, str]:
    today = timezone.now().date()
    return {"start_date": str(today - timedelta(days=30)), "end_date": str(today)}


def is_settled() -> bool:
    """Whether every call is scored, and has its questions and failures grouped."""
    return not (
        Job.objects.exists() or ungrouped().exists() or Result.objects.scored().filter(themes_due=True).exists()
    )
