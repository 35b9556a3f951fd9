from datetime import UTC, datetime

import pytest


def speech(rows):
    return {row.call.external_id: [turn.text for turn in row.call.turns] for row in rows if row.call}


def test_rows_need_not_be_adjacent_or_in_order(read):
    rows = read("call_id,turn,speaker,text\na,10,Bot,Bye\nb,1,Agent,Hello\na,2,Customer,No\nb,2,User,N/A\n")
    assert speech(rows) == {"a": ["No", "Bye"], "b": ["Hello", "N/A"]}
    assert [row.line for row in rows] == [2, 3]


@pytest.mark.parametrize(
    ("title", "first", "second"),
    [
        ("start", "0", "65"),
        ("start_ms", "0", "65000"),
        ("time", "00:00", "01:05"),
        ("time", "09:15:00", "09:16:05"),
        ("time", "9:15:00 AM", "9:16:05 AM"),
        ("timestamp", "2026-03-14 09:15:00", "2026-03-14 09:16:05"),
        ("timestamp", "1773479700000", "1773479765000"),
    ],
)
def test_turn_times_become_seconds_and_give_the_order(read, title, first, second):
    [row] = read(f"call_id,{title},role,text\na,{second},user,Hi\na,{first},agent,Hello\n")
    assert [(turn.text, turn.start) for turn in row.call.turns] == [("Hello", 0), ("Hi", 65)]


def test_a_start_time_repeated_in_every_row_is_the_calls(read):
    [row] = read("call_id,start time,role,text\na,2026-03-14 09:15,agent,Hello\na,2026-03-14 09:15,user,Hi\n")
    assert row.call.started_at == datetime(2026, 3, 14, 9, 15, tzinfo=UTC)
    assert [turn.start for turn in row.call.turns] == [None, None]


def test_a_duration_is_the_calls_if_constant_and_the_turns_if_not(read):
    first, second = read("call_id,start,duration,role,text\na,0,9,ai,A\na,4,9,user,B\nb,0,2,ai,A\nb,4,3,user,B\n")
    assert (first.call.duration_seconds, first.call.turns[1].end) == (9, None)
    assert (second.call.duration_seconds, second.call.turns[1].end) == (None, 7)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("a,2,desk,,Hi", "speaker is missing"), ("a,1,desk,agent,Hi", "twice"), ("a,2,sales,user,Hi", "disagree")],
)
def test_a_bad_turn_rejects_its_whole_call_and_no_other(read, bad, cause):
    rows = read(f"call_id,turn,agent,speaker,text\na,1,desk,agent,Hello\nb,1,desk,agent,Hello\n{bad}\n")
    assert speech(rows) == {"b": ["Hello"]}
    assert (rows[0].line, cause in rows[0].error) == (4, True)


def test_an_id_written_once_covers_the_rows_below_it(read):
    assert speech(read("call_id,role,text\na,ai,A\n,user,B\nb,ai,C\n,user,D\n")) == {"a": ["A", "B"], "b": ["C", "D"]}


def test_a_turn_that_lost_its_id_stores_no_half_call(read):
    rows = read("call_id,role,text\na,ai,A\n,user,B\na,ai,C\nb,ai,D\nb,user,E\n")
    assert speech(rows) == {"b": ["D", "E"]}
    assert "Line 3 has no call id" in rows[0].error


def test_without_ids_a_call_starts_where_the_numbers_do(read):
    assert list(speech(read("turn,role,text\n1,ai,A\n2,user,B\n1,ai,C\n")).values()) == [["A", "B"], ["C"]]


def test_row_numbers_are_not_taken_for_call_ids(asked):
    assert asked("id,role,text\n1,ai,A\n2,user,B\n") == ["column call_id"]
