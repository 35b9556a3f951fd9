"""Text, Markdown and captions, and who their labels are."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cohorts.files.conftest import read_all

A, B, C = "Pier Books, how can I help?", "Is my order in?", "It came this morning."
SPOKEN = [("agent", A), ("caller", B), ("agent", C)]
PLAIN = f"Agent: {A}\nUser: {B}\nAgent: {C}\n"


def said(row):
    return [(turn.role, turn.text) for turn in row.call.turns if turn.text]


def written(line, labels=("Agent", "Customer", "Agent"), between="\n"):
    parts = zip(labels, (A, B, C), (1, 5, 9), strict=True)
    return between.join(line.format(who=who, words=words, s=s, n=s // 4 + 1) for who, words, s in parts)


LINES = [
    "{who}: {words}",
    "**{who}:** {words}",
    "- **{who}**: {words}",
    "> {who}: {words}",
    "{n}. {who}: {words}",
    "[{who}] {words}",
    "[{who}]: {words}",
    "<{who}> {words}",
    "{who} - {words}",
    "<p><b>{who}:</b>\xa0{words}</p>",
    "🤖 {who}: {words}",
    "{who}:\n{words}",
    "{who}\n{words}\n",
    "### {who}\n{words}\n",
    "**{who}**\n\n{words}\n",
    "--- Turn {n} ---\n{who}: {words}",
    "Turn {n} - {who}: {words}",
]
TIMED_LINES = [
    "[00:0{s}] {who}: {words}",
    "[{s}.0s] {who}: {words}",
    "00:00:0{s} {who}: {words}",
    "{who} (0:0{s}): {words}",
    "{who} [00:0{s}]\n{words}",
    "**[00:0{s}] {who}:** {words}",
    "{who}  0:0{s}\n{words}\n",
    "{who}\n0:0{s}\n{words}\n",
    "0:0{s}\n{who}\n{words}\n",
    "0:0{s} | {who} | {words}",
    "[0:0{s}] [{who}] {words}",
    "{n}\n00:00:0{s},000 --> 00:00:0{s},900\n{who}: {words}\n",
    "{n}\r00:00:0{s},000\xa0--> 00:00:0{s},900\r{who}: {words}\r",
    "00:0{s}.000 --> 00:0{s}.900\n<v {who}>{words}</v>\n",
]


@pytest.mark.parametrize("line", LINES + TIMED_LINES)
def test_every_way_of_writing_a_turn_gives_the_same_call_in_a_file_or_a_cell(read, line):
    for content, name in ((written(line), "call.txt"), (f'id,transcript\n1,"{written(line)}"\n', "calls.csv")):
        [row] = read(content, name)
        assert said(row) == SPOKEN
        assert [turn.start for turn in row.call.turns] == ([1, 5, 9] if line in TIMED_LINES else [None] * 3)


@pytest.mark.parametrize("line", ["{who}: {words}", "[{who}] {words}", "{who}:\n{words}\n", *TIMED_LINES[3:]])
def test_named_speakers_are_asked_about_and_naming_one_is_enough(read, asked, line):
    content = written(line, ("Maya Ruiz", "Tom", "Maya Ruiz"))
    assert asked(content, "call.txt") == ["speaker maya ruiz", "speaker tom"]
    assert said(read(content, "call.txt", speakers={"MAYA RUIZ": "agent"})[0]) == SPOKEN


@pytest.mark.parametrize("labels", [("Agent", "Debtor", "Agent"), ("Clinic desk", "Patient", "Clinic desk")])
def test_the_only_other_label_is_the_other_side(read, labels):
    assert said(read(written("{who}: {words}", labels), "call.txt")[0]) == SPOKEN


@pytest.mark.parametrize(
    "labels", [("AI", "Assistant", "AI"), ("Agent", "Tester Bot", "Agent"), ("Speaker 1", "Speaker 2", "Speaker 1")]
)
def test_labels_that_do_not_tell_the_sides_apart_are_asked_about(read, asked, labels):
    content = written("{who}: {words}", labels)
    assert f"speaker {labels[1].lower()}" in asked(content, "call.txt")
    assert said(read(content, "call.txt", speakers={labels[1]: "caller"})[0]) == SPOKEN


@pytest.mark.parametrize("line", ["[{who}] {words}", "[0:0{s}] {who}: {words}"])
def test_a_transcript_that_lost_its_line_breaks_keeps_its_speakers(read, line):
    assert said(read(f'id,transcript\n1,"{written(line, between=" ")}"\n')[0]) == SPOKEN


def test_a_label_can_be_left_out_with_its_lines(read):
    assert said(read(f"Event: ringing\n{PLAIN}Event: hung up", "call.txt", speakers={"event": "skip"})[0]) == SPOKEN


def test_a_terminals_colours_are_no_part_of_the_words(read):
    assert said(read(written("\x1b[32m{who}:\x1b[0m {words}"), "call.log", encoding="utf-8")[0]) == SPOKEN


def test_a_third_voice_is_asked_about(read, asked):
    content = PLAIN + "Sarah: This is the manager speaking.\n"
    assert asked(content, "call.txt") == ["speaker sarah"]
    assert said(read(content, "call.txt", speakers={"*": "other"})[0])[3][0] == "other"
    assert len(said(read(content, "call.txt", speakers={"Sarah": "text"})[0])) == 3


def test_what_one_call_shows_about_a_label_serves_the_others(read):
    rows = read(f'id,transcript\n1,Tenant: Hello?\n2,"Agent: {A}\nTenant: {B}"\n')
    assert said(rows[0]) == [("caller", "Hello?")]


def test_a_file_in_which_only_one_side_speaks_is_asked_about(read, asked):
    content = "call_id,role,text\n" + "".join(f'a,Patient,"{words}"\n' for words in (A, B, C, "Thank you."))
    assert asked(content) == ["speaker patient"]
    assert len(said(read(content, speakers={"patient": "caller"})[0])) == 4


@pytest.mark.parametrize(
    "lines",
    [
        "Title: Tides\nPrice: £12\nPatient: Ann Lee",
        "Reference: QX-4410",
        "Name: Ann Lee",
        "- Shelf: By the door.\n- Until: Friday.",
        "Just to confirm: it is the paperback.",
        "[laughs] It is heavy.",
    ],
)
def test_what_a_speaker_reads_back_stays_in_their_turn(read, lines):
    [row] = read(f"{PLAIN}{lines}\nUser: Thank you.\n", "call.txt")
    assert said(row)[2:] == [("agent", f"{C}\n{lines}"), ("caller", "Thank you.")]


def test_a_caller_who_only_says_agent_is_not_taken_for_a_label(read):
    [row] = read(f"Agent\n0:01\n{A}\n\nUser\n0:05\nAgent\n\nAgent\n0:09\nOne moment.", "call.txt")
    assert said(row)[1] == ("caller", "Agent")


@pytest.mark.parametrize(
    ("lines", "results"),
    [
        ("call: a,call: b,call: c,result: 1,result: 2,result: 3", ["1", "2", "3"]),
        ("call: a,result: 1,call: b,result: 2", ["1", "2"]),
        ("call: a,call: b,result: 2", [None, "2"]),
    ],
)
def test_each_tool_line_gets_its_own_result(read, lines, results):
    tools = "\n".join(f"Tool {line}" for line in lines.split(","))
    [row] = read(f"Agent: {A}\nUser: {B}\n{tools}\nAgent: {C}", "call.txt")
    assert [tool.result for turn in row.call.turns for tool in turn.tool_calls] == results


def test_tool_lines_become_tool_calls(read):
    lines = f'Agent: {A}\nUser: {B}\nTool call: find_order({{"id": 7}})\nTool result: {{"error": "down"}}\nAgent: {C}'
    [row] = read(lines, "call.txt")
    [tool] = row.call.turns[2].tool_calls
    assert (said(row), tool.name, tool.arguments, tool.result) == (SPOKEN, "find_order", {"id": 7}, {"error": "down"})


@pytest.mark.parametrize(
    "content",
    [
        f"| Call ID | k7 |\n|---|---|\n| Agent | Maya |\n| Date | 2026-03-14 09:15 |\n| Length | 84 |\n\n{PLAIN}",
        f"Call ID: k7\nAgent: Maya\nDate: 14 March 2026\nTime: 09:15\nDuration: 1m 24s\n\n{PLAIN}",
        f"Agent: Maya\nCall SID: k7\nStarted: 2026-03-14T09:15:00Z\nLength: 84 seconds\n-----\n{PLAIN}-----\nEnd",
        f"# Review\n\n- **Call ID:** `k7`\n- **Date:** 14/03/2026 09:15\n- **Agent:** Maya\n\n"
        f"## Transcript\n\n{PLAIN}\n"
        "## Findings\n\nIt went well.\nDuration: 1:24\n",
        f"Call ID: k7\nAgent: Maya\nDate: 2026-03-14 09:15\nGoal: Ask after an order.\n"
        f"Transcript:\n{PLAIN}\nDuration: 84\n",
    ],
)
def test_the_facts_around_a_transcript_are_its_calls(read, content):
    [row] = read(content, "call.md")
    assert (row.call.external_id, row.call.agent, row.call.duration_seconds, said(row)) == ("k7", "Maya", 84, SPOKEN)
    assert row.call.started_at == datetime(2026, 3, 14, 9, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    "header", ["Call {n}\n\n", "## Call {n}: an order\n", "=====\nDate: 2026-03-1{n}\n=====\n", "Call ID: k{n}\n"]
)
def test_one_file_may_hold_several_calls(read, header):
    rows = read("".join(header.format(n=n) + PLAIN for n in (1, 2, 3)), "calls.txt")
    assert [said(row) for row in rows] == [SPOKEN] * 3


def test_a_files_name_may_give_the_date_or_the_id(read):
    [row] = read(PLAIN, "order_20260314_091500.txt", columns={"call_id": ["metadata.file"]})
    assert (row.call.external_id, f"{row.call.started_at:%F %R}") == ("order_20260314_091500", "2026-03-14 09:15")


def test_lines_timed_by_the_clock_date_the_call(read):
    [row] = read(written("[2026-03-14 09:15:0{s}] {who}: {words}"), "call.log")
    assert (row.call.started_at.second, [turn.start for turn in row.call.turns]) == (1, [0, 4, 8])


def test_a_cue_that_names_nobody_carries_on_the_turn(read):
    cues = "WEBVTT\n\nNOTE made by hand\n\nintro\n00:01.000 --> 00:02.000 align:start\n"
    cues += "<v.loud Agent>Pier <i>Books</i>,\n\n"
    cues += "00:02.000 --> 00:03.500\nmaps &amp; more.\n\n00:04.000 --> 00:05.000\n<v Customer>Hello.\n"
    [row] = read(cues, "call.vtt")
    assert [(turn.text, turn.end) for turn in row.call.turns] == [("Pier Books, maps & more.", 3.5), ("Hello.", 5)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1\n00:00:01,000 --> 00:00:02,000\nHello there.\n", "names no speaker"),
        ("# Read me\n\nNote: these are test calls.\n", "No line starts with a speaker"),
        pytest.param("Agent: Hi\n" + "a\n" * 100_001, "more than 100,000 lines", id="endless"),
    ],
)
def test_text_that_is_no_transcript_is_refused_with_the_cause(read, content, cause):
    [row] = read(content, "call.txt")
    assert cause in row.error


PIECES = ["Agent", "Tom", "Date", "Tool", ":", ": ", "\n", "\n\n", "0:05", "[", "]", "## ", "-----", ",", "Hello.", " "]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_calls_a_cause_or_a_question(content):
    for files in ({"call.txt": content}, {"calls.csv": f'id,transcript\n1,"{content}"\n'}):
        rows, survey = read_all(files)
        assert rows or survey.questions
