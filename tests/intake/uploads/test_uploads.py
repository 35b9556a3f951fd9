import io
import json
import re
from datetime import UTC, datetime

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from cohorts.calls.models import Call
from qaproject.common import leases
from scoring.intake import file_import
from scoring.intake.uploads import staging, stored_file, worker
from scoring.intake.uploads.mapping_form import MappingForm
from scoring.intake.uploads.models import Piece, RejectedRow, SavedMapping, StagedCall, Upload
from scoring.intake.uploads.tasks import run_imports
from scoring.models import Result
from scoring.results.deletion import delete_calls
from tests.database_dump import everything_stored
from tests.factories import a_call, add_calls, add_cohort, settle

CARD = "4012888888881881"
TABLE = "call_id,started_at,transcript\nc1,2026-03-14 09:15,User: Hello\nc2,soon,User: Hi\nc3,,Agent: Bye\n"
DOUBTFUL = "call_id,started_at,transcript\nc1,02/03/2026 09:15,User: Hello\n"


@pytest.fixture
def send(pages, workspace, monkeypatch):
    monkeypatch.setattr(stored_file, "PIECE_BYTES", 700)

    def post(content, name="calls.csv", **fields):
        file = SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())
        reply = pages.post(reverse("imports", args=[workspace.slug]), {"file": file, "time_zone": "UTC"} | fields)
        return Upload.objects.latest("pk") if reply.status_code == 302 else reply

    return post


@pytest.fixture
def press(pages, workspace):
    def post(button, upload, **fields):
        pages.post(
            reverse(f"import-{button}", args=[workspace.slug, upload.pk]), {"revision": upload.revision} | fields
        )

    return post


@pytest.fixture
def choose(press):
    """Picks options by the words that the page shows: `choose(upload, {"Call id": "Ticket"})`."""

    def post(upload, wanted):
        upload.refresh_from_db()
        data = {}
        for control in MappingForm(upload=upload):
            if option := wanted.get(control.label):
                data[control.html_initial_name] = control.value()
                data[control.html_name] = next(
                    value for value, text in control.field.choices if text.startswith(option)
                )
        press("mapping", upload, **data)
        upload.refresh_from_db()

    return post


@pytest.fixture
def large_files(monkeypatch):
    """Every file is too large to be read while its page waits."""
    monkeypatch.setattr(staging, "GLANCE_ROWS", 2)


@pytest.fixture
def shown(pages):
    """Lets the worker run, and returns the upload's page."""

    def run_and_get(upload):
        run_imports()
        upload.refresh_from_db()
        return pages.get(upload.get_absolute_url()).text

    return run_and_get


def lines(count, **fields):
    return "".join(f"{json.dumps(a_call(f'c{number}', **fields))}\n" for number in range(count))


def stored_ids():
    return sorted(Call.objects.values_list("external_id", flat=True))


def nothing_is_left():
    return not (Piece.objects.exists() or StagedCall.objects.exists())


def time_passes():
    Upload.objects.exclude(due_at=None).update(due_at=timezone.now())


def test_a_file_is_previewed_with_its_rejected_rows_before_anything_is_imported(send, press, shown, pages, workspace):
    upload = send(TABLE, time_zone="Europe/Berlin")
    page = shown(upload)
    assert "Import 2 calls" in page and "Mar 14 2026, 09:15" in page and "is not a date" in page
    assert stored_ids() == [] and "No date was found for 1 call" in page
    press("start", upload)
    assert "See the calls" in shown(upload)
    assert (stored_ids(), upload.created, upload.rejected) == (["c1", "c3"], 2, 1) and nothing_is_left()
    assert Call.objects.get(external_id="c1").started_at == datetime(2026, 3, 14, 8, 15, tzinfo=UTC)
    report = pages.get(reverse("import-rejected", args=[workspace.slug, upload.pk])).getvalue().decode()
    assert report.splitlines()[1].startswith('3,"Column ""started_at""')


def test_a_file_without_ids_that_is_uploaded_again_in_another_zone_corrects_its_calls(send, press, shown):
    for zone in ("UTC", "Europe/Berlin"):
        shown(upload := send("started_at,transcript\n2026-03-14 09:15,User: Hello\n", time_zone=zone))
        press("start", upload)
        shown(upload)
    assert (upload.created, upload.updated) == (0, 1)
    assert Call.objects.get().started_at == datetime(2026, 3, 14, 8, 15, tzinfo=UTC)


@pytest.mark.parametrize(("first", "month"), [("2 March", 3), ("February 3", 2)])
def test_a_doubtful_date_is_asked_about(send, press, choose, shown, first, month):
    page = shown(upload := send(DOUBTFUL))
    assert "2 March" in page and "February 3" in page
    press("start", upload)
    choose(upload, {"02/03/2026 means": first})
    shown(upload)
    press("start", upload)
    shown(upload)
    assert Call.objects.get().started_at.month == month


