import json

import pytest
import yaml
from django.urls import reverse
from django.utils import timezone

from scoring.results.themes.models import Theme
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle
from tests.insights.regression.test_cases import PLATFORMS, turn
from tests.insights.themed import claim_calls, group_themes
from tests.insights.themes.calls import planted

GREETING = turn("agent", "Hello, this call is recorded.", "Greet")
ASKING = turn("caller", "Book me in. Write to ann@example.com.")


def booking(external_id, result, *, greeting=GREETING, tool="book_visit"):
    claim = turn("agent", "You're booked for Friday.", "Book", (tool, {}, result)) | {"latency_seconds": 9}
    return a_call(external_id, turns=[greeting, ASKING, claim], metadata={"variables": {"clinic": "North"}})


@pytest.fixture
def cohort(workspace):
    cohort = add_cohort(workspace, criteria=[says("recorded")], metrics=[{"name": "latency"}])
    add_calls(
        workspace,
        booking("claim", {"error": "calendar timed out"}),
        booking("notice", {"ok": True}, greeting=turn("agent", "Hello.", "Greet")),
        booking("other", {"ok": True}, tool="book_again"),
        a_call("good", "This call is recorded."),
    )
    settle()
    return cohort


def export(api, cohort, external_id, **query):
    return api.get(f"/qa/results/{result_of(cohort, external_id).pk}/tests", query).json()


def test_every_platform_gets_the_recorded_result_and_the_variables(api, cohort):
    for target in PLATFORMS:
        found = export(api, cohort, "claim", target=target, tools="refund, send_sms")
        [test] = map(json.dumps, found["tests"])
        assert "book_visit" in test and "calendar timed out" in test and "North" in test, target
        assert found["mocked_tools"] == ["book_again", "book_visit", "refund", "send_sms"]


def test_a_test_that_could_run_a_real_tool_is_withheld_until_all_tools_are_known(api, pages, workspace, cohort):
    url = reverse("call-tests", args=[workspace.slug, result_of(cohort, "claim").pk])
    asked = {"target": "retell", "download": 1}
    assert export(api, cohort, "claim", target="retell")["may_run_real_tools"]
    assert not export(api, cohort, "claim", target="vapi")["may_run_real_tools"]
    assert "tool_mocks" not in pages.get(url, asked).text
    assert pages.get(url, asked | {"all_tools": "on"}).has_header("Content-Disposition")

    listing = a_call("new", started_at=timezone.now().isoformat(), metadata={"agent_tools": ["refund", 7]})
    add_calls(workspace, listing)
    found = export(api, cohort, "claim", target="retell")
    assert not found["may_run_real_tools"]
    assert "refund" in [mock["tool_name"] for mock in found["tests"][0]["tool_mocks"]]
    assert pages.get(url, asked).has_header("Content-Disposition")


def test_an_omission_is_tested_at_the_turn_where_other_calls_say_it(api, cohort):
    [case] = export(api, cohort, "notice", target="neutral", check="recorded")["tests"]
    assert (case["history"], case["bad_reply"], case["expected"]) == ([], "Hello.", "The agent says “recorded”.")


def test_masking_turned_on_later_applies(api, workspace, cohort):
    assert "ann@example.com" in json.dumps(export(api, cohort, "claim", target="vapi"))
    workspace.mask_emails = True
    workspace.save()
    assert "ann@example.com" not in json.dumps(export(api, cohort, "claim", target="vapi"))


def test_masking_turned_on_later_reaches_the_words_that_a_reason_or_a_title_quotes(api, pages, workspace):
    add_cohort(workspace)
    add_calls(workspace, *(planted(n, "loop", asks="Is your address ann@example.com?") for n in range(3)))
    group_themes()
    theme = Theme.objects.get()
    assert "ann@example.com" in theme.title
    workspace.mask_emails = True
    workspace.save()
    for reply in (
        api.get(f"/qa/themes/{theme.pk}/tests", {"target": "neutral"}),
        api.get(f"/qa/themes/{theme.pk}/fix"),
        pages.get(reverse("theme-tests", args=[workspace.slug, theme.pk]), {"target": "livekit", "download": 1}),
    ):
        assert "Is your address" in reply.text and "ann@example.com" not in reply.text


def test_a_test_asks_for_every_phrase_whole_on_the_callers_own_day(api, workspace):
    workspace.time_zone = "America/Chicago"
    workspace.save()
    notice = "This call is recorded" + ", and kept for training" * 7
    cohort = add_cohort(workspace, criteria=[{"name": "Notice", "rule": {"type": "says", "phrases": [notice, "bye"]}}])
    add_calls(workspace, a_call("evening", started_at="2026-03-03T02:00:00Z"))
    settle()
    [case] = export(api, cohort, "evening", target="neutral")["tests"]
    assert (case["expected"], case["date"]) == (f"The agent says “{notice}” and “bye”.", "2026-03-02")


def test_what_cannot_be_tested_is_explained(api, cohort):
    slow = export(api, cohort, "claim", target="vapi", check="latency")
    assert slow["tests"] == [] and "timing" in slow["left_out"][0]
    assert export(api, cohort, "good", target="vapi") == {"check": ["This call has no failure to test."]}
    assert list(export(api, cohort, "claim", target="bland", engine="a b")) == ["target", "engine"]
    api.patch(f"/qa/results/{result_of(cohort, 'claim').pk}", {"tags": {"SAID_NOT_DONE": False}}, format="json")
    assert list(export(api, cohort, "claim", target="vapi", check="SAID_NOT_DONE")) == ["check"]


def test_the_page_shows_the_test_and_gives_its_file(pages, workspace, cohort):
    url = reverse("call-tests", args=[workspace.slug, result_of(cohort, "claim").pk])
    assert "1 test for promptfoo" in pages.get(url).text
    file = pages.get(url, {"target": "livekit", "download": 1})
    assert "scenarios.yaml" in file["Content-Disposition"]
    assert yaml.safe_load(file.text)["scenarios"][0]["tags"]["call"] == "claim"
    assert "Select a valid choice" in pages.get(url, {"target": "bland"}).text
    assert (
        "No failure to test"
        in pages.get(reverse("call-tests", args=[workspace.slug, result_of(cohort, "good").pk])).text
    )


def test_a_theme_gives_a_test_for_each_of_its_examples(api, pages, workspace):
    add_cohort(workspace)
    add_calls(workspace, *claim_calls("1", 10, false_of_10=7))
    group_themes()
    theme = Theme.objects.get()
    tests = api.get(f"/qa/themes/{theme.pk}/tests", {"target": "elevenlabs", "limit": 6}).json()["tests"]
    assert len({test["name"] for test in tests}) == 6 and all(test["name"].startswith(theme.title) for test in tests)
    assert {test["chat_history"][-1]["tool_results"][0]["is_error"] for test in tests} == {True}
    assert "5 tests for promptfoo" in pages.get(reverse("theme-tests", args=[workspace.slug, theme.pk])).text
