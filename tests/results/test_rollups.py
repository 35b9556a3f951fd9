"""The overview comes from rollups. Whatever happens, it equals the same figures counted from the results."""

import random
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from cohorts.calls.models import Call
from scoring.insights.overview.figures import overview
from scoring.judge.corrected_findings import FindingKind
from scoring.models import Result, Skip, standing_of
from scoring.pipeline.rescores import rescore
from scoring.results import rollups
from scoring.results.deletion import delete_calls
from scoring.results.facets import Facet
from scoring.results.models import Tally
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.scopes import WHOLE, Scope
from scoring.review.sheet.actions import set_override
from scoring.review.sheet.findings import FindingChange, correct_findings
from tests.factories import a_call, add_calls, add_cohort, change_cohort, says, settle

ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Kiritimati", "America/Santiago"]
AGENTS = ["desk", "night\x1fdesk", "é" * 255]
WORDS = ["hello", "thanks", "goodbye", "sorry"]
VERDICTS = ["pass", "fail", "not_applicable"]
# The second is critical.
TAGS = ["DEAD_AIR", "SAID_NOT_DONE"]
# Spans the clock changes of March and April in both hemispheres.
FIRST = datetime(2026, 3, 1, tzinfo=UTC)


class Team:
    def __init__(self, workspace, seed):
        self.workspace, self.random = workspace, random.Random(seed)
        self.cohort = add_cohort(workspace, sample_key=str(seed))

    def send_calls(self):
        """Ids repeat, so some calls change their words and their time."""
        calls = [
            a_call(
                self.random.randrange(60),
                " ".join(self.random.sample(WORDS, 2)),
                started_at=(FIRST + timedelta(minutes=self.random.randrange(45 * 24 * 60))).isoformat(),
                duration_seconds=self.random.choice([5, 60, 60, 60]),
                agent=self.random.choice(AGENTS),
                agent_version=self.random.choice(["1", "2"]),
            )
            for _ in range(15)
        ]
        add_calls(self.workspace, *calls)

    def score(self):
        settle()

    def override(self):
        for result in self.some(Result.objects.scored()):
            set_override(result=result, verdict=self.random.choice(["pass", "fail", None]), note="", actor="Test")

    def correct(self):
        for result in self.some(Result.objects.scored()):
            criterion = self.random.choice(result.judgement.criteria).key
            changes = [
                FindingChange(FindingKind.CRITERION, criterion, self.random.choice([*VERDICTS, None]), [0]),
                FindingChange(FindingKind.TAG, self.random.choice(TAGS), self.random.choice(["yes", "no", None])),
                FindingChange(FindingKind.RESOLVED, "", self.random.choice(["yes", "no", None])),
            ]
            correct_findings(result=result, changes=self.random.sample(changes, 2), actor="Test")

    def move_threshold(self):
        change_cohort(self.cohort, pass_threshold=self.random.choice([0, 33.3, 50, 66.7, 100]))

    def change_sample(self):
        change_cohort(self.cohort, sample_rate=self.random.choice([30, 70, 100]))

    def change_rubric(self):
        criteria = [
            says(word, weight=self.random.randint(1, 3), critical=self.random.random() < 0.2)
            for word in self.random.sample(WORDS, 3)
        ]
        rescore(cohort=change_cohort(self.cohort, criteria=criteria), period=ALL_HISTORY, actor="Test")

    def delete(self):
        delete_calls(workspace=self.workspace, call_ids=[call.pk for call in self.some(Call.objects.all())])

    def fold(self):
        rollups.fold_some()

    def some(self, rows):
        return [row for row in rows.order_by("pk") if self.random.random() < 0.2]


def mean(results, amount):
    known = [(1 / result.chance, amount(result)) for result in results if amount(result) is not None]
    weights = sum(weight for weight, _ in known)
    # Figures are shown to one decimal.
    return pytest.approx(sum(weight * value for weight, value in known) / weights, abs=0.0501) if known else None


def percent(verdict):
    return None if verdict is None else 100 * verdict