def test_a_workbook_is_read_from_its_pieces(send, shown):
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["Call ID", "Transcript"], ["c1", "User: Hello"]):
        workbook.active.append(row)
    workbook.save(saved)
    assert "Import 1 call<" in shown(send(saved.getvalue(), "calls.xlsx"))


def test_an_import_goes_on_where_a_dead_worker_stopped_and_caps_weeks_fairly(
    send, press, workspace, monkeypatch, large_files
):
    for module in (file_import, worker):
        monkeypatch.setattr(module, "BATCH_CALLS", 7)
    add_cohort(workspace, weekly_max=5)
    upload = send(lines(30, started_at="2026-03-03T10:00:00Z"), "calls.jsonl")
    dead = leases.claim(Upload.objects.all())
    time_passes()
    run_imports()
    with pytest.raises(leases.LeaseLost):
        staging.Staging(dead).run()
    press("start", upload)
    worker.work_on_next()
    leases.claim(Upload.objects.all())
    run_imports()
    assert Call.objects.count() == 7
    time_passes()
    run_imports()
    settle()
    upload.refresh_from_db()
    assert (upload.stage, upload.found, upload.created, upload.unchanged) == ("done", 30, 30, 0)
    assert Result.objects.count() == 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("%PDF-1.7", "This is a PDF"),
        ("a,b\n1,2\n", "No column holds a transcript"),
        ("call_id,transcript\n", "holds no call"),
    ],
)
def test_a_file_with_no_calls_fails_with_its_cause(send, shown, content, cause):
    assert cause in shown(send(content)) and nothing_is_left()


def test_the_calls_before_a_break_can_be_imported(send, shown):
    page = shown(send(json.dumps([a_call("c1"), a_call("c2")], indent=1)[:-20], "calls.json"))
    assert "Not valid JSON after call 1" in page and "Import 1 call<" in page


def test_an_empty_or_too_large_file_is_refused(send, settings):
    settings.MAX_UPLOAD_BYTES = 50
    assert "too large" in send(TABLE).text and "is empty" in send("").text
    assert not Upload.objects.exists()


def test_a_file_that_crashes_the_reader_is_given_up(send, shown, monkeypatch):
    monkeypatch.setattr(staging, "read_files", lambda *_, **__: 1 / 0)
    upload = send(TABLE)
    for _ in range(Upload.backoff.max_tries):
        run_imports()
        time_passes()
    assert "An internal error" in shown(upload) and nothing_is_left()


def test_a_card_number_is_never_stored_or_shown_in_the_clear(send, press, shown):
    upload = send(f"call_id,transcript\nc1,User: My card is {CARD}\nc2,{CARD}\n", f"{CARD}.csv")
    seen = everything_stored() + shown(upload) + everything_stored()
    press("start", upload)
    seen += shown(upload) + everything_stored()
    assert "My card is [card number]" in seen and CARD not in seen


def test_what_a_workspace_chose_to_mask_is_in_no_example_cause_or_file_name(send, press, shown, workspace):
    workspace.mask_birth_dates = workspace.mask_phones = True
    workspace.save()
    born = "My date of birth is 4 May 1971."
    upload = send(f"call_id,transcript\nc1,User: {born}\nc2,{born}\n", "from 202-555-0147.csv")
    seen = shown(upload)
    press("start", upload)
    seen += shown(upload) + everything_stored()
    assert "[date of birth]" in seen and "May 1971" not in seen and "555-0147" not in seen


@pytest.mark.parametrize("read_first", [True, False])
def test_a_call_deleted_while_its_file_waits_is_taken_out_of_it(send, press, shown, workspace, large_files, read_first):
    [call] = add_calls(workspace, a_call("c1", started_at="2026-03-14T09:15:00Z", turns=[]))
    upload = send(TABLE)
    if read_first:
        run_imports()
    delete_calls(workspace=workspace, call_ids=[call.pk])
    run_imports()
    assert [staged.call.external_id for staged in StagedCall.objects.all()] == ["c3"] and not Piece.objects.exists()
    press("start", upload)
    shown(upload)
    assert stored_ids() == ["c3"]
    assert "Import 2 calls" in shown(send(TABLE))


@pytest.mark.parametrize("read_first", [True, False])
def test_an_unread_file_goes_when_a_call_is_deleted(send, shown, workspace, large_files, read_first):
    upload = send(DOUBTFUL)
    if read_first:
        run_imports()
    delete_calls(workspace=workspace, call_ids=[add_calls(workspace, a_call("c1"))[0].pk])
    assert "Upload the file again" in shown(upload) and nothing_is_left()


def test_calls_older_than_retention_are_rejected(send, shown, workspace):
    workspace.retention_days = 30
    workspace.save()
    assert "retention of 30 days" in shown(send(lines(1, started_at="2020-01-01T00:00:00Z"), "calls.jsonl"))


