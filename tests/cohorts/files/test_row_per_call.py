import io
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohorts.calls.files import encodings
from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.reader import read_files
from cohorts.calls.files.spelling import Spelling

CLEAN = 'call_id,started_at,duration,paid,transcript\nc1,2026-03-14 09:15,84.5,yes,"Agent: Café Noël.\nUser: Hi"\n'
MOMENT = datetime(2026, 3, 14, 9, 15, tzinfo=UTC)


def column(title, *cells):
    return f"id,{title},transcript\n" + "".join(f'c{n},"{cell}",Agent: Hi\n' for n, cell in enumerate(cells))


def test_a_clean_file_gives_its_call(read):
    [row] = read(CLEAN)
    call = row.call
    assert (row.line, call.external_id, call.started_at, call.duration_seconds) == (2, "c1", MOMENT, 84.5)
    assert [(turn.role, turn.text) for turn in call.turns] == [("agent", "Café Noël."), ("caller", "Hi")]
    assert call.extracted == {"paid": True}


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in ("\t", "|", ", ")),
        "sep=;\n" + CLEAN.replace(",", ";").replace("84.5", "84,5"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n").replace("Noël.,", "Noël."),
        CLEAN.replace("call_id,started_at,duration,paid", "Conversation ID,Start Time,Call Duration (s), PAID "),
        "Transcript\nExported 1 March\n\n" + CLEAN + ",,,,\nTotal,,84.5,,\n(1 rows)\n" + CLEAN.split("\n")[0],
        CLEAN.replace("Agent:", "**AI:**").replace("User:", "CUSTOMER (Jo):"),
        CLEAN.replace("\nUser", " User"),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(read, content):
    assert [row.call for row in read(content) if not row.ignored] == [read(CLEAN)[0].call]


@pytest.mark.parametrize("words", ["Mali 👩‍🎨 ✅", "Beë Nälö-Tiçdôvâ", "锋纪抠挨", "It opens at 9:30"])
def test_utf8_text_arrives_unchanged_even_far_into_a_file(read, words):
    rows = read(f"id,transcript\nc1,Agent: {'long ' * 60_000}\nc2,User: {words}\n")
    assert rows[1].call.turns[0].text == words


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        *(("duration", cell) for cell in ("84", "1:24", "00:01:24", "1m 24s", "1 min, 24 sec", "PT1M24S", "84,0")),
        ("duration_ms", "84,000"),
        ("durationMs", "84000"),
        ("Length (minutes)", "1.4"),
        ("Duration (mm:ss)", "01:24"),
    ],
)
def test_durations(read, title, cell):
    assert read(column(title, cell))[0].call.duration_seconds == 84


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 86_399))
def test_every_spelling_of_a_duration_agrees(total):
    hours, minutes, seconds = total // 3600, total // 60 % 60, total % 60
    spellings = (f"{hours}:{minutes:02}:{seconds:02}", f"{total // 60}:{seconds:02}", f"{hours}h{minutes}m{seconds}s")
    assert {Spelling(UTC, None).seconds(cell) for cell in (*spellings, f"{total * 1000:,} ms")} == {total}


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14T10:15:00+01:00",
        "14.03.2026 09:15",
        "3/14/26 9:15 AM",
        "2026/03/14 09:15",
        "March 14, 2026 5:15 am EDT",
        "14-Mar-2026 09:15",
        "Sat Mar 14 2026 11:15:00 GMT+0200 (Eastern European Standard Time)",
        "2026-03-14 10:15 Europe/Paris",
        "1773479700",
        "1773479700000",
        "46095.385416667",
    ],
)
def test_dates(read, cell):
    assert read(column("date", cell))[0].call.started_at == MOMENT


def test_a_time_with_no_zone_is_in_the_given_one(read):
    [row] = read("id,date,time,transcript\nc,2026-03-14,10:15,Agent: Hi\n", zone=ZoneInfo("Europe/Paris"))
    assert row.call.started_at == MOMENT


