"""A warehouse that follows `updated_since` ends with just what a full listing holds."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from cohorts import rereadings
from cohorts.calls.models import Deletion
from qaproject.common import change_times
from scoring.models import Result
from scoring.results import sync
from scoring.results.deletion import delete_calls, delete_cohort, purge_some
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, says, settle


class Warehouse:
    """With `by_rows`, it starts each sync from the greatest `updated_at` that it holds."""

    def __init__(self, api, path, by_rows=False):
        self.api, self.path, self.by_rows, self.since, self.rows = api, path, by_rows, "1970-01-01T00:00:00Z", {}

    def sync(self, between_pages=lambda: None):
        """Returns the external ids of what came."""
        url, came = f"{self.path}?page_size=2&updated_since={self.since}", []
        while url:
            page = self.api.get(url).json()
            came, url = came + page["results"], page["next"]
            between_pages()
        self.rows |= {row.get("id"): row for row in came}
        latest = max((row["updated_at"] for row in came), default=self.since)
        self.since = latest if self.by_rows else page["next_updated_since"]
        return {row.get("call", row).get("external_id") for row in came}

    def is_current(self):
        def plain(rows):
            return {row["id"]: row | {"updated_at": None} for row in rows}

        return plain(self.rows.values()) == plain(self.api.get(self.path).json()["results"])


@pytest.fixture
def cohort(workspace):
    """Calls 0, 1 and 2 score 0, 50 and 100."""
    cohort = add_cohort(workspace, criteria=[says("hello"), says("thanks")])
    add_calls(workspace, *(a_call(n, words) for n, words in enumerate(["Yes?", "Hello", "Hello, thanks"])))
    settle()
    return cohort


@pytest.fixture
def results(api, cohort):
    warehouse = Warehouse(api, f"/qa/cohorts/{cohort.pk}/results")
    assert warehouse.sync() == {"0", "1", "2"}
    return warehouse


def test_each_kind_of_change_sends_just_the_results_that_it_altered(api, workspace, cohort, results):
    sheet, keys = f"/qa/results/{result_of(cohort, 0).pk}", [each.key for each in cohort.rubric.criteria]
    renamed = [says("hello", key=keys[0]) | {"name": "Greets"}, says("thanks", key=keys[1])]
    for change, altered in [
        (lambda: None, ""),
        (lambda: Result.objects.update(themes_due=False), ""),
        (lambda: api.patch(sheet, {"override": "fail"}), "0"),
        (lambda: api.patch(sheet, {"criteria": {"hello": {"verdict": "not_applicable"}}}), "0"),
        (lambda: change_cohort(cohort, pass_threshold=50), "1"),
        (lambda: change_cohort(cohort, name="Desk"), ""),
        (lambda: Result.objects.filter(weighted_score=100).update(chance=0.5), "2"),
        (lambda: add_calls(workspace, a_call(2, "Hello, thanks", agent_version="2")), "2"),
        (lambda: add_calls(workspace, a_call(3)), "3"),
        (settle, "23"),
        (lambda: change_cohort(cohort, criteria=renamed), "0123"),
        (
            lambda: (
                change_cohort(cohort, criteria=[*renamed, says("bye")]),
                api.post(f"/qa/cohorts/{cohort.pk}/rescore", {"apply": True}),
                settle(),
            ),
            "0123",
        ),
    ]:
        change()
        assert results.sync() == set(altered) and results.is_current()


def test_many_moves_of_the_threshold_lose_none(cohort, results, monkeypatch):
    monkeypatch.setattr(rereadings, "MOST_KEPT", 2)
    for threshold in (50, 40, 30, 20):
        change_cohort(cohort, pass_threshold=threshold)
    assert "1" in results.sync() and results.is_current() and len(cohort.rereadings) == 2


@pytest.mark.parametrize("few", [1, 100])
def test_a_call_comes_again_when_its_facts_or_its_results_change(api, workspace, cohort, monkeypatch, few):
    monkeypatch.setattr(sync, "FEW_CHANGES", few)
    calls = Warehouse(api, "/qa/calls")
    assert (calls.sync(), calls.sync()) == ({"0", "1", "2"}, set())
    api.patch(f"/qa/calls/{result_of(cohort, 0).call_id}", {"extracted": {"booked": True}})
    api.patch(f"/qa/results/{result_of(cohort, 1).pk}", {"tags": {"DEAD_AIR": True}})
    assert calls.sync() == {"0", "1"} and calls.is_current()
    delete_cohort(cohort=cohort, actor="Test")
    purge_some()
    assert calls.sync() == {"0", "1", "2"} and calls.is_current()


@pytest.mark.parametrize("by_rows", [False, True])
def test_a_change_to_a_page_already_read_comes_next_time(cohort, results, by_rows):
    results.by_rows, results.since = by_rows, "1970-01-01"
    changes = iter(["2", "0"])
    results.sync(lambda: [Result.objects.filter(call__external_id=n).update(chance=0.5) for n in changes])
    assert "2" in results.sync() and results.is_current()


@pytest.mark.parametrize("by_rows", [False, True])
def test_a_transaction_that_commits_late_is_not_missed(transactional_db, cohort, results, monkeypatch, by_rows):
    monkeypatch.setattr(change_times, "WAIT_SECONDS", 0)
    results.by_rows, written, read = by_rows, threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            Result.objects.filter(call__external_id="0").update(chance=0.5)
            written.set()
            read.wait(30)
        connection.close()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(write_slowly)
        written.wait(30)
        Result.objects.filter(call__external_id="1").update(chance=0.5)
        first = results.sync()
        read.set()
    assert first == {"1"} and "0" in results.sync() and results.is_current()


def test_deletions_are_listed_for_ninety_days(api, workspace, cohort):
    result, since = result_of(cohort, 0), timezone.now().isoformat()
    delete_calls(workspace=workspace, call_ids=[result.call_id])
    gone = api.get(f"/qa/deletions?updated_since={since}").json()["results"]
    assert {(each["call_id"], each["result_id"]) for each in gone} == {
        (str(result.call_id), None),
        (str(result.call_id), str(result.pk)),
    }
    assert not sync.forget_some_deletions()
    Deletion.objects.update(deleted_at=F("deleted_at") - timedelta(days=91))
    assert sync.forget_some_deletions() and api.get("/qa/deletions").json()["results"] == []


@pytest.mark.parametrize("moment", ["yesterday", "0001-01-01T00:00:00%2B14:00", "2026-13-01"])
def test_a_time_that_is_none_is_refused(api, moment):
    assert "updated_since" in api.get(f"/qa/calls?updated_since={moment}").json()
