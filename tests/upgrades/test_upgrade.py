"""What each release stored opens whole. `write_release.py` wrote the databases, which are never edited."""

import json
import lzma
import subprocess
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test import Client, override_settings
from django_celery_beat.models import PeriodicTask

from qaproject import schedule
from qaproject.celery import app
from qaproject.common.encryption import EncryptedTextField
from qaproject.local import postgres, schema, servers
from qaproject.workspaces.models import User
from scoring.insights.tasks import group_failures
from scoring.intake.connections.models import Connection
from tests.clients import signed_in
from tests.factories import a_call, settle

RELEASES = sorted(Path(__file__).with_name("releases").iterdir())
DATABASE = "upgraded"

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name, autouse=True)
def record(request, django_db_setup, django_db_blocker):
    """Points Django at the release's database, migrated. Returns what the release itself said of it."""
    record = json.loads(lzma.decompress((request.param / "record.json.xz").read_bytes()))
    with postgres.connect() as server:
        server.execute(f"DROP DATABASE IF EXISTS {DATABASE}")
        server.execute(f"CREATE DATABASE {DATABASE}")
    subprocess.run(
        [servers.program("psql"), "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", DATABASE],
        input=lzma.decompress((request.param / "database.sql.xz").read_bytes()),
        env=postgres.client_environment(),
        stdout=subprocess.DEVNULL,
        check=True,
    )
    usual = connection.settings_dict["NAME"]
    with override_settings(ENCRYPTION_KEYS=record["encryption_keys"]):
        try:
            with django_db_blocker.unblock():
                use_database(DATABASE)
                schema.migrate()
            yield record
        finally:
            with django_db_blocker.unblock():
                use_database(usual)


def use_database(name):
    connection.close()
    connection.settings_dict["NAME"] = name
    ContentType.objects.clear_cache()


class Api:
    def __init__(self, workspace):
        self.client = Client(headers={"Authorization": f"Bearer {workspace['key']}"})

    def get(self, path):
        reply = self.client.get(path)
        assert reply.status_code == 200, path
        return reply.getvalue().decode() if reply.streaming else reply.json()

    def cohort(self, name):
        return next(f"/qa/cohorts/{each['id']}" for each in self.get("/qa/cohorts")["results"] if each["name"] == name)