def test_an_ambiguous_day_is_asked_about_unless_another_row_settles_it(read, asked):
    assert asked(column("date", "2026-01-05", "02/03/2026")) == ["day_first"]
    assert asked(column("date", "02/03/2026", "14/03/2026", "03/14/2026")) == ["day_first"]
    assert read(column("date", "02/03/2026", "14/03/2026"))[0].call.started_at.month == 3
    assert read(column("date", "02/03/2026", "03/14/2026"))[0].call.started_at.month == 2
    assert read(column("date", "02/03/2026"), day_first=True)[0].call.started_at.month == 3
    assert "month is first" in read(column("date", "14/03/2026"), day_first=False)[0].error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (column("date", "March"), "not a date"),
        (column("date", "09:15"), "not a date"),
        (column("date", "2026-03-14 09:15 IST"), "time zone"),
        (column("duration", "a while"), "not a length of time"),
        (column("duration", "1,234"), "decimals or thousands"),
        (column("duration", "4012 8888 8888 1881"), "[card number]"),
        (column("duration", "25:30:00"), "Excel took for hours"),
        (column("voicemail", "maybe"), "neither yes nor no"),
        ("id,transcript\nc,just some words\n", "starts with"),
        ("id,transcript\nc,Agent: Hi, there\n", "more cells than the header"),
        ("id,transcript\n1.23457E+15,Agent: Hi\n", "rounded the id"),
        ("id,transcript\n,Agent: Hi\n", '"id" is empty'),
        ("id,date,transcript\nc,2026-03-14", "ends before"),
    ],
)
def test_a_bad_row_is_rejected_with_its_line_and_cause(read, content, cause):
    [row] = read(content)
    assert row.line == 2
    assert cause in row.error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("id,price\n1,20\n", "No column holds a transcript"),
        ('id,transcript\nc1,"Agent: Hi\nc2,Agent: Bye\n', "line 2 has a quote"),
        ("id,transcript,Transcript\nc,Agent: Hi,Agent: Hello\n", "Two columns"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
        pytest.param("id,transcript\nc," + "x" * 21 * 2**20, "Line 2 is longer", id="long line"),
    ],
)
def test_a_bad_file_names_the_cause(fault, content, cause):
    assert cause in fault(content)


def test_other_columns_become_typed_facts_and_codes_stay_text(read):
    cells = ["12.5", "1,300", "$7", "-3", "No", "007", "+14155550132", "4012888888881882", "415 555 013", "1.2.3"]
    facts = [row.call.extracted["order_value"] for row in read(column("Order Value", *cells))]
    assert facts == [12.5, 1300, 7, -3, False, *cells[5:]]


@pytest.mark.parametrize(
    ("cells", "statuses", "outcomes"),
    [
        (["Completed", "in-progress", "Queued"], ["ended", "in progress", "ended"], [None, None, "Queued"]),
        (["Resolved", "In progress"], ["ended", "ended"], ["Resolved", "In progress"]),
    ],
)
def test_a_status_that_describes_the_outcome_does_not_stop_the_review(read, cells, statuses, outcomes):
    calls = [row.call for row in read(column("status", *cells))]
    assert ([call.status for call in calls], [call.extracted.get("status") for call in calls]) == (statuses, outcomes)


def test_calls_with_no_id_get_one_that_survives_reordering(read):
    first = [row.call.external_id for row in read("transcript\nAgent: Hi\nAgent: Bye\n")]
    again = [row.call.external_id for row in read("Transcript\nAI: Bye\nAI: Hi\n")]
    assert first == again[::-1]
    assert len(set(first)) == 2


def test_transcript_lines_may_carry_times_a_prompt_and_more_lines(read):
    [row] = read('id,transcript\nc,"System: Be kind.\n[00:01] Agent: We open\nat nine\nUser (0:05): Thanks"\n')
    assert [(turn.text, turn.start) for turn in row.call.turns] == [("We open\nat nine", 1), ("Thanks", 5)]
    assert row.call.instructions == "Be kind."


def test_progress_only_rises_and_ends_at_one():
    shares, file = [], io.BytesIO(column("duration", *["5"] * 50).encode())
    with read_files([("calls.csv", file)], FileMapping(), on_progress=shares.append):
        assert shares == sorted(shares)
        assert (len(set(shares)) > 10, shares[-1]) == (True, 1)


def test_an_accent_after_a_plain_start_is_read_as_utf_8_or_asked_about(read, asked, monkeypatch):
    monkeypatch.setattr(encodings, "BYTES_READ", CLEAN.index("é"))
    assert read(CLEAN.encode())[0].call.turns[0].text == "Café Noël."
    assert asked(CLEAN.encode("cp1252")) == ["encoding"]
