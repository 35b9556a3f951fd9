import errno

import pytest
from django.db import connection

from scoring.intake import api as calls_api
from scoring.review.cohort import index
from tests.factories import a_call


def failing_with(state):
    def fail(*args, **kwargs):
        with connection.cursor() as cursor:
            cursor.execute(f"DO $$ BEGIN RAISE EXCEPTION 'private words' USING ERRCODE = '{state}'; END $$")

    return fail


def no_space(*args, **kwargs):
    raise OSError(errno.ENOSPC, "private words")


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        (failing_with("53100"), 503, "the disk is full"),
        (no_space, 503, "the disk is full"),
        (failing_with("25006"), 503, "read-only"),
        (failing_with("57P01"), 503, "unreachable"),
        (failing_with("40P01"), 500, "internal error"),
    ],
)
def test_a_program_is_told_of_a_failure_in_json(api, monkeypatch, fault, status, cause):
    monkeypatch.setattr(calls_api, "receive_payloads", fault)
    api.raise_request_exception = False
    reply = api.post("/qa/calls", a_call())
    assert (reply.status_code, "Retry-After" in reply) == (status, status == 503)
    assert cause in reply.json()["detail"] and "private" not in reply.text


def test_a_browser_is_told_of_a_full_disk_in_words(pages, workspace, monkeypatch):
    monkeypatch.setattr(index, "render", no_space)
    pages.raise_request_exception = False
    for headers, kind in (({"Accept": "text/html"}, "text/html"), ({"HX-Request": "true"}, "text/plain")):
        reply = pages.get(f"/w/{workspace.slug}/", headers=headers, follow=True)
        assert reply.status_code == 503 and kind in reply["Content-Type"] and "the disk is full" in reply.text


@pytest.mark.parametrize(
    ("setting", "status"),
    [
        ("work_mem = '1GB'", "ok"),
        ("temp_file_limit = 0", "the database is out of resources"),
        ("transaction_read_only = on", "the database is read-only"),
    ],
)
def test_healthz_fails_when_the_database_cannot_write(db, client, setting, status):
    with connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL {setting}")
    reply = client.get("/healthz")
    assert (reply.json()["status"], reply.status_code) == (status, 200 if status == "ok" else 503)
