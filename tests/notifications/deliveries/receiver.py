"""A loopback server that takes webhooks."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.utils import timezone

from scoring.notifications.deliveries.models import Delivery, Destination
from scoring.notifications.deliveries.tasks import send_deliveries


@dataclass(frozen=True)
class Hook:
    path: str
    headers: dict
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.hooks.append(Hook(self.path, {name.lower(): value for name, value in self.headers.items()}, raw))
        status = self.server.script.popleft() if self.server.script else self.server.status
        self.server.before_answer(self)
        self.send_response(status)
        for name, value in self.server.answer_headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    """Answers with the statuses in `script` first, then `status` for ever."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.hooks, self.script, self.status, self.answer_headers = [], deque(), 200, {}
        self.before_answer = lambda handler: None

    @property
    def events(self):
        return [hook.body["type"] for hook in self.hooks]

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def send_later():
    """Sends as if every wait were over."""
    Delivery.objects.update(due_at=timezone.now())
    Destination.objects.update(resting_until=timezone.now())
    send_deliveries()