def differences(old, new, place):
    """New fields are fine."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from differences(old[key], new.get(key, "(missing)"), f"{place} .{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif old != new:
        yield f"{place}: {old!r:.200} became {new!r:.200}"


def compared_figures(comparison):
    moved = (each for kind in ("criteria", "steps", "tags") for each in comparison[kind])
    return {
        "verdict": comparison.get("pass_rate_verdict", comparison["verdict"]),
        "sides": [(comparison[side]["calls"], comparison[side]["pass_rate"]) for side in ("baseline", "candidate")],
        "moved": {each["name"]: (each["baseline"], each["candidate"]) for each in moved},
    }


def test_every_answer_of_the_api_is_unchanged(record, llm):
    changed = []
    for workspace in record["workspaces"].values():
        api = Api(workspace)
        assert len(workspace["answers"]) > 20
        for path, answer in workspace["answers"].items():
            now = api.get(path)
            if path.endswith("/accuracy") and now["later_calls"]:
                # These rates now leave out the calls that came after the last draw. What was labelled stays.
                counts = {name: answer["overall"][name] for name in ("labels", "misses", "false_alarms")}
                answer = {"labels": answer["labels"], "overall": counts}
            if "/compare?" in path:
                # All tests now share one error rate, so the ranges are wider and the summary says more.
                answer = compared_figures(answer)
                now = compared_figures(now)
            changed += differences(answer, now, path)
    assert not changed, "\n".join(changed[:20])


def test_the_pages_open(record):
    browser, cohort = signed_in(User.objects.get()), Api(record["workspaces"]["shop"]).cohort("Orders")
    for page in (cohort.removeprefix("/qa/"), cohort.removeprefix("/qa/") + "/calls", "alerts", "connections"):
        assert browser.get(f"/w/shop/{page}/").status_code == 200, page


def test_every_encrypted_value_is_readable(record):
    fields = [field for model in apps.get_models() for field in model._meta.concrete_fields]
    encrypted = [field for field in fields if isinstance(field, EncryptedTextField)]
    found = {value for field in encrypted for value in field.model._base_manager.values_list(field.name, flat=True)}
    assert {"vapi-key", "judge-key"} <= set(record["secrets"]) <= found


def test_a_connection_still_takes_deliveries_with_its_secret():
    stored = Connection.objects.get(name="Vapi deliveries")
    reply = Client().post(
        f"/hooks/{stored.pk}", {}, "application/json", headers={"X-Vapi-Secret": stored.webhook_secret}
    )
    assert reply.status_code == 200


def test_every_schedule_names_a_task_and_keeps_the_operators_edits(record):
    app.loader.import_default_modules()
    tasks = set(PeriodicTask.objects.values_list("task", flat=True))
    assert set(schedule.intervals()) <= tasks <= set(app.tasks)
    for edited in record["edited_schedules"]:
        entry = PeriodicTask.objects.get(pk=edited["id"])
        assert (str(entry.scheduler), entry.enabled) == (edited["when"], edited["enabled"])
        assert not PeriodicTask.objects.filter(task=entry.task).exclude(pk=entry.pk).exists()


def test_an_old_cohort_scores_a_new_call_and_counts_it_once(record, llm):
    api = Api(record["workspaces"]["shop"])
    cohort = api.cohort("Orders")
    before = api.get(f"{cohort}/overview")["counts"]

    assert api.client.post("/qa/calls", a_call("new"), "application/json").json()["created"] == 1
    settle()

    newest = api.get(f"{cohort}/results")["results"][0]
    assert (newest["call"]["external_id"], newest["status"], newest["judge"]) == ("new", "scored", "llm")
    assert len(llm.requests) == 1
    after = api.get(f"{cohort}/overview")["counts"]
    assert (after["scored"], after["pending"]) == (before["scored"] + 1, 0)


def test_a_call_that_was_waiting_is_scored(record):
    api = Api(record["workspaces"]["demo"])
    overview = api.cohort("Bookings") + "/overview"
    before = api.get(overview)["counts"]
    settle()
    after = api.get(overview)["counts"]
    assert (before["pending"], after["pending"], after["scored"]) == (1, 0, before["scored"] + 1)


def test_stored_results_get_themes_in_the_background(record):
    api = Api(record["workspaces"]["demo"])
    cohort = api.cohort("Bookings")
    assert api.get(f"{cohort}/themes")["waiting"]
    group_failures()
    found = api.get(f"{cohort}/themes")
    largest = found["results"][0]
    assert found["waiting"] is None
    assert len(api.get(f"{cohort}/results?page_size=500&theme={largest['id']}")["results"]) == largest["calls"] >= 3


def test_stored_calls_are_searched_by_every_word(record):
    api = Api(record["workspaces"]["shop"])
    results = api.cohort("Orders") + "/results?q="
    assert len(api.get(results + '"when do you"')["results"]) == 20
    assert api.get(results + '"do you when"')["results"] == []


def test_a_marks_note_begins_the_thread_and_viewers_still_see_it(record):
    api = Api(record["workspaces"]["shop"])
    reviewed = api.get(api.cohort("Orders") + "/results?reviewed=true")["results"]
    (marked,) = [each for each in reviewed if each["override_note"]]
    (comment,) = api.get(f"/qa/results/{marked['id']}/comments")["results"]
    assert (comment["text"], comment["author"]) == (marked["override_note"], marked["override_by"])
    assert comment["internal"] is False
    (entry,) = api.get(f"/qa/results/{marked['id']}/history")["results"]
    assert (entry["kind"], entry["verdict"], entry["created_at"]) == ("call", "fail", marked["override_at"])
    assert any(api.get(f"/qa/results/{each['id']}")["corrections"] for each in reviewed if not each["override"])
