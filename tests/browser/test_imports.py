import io

import openpyxl
import pytest
from playwright.sync_api import expect

from cohorts.calls.models import Call
from scoring.intake.uploads import staging
from scoring.intake.uploads.tasks import run_imports

SHEET = [
    ["Vorgang", "Wann", "Dauer", "Filiale", "Gespräch"],
    ["V1043", "02/03/2026 09:15", 84, "Nord", "Agent: Radhaus, guten Tag.\nKunde: Ist mein Rad fertig?"],
    ["V1077", "bald", 40, "Süd", "Agent: Radhaus, guten Tag.\nKunde: Wann öffnen Sie?"],
    ["V1090", "03/03/2026 10:00", 61, "Nord", "Agent: Radhaus, guten Tag.\nKunde: Haben Sie Helme?"],
]


@pytest.fixture
def upload(page, workspace):
    def send(name, content):
        page.goto(f"/w/{workspace.slug}/imports/")
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        page.get_by_label("File", exact=True).set_input_files(file)
        page.get_by_role("button", name="Upload and preview").click()
        return page.get_by_role("region", name="First calls")

    return send


def import_all(page, button):
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("heading", name="Importing", exact=True)).to_be_visible()
    run_imports()
    expect(page.get_by_role("link", name="See the calls")).to_be_visible()


def test_an_unfamiliar_spreadsheet_is_mapped_and_the_mapping_remembered(page, upload):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in SHEET:
        book.active.append(row)
    book.save(saved)
    calls = upload("März.xlsx", saved.getvalue())
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    answers = {"Call id": "Vorgang (suggested)", "Call's start": "Wann (suggested)", "Duration": "Dauer (suggested)"}
    for left, (label, option) in zip((4, 3, 2), answers.items(), strict=True):
        expect(page.get_by_text(f"Answer {left} questions")).to_be_visible()
        page.get_by_label(label, exact=True).select_option(label=option)
    expect(page.get_by_text("Answer 1 question")).to_be_visible()
    page.get_by_label("02/03/2026 means").select_option(label="February 3")
    expect(calls).to_contain_text("Feb 3 2026, 09:15")
    page.get_by_label("02/03/2026 means").select_option(label="2 March")
    expect(calls).to_contain_text("Mar 2 2026, 09:15")
    expect(page.get_by_text("is not a date")).to_be_visible()
    import_all(page, "Import 2 calls")
    call = Call.objects.get(external_id="V1043")
    assert (call.started_at.month, call.duration_seconds, call.extracted) == (3, 84, {"filiale": "Nord"})

    upload("April.xlsx", saved.getvalue())
    expect(page.get_by_text("As you chose for the last file")).to_be_visible()
    page.get_by_role("button", name="Start over").click()
    expect(page.get_by_text("Answer 4 questions")).to_be_visible()


def test_named_speakers_are_mapped_while_a_worker_checks_the_rest_of_the_file(page, upload, monkeypatch):
    monkeypatch.setattr(staging, "GLANCE_ROWS", 2)
    text = "".join(
        f"Call {number}\n\nTom: Is bike {number} ready?\nMaya: It is.\nTom: Good.\n\n" for number in (1, 2, 3)
    )
    calls = upload("calls.txt", text.encode())
    expect(calls.get_by_role("term").first).to_have_text("Agent")
    page.get_by_label("Maya").select_option(label="The agent")
    expect(calls.get_by_role("term").first).to_have_text("Caller")
    # The progress is redrawn meanwhile.
    with page.expect_response("**/?form=1"):
        pass
    run_imports()
    import_all(page, "Import 3 calls")
    assert {tuple(turn["role"] for turn in call.turns) for call in Call.objects.all()} == {
        ("caller", "agent", "caller")
    }
