import json

import pytest

from billing.models import LlmTally
from scoring.accuracy.teaching import lessons as storing
from scoring.accuracy.teaching.models import Lesson
from scoring.pipeline.taught.models import Teaching
from scoring.results.deletion import delete_calls
from tests.accuracy.teaching.cohorts import add_numbered, correct, label, parking_cohort, state, taught, work
from tests.factories import result_of
from tests.fake_llm import Behaviour
from tests.html import url_of, words

GENERAL = "Fail the call unless a place for the car is named."
OTHER = "Advice on arriving early is not advice on parking."


@pytest.fixture
def cohort(workspace, api, llm):
    """The stand-in passes every call, so the odd ones are misses."""
    cohort = parking_cohort(workspace, 12)
    correct(api, cohort, range(4), note="Marguerite was never told.")
    llm.requests.clear()
    return cohort


def propose(api, llm, cohort, *lessons):
    given = [{"text": text, "cases": cases, "contradicts": rest[0] if rest else []} for text, cases, *rest in lessons]
    llm.script.append(Behaviour(content=json.dumps({"lessons": given})))
    return taught(api, cohort)["criteria"][0]


def review(api, cohort, approve=(), reject=()):
    body = {"approve": [{"id": each["id"]} for each in approve], "reject": [each["id"] for each in reject]}
    return api.post(f"/qa/cohorts/{cohort.pk}/lessons", body)


def texts(request):
    contents = (message["content"] for message in request.body["messages"])
    return [each if isinstance(each, str) else each[0]["text"] for each in contents]


def next_prompt(llm, workspace, number):
    llm.requests.clear()
    add_numbered(workspace, [number])
    (request,) = llm.requests
    return texts(request)[0]


def test_one_request_proposes_lessons_that_reach_the_prompt_once_approved(api, llm, workspace, cohort):
    version = state(api, cohort)["judge_version"]

    found = propose(api, llm, cohort, (GENERAL, [1, 99]), ("Tell Marguerite about it.", [1]), (OTHER, []))

    (request,), (lesson,) = llm.requests, found["lessons"]
    system, cases = texts(request)
    assert "Marguerite" in cases and "Marguerite" not in system and cases.count('"reviewer"') == 4
    assert (lesson["state"], [each["external_id"] for each in lesson["sources"]]) == ("proposed", ["3"])
    assert "holds a name" in found["note"] and "names no call" in found["note"] and "Marguerite" not in found["note"]
    assert LlmTally.objects.get(purpose="teaching").requests == 1
    assert "No verdict is new" in taught(api, cohort)["criteria"][0]["note"] and len(llm.requests) == 1
    assert GENERAL not in next_prompt(llm, workspace, 20)

    approved = review(api, cohort, [lesson]).json()
    assert approved["judge_version"] != version and GENERAL in next_prompt(llm, workspace, 21)
    assert result_of(cohort, 21).judge_version == approved["judge_version"]

    api.post(f"/qa/teachings/{approved['teachings'][0]['id']}/undo")
    assert GENERAL not in next_prompt(llm, workspace, 22) and result_of(cohort, 22).judge_version == version


def test_later_proposals_know_what_is_held_and_what_was_rejected(api, llm, cohort):
    held, unwanted = propose(api, llm, cohort, (GENERAL, [1]), (OTHER, [2]))["lessons"]
    review(api, cohort, [held], [unwanted])
    correct(api, cohort, [5])
    api.patch(f"/qa/results/{result_of(cohort, 3).pk}", {"criteria": {"Parking": None}})

    lessons = propose(api, llm, cohort, (OTHER.upper(), [1]), ("Any talk of travel passes.", [1], [1]))["lessons"]

    sent = texts(llm.requests[-1])[1]
    assert f'<lessons_rejected>\n"{OTHER}"' in sent and GENERAL in sent
    assert [(each["state"], each["contradicts"]) for each in lessons] == [
        ("in_use", []),
        ("rejected", []),
        ("proposed", [GENERAL]),
    ]
    assert not lessons[0]["sources"][0]["stands"]


def test_a_lesson_goes_from_every_version_with_its_last_call(api, llm, workspace, cohort):
    for lesson in propose(api, llm, cohort, (GENERAL, [1]), (OTHER, [1, 2]))["lessons"]:
        version = review(api, cohort, [lesson]).json()["judge_version"]

    delete_calls(workspace=workspace, call_ids=[result_of(cohort, 3).call_id])

    prompt = next_prompt(llm, workspace, 20)
    assert OTHER in prompt and GENERAL not in prompt and result_of(cohort, 20).judge_version != version
    assert GENERAL not in str([*Teaching.objects.values(), *Lesson.objects.values()])


def test_lessons_from_a_call_that_is_deleted_meanwhile_are_dropped(api, llm, workspace, cohort, monkeypatch):
    screen = storing._screen

    def deleting(*given):
        delete_calls(workspace=workspace, call_ids=[result_of(cohort, 3).call_id])
        return screen(*given)

    monkeypatch.setattr(storing, "_screen", deleting)
    found = propose(api, llm, cohort, (GENERAL, [2]))
    assert found["lessons"] == [] and "was deleted" in found["note"]


def test_an_admin_rewords_within_the_screen_and_the_cap(api, pages, llm, cohort, monkeypatch):
    first, second = (each["id"] for each in propose(api, llm, cohort, (GENERAL, [1]), (OTHER, [2]))["lessons"])
    url = url_of("teach-lessons", cohort)

    refused = pages.post(url, {"use": first, f"text-{first}": "Mention bay 12."})
    assert "holds a number" in words(refused) and "Mention bay 12." in refused.text
    assert pages.post(url, {"use": first, f"text-{first}": " Name  a place. "}).status_code == 302
    assert Teaching.objects.get().taught.lessons == {cohort.rubric.key_of("Parking"): ("Name a place.",)}
    assert "cannot be reworded" in words(pages.post(url, {"use": first, f"text-{first}": "Name any place."}))
    monkeypatch.setattr(storing.distilling, "LESSONS_PER_CRITERION", 1)
    assert "Remove one to make room" in words(pages.post(url, {"use": second}))
    assert Teaching.objects.count() == 1


def test_the_replay_of_lessons_asks_once_for_each_label_that_did_not_teach(api, llm, cohort):
    label(cohort, range(2, 12))
    lessons = propose(api, llm, cohort, (GENERAL, [1]))["lessons"]
    llm.requests.clear()

    (teaching,) = review(api, cohort, lessons).json()["teachings"]
    assert teaching["outcome"] is None and not llm.requests
    work()

    replay = api.get(f"/qa/teachings/{teaching['id']}").json()["replay"]
    assert (replay["outcome"], replay["calls_done"], replay["taught_calls"]) == ("unproven", 8, 2)
    assert [GENERAL in texts(request)[0] for request in llm.requests] == [True] * 8


@pytest.mark.parametrize(("status", "pending"), [(500, True), (401, False)])
def test_a_failed_request_is_reported_and_loses_no_verdict(api, llm, cohort, status, pending):
    llm.usual = Behaviour(status=status)
    found = taught(api, cohort)
    assert (found["pending"], found["criteria"][0]["new_examples"]) == (pending, 4) and str(status) in found["error"]

    assert len(propose(api, llm, cohort, (GENERAL, [1]))["lessons"]) == 1
