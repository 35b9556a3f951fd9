import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from billing.models import UsageEntry
from scoring.accuracy.teaching import encodings, examples
from scoring.accuracy.teaching.models import Encoding
from scoring.accuracy.teaching.runs import teach_some
from scoring.judge.embedding import ModelUnavailable
from scoring.results.deletion import delete_calls, delete_cohort, purge_some
from tests.accuracy.teaching.cohorts import (
    PARKING,
    add_numbered,
    correct,
    judged,
    label,
    parking_cohort,
    state,
    taught,
    work,
)
from tests.cohorts.admin.forms import change_url, filled
from tests.factories import add_cohort, change_cohort, result_of, says
from tests.html import url_of, words

NEW = range(20, 40)


@pytest.fixture
def cohort(workspace, api):
    cohort = parking_cohort(workspace, 40, criteria=[PARKING, says("clinic", weight=0.1)])
    correct(api, cohort, range(20))
    return cohort


def test_corrections_teach_a_new_version_that_can_be_undone(api, pages, workspace, cohort):
    before = state(api, cohort)
    assert [(each["state"], each["new_examples"]) for each in before["criteria"]] == [("untaught", 20), ("rule", 0)]
    assert set(judged(cohort, NEW)) == {"unsure"}
    assert api.post(f"/qa/cohorts/{cohort.pk}/teach").json()["pending"]

    after = taught(api, cohort)

    parking, (teaching,) = after["criteria"][0], after["teachings"]
    assert (after["pending"], parking["state"], parking["new_examples"]) == (False, "taught", 0)
    assert parking["held_out"]["right"] >= 16
    assert (teaching["state"], teaching["changes"]) == ("in_use", {"Parking": "learned from 20 calls"})
    assert judged(cohort, NEW[::2]).count("pass") >= 9 and judged(cohort, NEW[1::2]).count("fail") >= 8
    assert result_of(cohort, 20).judge_version == after["judge_version"] != before["judge_version"]
    assert UsageEntry.objects.count() == 40
    assert "Adopted, not yet proven" in words(pages.get(url_of("teach", cohort)))
    assert len(taught(api, cohort)["teachings"]) == 1

    for _ in range(2):
        assert api.post(f"/qa/teachings/{teaching['id']}/undo").json()["state"] == "undone"
    work()
    assert state(api, cohort)["judge_version"] == before["judge_version"]
    assert set(judged(cohort, NEW)) == {"unsure"}


def test_versions_are_undone_newest_first_and_a_criterion_can_be_forgotten(api, cohort):
    first = taught(api, cohort)
    forgotten = api.post(f"/qa/cohorts/{cohort.pk}/forget", {"criterion": "Parking"}).json()
    assert forgotten["criteria"][0]["state"] == "untaught"

    newer, older = (f"/qa/teachings/{each['id']}/undo" for each in forgotten["teachings"])
    assert "Undo that first" in api.post(older).text
    api.post(newer)
    assert state(api, cohort)["judge_version"] == first["judge_version"]


def test_a_teaching_outlives_a_name_and_lapses_with_the_wording_or_the_model(api, cohort, settings):
    key, version = cohort.rubric.key_of("Parking"), taught(api, cohort)["judge_version"]

    change_cohort(cohort, criteria=[PARKING | {"key": key, "name": "Cars"}])
    assert state(api, cohort)["judge_version"] == version
    change_cohort(cohort, criteria=[{"key": key, "name": "Cars", "description": "The agent never mentions a car"}])
    assert [(each["state"], each["examples"]) for each in state(api, cohort)["criteria"]] == [("lapsed", 0)]
    change_cohort(cohort, criteria=[PARKING | {"key": key}])
    assert state(api, cohort)["judge_version"] == version
    settings.EMBEDDING_MODEL = "/another/model"
    assert [(each["state"], each["examples"]) for each in state(api, cohort)["criteria"]] == [("lapsed", 20)]


def test_the_cohort_form_warns_before_a_teaching_lapses(api, pages, workspace, cohort):
    teaching, url = taught(api, cohort)["teachings"][0], reverse("draft-methods", args=[workspace.slug])

    assert "as it was taught" in pages.post(url, filled(pages, change_url(cohort))).text
    assert "lapses" in pages.post(url, filled(pages, change_url(cohort), criteria__0__description="Other words")).text
    change_cohort(cohort, criteria=[PARKING | {"description": "Other words"}])
    assert "changes nothing" in api.post(f"/qa/teachings/{teaching['id']}/replay").text


def test_a_rare_verdict_is_not_crowded_out(cohort, api, monkeypatch):
    monkeypatch.setattr(examples, "MOST_OF_A_VERDICT", 4)
    correct(api, cohort, NEW[::2])

    (found,) = examples.examples_of(cohort, cohort.rubric.criteria[:1]).values()

    assert [each.result_id for each in found] == [result_of(cohort, n).pk for n in (13, 15, 17, 19, 32, 34, 36, 38)]


