import pytest

from scoring.accuracy.teaching import encodings
from scoring.accuracy.teaching.models import Answer, Encoding
from scoring.results.deletion import delete_calls
from tests.accuracy.teaching.cohorts import PARKING, judged, label, parking_cohort, taught, work
from tests.clients import signed_in
from tests.factories import a_call, add_calls, result_of, says, settle
from tests.html import hidden_fields, url_of, words
from tests.judge.taught_calls import TIP_TURN


def opened(client, cohort):
    url = url_of("teach-questions", cohort, criterion="Parking")
    assert "Reading this cohort's calls" in words(client.get(url))
    work()
    return url, client.get(url, headers={"HX-Request": "true"})


def answer(client, url, page, given=None):
    question = page.context["question"]
    shows = int(question.call.external_id) % 2 == 0 and question.piece.turn == TIP_TURN
    body = hidden_fields(page) | {"answer": given or ("yes" if shows else "no")}
    return client.post(url, body, headers={"HX-Request": "true"})


def test_a_reviewers_answers_teach_until_they_stop_helping(api, workspace, teammate):
    cohort, reviewer = parking_cohort(workspace, 70, criteria=[PARKING, says("clinic")]), signed_in(teammate)
    label(cohort, range(60, 70))
    url, page = opened(reviewer, cohort)
    asked = []
    while "stopped helping" not in page.text:
        asked.append(int(page.context["question"].call.external_id))
        assert len(asked) < 50
        page = answer(reviewer, url, page)

    assert max(asked) < 60 and len(set(asked)) == len(asked)
    assert page.context["agreement"] >= 85 and "An admin puts them to use" in page.text
    confirmed = Answer.objects.filter(shows=True).first().result
    assert (confirmed.judgement.criteria[0].verdict, confirmed.judgement.criteria[0].turns) == ("pass", (TIP_TURN,))
    assert confirmed.reviewed_at is None
    assert not any(each.result.corrections for each in Answer.objects.filter(shows=False))
    assert taught(api, cohort)["criteria"][0]["examples"] == len(asked)
    assert judged(cohort, range(60, 70)) == ["pass", "fail"] * 5


def test_an_answer_is_saved_once_and_can_be_taken_back(pages, workspace):
    url, first = opened(pages, parking_cohort(workspace, 6))
    question = first.context["question"]

    page = answer(pages, url, first, "yes")
    assert "just been given a verdict" in answer(pages, url, first, "no").text
    page = pages.post(url, {"take_back": page.context["last"].pk})

    assert page.context["question"].result_id == question.result_id
    assert not Answer.objects.exists() and not question.call.results.get().corrections


@pytest.mark.parametrize("event", ["audited", "deleted", "resent"])
def test_an_answer_about_a_call_that_has_changed_is_not_saved(pages, workspace, event):
    cohort = parking_cohort(workspace, 4)
    url, page = opened(pages, cohort)
    call = page.context["question"].call
    if event == "audited":
        label(cohort, [int(call.external_id)])
    elif event == "deleted":
        delete_calls(workspace=workspace, call_ids=[call.pk])
    else:
        add_calls(workspace, a_call(call.external_id, turns=[{"role": "agent", "text": "Other words."}] * 7))
        settle()

    page = answer(pages, url, page, "yes")

    offered = page.context["question"]
    assert "That call" in page.context["error"] and not Answer.objects.exists()
    assert offered.call != call or offered.piece.text == "Other words."


def test_the_pool_is_bounded_and_moves_on_while_nothing_is_found(pages, workspace, monkeypatch):
    for name, size in {"POOL_PIECES": 200, "REFILL_PIECES": 100, "FEWEST_IN_POOL": 10}.items():
        monkeypatch.setattr(encodings, name, size)
    url, page = opened(pages, parking_cohort(workspace, 50))
    pool = set(Encoding.objects.values_list("result", flat=True))
    for _ in range(4):
        page = answer(pages, url, page, "no")
    work()

    later = set(Encoding.objects.values_list("result", flat=True))
    assert len(pool) <= 20 and len(later) <= 24 and len(later - pool) >= 6


def test_the_questions_end_when_every_turn_is_answered(pages, workspace):
    cohort = parking_cohort(workspace, 1)
    url, page = opened(pages, cohort)
    for _ in range(3):
        page = answer(pages, url, page, "skip")

    assert "No turn is left" in page.text and not result_of(cohort, 0).corrections
    assert pages.get(url_of("teach-questions", cohort, criterion="Gone")).url == url_of("teach", cohort)
