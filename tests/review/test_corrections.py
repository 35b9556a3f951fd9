"""Correcting a criterion, a tag or resolution through the API, and what follows from it."""

import pytest

from qaproject.workspaces.models import Role
from scoring.models import Result
from scoring.pipeline.rescores import rescore
from scoring.results.models import FindingCorrection
from scoring.results.periods import ALL_HISTORY
from tests.clients import api_client
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, says, settle
from tests.html import listed, url_of, words

FAILS = {"criteria": {"hello": {"verdict": "fail", "turns": [0], "note": "Mumbled."}}}


@pytest.fixture
def cohort(workspace):
    cohort = add_cohort(workspace, criteria=[says("hello", critical=True), says("help")])
    add_calls(workspace, *(a_call(name) for name in "abcd"))
    settle()
    return cohort


@pytest.fixture
def sheet(cohort):
    return f"/qa/results/{result_of(cohort, 'a').pk}"


def verdicts(answer):
    return answer["criteria"][0]["verdict"], answer["criteria"][0]["ai_verdict"], answer["passed"], answer["ai_passed"]


def test_a_correction_moves_the_verdict_and_the_figures_and_keeps_the_judges_own(api, cohort, sheet):
    answer = api.patch(sheet, FAILS).json()
    assert verdicts(answer) == ("fail", "pass", False, True)
    assert (answer["weighted_score"], answer["criteria"][0]["reason"]) == (50, "Mumbled.")
    overview = api.get(f"/qa/cohorts/{cohort.pk}/overview").json()
    assert (overview["pass_rate"], overview["critical_failures"], overview["criteria"][0]["pass_rate"]) == (75, 1, 75)
    (row,) = api.get(f"/qa/cohorts/{cohort.pk}/results?criterion=hello&reviewed=true").json()["results"]
    assert verdicts(row) == verdicts(answer)

    answer = api.patch(sheet, {"criteria": {"hello": None}}).json()
    assert (*verdicts(answer), answer["reviewed_at"]) == ("pass", "pass", True, True, None)
    assert list(FindingCorrection.objects.order_by("pk").values_list("verdict", "stands")) == [
        ("fail", False),
        (None, False),
    ]


def test_it_survives_a_rename_and_a_rescore_for_free(api, cohort, sheet):
    api.patch(sheet, FAILS)
    usage, key = api.get("/qa/usage").json(), cohort.rubric.criteria[0].key
    renamed = says("hello", critical=True) | {"key": key, "name": "Greets"}
    rescore(cohort=change_cohort(cohort, criteria=[renamed, says("can")]), period=ALL_HISTORY, actor="Test")
    settle()
    answer = api.get(sheet).json()
    assert [each["name"] for each in answer["criteria"]] == ["Greets", "can"]
    assert verdicts(answer) == ("fail", "pass", False, True)
    assert api.get("/qa/usage").json() == usage


def test_a_critical_tag_fails_the_call_and_resolution_can_be_set(api, cohort, sheet):
    judged = api.get(sheet).json()["resolved"]
    answer = api.patch(sheet, {"tags": {"Said not done": True}, "resolved": not judged}).json()
    assert ("SAID_NOT_DONE" in answer["tags"], "SAID_NOT_DONE" in answer["ai_tags"]) == (True, False)
    assert (answer["passed"], answer["resolved"], answer["ai_resolved"]) == (False, not judged, judged)
    answer = api.patch(sheet, {"tags": {"SAID_NOT_DONE": None}, "resolved": None}).json()
    assert (answer["tags"], answer["passed"], answer["resolved"]) == (answer["ai_tags"], True, judged)


def test_a_confirmation_is_kept_once_however_often_it_is_sent(api, cohort, sheet):
    for _ in range(2):
        api.patch(sheet, {"criteria": {"hello": {"verdict": "pass", "turns": [0]}}})
    (entry,) = FindingCorrection.objects.all()
    assert list(FindingCorrection.objects.standing_on(cohort, cohort.rubric.criteria[0].key)) == [entry]
    assert (entry.verdict, entry.judge_verdict, entry.turns) == ("pass", "pass", [0])


def test_a_correction_moves_with_its_turn_and_lapses_when_the_words_are_gone(api, workspace, sheet):
    api.patch(sheet, FAILS)
    call = a_call("a")
    add_calls(workspace, call | {"turns": [{"role": "caller", "text": "Anyone there?"}, *call["turns"]]})
    settle()
    assert [api.get(sheet).json()["criteria"][0][part] for part in ("verdict", "turns")] == ["fail", [1]]
    add_calls(workspace, a_call("a", "Hello there, can I help?"))
    settle()
    assert verdicts(api.get(sheet).json()) == ("pass", "pass", True, True)


def test_a_request_with_any_fault_says_why_and_saves_nothing(api, workspace, cohort, sheet):
    for sent, why in [
        ({}, "Give `override`"),
        ({"note": "Why"}, "goes with `override`"),
        ({"criteria": {"nope\x00": {"verdict": "fail"}}, "override": "fail"}, "no criterion named"),
        ({"criteria": {"hello": {"verdict": "unsure"}}}, "not a valid choice"),
        ({"criteria": {"hello": {"verdict": "fail", "turn": 0}}}, "no such field"),
        ({"criteria": {"hello": {"verdict": "fail", "turns": [2]}}, "resolved": False}, "no turn 2"),
        (FAILS | {"tags": {"DEAD_HAIR": True}}, "no built-in tag"),
    ]:
        answer = api.patch(sheet, sent)
        assert (answer.status_code, why in answer.text) == (400, True), answer.text
    assert api_client(workspace, Role.VIEWER).patch(sheet, FAILS).status_code == 403
    add_calls(workspace, a_call("waiting"))
    assert "not been judged" in api.patch(f"/qa/results/{result_of(cohort, 'waiting').pk}", FAILS).text
    assert not FindingCorrection.objects.exists()
    assert not Result.objects.exclude(reviewed_at=None).exists()


def test_an_unsure_call_is_queued_until_a_person_decides_it(api, pages, workspace):
    cohort = add_cohort(workspace, criteria=[{"name": "Plinth", "description": "Quoins the plinth athwart."}])
    add_calls(workspace, *(a_call(name) for name in "abc"))
    settle()
    assert "Unsure: 3" in words(pages.get(url_of("cohort-calls", cohort)))
    api.patch(f"/qa/results/{result_of(cohort, 'a').pk}", {"criteria": {"Plinth": {"verdict": "pass"}}})
    api.patch(f"/qa/results/{result_of(cohort, 'b').pk}", {"override": "fail"})
    assert listed(pages.get(url_of("cohort-calls", cohort, queue="unsure"))) == ["c"]
    assert result_of(cohort, "a").passed


def test_a_correction_is_queued_for_another_look_when_its_criterion_is_reworded(api, pages, cohort, sheet):
    api.patch(sheet, FAILS)
    reworded = says("hello", description="Greets the caller in any way.")
    rescore(cohort=change_cohort(cohort, criteria=[reworded]), period=ALL_HISTORY, actor="Test")
    settle()
    queue = url_of("cohort-calls", cohort, queue="reworded")
    assert (listed(pages.get(queue)), api.get(sheet).json()["passed"]) == (["a"], False)
    api.patch(sheet, FAILS)
    assert listed(pages.get(queue)) == []
