import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cohorts.changes import CohortChanges
from cohorts.models import Cohort
from qaproject.workspaces.models import Membership, Role
from scoring.models import Result
from scoring.review.cohort_files.definition import MAX_BYTES, definition_of
from tests.clients import api_client
from tests.factories import a_call, add_calls, add_cohort, says, settle

EVERYTHING = {
    "agents": ["desk"],
    "start_date": "2026-01-01",
    "min_duration_seconds": None,
    "extraction_filters": [{"field": "total", "operator": "ge", "value": 100}],
    "sample_rate": 12.5,
    "pass_threshold": 85,
    "context": "Café hours:\n9 to 5",
    "judge_model": "our-model",
    "step_review": {"enabled": False, "prompt": "Tag it."},
    "metrics": [{"name": "latency", "threshold": 60, "critical": True}],
    "criteria": [says("hello", weight=2), {"name": "Kind", "examples": {"pass": ["Glad to help."], "fail": []}}],
}


@pytest.fixture
def cohort(api):
    return Cohort.objects.get(pk=api.post("/qa/cohorts", {"name": "Desk", **EVERYTHING}).json()["id"])


def upload(pages, content, **fields):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return pages.post("/w/clinic/cohorts/import/", {"file": SimpleUploadedFile("a.json", content), **fields})


def test_a_file_comes_back_byte_for_byte_through_another_workspace(api, pages, cohort, other_workspace):
    exported = api.get(f"/qa/cohorts/{cohort.pk}/export")
    assert "desk.cohort.json" in exported["Content-Disposition"] and "Café" in exported.text
    assert pages.get(f"/w/clinic/cohorts/{cohort.pk}/export/").content == exported.content
    unlisted = set(CohortChanges.__annotations__) - exported.json().keys()
    assert unlisted == {"enabled", "step_review_enabled", "step_prompt"} and "id" not in exported.json()

    other = api_client(other_workspace)
    made = other.post("/qa/cohorts/import", exported.json())
    assert made.status_code == 201 and made.json()["enabled"]
    assert other.get(f"/qa/cohorts/{made.json()['id']}/export").content == exported.content
    again = other.post("/qa/cohorts/import", exported.json())
    assert (again.status_code, again.json()["id"], again.json()["rubric_version"]) == (200, made.json()["id"], 1)


def test_a_replacement_resets_what_the_file_leaves_out_and_keeps_keys_and_state(api, cohort):
    keys = dict(cohort.criteria.values_list("name", "key"))
    api.patch(f"/qa/cohorts/{cohort.pk}", {"enabled": False})
    criteria = [says("hello", key="from-elsewhere"), {"name": "Renamed", "key": keys["Kind"]}]
    now = api.post("/qa/cohorts/import", {"name": "Desk", "criteria": criteria}).json()
    assert [each["key"] for each in now["criteria"]] == [keys["hello"], keys["Kind"]]
    assert (now["enabled"], now["agents"], now["metrics"], now["pass_threshold"]) == (False, [], [], 70)


def test_an_uploaded_cohort_charges_nothing_and_replaces_only_when_asked(pages, workspace):
    add_calls(workspace, a_call())
    definition = {"name": "Desk", "enabled": True, "criteria": [says("hello")]}
    reply = upload(pages, json.dumps(definition).encode("utf-16"))
    settle()
    cohort = Cohort.objects.get()
    assert reply.url == f"/admin/cohorts/cohort/{cohort.pk}/change/" and not Result.objects.exists()

    assert "already has a cohort named" in upload(pages, definition | {"pass_threshold": 90}).text
    assert Cohort.objects.get().pass_threshold == 70
    reply = upload(pages, definition | {"pass_threshold": 90}, replace="on")
    assert "Changed: pass_threshold." in pages.get(reply.url).text
    upload(pages, definition, name="Second")
    assert Cohort.objects.count() == 2


def test_a_bad_file_is_refused_with_its_cause(pages):
    for content, cause in [
        (b'{\n"name": "A",\n<<<<<<< HEAD', "Line 3"),
        (b'{"name": "A", "name": "B"}', "is given twice"),
        (b"[]", "one JSON object"),
        (b"[" * 100_000, "not a cohort file"),
        (b"\x89PNG\xff\xfe", "not a cohort file"),
        (b" " * (MAX_BYTES + 1), "may hold 5 MB"),
        ({"name": "A", "treshold": 1}, "treshold: There is no such field."),
        ({"name": "A", "criteria": [says("a"), says("b", weight=-1)]}, "criteria.1.weight: "),
        (
            {"name": "A", "start_date": "2026-02-01", "end_date": "2026-01-01"},
            "before",
        ),
    ]:
        assert cause in upload(pages, content).text, cause
    assert not Cohort.objects.exists()


def test_a_cohort_is_copied_only_to_where_the_user_is_an_admin(pages, owner, cohort, other_workspace):
    url, form = f"/w/clinic/cohorts/{cohort.pk}/copy/", {"to": other_workspace.pk}
    membership = Membership.objects.create(workspace=other_workspace, user=owner, role=Role.REVIEWER)
    assert "Select a valid choice" in pages.post(url, form).text and "Airline</option>" not in pages.get(url).text

    membership.role = Role.ADMIN
    membership.save()
    assert "Airline has had no call from" in pages.post(url, form, follow=True).text
    copy = other_workspace.cohort_set.get()
    assert definition_of(copy) == definition_of(cohort) | {"judge_model": ""}
    assert not copy.enabled and copy.sample_key != cohort.sample_key
    assert {each.workspace for each in copy.criteria.all()} == {other_workspace}


def test_a_cohort_is_duplicated_under_another_name(pages, workspace):
    cohort = add_cohort(workspace)
    pages.post(f"/w/clinic/cohorts/{cohort.pk}/copy/", {"to": workspace.pk, "name": "Trial"})
    assert definition_of(Cohort.objects.get(name="Trial")) == definition_of(cohort) | {"name": "Trial"}
