"""Calls and prompts that a platform fails to return."""

import pytest
from django.utils import timezone

from cohorts.calls.models import Call
from qaproject.workspaces.models import Notice
from scoring.intake.connections import inbox
from scoring.intake.connections.models import Arrival, Poll
from scoring.intake.connections.tasks import poll_connections, read_inbox
from tests.cohorts.platforms.payloads import CALLS, PROMPT, retell_call
from tests.cohorts.platforms.servers import serve
from tests.intake.connections.senders import deliver, next_beat, stored_ids
from tests.intake.connections.test_polling import ago

CALL_PATHS = {"retell": "get-call/", "elevenlabs": "conversations/", "dograh": "runs/"}
PROMPT_PATHS = {"retell": "get-agent", "elevenlabs": "agents/", "dograh": "versions"}


def retry():
    """Only the inbox runs, so nothing is found by listing it again."""
    Arrival.objects.exclude(due_at=None).update(due_at=timezone.now())
    read_inbox()


@pytest.mark.parametrize("status", [404, 503])
@pytest.mark.parametrize("source", CALL_PATHS)
def test_calls_that_fail_are_shown_and_fetched_again(connect, pages, source, status):
    with serve(source, [CALLS[source](number, ago(hours=number)) for number in range(1, 6)]) as server:
        address = connect(source, server=server).get_absolute_url()
        server.faults[CALL_PATHS[source]] = (status, {})
        poll_connections()
        retry()
        page = pages.get(address).text
        assert "5 calls not fetched yet" in page and "Calls missing" in page and "Working" not in page
        server.faults.clear()
        retry()
    assert stored_ids() == list("12345") and "Working" in pages.get(address).text
    assert all(PROMPT in call.instructions for call in Call.objects.all()) and not Arrival.objects.exists()


@pytest.mark.parametrize("source", PROMPT_PATHS)
def test_a_call_is_stored_without_its_prompt_which_then_follows(connect, pages, source):
    with serve(source, [CALLS[source](1, ago(hours=1))]) as server:
        address = connect(source, server=server).get_absolute_url()
        server.faults[PROMPT_PATHS[source]] = (503, {})
        poll_connections()
        retry()
        assert Call.objects.get().instructions == "" and "Prompts missing" in pages.get(address).text
        server.faults.clear()
        retry()
    assert PROMPT in Call.objects.get().instructions and "Working" in pages.get(address).text


def test_one_broken_call_holds_up_no_other_and_its_retries_end(connect, press):
    with serve("retell", [retell_call(name, ago(hours=2)) for name in ("broken", "late", "fine")]) as server:
        connection = connect("retell", server=server)
        server.faults = {"get-call/broken": (500, {}), "get-call/late": (404, {})}
        poll_connections()
        assert stored_ids() == ["fine"]
        del server.faults["get-call/late"]
        for _ in range(Arrival.backoff.max_tries + 1):
            retry()
        assert (stored_ids(), Arrival.objects.get().due_at) == (["fine", "late"], None)
        assert "HTTP 500" in Notice.objects.get().body
        server.faults.clear()
        press("replay", connection, kind="call")
        read_inbox()
    assert (stored_ids(), Notice.objects.count()) == (["broken", "fine", "late"], 0)


def test_a_prompt_that_is_refused_is_asked_for_only_a_while_and_can_be_given_up(connect, press):
    with serve("retell", [retell_call("c1", ago(hours=2))]) as server:
        connection = connect("retell", server=server)
        server.faults["get-agent"] = (403, {})
        assert "its prompt could not be fetched" in press("test", connection).text
        poll_connections()
        for _ in range(inbox.TRIES_AT_REFUSED_DETAILS):
            retry()
    assert Arrival.objects.get().due_at is None
    press("discard", connection, kind="details")
    assert (stored_ids(), Arrival.objects.count(), Notice.objects.count()) == (["c1"], 0, 0)


def test_a_webhook_with_a_key_gets_the_prompt_too(connect):
    with serve("retell", []) as server:
        deliver(connect("retell", "webhook", server=server), {"event": "call_ended", "call": retell_call()})
        read_inbox()
    assert Call.objects.get().instructions == PROMPT


def test_history_beyond_vapis_plan_takes_what_exists_and_says_so(connect, pages):
    with serve("vapi", [CALLS["vapi"](str(age), ago(days=age)) for age in (1, 13, 20)], plan_days=14) as server:
        address = connect("vapi", server=server, history_days=30).get_absolute_url()
        next_beat()
    page = pages.get(address).text
    assert (stored_ids(), Poll.objects.filter(is_history=True).exists()) == (["1", "13"], False)
    assert "keeps calls for 14 days" in page and "Working" in page
