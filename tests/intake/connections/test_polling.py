from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from cohorts.calls.models import Call
from qaproject.common import leases
from qaproject.workspaces.models import Notice
from scoring.intake.connections import inbox, polls
from scoring.intake.connections.models import Arrival, Connection, Poll
from scoring.intake.connections.tasks import poll_connections
from scoring.intake.models import DeletedCall
from scoring.operations.tasks import apply_retention
from scoring.results.deletion import delete_calls
from tests.cohorts.platforms.payloads import CALLS, retell_call
from tests.cohorts.platforms.servers import APIS, serve
from tests.cohorts.platforms.test_pulling import LIVE
from tests.intake.connections.senders import next_beat, stored_ids


def ago(**length):
    return timezone.now().replace(microsecond=0) - timedelta(**length)


def let_pass(**length):
    """Moves what CallQA has stored into the past."""
    span = timedelta(**length)
    Poll.objects.update(since=F("since") - span, covered_until=F("covered_until") - span)
    Call.objects.update(received_at=F("received_at") - span)


@pytest.mark.parametrize("source", APIS)
def test_history_comes_in_pages_and_new_calls_follow(connect, source):
    calls = [CALLS[source](number, ago(hours=number)) for number in range(1, 31)]
    with serve(source, [*calls, CALLS[source](99, ago(days=8))]) as server:
        connection = connect(source, server=server)
        poll_connections()
        assert stored_ids() == sorted(map(str, range(1, 31)))
        assert Connection.objects.get().last_call.external_id == "1"
        server.calls.append(CALLS[source](50, ago(minutes=10)))
        next_beat()
        next_beat()
    connection.refresh_from_db()
    assert (connection.calls_received, connection.last_call.external_id) == (31, "50")
    assert [poll.is_history for poll in Poll.objects.all()] == [False]


def test_a_new_call_does_not_wait_for_history(connect):
    calls = [retell_call(f"old-{number}", ago(hours=number)) for number in range(1, 61)]
    with serve("retell", [*calls, retell_call("new", ago(minutes=1))]) as server:
        connect("retell", server=server)
        polls.poll_next()
        polls.poll_next()
    assert "new" in stored_ids() and len(stored_ids()) == 26


def test_a_call_longer_than_the_overlap_arrives_and_so_does_its_late_analysis(connect):
    started = ago(hours=2)
    ended = {"duration_ms": 2 * 3600 * 1000, "call_analysis": None}
    with serve("retell", [retell_call("long", started, call_status="ongoing")]) as server:
        connect("retell", server=server, history_days=0)
        let_pass(hours=2)
        poll_connections()
        server.calls = [retell_call("long", started, **ended)]
        next_beat()
        assert Call.objects.get().extracted.get("call_summary") is None
        server.calls[0]["call_analysis"] = {"call_summary": "Late."}
        next_beat()
    assert Call.objects.get().extracted["call_summary"] == "Late."


def test_a_call_that_never_ends_holds_the_poll_back_only_so_long(connect):
    with serve("retell", [retell_call("stuck", ago(hours=20), call_status="ongoing")]) as server:
        connect("retell", server=server, history_days=0)
        let_pass(hours=24)
        poll_connections()
    assert ago(hours=7) < Poll.objects.get().since < ago(hours=6)


def read_inbox_now():
    Arrival.objects.exclude(due_at=None).update(due_at=timezone.now())
    while inbox.read_next():
        pass


@pytest.mark.parametrize("source", APIS)
@pytest.mark.parametrize("history_days", [0, 7])
def test_a_call_that_ends_after_the_polls_have_passed_it_arrives(connect, pages, source, history_days):
    started = ago(hours=1 if history_days else 20)
    with serve(source, [CALLS[source](1, started, **LIVE)]) as server:
        connection = connect(source, server=server, history_days=history_days)
        if not history_days:
            let_pass(hours=24)
        poll_connections()
        read_inbox_now()
        page = pages.get(connection.get_absolute_url()).text
        assert "1 call not ended yet" in page and "Calls missing" not in page
        server.calls = [CALLS[source](1, started)]
        read_inbox_now()
    assert (stored_ids(), Arrival.objects.count(), Notice.objects.count()) == (["1"], 0, 0)


def test_a_call_that_never_ends_is_given_up_quietly_and_stays_listed(connect):
    stuck = [retell_call(f"stuck-{days}", ago(days=days), call_status="ongoing") for days in (1, 20)]
    with serve("retell", stuck) as server:
        connect("retell", server=server, history_days=30)
        poll_connections()
        Arrival.objects.update(received_at=ago(days=8))
        read_inbox_now()
    assert Arrival.objects.values_list("external_id", "due_at").get() == ("stuck-1", None)
    assert not Notice.objects.exists() and not Connection.objects.get().last_error


