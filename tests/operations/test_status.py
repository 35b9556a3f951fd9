from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from qaproject.workspaces.models import ApiKey, Role, User
from scoring.pipeline.models import Heartbeat, Job
from scoring.pipeline.tasks import sweep
from tests.clients import signed_in
from tests.factories import a_call, add_calls, add_cohort, settle
from tests.fake_llm import Behaviour


@pytest.fixture
def operator(db):
    return signed_in(User.objects.create_superuser("operator@example.com"))


def metric(client, name, **labels):
    samples = [
        each for family in text_string_to_metric_families(client.get("/metrics").text) for each in family.samples
    ]
    [value] = [each.value for each in samples if each.name == name and labels.items() <= each.labels.items()]
    return value


def test_status_and_metrics_are_for_operators_only(client, pages, operator, workspace, settings):
    assert [each.get("/status/").status_code for each in (client, pages, operator)] == [302, 403, 200]
    assert [each.get("/metrics").status_code for each in (client, pages, operator)] == [401, 401, 200]

    def scrape(token):
        return client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code

    assert scrape("") == 401
    settings.METRICS_TOKEN = "scraper"
    _, key = ApiKey.issue(workspace=workspace, name="Test", role=Role.ADMIN)
    assert [scrape(token) for token in ("scraper", "scrapér", key)] == [200, 401, 401]


def test_the_queues_depth_and_age_are_shown(operator, workspace):
    add_cohort(workspace)
    add_calls(workspace, a_call(1), a_call(2))
    Job.objects.update(due_at=timezone.now() - timedelta(hours=1))
    assert metric(operator, "callqa_queue_jobs", lane="live", state="waiting") == 2
    assert metric(operator, "callqa_queue_oldest_seconds", lane="live") >= 3600


def test_a_silent_worker_or_beat_is_shown(operator):
    Heartbeat.record("worker one")
    sweep()
    assert metric(operator, "callqa_workers_alive") == metric(operator, "callqa_beat_alive") == 1
    Heartbeat.objects.update(at=timezone.now() - timedelta(minutes=10))
    assert metric(operator, "callqa_workers_alive") == metric(operator, "callqa_beat_alive") == 0
    assert "Nothing is being scored" in operator.get("/status/").text


def test_judge_errors_and_latency_are_shown_without_a_call_or_key(operator, workspace, llm):
    add_cohort(workspace, criteria=[{"name": "Kind", "description": "Is kind"}])
    llm.script.append(Behaviour(status=500))
    add_calls(workspace, a_call("private-1"), a_call("private-2"))
    settle()
    assert metric(operator, "callqa_judge_failures_total") == 1
    assert metric(operator, "callqa_judge_request_seconds_count") == 2
    assert metric(operator, "callqa_judge_request_seconds_sum") > 0
    shown = operator.get("/status/").text + operator.get("/metrics").text
    assert "500" in shown and "private-" not in shown and "operator-key" not in shown
