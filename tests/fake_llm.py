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
    message: str = "Refused"
    usage: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    delay: float = 0
    body: bytes | None = None


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: dict
    began: float

    @property
    def texts(self):
        return texts_of(self.body)

    @property
    def tokens(self):
        return tokens_in(self.body)


def texts_of(request):
    contents = (message["content"] for message in request["messages"])
    return [content if isinstance(content, str) else content[0]["text"] for content in contents]


def tokens_in(request):
    return sum(map(len, texts_of(request))) // 4


def schema_of(request):
    """As a model would, it finds the reply's shape in the prompt when none is enforced."""
    if enforced := request.get("response_format", {}).get("json_schema"):
        return enforced["schema"]
    return json.loads(texts_of(request)[0].partition("Its JSON schema is:\n")[2].partition("\n")[0])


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
        behaviour = self.server.quirk(request) or self.server.next_behaviour()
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
            return {"error": {"message": behaviour.message, "type": behaviour.error_code, "code": behaviour.error_code}}
        schema = schema_of(request)
        content = behaviour.content or json.dumps(filled(schema, schema.get("$defs", {})))
        message = {"role": "assistant", "content": None if behaviour.refusal else content, "refusal": behaviour.refusal}
        return {
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": behaviour.finish_reason}],
            "usage": {"prompt_tokens": tokens_in(request), "completion_tokens": 50, **behaviour.usage},
            "service_tier": request.get("service_tier", "default"),
        }

    def log_message(self, *_):
        pass


class FakeLLM(ThreadingHTTPServer):
    """Plays the behaviours in `script` first, then `usual` for ever. `quirk` may pick one by the request instead."""

    request_queue_size = 512
    daemon_threads = True

    def __init__(self, usual=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.usual, self.script, self.requests = usual or Behaviour(), deque(), []
        self.quirk = lambda request: None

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