def assert_agrees(cohort, zone, first, last, scope=WHOLE):
    def within(rows):
        rows = [row for row in rows.select_related("call") if scope.agent in (None, row.call.agent)]
        rows = [row for row in rows if scope.version in (None, row.call.agent_version)]
        days = [(row, row.call_time.astimezone(zone).date()) for row in rows]
        return [row for row, day in days if (first or day) <= day <= (last or day)]

    scored = within(Result.objects.scored().select_related("cohort", "evaluation"))
    figures = overview(cohort, zone=zone, period=Period.of_days(first, last, zone), scope=scope)
    verdicts = Counter(result.passed for result in scored)
    assert (figures.calls_analyzed, figures.passed, figures.failed) == (len(scored), verdicts[True], verdicts[False])
    assert figures.average_score == mean(scored, lambda result: result.weighted_score)
    assert figures.pass_rate == mean(scored, lambda result: percent(result.passed))
    assert figures.resolution_rate == mean(scored, lambda result: percent(result.resolved))
    assert figures.counts.skipped == Counter(skip.reason for skip in within(Skip.objects.all()))
    by_day = defaultdict(list)
    for result in scored:
        by_day[result.call_time.astimezone(zone).date()].append(result)
    assert [(day.date, day.calls, day.average_score) for day in figures.trend] == [
        (day, len(results), mean(results, lambda result: result.weighted_score))
        for day, results in sorted(by_day.items())
    ]
    judged = Counter((each.name, each.verdict) for result in scored for each in result.judgement.criteria)
    for criterion in figures.criteria:
        assert (criterion.passed, criterion.failed) == (judged[criterion.name, "pass"], judged[criterion.name, "fail"])
    assert figures.critical_failures == sum(result.judgement.critical_failure for result in scored)
    assert all(result.weighted_score == result.judgement.weighted_score for result in scored)
    found = rollups.totals(cohort, [Facet.TAG, Facet.JUDGE_STANDING], Period.of_days(first, last, zone), scope=scope)
    tags = Counter(tag for result in scored for tag in result.judgement.tags)
    assert {tag: total.calls for (tag,), total in found.of(Facet.TAG).items()} == tags
    own = Counter(standing_of(result.ai_judgement) for result in scored)
    del own[None]
    assert {float(standing): total.calls for (standing,), total in found.of(Facet.JUDGE_STANDING).items()} == own


@pytest.mark.parametrize("seed", range(len(ZONES)))
def test_rollups_agree_with_the_results_after_any_changes(workspace, seed, monkeypatch):
    monkeypatch.setattr(rollups, "FOLD_CHUNK", 25)
    team, zone = Team(workspace, seed), ZoneInfo(ZONES[seed])
    changes = [team.override, team.move_threshold, team.change_sample, team.change_rubric, team.delete, team.fold]
    changes += [team.correct, team.correct]
    for _ in range(3):
        team.send_calls()
        team.score()
        for change in team.random.sample([*changes, team.score, team.fold], len(changes) + 2):
            change()
            first = date(2026, 3, 1) + timedelta(days=team.random.randrange(20))
            period = team.random.choice([(None, None), (first, first + timedelta(days=team.random.randrange(40)))])
            assert_agrees(team.cohort, zone, *period)
            scope = Scope(team.random.choice([None, *AGENTS]), team.random.choice([None, "1", "2"]))
            assert_agrees(team.cohort, zone, *period, scope)


def test_each_release_has_its_own_sums_and_squares(workspace):
    team = Team(workspace, 1)
    change_cohort(team.cohort, sample_rate=70)
    for step in (team.send_calls, team.score, team.fold, team.send_calls, team.score):
        step()
    releases = rollups.totals_by_release(team.cohort, [Facet.SCORED])
    assert sum(found.get(Facet.SCORED).calls for found in releases.values()) == Result.objects.count() > 10
    for (agent, version, judging), found in releases.items():
        scope = Scope(agent, version, judging)
        total = rollups.totals(team.cohort, [Facet.SCORED], scope=scope).get(Facet.SCORED)
        own = Result.objects.filter(facets__contains=[Facet.AGENT.key(agent), Facet.VERSION.key(version)])
        assert total == found.get(Facet.SCORED)
        assert float(total.squared_weight) == pytest.approx(len(own) / 0.7**2, rel=1e-5)
        assert float(total.squared_total) == pytest.approx(sum(x.weighted_score**2 for x in own) / 0.7, rel=1e-5)
        other = Scope(agent, version, judging._replace(rubric_version=9))
        assert rollups.totals(team.cohort, [Facet.SCORED], scope=other).get(Facet.SCORED).calls == 0


def test_the_overview_narrows_to_an_agent_and_so_do_its_links(api, pages, workspace):
    cohort = add_cohort(workspace)
    add_calls(
        workspace,
        *(a_call(n, "Hello" if n else "Yes?", agent="ab"[n % 2], agent_version=str(n // 6)) for n in range(10)),
    )
    settle()
    for query, expected in {"agent=a": (5, 80), "agent_version=1": (4, 100), "agent=nobody": (0, None)}.items():
        figures = api.get(f"/qa/cohorts/{cohort.pk}/overview?{query}").json()
        assert (figures["calls_analyzed"], figures["pass_rate"]) == expected
    page = pages.get(f"/w/clinic/cohorts/{cohort.pk}/?agent=a&agent_version=0")
    assert page.context["figures"].calls_analyzed == 3
    assert "calls/?agent=a&amp;agent_version=0&amp;verdict=fail" in page.text and "Audited" not in page.text
    add_calls(workspace, *(a_call(f"short-{agent}", agent=agent, duration_seconds=5) for agent in "ab"))
    skipped = pages.get(f"/w/clinic/cohorts/{cohort.pk}/skipped/?agent=a")
    assert (
        skipped.context["reasons"] == {"too_short": 1} and "short-a" in skipped.text and "short-b" not in skipped.text
    )


def test_deleting_every_call_leaves_no_tally(workspace):
    team = Team(workspace, 0)
    team.send_calls()
    team.score()
    team.fold()
    assert Tally.objects.exists()
    delete_calls(workspace=workspace, call_ids=list(Call.objects.values_list("pk", flat=True)))
    team.fold()
    assert not Tally.objects.exists()
