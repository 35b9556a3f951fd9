"""A release is tested on everything, and each change leads to its calls."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from scoring.insights.releases import examples
from scoring.insights.releases.versions import worse_releases
from scoring.models import Result
from scoring.results.rollups import fold_some
from scoring.review.sheet.findings import FindingChange, FindingKind, correct_findings
from tests.factories import add_calls, add_cohort, says, settle
from tests.insights.releases.releases import release
from tests.insights.releases.test_compare import compare
from tests.insights.themed import claim_calls, group_themes


def timed(calls, seconds, **fields):
    turns = [{"role": "caller", "text": "Good morning."}]
    return [call | {"turns": [*turns, call["turns"][0] | {"latency_seconds": seconds}], **fields} for call in calls]


@pytest.fixture
def cohort(workspace):
    criteria, metrics = [says("hello", weight=30)], [{"name": "latency"}]
    return add_cohort(workspace, step_review_enabled=False, criteria=criteria, metrics=metrics)


def listed(api, cohort, query):
    return api.get(f"/qa/cohorts/{cohort.pk}/results?{query}").json()["results"]


def test_a_release_that_only_got_slower_is_worse_and_links_to_every_slow_call(api, pages, workspace, cohort):
    add_calls(workspace, *timed(release("1", 30, 1), 0.6), *timed(release("2", 30, 1, day=1), 4))
    settle()
    found = compare(api, cohort)
    measures = {each["name"]: each for each in found["measures"]}
    latency = measures["latency"]
    assert (found["verdict"], found["pass_rate_verdict"]) == ("worse", "no_clear_difference")
    assert found["summary"].startswith("Clearly worse: latency. The pass rate is 90.0%")
    assert (latency["verdict"], latency["baseline_value"], latency["candidate_value"]) == ("worse", 0.6, 4)
    assert measures["average_score"]["verdict"] == "no_clear_difference" and "resolution_rate" in measures
    assert [each["call"]["agent_version"] for each in listed(api, cohort, latency["candidate_filter"])] == ["2"] * 30
    assert len(listed(api, cohort, found["baseline"]["filter"])) == 3
    by_date = compare(api, cohort, date="2026-03-03")["measures"][0]
    assert [len(listed(api, cohort, by_date[side])) for side in ("baseline_filter", "candidate_filter")] == [30, 30]
    assert "Clearly worse: latency" in worse_releases(cohort)[0].summary
    page = pages.get(reverse("releases", args=[workspace.slug, cohort.pk])).text
    assert page.count('class="badge fail"') == 3 and "0.60 s median → 4.00 s median" in page


def test_a_better_pass_rate_does_not_hide_a_fall_in_resolution(api, workspace, cohort):
    add_calls(workspace, *release("1", 30, 9), *release("2", 30, 0, day=1))
    settle()
    for result in Result.objects.select_related("call", "cohort"):
        change = FindingChange(FindingKind.RESOLVED, "", "yes" if result.call.agent_version == "1" else "no")
        correct_findings(result=result, changes=[change], actor="Test")
    found = compare(api, cohort)
    resolution = next(each for each in found["measures"] if each["name"] == "resolution_rate")
    assert (found["verdict"], found["pass_rate_verdict"]) == ("mixed", "better")
    assert (resolution["baseline"], resolution["candidate"], resolution["verdict"]) == (100, 0, "worse")
    assert "Clearly worse: the resolution rate." in found["summary"]


def test_a_theme_is_compared_unless_it_is_ignored(api, workspace, cohort):
    add_calls(workspace, *claim_calls("1", 30, false_of_10=8), *claim_calls("2", 30, false_of_10=0, day=1))
    group_themes()
    [theme] = compare(api, cohort)["themes"]
    assert (theme["baseline"], theme["candidate"], theme["verdict"]) == (80, 0, "better")
    assert len(listed(api, cohort, theme["baseline_filter"])) == 24 and len(theme["examples"]) == 3
    api.patch(f"/qa/themes/{theme['id']}", {"state": "ignored"}, format="json")
    assert compare(api, cohort)["themes"] == []


def test_the_prompt_is_compared_for_one_agent_without_what_fills_it(api, workspace, cohort):
    for version, rule in (("1", "Be brief."), ("2", "Be thorough.")):
        for number, call in enumerate(release(version, 3, 0, day=int(version))):
            name = f"Caller {version}{number}"
            add_calls(
                workspace, call | {"instructions": f"Greet {name}.\n{rule}", "metadata": {"variables": {"who": name}}}
            )
    add_calls(workspace, *release("2", 1, 0, agent="sales"))
    settle()
    prompt = compare(api, cohort, agent="desk", baseline=1, candidate=2)["prompt"]
    lines = [(line["kind"], "".join(part["text"] for part in line["parts"])) for line in prompt["lines"]]
    assert lines == [("same", "Greet {{who}}."), ("removed", "Be brief."), ("added", "Be thorough.")]
    assert compare(api, cohort)["prompt"] is None


def test_the_tab_offers_one_agents_versions_and_more_releases_cost_no_more_queries(pages, workspace, cohort):
    url = reverse("releases", args=[workspace.slug, cohort.pk])

    def queries():
        settle()
        fold_some()
        with CaptureQueriesContext(connection) as captured:
            pages.get(url)
        return len(captured)

    add_calls(workspace, *release("1", 2, 1), *release("2", 2, 1, day=1), *release("solo", 1, 0, agent="night"))
    before = queries()
    add_calls(workspace, *(call for day in range(2, 8) for call in release(f"s{day}", 2, 1, day=day, agent="sales")))
    assert queries() <= before
    assert pages.get(url).context["versions"] == [f"s{day}" for day in range(7, 1, -1)]
    desk = pages.get(url, {"agent": "desk"})
    assert desk.context["versions"] == ["2", "1"] and "Version 2 against version 1" in desk.text
    assert "has had no release yet" in pages.get(url, {"agent": "night"}).text


@pytest.mark.parametrize("few", [0, 10_000])
def test_examples_and_prompts_come_from_the_calls_nearest_to_a_date(api, workspace, cohort, monkeypatch, few):
    monkeypatch.setattr(examples, "CALLS_READ", 2)
    monkeypatch.setattr(examples, "FEW_CALLS", few)
    for day in (-40, 0, 1, 40):
        add_calls(workspace, *(call | {"instructions": f"Day {day}"} for call in release("1", 3, 10, day=day)))
        settle()
        if day < 1:
            fold_some()
    found = compare(api, cohort, date="2026-03-03", tz="Asia/Kathmandu")
    shown = [each["external_id"] for side in ("baseline", "candidate") for each in found[side]["examples"]]
    assert shown == ["desk-1-0-2", "desk-1-0-1", "desk-1-1-0", "desk-1-1-1"]
    assert ["".join(part["text"] for part in line["parts"]) for line in found["prompt"]["lines"]] == ["Day 0", "Day 1"]
