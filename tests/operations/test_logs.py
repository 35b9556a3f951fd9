import logging

import pytest
from django.db import IntegrityError, transaction

from qaproject.logs import PrivateFormatter
from qaproject.workspaces.models import User
from scoring.intake import api as calls_api
from scoring.operations.retention import expiry
from scoring.operations.tasks import apply_retention
from scoring.pipeline import work
from tests.factories import a_call, add_calls, add_cohort, settle
from tests.fake_llm import Behaviour

PRIVATE = "quokka"


@pytest.fixture
def log(caplog):
    """Reads the log as an operator would, having checked that it holds nothing private."""
    caplog.handler.setFormatter(PrivateFormatter())

    def read():
        assert PRIVATE not in caplog.text
        return caplog.text

    return read


def fail(*args, **kwargs):
    raise ValueError(PRIVATE)


def test_the_product_logs_in_the_private_format():
    assert any(isinstance(handler.formatter, PrivateFormatter) for handler in logging.getLogger().handlers)


def test_a_failed_request_is_logged_by_its_route_and_place(api, log, monkeypatch):
    monkeypatch.setattr(calls_api, "receive_payloads", fail)
    api.raise_request_exception = False
    assert api.post("/qa/calls?source=retell", a_call(agent_says=PRIVATE)).status_code == 500
    assert "request failed with 500: qa/calls" in log() and "retell" not in log()
    assert "in fail" in log() and "ValueError" in log()


def test_a_request_that_fails_before_routing_does_not_log_its_path(client, log):
    assert client.get(f"/join/{PRIVATE}/", headers={"Host": "wrong.example.com"}).status_code == 400
    assert "DisallowedHost" in log()


def test_a_failed_task_is_logged_by_name(log, monkeypatch):
    monkeypatch.setattr(expiry, "expire_some", fail)
    apply_retention.apply()
    assert "task failed: scoring.operations.tasks.apply_retention" in log()


def test_a_database_error_does_not_log_the_row(db, log):
    User.objects.create(email=PRIVATE)
    try:
        with transaction.atomic():
            User.objects.create(email=PRIVATE)
    except IntegrityError as error:
        logging.getLogger("library").exception("Saving failed: %s", error)
        logging.getLogger("library").error(error)
    assert "UniqueViolation" in log()


def test_a_bad_reply_and_a_crash_in_scoring_log_no_transcript(workspace, llm, log, monkeypatch):
    add_cohort(workspace, criteria=[{"name": "Kind", "description": "Is kind"}])
    llm.usual = Behaviour(content=PRIVATE)
    monkeypatch.setattr(work, "evaluate", fail)
    add_calls(workspace, a_call(agent_says=PRIVATE))
    settle()
    assert "could not be scored" in log() and "operator-key" not in log()
