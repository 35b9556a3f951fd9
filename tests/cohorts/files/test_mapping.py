"""Tables and JSON whose names are new: what the values settle, what is asked, and that each answer works."""

import json
from datetime import UTC, date, datetime

import pytest

from tests.cohorts.files.conftest import read_all

TALK = "Agent: Lakeside Vets, how can I help you today?\nCaller: My cat needs her yearly jabs, please."
MOMENT = datetime(2026, 3, 14, 9, 15, tzinfo=UTC)


def table(header, *rows):
    return f"{header},transcript\n" + "".join(f'{row},"{TALK}"\n' for row in rows)


def sides(call):
    return "".join(turn.role[0] for turn in call.turns)


@pytest.mark.parametrize(
    ("header", "rows", "field"),
    [
        ("Ticket", ["T-81"], "call_id"),
        ("Vorgang", ["V1043", "V1077"], "call_id"),
        ("#", ["1", "2"], "call_id"),
        ("trace", ["3f2b8c1e-77aa-4d10-9c55-0b6e2f1a9d34"], "call_id"),
        ("Wann", ["14.03.2026 09:15"], "started_at"),
        ("logged", ["1773479700"], "started_at"),
        ("Fecha", ["March 14 2026"], "started_at"),
        ("Dauer", ["84"], "duration"),
        ("AHT", ["84"], "duration"),
        ("Minutes", ["1.4"], "duration"),
        ("On the line", ["1m 24s"], "duration"),
    ],
)
def test_an_unmapped_column_that_looks_like_an_id_a_date_or_a_length_is_asked_about(read, asked, header, rows, field):
    content = table(header, *rows)
    assert asked(content) == [f"column {field}"]
    assert read(content, columns={field: [header.upper()]})[0].call.extracted == {}
    assert len(read(content, columns={field: [""]})[0].call.extracted) == 1


def test_columns_that_are_about_something_else_raise_no_question(read):
    header = "customer_id,phone,Date of birth,Order value,hold time (s),rating"
    rows = read(table(header, "C81,+14155550132,1980-05-09,84,12,4", "C82,+14155550133,1975-01-30,12.5,3,2"))
    assert len(rows[0].call.extracted) == 6


def test_a_second_date_is_a_fact_once_the_calls_own_is_known(read):
    [row] = read(table("date,Appointment", "2026-03-14 09:15,2026-04-01 10:00"))
    assert (row.call.started_at, row.call.extracted) == (MOMENT, {"appointment": "2026-04-01 10:00"})


def test_a_day_and_a_time_in_unknown_columns_are_joined(read, asked):
    content = table("Datum,Uhrzeit", "14.03.2026,09:15")
    assert asked(content) == ["column date", "column started_at"]
    assert read(content, columns={"date": ["Datum"], "started_at": ["Uhrzeit"]})[0].call.started_at == MOMENT


def test_a_chosen_column_that_is_not_there_is_named():
    _, survey = read_all({"calls.csv": table("id", "1")}, columns={"duration": ["Lenght"]})
    assert 'no column "Lenght"' in survey.questions[0].text


def test_a_zone_in_a_header_is_asked_about(read, asked):
    content = table("Start time (PST)", "2026-03-14 02:15")
    assert asked(content) == ["time_zone America/Los_Angeles"]
    assert read(content, time_zone="America/Los_Angeles")[0].call.started_at == MOMENT


def test_calls_with_no_date_are_counted_and_can_be_given_one(read):
    assert read_all({"calls.csv": table("id,date", "1,", "2,2026-03-14")})[1].undated == 1
    assert read(table("id", "1"), date=date(2026, 3, 14))[0].call.started_at.date() == MOMENT.date()


@pytest.mark.parametrize(
    "content",
    [
        f'Gespräch;Filiale\n"{TALK}";Nord\n',
        f'Weekly report\n\nBranch\tWhat was said\nNorth\t"{TALK}"\n',
        f'North,"{TALK}"\n',
        f'From,Role,Text,Log\n+14155550132,Patient,A summary.,"{TALK}"\n',
        "Wer;Aussage\nAgent;Hello, how can I help?\nKunde;My cat needs her jabs.\n",
        "Speaker,Side,Words\nMaya,agent,Hello there\nTom,customer,My cat needs her jabs\n",
        "Agent,Hello there\nCustomer,My cat needs her jabs\n",
        "| Speaker | Text |\n|---|---|\n| Agent | Hello there |\n| Customer | My cat needs her jabs |\n",
    ],
)
def test_the_speech_is_found_by_its_values(read, content):
    assert [sides(row.call) for row in read(content) if not row.ignored] == ["ac"]