def test_withdrawn_verdicts_are_unlearned_but_deleted_calls_are_not(api, workspace, cohort):
    version = taught(api, cohort)["judge_version"]
    delete_calls(workspace=workspace, call_ids=[result_of(cohort, n).call_id for n in range(16)])

    kept = taught(api, cohort)
    assert (kept["judge_version"], Encoding.objects.count()) == (version, 4)
    assert "have been deleted" in kept["criteria"][0]["note"]

    correct(api, cohort, NEW)
    assert taught(api, cohort)["judge_version"] != version
    for n in range(16, 38):
        api.patch(f"/qa/results/{result_of(cohort, n).pk}", {"criteria": {"Parking": None}})
    (parking, _) = taught(api, cohort)["criteria"]
    assert parking["state"] == "untaught" and "at least 3 calls" in parking["note"]


def test_the_replay_leaves_out_calls_that_taught(api, pages, cohort):
    label(cohort, range(16, 40))
    correct(api, cohort, [38, 39])

    found = taught(api, cohort)

    assert (found["criteria"][0]["examples"], found["criteria"][0]["kept_for_the_test"]) == (20, 2)
    teaching = api.get(f"/qa/teachings/{found['teachings'][0]['id']}").json()
    replay, line = teaching["replay"], teaching["replay"]["lines"][1]
    assert (teaching["outcome"], replay["calls"], replay["taught_calls"]) == ("better", 20, 4)
    assert {call["external_id"] for call in replay["fixed"]} <= set(map(str, NEW))
    assert (line["name"], line["before"]["unsure"], line["fixed"]) == ("Parking", 20, len(replay["fixed"]))
    accuracy = api.get(f"/qa/cohorts/{cohort.pk}/accuracy").json()
    assert (accuracy["labels_that_taught"], accuracy["overall"]["labels"]) == (4, 20)
    page = words(pages.get(f"/w/{cohort.workspace.slug}/teachings/{teaching['id']}/"))
    assert "Agreement with reviewers rose" in page and "having taught the judge: 4 calls" in page


def test_a_teaching_that_contradicts_the_labels_is_worse(api, cohort):
    taught(api, cohort)
    label(cohort, NEW)
    correct(api, cohort, range(20), reverse=True)

    worse, first = taught(api, cohort)["teachings"]

    replay = api.get(f"/qa/teachings/{worse['id']}").json()["replay"]
    after = replay["lines"][1]["after"]
    assert (worse["outcome"], first["outcome"]) == ("worse", "unproven")
    assert after["misses"] >= 8 and after["false_alarms"] >= 8 and len(replay["broken"]) >= 16
    assert api.post(f"/qa/teachings/{first['id']}/replay").json()["outcome"] is None
    work()
    assert state(api, cohort)["teachings"][1]["outcome"] == "better"


def test_teaching_reads_no_more_in_a_larger_cohort_and_embeds_a_call_once(api, workspace, cohort, monkeypatch):
    encoded, encode = [], encodings.encode
    monkeypatch.setattr(encodings, "encode", lambda pieces, model: encoded.append(pieces) or encode(pieces, model))

    def queries():
        api.post(f"/qa/cohorts/{cohort.pk}/forget", {"criterion": "Parking"})
        api.post(f"/qa/cohorts/{cohort.pk}/teach")
        with CaptureQueriesContext(connection) as made:
            teach_some()
        return len(made)

    queries()
    few = queries()
    add_numbered(workspace, range(40, 100))
    assert (queries(), len(encoded)) == (few, 20)


def test_a_missing_model_is_reported_and_teaches_nothing(api, cohort, monkeypatch):
    def unavailable():
        raise ModelUnavailable("The model is away.")

    monkeypatch.setattr(encodings, "sentence_model", unavailable)
    found = taught(api, cohort)
    assert (found["pending"], found["error"], found["teachings"]) == (True, "The model is away.", [])

    monkeypatch.undo()
    assert (taught(api, cohort)["error"], len(state(api, cohort)["teachings"])) == ("", 1)


def test_a_taught_cohort_can_be_deleted(api, cohort):
    label(cohort, NEW)
    taught(api, cohort)
    delete_cohort(cohort=cohort, actor="Test")
    while purge_some():
        pass
    assert not type(cohort).with_deleting.exists()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "rules decide every criterion"),
        ({"criteria": ["hello"]}, "A rule decides"),
        ({"criteria": ["x"]}, "no criterion"),
    ],
)
def test_what_cannot_be_taught_is_refused(api, workspace, body, cause):
    refusal = api.post(f"/qa/cohorts/{add_cohort(workspace).pk}/teach", body)
    assert refusal.status_code == 400 and cause in refusal.text
