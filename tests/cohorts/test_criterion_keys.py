import pytest
from django.urls import reverse

from cohorts.models import Cohort
from qaproject.workspaces.models import Activity
from scoring.models import Evaluation
from scoring.pipeline import rescores
from scoring.pipeline.models import Job
from tests.cohorts.admin.forms import change_url, submit
from tests.factories import a_call, add_calls, add_cohort, change_cohort, says, settle


@pytest.fixture
def cohort(workspace):
    add_calls(workspace, a_call(1), a_call(2), a_call(3, "Yes?"))
    made = add_cohort(workspace)
    settle()
    return made


def key_of(cohort, name):
    return Cohort.objects.get(pk=cohort.pk).rubric.criterion(name).key


def test_a_rename_keeps_figures_labels_and_alerts_and_scores_nothing_again(api, cohort):
    url, key = f"/qa/cohorts/{cohort.pk}", key_of(cohort, "hello")
    audit = api.post(f"{url}/audits").data["id"]
    api.put(f"/qa/audits/{audit}", {"passed": True, "criteria": {"hello": "pass"}})
    watched = {"name": "A", "cohort": cohort.pk, "metric": "criterion_failure_count", "criterion": "hello"}
    alert = api.post("/qa/alerts", watched | {"comparator": "ge", "threshold": 1}).data["id"]

    renamed = api.patch(url, {"criteria": [says("hello") | {"key": key, "name": "Greets"}]}).data
    rescores.sweep()

    assert (renamed["rubric_version"], Job.objects.count(), Evaluation.objects.count()) == (1, 0, 3)
    (figures,) = api.get(f"{url}/overview").data["criteria"]
    assert (figures["name"], figures["key"], figures["passed"], figures["failed"]) == ("Greets", key, 2, 1)
    for asked in ("Greets", key):
        (failed,) = api.get(f"{url}/results", {"criterion": asked}).data["results"]
        assert failed["criteria"][0]["name"] == "Greets"
    accuracy = api.get(f"{url}/accuracy").data
    assert (accuracy["labels"], accuracy["criteria"][0]["labels"]) == (1, 1)
    assert api.get(f"/qa/alerts/{alert}").data["criterion"] == "Greets"


def test_the_form_renames_and_logs_as_the_api_does(pages, cohort):
    key, url = key_of(cohort, "hello"), change_url(cohort)
    before = set(Activity.objects.all())
    saved = submit(pages, url, criteria__0__name="Greets")
    assert saved.url == reverse("cohort", args=[cohort.workspace.slug, cohort.pk])
    assert (key_of(cohort, "Greets"), Cohort.objects.get().rubric_version) == (key, 1)
    assert [each.action for each in set(Activity.objects.all()) - before] == [
        "Renamed “hello” to “Greets” in “Bookings”"
    ]


def test_a_threshold_that_did_not_move_is_not_logged(cohort):
    change_cohort(cohort, pass_threshold=cohort.pass_threshold)
    assert not Activity.objects.filter(action__contains="threshold").exists()


def test_without_a_key_the_name_decides_even_after_a_removal(cohort):
    key = key_of(cohort, "hello")
    change_cohort(cohort, criteria=[says("bye")])
    change_cohort(cohort, criteria=[says("bye"), says("hello")])
    assert key_of(cohort, "hello") == key != key_of(cohort, "bye")


def test_a_new_criterion_may_take_a_name_that_was_given_up(cohort):
    key = key_of(cohort, "hello")
    change_cohort(cohort, criteria=[says("hello") | {"key": key, "name": "Greets"}])
    change_cohort(cohort, criteria=[says("hi") | {"name": "hello"}, says("hello") | {"name": "Greets"}])
    assert key_of(cohort, "Greets") == key != key_of(cohort, "hello")


def test_a_name_that_is_all_a_criterion_says_is_its_wording(workspace):
    cohort = add_cohort(workspace, criteria=[{"name": "Says hello"}])
    change_cohort(cohort, criteria=[{"name": "Says goodbye", "key": key_of(cohort, "Says hello")}])
    assert cohort.rubric_version == 2


def test_a_key_cannot_be_used_twice(api, cohort):
    twice = [says(word) | {"key": "k"} for word in ("a", "b")]
    assert "used twice" in str(api.patch(f"/qa/cohorts/{cohort.pk}", {"criteria": twice}).data)
