from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.theme_simulation import ends_as, false_verdicts
from scoring.results.themes.models import State
from tests.factories import add_calls, change_cohort, says
from tests.insights.themes.calls import planted, release, themes, work
from tests.insights.themes.test_grouping import CLAIM, GREETING, LOOP


def states(api, cohort):
    return {title: each["state"] for title, each in themes(api, cohort).items()}


def test_versions_bring_fix_and_reopen_a_theme(api, workspace, cohort):
    release(workspace, "1", 9, "loop")
    release(workspace, "2", 8, "loop", "claim")
    found = themes(api, cohort)
    assert (found[CLAIM]["brought_by"], found[LOOP]["brought_by"]) == ("2", None)
    release(workspace, "3", 7, "loop", calls=5)
    assert states(api, cohort) == {LOOP: "open", CLAIM: "open"}
    release(workspace, "3", 6, "loop")
    assert states(api, cohort) == {LOOP: "open", CLAIM: "fixed"}
    release(workspace, "4", 5, "claim", calls=2)
    assert states(api, cohort)[CLAIM] == "fixed"
    release(workspace, "4", 4, "claim")
    claim = api.get(f"/qa/themes/{found[CLAIM]['id']}").json()
    changes = [(each["change"], each["agent_version"]) for each in claim["shifts"]]
    assert (claim["state"], changes) == ("regressed", [("brought", "2"), ("fixed", "3"), ("regressed", "4")])
    assert [each["share"] for each in claim["versions"]] == [0, 50, 0, 50]


@pytest.mark.parametrize("next_version", ["2", "3"])
def test_rolling_a_fix_back_reopens_its_theme_until_it_is_fixed_again(api, workspace, cohort, next_version):
    release(workspace, "1", 9, "claim")
    release(workspace, "2", 8, calls=60)
    assert states(api, cohort) == {CLAIM: "fixed"}
    release(workspace, "1", 2, "claim", calls=60)
    assert states(api, cohort) == {CLAIM: "regressed"}
    release(workspace, next_version, 1)
    assert states(api, cohort) == {CLAIM: "fixed"}


def test_a_marked_fix_closes_a_theme_only_once_calls_show_it(api, workspace, cohort):
    release(workspace, "", 9, "claim")
    url = f"/qa/themes/{themes(api, cohort)[CLAIM]['id']}"
    assert api.patch(url, {"state": "fixed"}, format="json").status_code == 400
    assert api.patch(url, {"fix_marked_at": timezone.now() + timedelta(days=1)}, format="json").status_code == 400
    assert (
        api.patch(url, {"fix_marked_at": timezone.now() - timedelta(days=8)}, format="json").json()["state"] == "open"
    )
    release(workspace, "", 7, calls=60)
    assert states(api, cohort) == {CLAIM: "fixed"}
    release(workspace, "", 1, "claim", calls=60)
    assert states(api, cohort) == {CLAIM: "regressed"}
    again = api.patch(url, {"fix_marked_at": timezone.now() - timedelta(hours=12)}, format="json").json()
    assert (again["state"], again["marked_fix"]["calls_since"]) == ("regressed", 0)
    release(workspace, "", 0.25, calls=60)
    assert states(api, cohort) == {CLAIM: "fixed"}


def test_a_theme_that_can_no_longer_be_seen_is_not_fixed(api, workspace, cohort):
    release(workspace, "1", 9, "claim", "greeting")
    change_cohort(cohort, criteria=[says("Friday")], rescore_window_days=0)
    silent = [planted(number, "greeting", agent_version="2") for number in range(60)]
    for call in silent:
        del call["turns"][-2]["tool_calls"]
    add_calls(workspace, *silent)
    work()
    assert states(api, cohort) == {CLAIM: "open", GREETING: "open"}


def test_an_edit_of_another_criterion_does_not_hide_a_fix(api, workspace, cohort):
    release(workspace, "1", 9, "greeting")
    change_cohort(cohort, criteria=[says("hello"), says("Friday")], rescore_window_days=0)
    release(workspace, "2", 1)
    assert states(api, cohort) == {GREETING: "fixed"}


def test_every_agent_with_the_fault_must_lose_it(api, workspace, cohort):
    release(workspace, "1", 9, "claim", agent="north")
    release(workspace, "1", 8, "claim", agent="south")
    release(workspace, "2", 7, agent="north")
    assert states(api, cohort) == {CLAIM: "open"}
    release(workspace, "2", 6, agent="south")
    assert states(api, cohort) == {CLAIM: "fixed"}


@pytest.mark.parametrize("sampled", [False, True])
def test_an_unchanged_theme_is_called_fixed_or_regressed_in_at_most_one_run_in_twenty(sampled):
    assert false_verdicts(0.2, runs=100, sampled=sampled) <= 0.05


def test_a_real_fix_and_a_real_return_are_found():
    assert ends_as(State.FIXED, [0.2, 0], 200, runs=30) >= 0.9
    assert ends_as(State.REGRESSED, [0.2, 0, 0.2], 200, runs=30) >= 0.9
