from playwright.sync_api import expect

from cohorts.calls.models import Call
from scoring.intake.uploads.tasks import run_imports

TABLE = b"call_id,started_at,transcript\nc1,02/03/2026 09:15,User: Is my bike ready?\nc2,soon,User: Hello\n"


def test_a_file_goes_from_upload_through_the_date_question_to_imported(page, workspace):
    def press_and_let_the_worker_run(name):
        page.get_by_role("button", name=name).click()
        expect(page.get_by_label("Progress")).to_be_visible()
        run_imports()

    page.goto(f"/w/{workspace.slug}/imports/")
    page.get_by_label("File", exact=True).set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": TABLE})
    press_and_let_the_worker_run("Upload and preview")
    press_and_let_the_worker_run("The day: 2 March")
    expect(page.get_by_text("Is my bike ready?")).to_be_visible()
    expect(page.get_by_text("is not a date")).to_be_visible()
    press_and_let_the_worker_run("Import 1 call")
    expect(page.get_by_role("link", name="See the calls")).to_be_visible()
    assert Call.objects.get().started_at.month == 3
