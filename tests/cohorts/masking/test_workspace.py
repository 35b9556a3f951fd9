"""Masking as a workspace meets it: on the way in, and in what reviewers type."""

from django.urls import reverse

from cohorts.calls.models import Call
from tests.database_dump import everything_stored
from tests.factories import a_call, add_calls, add_cohort, result_of, settle

TAKING_A_CODE = [{"role": "agent", "text": "Hello, your CVV please?"}, {"role": "caller", "text": "(inaudible)"}]


def test_a_note_is_masked_by_the_workspaces_choices(api, workspace):
    workspace.mask_birth_dates = True
    workspace.save()
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    settle()
    note = "Repeated card 4012 8888 8888 1882, cvv 737, and DOB 3/23/1985 aloud. Order 55012 was fine."
    sheet = api.patch(f"/qa/results/{result_of(cohort).pk}", {"override": "fail", "note": note}).json()
    assert sheet["override_note"] == (
        "Repeated card [card number], cvv [security code], and DOB [date of birth] aloud. Order 55012 was fine."
    )
    assert "4012 8888" not in everything_stored()


def test_a_correction_is_masked_in_the_light_of_its_call(api, workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call(turns=TAKING_A_CODE))
    settle()
    api.put(f"/qa/results/{result_of(cohort).pk}/wer-corrections", {"corrections": [{"turn": 1, "text": "It's 737"}]})
    assert Call.objects.get().corrections.get().text == "It's [security code]"


def test_search_holds_nothing_that_was_masked(workspace):
    add_calls(workspace, a_call(agent_says="I have your card, 4012 8888 8888 1881."))
    assert "8888" not in Call.objects.get().words


def test_an_admin_turns_on_the_masking_of_birth_dates(pages, api, workspace):
    url = reverse("workspace-settings", args=[workspace.slug])
    assert "Mask dates of birth" in pages.get(url).text
    api.post("/qa/calls", a_call("before", "You were born on May 5, 1980."))
    pages.post(url, {"name": workspace.name, "time_zone": "UTC", "mask_birth_dates": "on"})
    api.post("/qa/calls", a_call("after", "You were born on May 5, 1980."))
    said = {call.external_id: call.turns[0]["text"] for call in Call.objects.all()}
    assert said == {"before": "You were born on May 5, 1980.", "after": "You were born on [date of birth]."}
