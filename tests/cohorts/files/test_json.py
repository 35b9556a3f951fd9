import json
from datetime import UTC, datetime

import pytest

from cohorts.calls.platforms.sources import read_payload
from tests.cohorts.platforms.payloads import CALLS

ONE = {"external_id": "a", "status": "ended", "duration_seconds": 8.5, "turns": [{"role": "agent", "text": "Café"}]}
TWO = ONE | {"external_id": "b"}


def lines(*values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


@pytest.mark.parametrize("name", ["calls.json", "calls.jsonl", "upload"])
@pytest.mark.parametrize(
    "content",
    [
        lines(ONE, TWO),
        lines(ONE, TWO).encode("utf-16"),
        json.dumps([ONE, TWO]).encode("utf-8-sig"),
        json.dumps([ONE, TWO], indent=2),
        json.dumps(ONE, indent=2) + json.dumps(TWO, indent=2),
        json.dumps({"has_more": False, "items": [ONE, TWO]}),
        json.dumps({"calls": [ONE, TWO], "next": None}, indent=1),
        lines({"results": [ONE]}, {"results": [TWO]}),
    ],
)
def test_every_container_gives_the_same_calls(read, content, name):
    assert [row.call for row in read(content, name)] == [read_payload(ONE, None), read_payload(TWO, None)]


@pytest.mark.parametrize("source", CALLS)
def test_a_platform_export_needs_no_source_and_our_export_of_it_imports_unchanged(read, source):
    [row] = read(json.dumps(CALLS[source](), indent=1), "call.json")
    assert row.call == read_payload(CALLS[source](), source)
    exported = row.call.model_dump(mode="json") | {"id": "ours", "tags": [], "annotations": {}}
    assert read(lines(exported), "export.jsonl")[0].call == row.call


@pytest.mark.parametrize("history", [CALLS["messages"]()["messages"], CALLS["livekit"]()["chat_history"]])
def test_a_bare_history_is_one_call_with_a_derived_id(read, history):
    [row] = read(json.dumps(history), "call.json")
    assert (len(row.call.turns), row.call.external_id[:5]) == (3, "file-")


def test_a_bad_line_costs_only_itself(read):
    event = {"event": "call_started", "call": {"call_id": "x"}}
    content = (
        b'{"cut off\n' + lines(ONE, event, {"name": "Jo"}, 5).encode() + b'\n{"a": "\xe9"}\n' + lines(TWO).encode()
    )
    rows = read(content, "calls.jsonl")
    assert [row.line for row in rows if row.call] == [2, 8]
    assert [row.line for row in rows if row.ignored] == [3]
    causes = {1: "Not valid JSON", 4: '"name"', 5: "JSON object", 7: "UTF-8"}
    assert {row.line: causes[row.line] in row.error for row in rows if row.error} == dict.fromkeys(causes, True)


def test_records_may_use_a_tables_names_and_spellings(read, asked):
    flat = {"Call ID": 7, "date": "14/03/2026", "duration": "1:24", "paid": True, "transcript": "AI: Hi\nUser: Hello"}
    nested = {
        "callId": 8,
        "startedAt": "02/03/2026",
        "durationMs": 84_000,
        "turns": [{"speaker": "AI", "content": "Hi"}],
    }
    first, second = (row.call for row in read(lines(flat, nested), "calls.jsonl"))
    assert (first.external_id, first.duration_seconds, first.extracted) == ("7", 84, {"paid": True})
    assert (second.started_at, second.duration_seconds) == (datetime(2026, 3, 2, tzinfo=UTC), 84)
    assert second.turns[0].text == "Hi"
    assert asked(lines(ONE, nested), "calls.jsonl") == ["day_first"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps([ONE, TWO])[:-20], "after call 1"),
        pytest.param("[" * 100_000, "nested", id="deep"),
        pytest.param('[{"a": "' + "x" * 21 * 2**20, "larger than", id="long"),
    ],
)
def test_a_broken_document_names_the_cause(fault, content, cause):
    assert cause in fault(content, "calls.json")


def test_a_list_of_turns_is_one_call_unless_it_names_several(read):
    turns = [{"call_id": "a", "role": "agent", "text": "Hi"}, {"call_id": "b", "role": "agent", "text": "Hello"}]
    assert read(json.dumps(turns[:1]), "call.json")[0].call.turns[0].text == "Hi"
    assert [row.call.external_id for row in read(json.dumps(turns), "call.json")] == ["a", "b"]


def test_a_date_inside_a_calls_data_does_not_settle_the_order_of_its_own(asked):
    call = {"external_id": "c1", "started_at": "02/03/2026", "extracted": {"date": "14/03/2026"}, "turns": []}
    assert asked(json.dumps(call), "calls.jsonl") == ["day_first"]
