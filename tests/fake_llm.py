"""A loopback server that speaks OpenAI's chat protocol. It judges nothing: replies are filled in from the schema."""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Behaviour:
    status: int = 200
    content: str | None = None
    refusal: str | None = None
    finish_reason: str = "stop"
    error_code: str | None = None
    headers: dict = field(default_factory=dict)
    delay: float = 0
    body: bytes | None = None


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: dict
    began: float


def filled(schema, definitions):
    match schema:
        case {"$ref": reference}:
            return filled(definitions[reference.rpartition("/")[2]], definitions)
        case {"anyOf": [first, *_]}:
            return filled(first, definitions)
        case {"enum": [first, *_]} | {"const": first}:
            return first
        case {"type": "object"}:
            return {name: filled(part, definitions) for name, part in schema.get("properties", {}).items()}
    return {"array": [], "string": "Sample text", "boolean": True, "integer": 1, "number": 1}[schema["type"]]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Received(self.path, headers, request, time.monotonic()))
        behaviour = self.server.next_behaviour()
        time.sleep(behaviour.delay)
        body = behaviour.body or json.dumps(self.reply(request, behaviour)).encode()
        self.send_response(behaviour.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **behaviour.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def reply(self, request, behaviour):
        if behaviour.status != 200:
            return {"error": {"message": "Refused", "type": behaviour.error_code, "code": behaviour.error_code}}
        schema = request["response_format"]["json_schema"]["schema"]
        content = behaviour.content or json.dumps(filled(schema, schema.get("$defs", {})))
        message = {"role": "assistant", "content": None if behaviour.refusal else content, "refusal": behaviour.refusal}
        return {
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": behaviour.finish_reason}],
            "usage": {"prompt_tokens": 500, "completion_tokens": 50},
        }

    def log_message(self, *_):
        pass


class FakeLLM(ThreadingHTTPServer):
    """Plays the behaviours in `script` first, then `usual` for ever."""

    request_queue_size = 512
    daemon_threads = True

    def __init__(self, usual=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.usual, self.script, self.requests = usual or Behaviour(), deque(), []

    def next_behaviour(self):
        try:
            return self.script.popleft()
        except IndexError:
            return self.usual

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