def test_a_vapi_call_scheduled_days_ahead_arrives_when_it_is_made(connect):
    call = CALLS["vapi"]("1", ago(minutes=1), createdAt=ago(days=3).isoformat(), updatedAt=ago().isoformat())
    with serve("vapi", [call]) as server:
        connect("vapi", server=server, history_days=0)
        poll_connections()
    assert stored_ids() == ["1"]


def test_the_overlap_does_not_fetch_a_settled_call_again(connect):
    with serve("retell", [retell_call("c1", ago(minutes=1))]) as server:
        connect("retell", server=server, history_days=0)
        poll_connections()
        let_pass(minutes=6)
        next_beat()
        server.requests.clear()
        next_beat()
    assert server.requests == ["/v3/list-calls"]


def test_failures_back_off_tell_the_admins_and_lose_nothing(connect):
    with serve("retell", [retell_call("c1", ago(minutes=1))]) as server:
        connection = connect("retell", server=server, history_days=0)
        server.faults["list-calls"], waits = (503, {}), []
        for _ in range(polls.FAILURES_BEFORE_TELLING):
            next_beat()
            waits.append(Poll.objects.get().due_at - timezone.now())
        assert waits == sorted(waits) and waits[-1] > timedelta(minutes=7)
        assert connection.failing and "HTTP 503" in Notice.objects.get().body
        server.faults.clear()
        next_beat()
    assert (stored_ids(), connection.failing, Notice.objects.count()) == (["c1"], False, 0)


def test_a_rate_limit_is_waited_out(connect):
    with serve("vapi", []) as server:
        connect("vapi", server=server, history_days=0)
        server.faults[""] = (429, {"Retry-After": "3600"})
        poll_connections()
        poll_connections()
    assert len(server.requests) == 1
    assert Poll.objects.get().due_at > ago(minutes=-59)


def test_a_second_worker_leaves_a_claimed_poll_alone_and_a_late_page_is_dropped(connect):
    with serve("retell", [retell_call("c1", ago(minutes=1))]) as server:
        connect("retell", server=server, history_days=0)
        slow = leases.claim(Poll.objects.all())
        assert not polls.poll_next()
        next_beat()
        place, server.calls = Poll.objects.values().get(), [retell_call("stale", ago(minutes=1))]
        with pytest.raises(leases.LeaseLost):
            polls._fetch(slow)
    assert (stored_ids(), Poll.objects.values().get()) == (["c1"], place)


def test_one_unreadable_call_is_kept_once_and_does_not_stop_the_rest(connect):
    calls = [retell_call("bad", ago(minutes=2), transcript_with_tool_calls="text"), retell_call("c1", ago(minutes=1))]
    with serve("retell", calls) as server:
        connect("retell", server=server)
        next_beat()
        next_beat()
    assert stored_ids() == ["c1"]
    assert "Must be a list" in Arrival.objects.get().error


@pytest.mark.parametrize("source", ["retell", "vapi"])
def test_neither_the_overlap_nor_history_brings_back_a_deleted_call(connect, workspace, source):
    with serve(source, [CALLS[source](name, ago(minutes=1)) for name in ("gone", "kept")]) as server:
        connect(source, server=server)
        poll_connections()
        delete_calls(workspace=workspace, call_ids=[Call.objects.get(external_id="gone").pk])
        connect(source, server=server)
        next_beat()
    assert stored_ids() == ["kept"]


def test_an_expired_call_stays_away_without_a_mark(connect, workspace):
    with serve("retell", [retell_call("old", ago(days=3)), retell_call("new", ago(hours=1))]) as server:
        connect("retell", server=server)
        poll_connections()
        workspace.retention_days = 2
        workspace.save()
        apply_retention()
        let_pass(days=4)
        next_beat()
    assert (stored_ids(), DeletedCall.objects.count()) == (["new"], 0)


def test_a_paused_connection_asks_nothing_and_catches_up_when_resumed(connect, press):
    with serve("retell", [retell_call("c1", ago(hours=3))]) as server:
        connection = connect("retell", server=server, history_days=0)
        press("pause", connection, paused="true")
        let_pass(hours=4)
        next_beat()
        assert server.requests == []
        press("pause", connection, paused="false")
        poll_connections()
    assert stored_ids() == ["c1"]


def test_an_address_that_is_no_longer_allowed_gets_no_request(connect, settings):
    with serve("vapi", []) as server:
        connection = connect("vapi", server=server)
        settings.OUTBOUND_ALLOW = []
        poll_connections()
    connection.refresh_from_db()
    assert server.requests == [] and "private address" in connection.last_error
