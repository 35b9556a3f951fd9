import json
import socket
from datetime import timedelta

import httpx2
import pytest

from cohorts.calls.platforms import dograh
from cohorts.calls.platforms.history import BadKey, Outage, PullError, RateLimited
from cohorts.calls.platforms.sources import SOURCES, read_payload
from tests.cohorts.platforms.payloads import CALLS, PROMPT, START
from tests.cohorts.platforms.servers import APIS, serve

every_api = pytest.mark.parametrize("source", APIS)
LIVE = {"call_status": "ongoing", "status": "in-progress", "is_completed": False}


def connect(source, url, key="test-key"):
    return httpx2.Client(base_url=url, headers=SOURCES[source].pull.headers(key), trust_env=False, verify=False)


def pull_all(source, server, since=START, key="test-key"):
    pages, cursor = [], None
    with connect(source, server.url, key) as client:
        while not pages or cursor:
            pages.append(SOURCES[source].pull.fetch_page(client, since=since, cursor=cursor))
            cursor = json.loads(json.dumps(pages[-1].next_cursor))
    return [read_payload(payload, source) for page in pages for payload in page.payloads], pages


def minute(number):
    return START + timedelta(minutes=number)


@every_api
def test_every_call_since_the_start_arrives_once_across_stored_cursors(source):
    with serve(source, [CALLS[source](number, minute(number)) for number in range(1, 41)]) as server:
        calls, pages = pull_all(source, server, since=minute(10))
    assert sorted(int(call.external_id) for call in calls) == list(range(10, 41))
    assert len(pages) == 2
    assert all(PROMPT in call.instructions and "draft" not in call.instructions and call.has_speech for call in calls)


@every_api
def test_a_live_call_is_left_for_later_and_holds_the_next_poll_back(source):
    with serve(source, [CALLS[source](1, minute(1), **LIVE), CALLS[source](2, minute(2))]) as server:
        calls, [page] = pull_all(source, server)
    assert [call.external_id for call in calls] == ["2"]
    assert page.oldest_unfinished == minute(1)


@pytest.mark.parametrize(
    ("source", "path"), [("retell", "get-agent"), ("elevenlabs", "agents"), ("dograh", "versions")]
)
def test_the_prompt_is_asked_for_once_and_its_failure_loses_no_call(source, path):
    with serve(source, [CALLS[source](number) for number in (1, 2, 3)]) as server:
        server.faults[path] = (500, {})
        calls, _ = pull_all(source, server)
    assert [call.instructions for call in calls] == ["", "", ""]
    assert sum(path in request for request in server.requests) == 1


@every_api
def test_a_wrong_key_is_named_without_showing_it(source):
    with serve(source, []) as server, pytest.raises(BadKey) as raised:
        pull_all(source, server, key="wrong-key")
    assert "wrong-key" not in str(raised.value)


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("soon", None)])
def test_a_rate_limit_says_how_long_to_wait(header, seconds):
    with serve("vapi", []) as server, pytest.raises(RateLimited) as raised:
        server.faults[""] = (429, {"Retry-After": header})
        pull_all("vapi", server)
    assert raised.value.retry_after == seconds


def test_a_failing_call_request_fails_the_page_but_a_deleted_call_does_not():
    with serve("retell", [CALLS["retell"]("gone"), CALLS["retell"]("kept")]) as server:
        server.faults["gone"] = (404, {})
        assert [call.external_id for call in pull_all("retell", server)[0]] == ["kept"]
        server.faults["gone"] = (503, {})
        with pytest.raises(Outage):
            pull_all("retell", server)


def test_no_connection_is_an_outage():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with connect("vapi", f"http://127.0.0.1:{reserved.getsockname()[1]}") as client, pytest.raises(Outage):
            SOURCES["vapi"].pull.fetch_page(client, since=START)


@every_api
def test_a_reply_of_another_shape_is_not_taken_for_no_calls(source):
    with serve(source, []) as server, pytest.raises(PullError, match="base URL"):
        server.faults[""] = (200, {})
        pull_all(source, server)


@pytest.mark.parametrize("call_id", ["..", "a/b?c#d"])
def test_an_id_stays_one_path_segment(call_id):
    with serve("retell", [CALLS["retell"](call_id)]) as server:
        assert [call.external_id for call in pull_all("retell", server)[0]] == [call_id]


def test_vapi_pages_past_a_campaign_created_in_one_instant():
    with serve("vapi", [CALLS["vapi"](str(number), minute(min(number, 1))) for number in range(70)]) as server:
        calls, _ = pull_all("vapi", server)
    assert sorted(int(call.external_id) for call in calls) == list(range(70))


def test_dograh_walks_every_workflow_and_fetches_an_announced_run():
    with serve("dograh", [CALLS["dograh"](1), CALLS["dograh"](2, workflow_id=6)]) as server:
        assert [call.agent for call in pull_all("dograh", server)[0]] == ["5", "6"]
        with connect("dograh", server.url) as client:
            run = dograh.fetch_run(client, dograh.Notice("6", "2"))
    assert PROMPT in read_payload(run, "dograh").instructions