def test_an_unfamiliar_table_of_turns_is_mapped_question_by_question(read, asked):
    content = "Fall;Person;Aussage\nx1;Mia;Guten Tag hier\nx1;Jan;Hallo auch\n"
    content += "x2;Mia;Guten Abend hier\nx2;Uwe;Moin Moin\nx2;Mia;Ja bitte\n"
    assert {"column call_id", "speaker mia"} <= set(asked(content, columns={"speaker": ["Person"]}))
    rows = read(content, columns={"speaker": ["Person"], "call_id": ["Fall"]}, speakers={"mia": "agent"})
    assert {row.call.external_id: sides(row.call) for row in rows} == {"x1": "ac", "x2": "aca"}


@pytest.mark.parametrize(
    ("header", "rows", "seconds"),
    [
        ("duration", ["12", "40"], 12),
        ("length", ["0.25", "1.5"], 15),
        ("length,billed_seconds", ["5,290"], 300),
        ("duration", ["84200", "61000"], 84.2),
        ("duration,start,end", ["9000,2026-03-14 09:15:00,2026-03-14 09:15:09"], 9),
        ("start,end", ["2026-03-14 23:59:50,2026-03-14 00:00:05"], 15),
        ("date,start,end", ["2026-03-14,23:59:50,00:00:05"], 15),
        ("start,end", ["2026-03-14 10:00:00,2026-03-14 09:00:00"], None),
    ],
)
def test_a_length_is_read_as_the_rest_of_its_row_settles(read, header, rows, seconds):
    assert read(table(header, *rows))[0].call.duration_seconds == seconds


@pytest.mark.parametrize(("number", "unit", "seconds"), [("9000", "ms", 9), ("5", "min", 300), ("5", "s", 5)])
def test_a_unit_that_the_words_leave_open_is_asked_about(read, asked, number, unit, seconds):
    assert asked(table("duration", number)) == ["unit duration"]
    assert read(table("duration", number), units={"duration": unit})[0].call.duration_seconds == seconds


def test_one_absurd_length_among_sound_ones_is_unknown(read):
    assert [row.call.duration_seconds for row in read(table("duration", "40", "86385", "55", "0"))] == [
        40,
        None,
        55,
        None,
    ]


@pytest.mark.parametrize(
    ("header", "times", "starts", "started"),
    [
        ("date,time", ["2026-03-13,23:59:55", "2026-03-14,00:00:10"], [0, 15], "2026-03-13 23:59:55"),
        ("date,time", ["2026-03-13,11:59:55 PM", "2026-03-13,12:00:10 AM"], [0, 15], "2026-03-13 23:59:55"),
        ("timestamp", ["2026-03-13 23:59:55", "2026-03-13 00:00:10"], [0, 15], "2026-03-13 23:59:55"),
        ("date,time", ["2026-03-14,00:20:05", "2026-03-14,00:20:20"], [0, 15], "2026-03-14 00:20:05"),
        ("date,time", ["2026-03-14,09:15", "2026-03-14,09:16"], [None, None], "2026-03-14 09:15:00"),
        ("date,time", ["2026-03-14,00:02", "2026-03-14,00:17"], [2, 17], "2026-03-14 00:00:00"),
        ("date,time", ["2026-03-14,00:20", "2026-03-14,00:20"], [None, None], "2026-03-14 00:20:00"),
        ("logged", ["2026-03-14 09:15:00", "2026-03-14 09:15:15"], [0, 15], "2026-03-14 09:15:00"),
        ("elapsed", ["0.5", "15.5"], [0.5, 15.5], None),
        ("start,duration", ["200,16", "15200,16"], [0.2, 15.2], None),
    ],
)
def test_turn_times_under_any_name_and_on_any_clock(read, header, times, starts, started):
    [row] = read(f"call_id,{header},role,text\na,{times[0]},agent,Hello there\na,{times[1]},user,Hi again\n")
    assert [turn.start for turn in row.call.turns] == starts
    assert (row.call.started_at and f"{row.call.started_at:%F %T}") == started


def test_latencies_in_milliseconds_are_not_minutes_of_silence(read):
    [row] = read("call_id,role,text,latency\na,user,Hello,\na,agent,Hi there,850\n")
    assert row.call.turns[1].latency_seconds == 0.85


