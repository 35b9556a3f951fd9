import json
from datetime import timedelta
from itertools import permutations

import pytest
from django.utils import timezone

from billing.models import UsageEntry
from cohorts.calls.models import Call
from qaproject.common import leases
from scoring.intake.connections import inbox
from scoring.intake.connections.models import Arrival
from scoring.intake.connections.tasks import read_inbox
from scoring.operations.tasks import apply_retention
from scoring.results.deletion import delete_calls
from tests.cohorts.platforms.payloads import CALLS, PROMPT, retell_call, vapi_report
from tests.cohorts.platforms.servers import serve
from tests.database_dump import everything_stored
from tests.factories import a_call, add_calls, add_cohort, settle
from tests.intake.connections.senders import deliver, next_beat, stored_ids

BODIES = {
    "retell": {"event": "call_analyzed", "call": retell_call()},
    "vapi": vapi_report(),
    "elevenlabs": {"type": "post_call_transcription", "data": CALLS["elevenlabs"]()},
    "livekit": CALLS["livekit"](),
    "messages": CALLS["messages"](),
}
CARD = "4012888888881881"
NOTICE = {"workflow_id": "5", "workflow_run_id": "1"}


def history(external_id="c1", words="Hello."):
    return {"external_id": external_id, "messages": [{"role": "user", "content": words}]}


@pytest.mark.parametrize("source", BODIES)
def test_only_a_verified_delivery_is_stored_and_a_worker_reads_it(connect, source):
    connection = connect(source, "webhook")
    assert deliver(connection, BODIES[source], secret="another").status_code == 401
    connection.refresh_from_db()
    assert connection.failing and not Arrival.objects.exists()

    assert deliver(connection, BODIES[source]).status_code == 200
    assert (Arrival.objects.count(), stored_ids()) == (1, [])
    read_inbox()
    connection.refresh_from_db()
    assert (Arrival.objects.count(), connection.last_call.external_id, connection.failing) == (0, "call_1", False)


def test_an_old_signature_an_unset_secret_and_a_huge_body_are_refused(connect, settings):
    assert deliver(connect("retell", "webhook"), BODIES["retell"], age=600).status_code == 401
    assert deliver(connect("elevenlabs", "webhook", webhook_secret=""), BODIES["elevenlabs"]).status_code == 401
    connection = connect("messages")
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    assert deliver(connection, history(words="word " * 200)).status_code == 413
    assert not Arrival.objects.exists()


@pytest.mark.parametrize("events", sorted(set(permutations(["call_ended", "call_ended", "call_analyzed"]))))
def test_events_in_any_order_make_one_call_with_its_analysis_and_one_charge(connect, workspace, events):
    connection = connect("retell", "webhook")
    add_cohort(workspace)
    for event in ("call_started", *events):
        analysis = {"call_summary": "Ready."} if event == "call_analyzed" else None
        deliver(connection, {"event": event, "call": retell_call(call_analysis=analysis)})
        read_inbox()
        settle()
    assert Call.objects.get().extracted["call_summary"] == "Ready."
    assert UsageEntry.objects.count() == 1


def test_a_card_number_is_never_stored_in_the_clear(connect):
    connection = connect("messages")
    deliver(connection, history(words=f"My card is {CARD}"))
    deliver(connection, history("c2") | {"extracted": CARD})
    deliver(connection, history(CARD) | {"messages": CARD})
    assert CARD not in everything_stored()
    read_inbox()
    assert Arrival.objects.count() == 2
    assert "My card is [card number]" in (stored := everything_stored()) and CARD not in stored
    assert connection.webhook_secret not in stored


def test_an_unreadable_delivery_is_kept_and_can_be_replayed(connect, press, pages, monkeypatch):
    connection = connect("messages")
    for body in (b'{"external_id": "c0", "mess', b"", b"\xff", history()):
        assert deliver(connection, body).status_code == 200
    with monkeypatch.context() as fault:
        fault.setattr(inbox, "read_payload", lambda *_: 1 / 0)
        for _ in range(Arrival.backoff.max_tries):
            next_beat()
    assert Arrival.objects.filter(due_at=None).count() == 4
    page = pages.get(connection.get_absolute_url()).text
    assert "4 unread deliveries" in page and "Not valid JSON at character" in page and "ZeroDivisionError" in page

    press("replay", connection)
    read_inbox()
    assert (stored_ids(), Arrival.objects.count()) == (["c1"], 3)
    press("discard", connection)
    assert not Arrival.objects.exists()


def test_a_delivery_that_a_dead_worker_had_claimed_is_read_after_its_lease(connect):
    deliver(connect("messages"), history())
    leases.claim(Arrival.objects.all())
    read_inbox()
    assert stored_ids() == []
    next_beat()
    assert stored_ids() == ["c1"]


def test_dograh_is_asked_for_the_run_until_it_is_finished(connect):
    with serve("dograh", [CALLS["dograh"](1, is_completed=False)]) as server:
        connection = connect("dograh", "webhook", server)
        deliver(connection, {"workflow_id": "5"}, headers={"X-Dograh-Workflow-Run-Id": "1"})
        assert server.requests == []
        read_inbox()
        assert "not finished" in Arrival.objects.get().error
        server.calls = [CALLS["dograh"](1)]
        next_beat()
    assert PROMPT in Call.objects.get().instructions


def test_while_dograh_is_down_one_notice_is_tried_and_the_rest_wait(connect):
    with serve("dograh", [CALLS["dograh"](number) for number in (1, 2, 3)]) as server:
        connection = connect("dograh", "webhook", server)
        for number in "123":
            deliver(connection, NOTICE | {"workflow_run_id": number})
        server.faults[""] = (503, {})
        read_inbox()
        assert len(server.requests) == 1
        server.faults.clear()
        next_beat()
    assert stored_ids() == ["1", "2", "3"]


def test_deleting_a_call_removes_its_deliveries_and_keeps_late_ones_out(connect, workspace):
    connection = connect("messages")
    broken = json.dumps(history("caf\u00e9")).encode()[:-3]
    for body in (history("caf\u00e9"), broken, broken.replace(b"caf", b"other")):
        deliver(connection, body)
    read_inbox()
    deliver(connection, history("caf\u00e9", "Not read yet."))
    delete_calls(workspace=workspace, call_ids=[Call.objects.get().pk])
    assert b"other" in Arrival.objects.get().body

    deliver(connection, history("caf\u00e9", "Late."))
    deliver(connection, broken)
    read_inbox()
    assert (stored_ids(), Arrival.objects.count()) == ([], 1)


def test_a_deleted_call_that_is_sent_again_on_purpose_takes_updates(connect, workspace):
    delete_calls(workspace=workspace, call_ids=[add_calls(workspace, a_call())[0].pk])
    add_calls(workspace, a_call())
    deliver(connect("messages"), {"external_id": "c1", "messages": [], "agent": "updated"})
    read_inbox()
    assert Call.objects.get().agent == "updated"


def test_unreadable_deliveries_go_with_retention_or_after_thirty_days(connect, workspace):
    connection = connect("messages")
    for days in (1, 10, 31):
        deliver(connection, b"{" * days)
        Arrival.objects.filter(size=days).update(received_at=timezone.now() - timedelta(days=days))
    read_inbox()
    read_inbox()
    assert sorted(Arrival.objects.values_list("size", flat=True)) == [1, 10]
    workspace.retention_days = 7
    workspace.save()
    apply_retention()
    assert Arrival.objects.get().size == 1
