import json

import pytest

from cohorts.calls.models import Call
from tests.factories import a_call, add_calls, add_cohort, settle

NOTHING = {"created": 0, "updated": 0, "unchanged": 0, "ignored": 0, "rejected": []}


def send(api, body):
    return api.post("/qa/calls", body if isinstance(body, bytes) else json.dumps(body), content_type="application/json")


def read(api):
    return api.get(f"/qa/calls/{Call.objects.get().pk}").json()


def test_a_call_comes_back_as_it_was_sent(api):
    tool = {"name": "book", "arguments": {"day": "fri"}, "result": {"ok": True}, "error": False}
    turn = {"role": "agent", "text": "Réservé ✓", "start": 1.5, "end": 2.0, "node": "Confirm", "tool_calls": [tool]}
    facts = {"started_at": "2026-03-02T09:15:00Z", "extracted": {"booked": True}, "recording_url": "https://a.test/1"}
    assert send(api, a_call(turns=[turn], **facts)).json() == NOTHING | {"created": 1}
    stored = read(api)
    assert facts.items() <= stored.items() and stored["turns"][0]["text"] == turn["text"]
    assert tool.items() <= stored["turns"][0]["tool_calls"][0].items()


def test_sending_again_changes_only_what_it_brings(api):
    send(api, a_call(extracted={"plan": "gold"}))
    assert send(api, a_call(extracted={"plan": "gold"})).json() == NOTHING | {"unchanged": 1}
    late = {"external_id": "c1", "turns": [], "extracted": {"booked": True}}
    assert send(api, late).json() == NOTHING | {"updated": 1}
    assert send(api, a_call(status="ongoing", agent_says="Hel")).json() == NOTHING | {"unchanged": 1}
    stored = read(api)
    assert (stored["agent"], len(stored["turns"]), stored["extracted"]) == ("desk", 2, {"plan": "gold", "booked": True})


def test_bad_rows_are_named_and_do_not_stop_good_ones(api):
    receipt = send(api, [a_call(1), {"turns": []}, "text", a_call(2, duration_seconds=-1), a_call(3)]).json()
    assert receipt["created"] == 2
    assert [row["index"] for row in receipt["rejected"]] == [1, 2, 3]
    assert "external_id" in receipt["rejected"][0]["errors"] and "duration_seconds" in receipt["rejected"][2]["errors"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff\xfe",
        b"null",
        b"[" * 100_000,
        a_call(started_at="yesterday"),
        a_call(started_at="0001-01-01T00:00:00+14:00"),
        a_call("x" * 300),
        a_call(turns=[{"role": "narrator", "text": "Once"}]),
        a_call(turns=[{"role": "agent", "text": "Hi"}] * 5001),
    ],
    ids=lambda body: str(body)[:40],
)
def test_a_single_bad_call_is_a_400(api, body):
    assert send(api, body).status_code == 400 and not Call.objects.exists()


@pytest.mark.parametrize("text", ["nul \x00 byte", "half \ud83d pair"], ids=["nul", "surrogate"])
def test_characters_that_postgresql_refuses_do_not_lose_the_call(api, text):
    assert send(api, a_call(agent_says=text, metadata={text: text})).json()["created"] == 1
    assert read(api)["turns"][0]["text"].endswith(text[-4:])


@pytest.mark.parametrize("number", ["NaN", "1e999"])
def test_a_number_that_is_none_stays_unknown(api, number):
    send(api, f'{{"external_id": "c", "turns": [], "duration_seconds": {number}}}'.encode())
    assert read(api)["duration_seconds"] is None


def test_size_limits_are_a_413(api):
    assert send(api, [a_call()] * 1001).status_code == 413
    assert send(api, a_call(agent_says="x" * 21 * 2**20)).status_code == 413
    assert send(api, a_call(instructions="Be kind. " * 10_000)).status_code == 200


def test_a_call_with_no_start_time_ended_when_it_first_arrived(api):
    send(api, a_call())
    send(api, a_call(agent_says="Hello again."))
    call = Call.objects.get()
    assert (call.received_at - call.started_at).total_seconds() == pytest.approx(60, abs=1)


def test_the_list_pages_by_cursor_and_filters(api, workspace):
    add_calls(workspace, *(a_call(index, agent="sales" if index % 2 else "desk") for index in range(5)))
    seen, url = [], "/qa/calls?page_size=2"
    while url:
        page = api.get(url).json()
        seen, url = seen + [call["external_id"] for call in page["results"]], page["next"]
    assert sorted(seen) == list("01234")
    assert len(api.get("/qa/calls?agent=sales").json()["results"]) == 2
    assert len(api.get("/qa/calls?external_id=4").json()["results"]) == 1
    assert api.get("/qa/calls?cursor=nonsense").status_code == 400
    assert api.get("/qa/calls?external_id=%00").status_code == 400


def test_a_call_says_what_each_cohort_did_with_it(api, workspace):
    scoring, skipping = add_cohort(workspace), add_cohort(workspace, "Sales", agents=["sales"])
    silence = [
        {"role": "caller", "text": "Hello?", "start": 0, "end": 1},
        {"role": "agent", "text": "Hello.", "start": 20, "end": 21},
    ]
    add_calls(workspace, a_call(turns=silence))
    assert read(api)["annotations"][str(scoring.pk)] == {"pending": True}
    settle()
    call = read(api)
    assert call["annotations"][str(skipping.pk)] == {"skipped": True, "reason": "agent"}
    assert call["annotations"][str(scoring.pk)]["node_results"][0]["node_name"] == "whole_call"
    assert "DEAD_AIR" in call["tags"] and len(api.get("/qa/calls?tag=DEAD_AIR").json()["results"]) == 1
    assert api.get("/qa/calls?tag=USER_DETECTS_AI").json()["results"] == []
