import json
import socket
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx2
import pytest

from cohorts.calls.platforms.api import BadKey, NotFound, Outage, PlatformApi, PullError, RateLimited
from cohorts.calls.platforms.sources import SOURCES, read_payload
from tests.cohorts.platforms.payloads import CALLS, PROMPT, START
from tests.cohorts.platforms.servers import APIS, serve

every_api = pytest.mark.parametrize("source", APIS)
LIVE = {"call_status": "ongoing", "status": "in-progress", "is_completed": False}


@contextmanager
def connect(source, url, key="test-key"):
    with httpx2.Client(base_url=url, trust_env=False, verify=False) as client:
        yield PlatformApi(client, SOURCES[source].pull.headers(key))


def fetch_all(source, server, since=START, key="test-key"):
    pull, fetched, pages, cursor = SOURCES[source].pull, [], [], None
    with connect(source, server.url, key) as api:
        while not pages or cursor:
            pages.append(pull.list_page(api, since, cursor))
            fetched += pull.fetch(api, pages[-1].calls)
            cursor = json.loads(json.dumps(pages[-1].next_cursor))
    return fetched, pages


def pull_all(source, server, **options):
    fetched, pages = fetch_all(source, server, **options)
    return [read_payload(each.payload, source) for each in fetched], pages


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
    assert {ref.id: start for ref, start in page.unfinished.items()} == {"1": minute(1)}


@pytest.mark.parametrize(
    ("source", "path"), [("retell", "get-agent"), ("elevenlabs", "agents"), ("dograh", "versions")]
)
def test_the_prompt_is_asked_for_once_and_its_failure_loses_no_call(source, path):
    with serve(source, [CALLS[source](number) for number in (1, 2, 3)]) as server:
        server.faults[path] = (500, {})
        fetched, _ = fetch_all(source, server)
    assert [(bool(each.payload), type(each.fault)) for each in fetched] == [(True, Outage)] * 3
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


def test_a_call_that_fails_is_named_and_an_outage_is_not_asked_about_every_call():
    with serve("retell", [CALLS["retell"](name) for name in ("gone", "kept", *"123456")]) as server:
        server.faults = {"gone": (404, {})} | {f"get-call/{number}": (503, {}) for number in range(1, 7)}
        fetched, _ = fetch_all("retell", server)
    assert [type(each.fault) for each in fetched if not each.payload] == [NotFound, *[Outage] * 6]
    assert sum("get-call" in request for request in server.requests) == 5


def test_no_connection_is_an_outage():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with connect("vapi", f"http://127.0.0.1:{reserved.getsockname()[1]}") as api, pytest.raises(Outage):
            SOURCES["vapi"].pull.list_page(api, START)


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


@pytest.mark.parametrize("days", [14, 7])
def test_vapi_gives_what_its_plan_keeps(days):
    now = datetime.now(UTC)
    calls = [CALLS["vapi"](str(age), now - timedelta(days=age, hours=1)) for age in range(20)]
    with serve("vapi", calls, plan_days=days) as server:
        found, [page] = pull_all("vapi", server, since=now - timedelta(days=30))
    assert (len(found), page.kept_days) == (days, days)


def test_dograh_walks_every_workflow_and_names_it():
    with serve("dograh", [CALLS["dograh"](1), CALLS["dograh"](2, workflow_id=6)]) as server:
        calls, _ = pull_all("dograh", server)
    assert [(call.agent, call.metadata["agent_name"]) for call in calls] == [("5", "Shop"), ("6", "Shop")]


def test_retell_adds_defaults_components_and_passages_and_sends_no_key_to_a_link():
    def node(name, **more):
        return {"name": name, "instruction": {"text": f"Do the {name} step."}, **more}

    with serve("retell", []) as server:
        links = {"knowledge_base_retrieved_contents_url": f"{server.url}/public/kb.txt"}
        server.calls = [CALLS["retell"](retell_llm_dynamic_variables={"name": "Ines"}, **links)]
        server.replies = {
            "/get-agent/agent_shop": {"response_engine": {"conversation_flow_id": "f", "version": 2}},
            "/get-conversation-flow/f": {
                "global_prompt": PROMPT,
                "default_dynamic_variables": {"name": "there", "fee": "$20"},
                "nodes": [node("main"), {"component_type": "shared", "component_id": "s"}],
                "components": [{"nodes": [node("local")]}],
            },
            "/get-conversation-flow-component/s": {"nodes": [node("shared")]},
            "/public/kb.txt": b"Open at nine.\nOpen at nine.",
        }
        [call], _ = pull_all("retell", server)
    assert call.metadata["variables"] == {"name": "Ines", "fee": "$20"}
    assert all(f"Do the {name} step." in call.instructions for name in ("main", "local", "shared"))
    assert call.instructions.count("Open at nine.") == 1 and "/public/kb.txt" not in server.keyed


def test_elevenlabs_adds_node_prompts_procedures_documents_and_passages():
    payload = CALLS["elevenlabs"](branch_id="b")
    payload["transcript"][2]["rag_retrieval_info"] = {"chunks": [{"document_id": "d", "chunk_id": "c"}]}
    payload["transcript"][4] |= {"used_static_kb_document_ids": ["s"], "agent_metadata": {"workflow_node_id": "n1"}}
    with serve("elevenlabs", [payload]) as server:
        server.replies = {
            "/v1/convai/agents/agent_shop": {
                "conversation_config": {"agent": {"prompt": {"prompt": PROMPT}}},
                "workflow": {"nodes": {"n1": {"label": "Tell", "additional_prompt": "Give the news."}}},
                "procedures": {"p": {"version_id": "v"}},
            },
            "/v1/convai/agents/agent_shop/branches/b/procedures/p": {"name": "Refund", "content": "Ask for proof."},
            "/v1/convai/knowledge-base/s/content": b"<p>Tyres &amp; tubes</p>",
            "/v1/convai/knowledge-base/d/chunk/c": {"content": "Repairs take a day."},
        }
        [call], _ = pull_all("elevenlabs", server)
    assert (call.turns[-1].node, call.turns[-1].knowledge) == ("Tell", ("Repairs take a day.",))
    for part in (PROMPT, "## Tell\nGive the news.", "## Refund\nAsk for proof.", "Tyres & tubes"):
        assert part in call.instructions


def test_a_call_lists_the_agents_tools_only_where_the_platform_names_them_all():
    def listed(source, **changes):
        with serve(source, [CALLS[source](1, minute(1), **changes)]) as server:
            [call], _ = pull_all(source, server)
        return call.metadata.get("agent_tools")

    tools = [{"id": "t1", "type": "function", "function": {"name": "refund"}}]
    assert listed("retell") == ["book", "refund"]
    assert listed("vapi", assistant={"model": {"tools": tools, "toolIds": ["t1"]}}) == ["refund"]
    assert listed("vapi", assistant={"model": {"tools": tools, "toolIds": ["t1", "t2"]}}) is None
    assert listed("vapi", assistant={"model": {"tools": [*tools, {"type": "mcp"}]}}) is None
