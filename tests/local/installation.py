"""Runs the real `callqa` command on a data folder of its own."""

import json
import os
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

from qaproject.local.process import wait_until

CALLQA = Path(sys.executable).with_name("callqa")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Installation:
    def __init__(self, folder, callqa=CALLQA):
        self.folder, self.callqa, self.port = folder, callqa, free_port()
        inherited = ("OPENAI_", "CELERY_", "DATABASE_URL", "CALLQA_", "PYTHONPATH")
        shared = ("CALLQA_CACHE_DIR", "CALLQA_CONDA_CHANNEL")
        self.env = {
            name: value for name, value in os.environ.items() if name in shared or not name.startswith(inherited)
        }
        # A model folder that is not there keeps the worker from downloading one.
        self.env |= {"CALLQA_DATA_DIR": str(folder / "data"), "CALLQA_EMBEDDING_MODEL": str(folder / "no model")}
        self.up = None

    def run(self, *words):
        return subprocess.run(
            [self.callqa, *words], env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=120
        )

    def start(self, *words):
        """Returns what `up` printed until it was ready."""
        output = self.folder / "up.txt"
        with output.open("w") as file:
            self.up = subprocess.Popen(
                [self.callqa, "up", "--port", str(self.port), *words],
                env=self.env,
                cwd=self.folder,
                stdout=file,
                stderr=file,
            )
        wait_until(lambda: self.up.poll() is not None or "is running at" in output.read_text(), 180)
        assert "is running at" in output.read_text(), output.read_text()
        return output.read_text()

    def stop(self):
        if self.up:
            self.up.terminate()
            self.up.wait(90)

    def pid(self, name):
        return int((self.folder / "data" / "run" / f"{name}.pid").read_text() or 0)

    def fetch(self, path, key="", body=None):
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"} if key else {}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", data, headers)
        with DIRECT.open(request, timeout=30) as reply:
            return reply.read().decode()

    def is_healthy(self):
        try:
            return "ok" in self.fetch("/healthz")
        except OSError:
            return False
