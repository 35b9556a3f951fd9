"""Loopback servers that follow each platform's documented API.

with serve("retell", [retell_call()]) as server:
    ...  # server.url, server.key; change server.calls or server.faults between requests
"""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.cohorts.platforms.payloads import PROMPT


@dataclass
class FakePlatform:
    calls: list
    key: str = "test-key"
    url: str = ""
    # A part of a path, and the status and headers with which to answer it. "" matches every path.
    faults: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)
    # A path and its reply: JSON, or bytes as a file. These come before the platform's own routes.
    replies: dict = field(default_factory=dict)
    knows_ranges: bool = True
    # The paths that were sent the key.
    keyed: list = field(default_factory=list)


def _find(calls, name, wanted):
    return next((call for call in calls if str(call[name]) == wanted), None)


def _only(call, *names):
    return {name: call[name] for name in names}


def _slice(rows, token, size):
    start = int(token or 0)
    return rows[start : start + size], str(start + size) if start + size < len(rows) else None


def _retell(calls, path, query, body):
    match path:
        case ["v3", "list-calls"]:
            since = body["filter_criteria"]["start_timestamp"]["value"]
            rows = [
                _only(call, "call_id", "call_status", "start_timestamp", "agent_id", "agent_name") for call in calls
            ]
            rows = sorted((row for row in rows if row["start_timestamp"] >= since), key=lambda r: r["start_timestamp"])
            items, token = _slice(rows, body.get("pagination_key"), body["limit"])
            return {"items": items, "has_more": bool(token), "pagination_key": token}
        case ["v2", "get-call", call_id]:
            return _find(calls, "call_id", call_id)
        case ["get-agent", _]:
            return {"response_engine": {"type": "retell-llm", "llm_id": "llm_1", "version": 0}}
        case ["get-retell-llm", "llm_1"]:
            return {
                "general_prompt": PROMPT,
                "general_tools": [{"name": "refund"}],
                "states": [{"tools": [{"name": "book"}]}],
            }
    return None


def _vapi(calls, path, query, body, plan_days=None):
    def created(call):
        return datetime.fromisoformat(call["createdAt"])

    if len(path) > 1:
        return _find(calls, "id", path[1]) if len(path) == 2 else None
    since = datetime.fromisoformat(query["updatedAtGe"])
    if plan_days and since < datetime.now(UTC) - timedelta(days=plan_days):
        return 400, {"message": f"Your subscription plan only covers the last {plan_days} days of call history."}
    calls = [call for call in calls if datetime.fromisoformat(call.get("updatedAt", call["createdAt"])) >= since]
    bounds = {"createdAtLe": datetime.__le__, "createdAtLt": datetime.__lt__}
    for name in bounds.keys() & query.keys():
        calls = [call for call in calls if bounds[name](created(call), datetime.fromisoformat(query[name]))]
    return sorted(calls, key=created, reverse=True)[: int(query["limit"])] if path == ["call"] else None


def _elevenlabs(calls, path, query, body):
    match path:
        case ["v1", "convai", "conversations"]:
            rows = [_only(call, "conversation_id", "status") | call["metadata"] for call in calls]
            rows = [row for row in rows if row["start_time_unix_secs"] > int(query["call_start_after_unix"])]
            rows, token = _slice(rows[::-1], query.get("cursor"), int(query["page_size"]))
            return {"conversations": rows, "has_more": bool(token), "next_cursor": token}
        case ["v1", "convai", "conversations", call_id]:
            return _find(calls, "conversation_id", call_id)
        case ["v1", "convai", "agents", _]:
            return {"conversation_config": {"agent": {"prompt": {"prompt": PROMPT}}}}
    return None


def _dograh(calls, path, query, body):
    match path:
        case ["api", "v1", "workflow", "fetch"]:
            return [{"id": workflow, "name": "Shop"} for workflow in sorted({call["workflow_id"] for call in calls})]
        case ["api", "v1", "workflow", workflow, "runs"]:
            rows = [
                _only(call, "id", "created_at", "is_completed")
                for call in calls
                if call["workflow_id"] == int(workflow)
            ]
            rows.sort(key=lambda row: row["created_at"], reverse=True)
            size = int(query["limit"])
            runs, _ = _slice(rows, (int(query["page"]) - 1) * size, size)
            return {"runs": runs, "total_pages": -(-len(rows) // size)}
        case ["api", "v1", "workflow", _, "runs", run_id]:
            return _find(calls, "id", run_id)
        case ["api", "v1", "workflow", _, "versions"]:
            prompts = {13: "A draft that took no call.", 12: PROMPT}
            return [
                {"id": version, "workflow_json": {"nodes": [{"data": {"name": "Greet", "prompt": prompt}}]}}
                for version, prompt in prompts.items()
            ]
    return None


APIS = {
    "retell": (_retell, "Authorization", "Bearer "),
    "vapi": (_vapi, "Authorization", "Bearer "),
    "elevenlabs": (_elevenlabs, "xi-api-key", ""),
    "dograh": (_dograh, "X-API-Key", ""),
}


@contextmanager
def serve(source, calls, **account):
    platform = FakePlatform(list(calls))
    route, key_header, key_prefix = APIS[source]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            address = urlsplit(self.path)
            platform.requests.append(self.path)
            fault = next((fault for part, fault in platform.faults.items() if part in address.path), None)
            if self.headers.get(key_header):
                platform.keyed.append(address.path)
            if self.headers.get(key_header) != key_prefix + platform.key and not address.path.startswith("/public/"):
                fault = (401, {})
            path = [unquote(part) for part in address.path.split("/")[1:]]
            reply = None if fault else platform.replies.get(address.path)
            if reply is None and not fault:
                reply = route(platform.calls, path, dict(parse_qsl(address.query)), body, **account)
            status, headers = fault or (404 if reply is None else 200, {})
            if isinstance(reply, tuple):
                status, reply = reply
            content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            if isinstance(reply, bytes) and platform.knows_ranges and self.headers.get("Range"):
                first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
                content = reply[first : last + 1]
                status = 206 if content else 416
                headers = {"Content-Range": f"bytes {first}-{first + len(content) - 1}/{len(reply)}"}
                headers["Content-Type"] = "audio/wav"
            self.send_response(status)
            for name, value in {"Content-Length": str(len(content)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        platform.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield platform
        finally:
            server.shutdown()
