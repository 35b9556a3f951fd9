import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from qaproject.workspaces.models import ApiKey, Role
from scoring.insights.tasks import group_failures
from scoring.operations.mcp.size import MAX_CHARACTERS, capped, size
from tests.clients import api_client, call_tool
from tests.factories import a_call, add_calls, add_cohort, result_of, settle


@pytest.fixture
def cohort(workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, *(a_call(n, "Yes?" if n < 3 else "Hello", agent_version=str(n % 2)) for n in range(12)))
    settle()
    group_failures()
    return cohort


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_goes_from_a_cohort_to_the_evidence(live_server, settings, workspace, cohort, pages, mode):
    settings.PUBLIC_URL = live_server.url
    _, token = ApiKey.issue(workspace=workspace, name="Assistant", role=Role.VIEWER)
    replies = {}

    async def converse():
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)
        async with (
            http,
            Client(streamable_http_client(f"{live_server.url}/mcp", http_client=http), mode=mode) as client,
        ):

            async def ask(tool, **arguments):
                reply = await client.call_tool(tool, arguments)
                assert not reply.is_error, reply.content
                replies[tool] = reply.structured_content
                return reply.structured_content

            listed = (await client.list_tools()).tools
            assert all(tool.annotations.read_only_hint for tool in listed)
            (chosen,) = (await ask("list_cohorts"))["cohorts"]
            failed = await ask("search_calls", cohort_id=chosen["id"], verdict="fail", reviewed=False)
            for tool in ("get_sheet", "read_turns"):
                await ask(tool, result_id=failed["calls"][0]["result_id"])
            for tool in ("get_overview", "list_themes", "list_questions"):
                await ask(tool, cohort_id=chosen["id"])
            await ask("compare_releases", cohort_id=chosen["id"], baseline="0", candidate="1")
            assert {tool.name for tool in listed} == replies.keys()

    # The browser tests may have left an event loop running in this thread.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, converse()).result()
    assert replies["get_overview"]["pass_rate"] == 75
    assert [call["failed"] for call in replies["search_calls"]["calls"]] == [["hello"]] * 3
    assert replies["get_sheet"]["criteria"][0]["verdict"] == "fail"
    assert replies["read_turns"]["turns"][0] == {"turn": 0, "role": "agent", "text": "Yes?"}
    assert replies["compare_releases"]["verdict"] == "not_enough_data"
    for reply in replies.values():
        assert pages.get(reply["url"].removeprefix(live_server.url)).status_code == 200


def test_a_theme_leads_to_its_calls(api, cohort):
    (theme,) = call_tool(api, "list_themes", cohort_id=str(cohort.pk))["themes"]
    found = call_tool(api, "search_calls", cohort_id=str(cohort.pk), theme=theme["id"])
    assert theme["calls"] == 3 and {call["external_id"] for call in found["calls"]} == {"0", "1", "2"}


def test_a_search_goes_on_from_its_cursor(api, cohort):
    first = call_tool(api, "search_calls", cohort_id=str(cohort.pk))
    rest = call_tool(api, "search_calls", cohort_id=str(cohort.pk), cursor=first["cursor"])
    assert len({call["external_id"] for call in first["calls"] + rest["calls"]}) == 12 and rest["cursor"] is None


def test_a_long_call_is_read_whole_in_capped_parts(api, workspace):
    cohort, words = add_cohort(workspace), ["word " * 30 + "end"] * 400
    add_calls(workspace, a_call(turns=[{"role": "agent", "text": text} for text in words]))
    read, turn = [], 0
    while turn is not None:
        part = call_tool(api, "read_turns", result_id=str(result_of(cohort).pk), first_turn=turn)
        assert size(part) <= MAX_CHARACTERS
        read, turn = read + part["turns"], part["next_turn"]
    assert [(each["turn"], each["text"]) for each in read] == list(enumerate(words))


@given(st.integers(0, 300), st.integers(0, 3000), st.integers(1, 4))
def test_any_reply_fits_and_says_if_it_was_cut(width, length, depth):
    part = {f"name {number}": "x" * length for number in range(width)}
    for _ in range(depth):
        part = {"first": [part], "second": [part]} if depth > 2 else [part] * 5
    reply = {"url": "u" * 500, "part": part}
    short = capped(reply)
    assert size(short) <= MAX_CHARACTERS and short["url"] == reply["url"]
    assert short == reply or "shortened" in short


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("get_overview", {"cohort_id": "Bookings"}, "`cohort_id` must be an id. From list_cohorts."),
        ("get_overview", {"agnet": "desk"}, "There is no argument 'agnet'"),
        ("get_overview", {"start_date": "last week"}, "Enter a valid date"),
        ("search_calls", {"q": ["a"]}, "`q` must be of type string"),
        ("search_calls", {"verdict": "maybe\x00"}, "is not one of the available choices"),
        ("compare_releases", {}, "Give two versions, or a date"),
    ],
)
def test_a_bad_argument_is_explained(api, workspace, tool, arguments, says):
    assert says in call_tool(api, tool, **{"cohort_id": str(add_cohort(workspace).pk), **arguments})


def test_the_server_has_the_limits_of_the_api(workspace, client, pages, settings):
    ping, api = {"jsonrpc": "2.0", "id": 1, "method": "ping"}, api_client(workspace)
    assert client.post("/mcp", ping, "application/json").status_code == 401
    assert pages.post("/mcp", ping, "application/json").status_code == 401
    assert api.post("/mcp", ping | {"padding": "x" * 70_000}).status_code == 413
    assert api.post("/mcp", ping, HTTP_ORIGIN="https://elsewhere.invalid").status_code == 403
    assert api.get("/mcp", HTTP_ACCEPT="text/event-stream").status_code == 405
    settings.API_REQUESTS_PER_MINUTE = 1
    assert 429 in {api.post("/mcp", ping).status_code for _ in range(3)}
    ApiKey.objects.update(revoked_at="2026-01-01T00:00:00Z")
    assert api.post("/mcp", ping).status_code == 401
