import io
import json

import pytest
from django.core.management import CommandError, call_command

from cohorts.calls.models import Call


@pytest.fixture
def run(workspace, tmp_path):
    """Imports the files. Returns whether the command succeeded, and what it said."""

    def import_calls(files, *options):
        for name, content in files.items():
            (tmp_path / name).write_text(content)
        said, paths = io.StringIO(), [tmp_path / name for name in files]
        try:
            call_command("import_calls", *paths, *options, workspace=workspace.slug, stdout=said, stderr=said)
        except CommandError as error:
            return False, f"{said.getvalue()}{error}"
        return True, said.getvalue()

    return import_calls


def test_one_question_keeps_every_file_out_and_the_named_options_answer_it(run):
    files = {
        "a.csv": "id,date,transcript\na,2026-03-14,User: Hello\n",
        "b.csv": 'Ticket,date,duration,transcript\nT-1,02/03/2026 09:00,9000,"Maya: Good morning.\nTom: Hello."\n',
    }
    succeeded, said = run(files)
    options = ["--column call_id=Ticket", "--unit duration=ms", "--day-first", "--speaker Maya=agent"]
    assert not succeeded and all(option in said for option in options) and not Call.objects.exists()
    succeeded, said = run(files, *" ".join(options).split(), "--time-zone", "Asia/Tokyo", "--swap-speakers")
    call = Call.objects.get(external_id="T-1")
    assert succeeded and "a.csv: 1 created" in said and "b.csv: 1 created" in said
    assert (f"{call.started_at:%F %R}", call.duration_seconds, call.turns[0]["role"]) == (
        "2026-03-02 00:00",
        9,
        "caller",
    )


def test_a_second_file_with_the_same_ids_erases_nothing_and_a_third_import_adds_nothing(run):
    november, october = ({"calls.csv": f"id,date,transcript\n1,2026-{month}-21,User: Hi\n"} for month in (11, 10))
    run(november)
    assert "--replace" in run(october)[1]
    assert "1 created" in run(october, "--id-prefix", "oct-")[1]
    assert "1 unchanged" in run(october, "--id-prefix", "oct-")[1]
    assert {call.external_id: call.started_at.month for call in Call.objects.all()} == {"1": 11, "oct-1": 10}
    assert run(october, "--replace")[0] and Call.objects.get(external_id="1").started_at.month == 10


def test_a_rejected_row_is_named_and_undated_calls_are_owned_up_to(run):
    succeeded, said = run({"calls.csv": "id,transcript\nc1,User: Hello\nc2,Hello\n"})
    assert not succeeded and "calls.csv:3: The transcript starts" in said and "dated at their import: 1." in said
    assert Call.objects.count() == 1


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--column=id=Ticket", "is no field"),
        ("--speaker=Maya", "LABEL=ROLE"),
        ("--unit=duration=days", "is no unit"),
        ("--encoding=hex", "Unknown encoding"),
        ("--time-zone=IST", "Unknown time zone"),
        ("--date=0001-01-01", "No call is from"),
    ],
)
def test_a_bad_option_names_the_cause(run, option, cause):
    assert cause in run({"call.txt": "Agent: Hello."}, option)[1]


NAMELESS = 'date,duration,transcript\n2026-03-02 09:15,2,"Agent: Hello.\nUser: Hi."\n'


@pytest.mark.parametrize(
    ("options", "start", "seconds", "first"),
    [
        (["--time-zone", "Asia/Tokyo"], "00:15", 2, "agent"),
        (["--unit", "duration=min"], "09:15", 120, "agent"),
        (["--speaker", "Agent=caller", "--speaker", "User=agent"], "09:15", 2, "caller"),
    ],
)
def test_a_file_without_ids_that_is_read_with_other_choices_corrects_its_calls(run, options, start, seconds, first):
    run({"calls.csv": NAMELESS}, "--time-zone", "UTC", "--unit", "duration=s")
    choices = ["--time-zone", "UTC", *([] if "--unit" in options else ["--unit", "duration=s"]), *options]
    assert "0 created, 1 updated" in run({"renamed.csv": NAMELESS}, *choices)[1]
    call = Call.objects.get()
    assert (f"{call.started_at:%R}", call.duration_seconds, call.turns[0]["role"]) == (start, seconds, first)
    longer = f"{NAMELESS}2026-03-03 10:00,2,Agent: Goodbye.\n"
    assert "1 created, 0 updated, 1 unchanged" in run({"longer.csv": longer}, *choices)[1]


def test_calls_without_ids_that_say_the_same_stay_apart_when_read_again_without_the_other_files(run):
    calls = [{"date": f"2026-03-02 09:{minute}", "transcript": "Agent: Hello."} for minute in (15, 30, 45)]
    run({"first.json": json.dumps([calls[0]]), "second.json": json.dumps(calls[1:])}, "--time-zone", "UTC")
    before = dict(Call.objects.values_list("external_id", "started_at__minute"))
    assert "0 created, 2 updated" in run({"second.json": json.dumps(calls[1:])}, "--time-zone", "Asia/Tokyo")[1]
    assert len(before) == 3 and dict(Call.objects.values_list("external_id", "started_at__minute")) == before


def test_a_file_without_ids_whose_dates_are_read_the_other_way_asks_before_it_replaces(run):
    files = {"calls.csv": "date,transcript\n02/03/2026 09:15,User: Hello\n"}
    run(files, "--month-first")
    assert "--replace" in run(files, "--day-first")[1]
    run(files, "--day-first", "--replace")
    assert "1 unchanged" in run(files, "--day-first")[1] and Call.objects.get().started_at.month == 3