def test_nothing_outlasts_a_cancelled_or_forgotten_upload(send, press):
    uploads = [send(TABLE), send(DOUBTFUL), send(TABLE)]
    press("cancel", uploads[0])
    for _ in range(3):
        run_imports()
        time_passes()
    assert list(Upload.objects.values_list("stage", "due_at").distinct()) == [("cancelled", None)]
    assert nothing_is_left() and not RejectedRow.objects.exists() and stored_ids() == []


def test_a_worker_that_shuts_down_hands_the_file_back(send, shown, monkeypatch, large_files):
    upload = send(TABLE)
    with monkeypatch.context() as patch:
        patch.setattr(leases.stopping, "is_set", lambda: True)
        worker.work_on_next()
    assert not StagedCall.objects.filter(position__gte=0).exists()
    assert "Import 2 calls" in shown(upload)


def test_clearing_a_file_away_does_not_load_it(send, press):
    upload = send(TABLE)
    with CaptureQueriesContext(connection) as queries:
        press("cancel", upload)
    assert nothing_is_left() and not any('"content"' in query["sql"] for query in queries)


UNFAMILIAR = 'Ticket,Dauer,Log\nT-%s,84,"Maya: Good morning.\nTom: %s"\n'
ANSWERS = {"Call id": "Ticket", "Duration": "Dauer", "Maya": "The agent"}


def test_a_mapping_is_remembered_for_the_same_header_in_the_same_workspace(send, press, choose, shown, other_workspace):
    first = send(UNFAMILIAR % (1, "A table, please."))
    assert "Answer 4 questions" in shown(first)
    choose(first, ANSWERS)
    press("start", first)
    page = shown(second := send(UNFAMILIAR % (2, "A taxi, please.")))
    assert "As you chose for the last file" in page and "Import 1 call<" in page and stored_ids() == ["T-1"]
    assert SavedMapping.find(other_workspace, second.survey) is None
    press("mapping", second, reset="1")
    assert "Answer 4 questions" in shown(second)


def test_a_large_file_is_redrawn_at_once_and_imported_only_when_all_of_it_is_checked(
    send, press, choose, pages, large_files
):
    upload = send("id,transcript\n" + "".join(f"c{number},User: Hello {number}\n" for number in range(9)))
    press("mapping", upload, **{"swap_speakers": "on", "initial-swap_speakers": "False"})
    upload.refresh_from_db()
    page = pages.get(upload.get_absolute_url()).text
    assert re.search(r"<dt>\s*Agent", page) and "Import 9 calls" not in page
    press("start", upload)
    run_imports()
    assert stored_ids() == [] and "Import 9 calls" in pages.get(upload.get_absolute_url()).text


def test_a_page_that_showed_another_mapping_cannot_start_the_import(send, press, choose, shown):
    seen = (upload := send(TABLE)).revision
    choose(upload, {"Time zone": "Asia/Tokyo"})
    press("start", upload, revision=seen)
    assert "changed on another page" in shown(upload) and stored_ids() == []


def month(number, words):
    return f"id,date,transcript\n1,2026-{number}-21,User: {words}\n"


@pytest.mark.parametrize(("answer", "ids"), [("Keep both", ["1", "october-1"]), ("Replace", ["1"])])
def test_an_id_that_a_different_call_has_is_asked_about(send, press, choose, shown, workspace, answer, ids):
    add_cohort(workspace)
    press("start", send(month(11, "Do you deliver?")))
    run_imports()
    november = Call.objects.get()
    upload = send(month(10, "Cancel my order."), "October.csv")
    assert "already has the id of 1 call" in shown(upload)
    choose(upload, {"Ids that are taken": answer})
    press("start", upload)
    run_imports()
    assert stored_ids() == ids and Call.objects.get(external_id=ids[-1]).started_at.month == 10
    assert Result.objects.filter(call=november.pk).exists() is (answer == "Keep both")


def test_an_id_that_is_taken_after_the_preview_overwrites_nothing(send, press, shown):
    uploads = [send(month(11, "Do you deliver?")), send(month(10, "Cancel my order."))]
    for upload in uploads:
        press("start", upload)
        page = shown(upload)
    assert "has taken the id" in page and Call.objects.get().started_at.month == 11


def test_several_files_are_one_upload(send, pages, workspace, press, shown):
    files = [SimpleUploadedFile("call.txt", words) for words in (b"Agent: Hello.", b"Agent: Goodbye.", b"")]
    pages.post(reverse("imports", args=[workspace.slug]), {"file": files, "time_zone": "UTC"})
    page = shown(Upload.objects.get())
    assert "call.txt and 2 more" in page and "Import 2 calls" in page and "The file is empty" in page


def test_the_zone_defaults_to_the_one_that_the_pages_show(pages, workspace):
    pages.cookies["tz"] = "Asia/Tokyo"
    assert '"Asia/Tokyo" selected' in pages.get(reverse("imports", args=[workspace.slug])).text