def test_json_under_new_keys_is_mapped_like_a_table(read, asked):
    turns = [
        {"by": "assistant", "line": "Lakeside Vets, hello.", "at": 1773479700.0, "confidence": 0.9},
        {"by": "customer", "line": "My cat needs her jabs.", "at": 1773479704.5, "confidence": 0.95},
    ]
    content = json.dumps({"call": {"id": "k7", "branch": "North", "exchanges": turns}})
    [row] = read(content, "call.json")
    assert (row.call.external_id, row.call.started_at, sides(row.call)) == ("k7", MOMENT, "ac")
    assert (row.call.turns[1].start, row.call.extracted) == (4.5, {"call_branch": "North"})
    assert asked(json.dumps({"placed": "2026-03-14", "transcript": TALK}), "call.json") == ["column started_at"]


def test_a_log_with_a_turn_on_each_line_is_one_call_for_each_file():
    log = '{"speaker": "agent", "text": "Hello"}\n{"speaker": "user", "text": "%s"}\n'
    rows, _ = read_all({"a.jsonl": log % "Hi", "b.jsonl": log % "Bye"})
    assert [[turn.text for turn in row.call.turns] for row in rows] == [["Hello", "Hi"], ["Hello", "Bye"]]


@pytest.mark.parametrize(
    "tool",
    [
        {"tool": "book", "args": {"day": "Friday"}, "output": "ok", "turn_index": 2},
        {"name": "book", "input": {"day": "Friday"}, "result": "ok", "turn": 3},
        {"function": {"name": "book", "arguments": '{"day": "Friday"}'}, "response": "ok", "timestamp": 7.5},
    ],
)
def test_tool_calls_beside_a_transcript_join_their_turn(read, tool):
    turns = "[0:00] Agent: Hello.\n[0:04] User: Friday, please.\n[0:09] Agent: Booked.\n[0:12] User: Thanks."
    offered = [{"name": "cancel", "description": "Cancels a visit."}]
    [row] = read(json.dumps({"id": 1, "transcript": turns, "tools": offered, "tools_used": [tool]}), "call.json")
    assert [len(turn.tool_calls) for turn in row.call.turns] == [0, 0, 1, 0]
    called = row.call.turns[2].tool_calls[0]
    assert (called.name, called.arguments, called.result) == ("book", {"day": "Friday"}, "ok")


def test_a_listed_tool_that_failed_is_an_error(read):
    tools = [{"name": "book", "status": "failed"}]
    [row] = read(json.dumps({"id": 1, "transcript": TALK, "actions": tools}), "call.json")
    assert row.call.turns[0].tool_calls[0].error is True


TWICE = "id,date,transcript\n1,2026-03-14,User: A table\n1,2026-04-14,User: A taxi\n1,2026-05-14,User: A room\n"


@pytest.mark.parametrize(
    "content",
    [TWICE, "id,date,role,text\n1,2026-03-14,user,A table\n1,2026-04-14,user,A taxi\n1,2026-05-14,user,A room\n"],
)
def test_one_id_for_different_calls_is_asked_about(read, asked, content):
    assert asked(content) == ["taken_ids"]
    assert [row.call.external_id[:4] for row in read(content, id_prefix="b-")] == ["1", "b-1", "b-1-"]
    assert [row.call.turns[0].text for row in read(content, replace=True) if row.call] == ["A room"]


def test_the_same_row_twice_is_no_question(read):
    assert len(read(table("id", "1", "1"))) == 2


def test_swapping_keeps_a_calls_derived_id(read):
    [plain], [other] = (read(TALK, "call.txt", swap_speakers=swap) for swap in (False, True))
    assert (other.call.external_id, sides(other.call)) == (plain.call.external_id, "ca")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Здравствуйте, чем я могу вам помочь сегодня?", "cp1251"),
        ("您好，请问有什么可以帮您的吗？我们九点开门。", "gb18030"),  # noqa: RUF001
        ("お電話ありがとうございます。ご用件をお伺いしてもよろしいですか。", "cp932"),
    ],
)
def test_the_encoding_is_told_from_the_text(read, words, encoding):
    assert read(f'id,transcript\n1,"Agent: {words}"\n'.encode(encoding))[0].call.turns[0].text == words


def test_a_chosen_encoding_wins_and_one_that_does_not_fit_is_asked_about(read, asked):
    content = "id,transcript\n1,Agent: Łódź\n".encode("cp1250")
    assert read(content, encoding="cp1250")[0].call.turns[0].text == "Łódź"
    assert asked(content, encoding="utf-8") == ["encoding"]
