"""An empty installation whose web, workers and beat share only DATABASE_URL and CELERY_BROKER_URL."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from urllib.parse import quote

import httpx2
import psutil
from django.conf import settings
from django.test import Client

from qaproject.local import environment, postgres, schema, valkey
from qaproject.local.process import Process
from qaproject.workspaces.models import ApiKey, Role, User, Workspace
from qaproject.workspaces.new_workspace import create_workspace
from tests.fake_llm import Behaviour, FakeLLM
from tests.local.installation import CALLQA, free_port


def until(condition: Callable[[], object], seconds: float = 900, every: float = 0.1) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        time.sleep(every)


class Team:
    """A workspace, reached over HTTP with an admin key and an admin's session."""

    def __init__(self, workspace: Workspace, admin: User, url: str) -> None:
        self.workspace, self.admin = workspace, admin
        _, token = ApiKey.issue(workspace=workspace, name="Benchmark", role=Role.ADMIN)
        browser = Client()
        browser.force_login(admin)
        self.http = httpx2.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            cookies={name: cookie.value for name, cookie in browser.cookies.items()},
            timeout=300,
            trust_env=False,
        )

    def get(self, path: str) -> httpx2.Response:
        return self.http.get(path).raise_for_status()

    def post(self, path: str, body: object) -> Any:
        return self.http.post(path, json=body).raise_for_status().json()

    def patch(self, path: str, body: object) -> Any:
        return self.http.patch(path, json=body).raise_for_status().json()

    def send(self, calls: list[dict[str, Any]], batch: int = 250) -> None:
        for first in range(0, len(calls), batch):
            assert not self.post("/qa/calls", calls[first : first + batch])["rejected"]

    def add_cohort(self, body: dict[str, Any]) -> str:
        return self.post("/qa/cohorts", body)["id"]


class Rig:
    def __init__(self, stack: ExitStack) -> None:
        self.stack, self.port = stack, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.database, self.broker = postgres.Postgres(), valkey.Valkey()
        self.processes: dict[str, Process] = {}
        host = quote(str(environment.postgres_socket_dir()), safe="")
        self.env = os.environ | {
            "DATABASE_URL": f"postgres://{environment.DATABASE_USER}@{host}:{environment.DATABASE_PORT}/callqa",
            "CELERY_BROKER_URL": settings.CELERY_BROKER_URL,
            "CALLQA_SECRET_KEY": settings.SECRET_KEY,
            "CALLQA_ENCRYPTION_KEYS": ",".join(settings.ENCRYPTION_KEYS),
            "CALLQA_INGEST_CALLS_PER_MINUTE": "0",
        }

    def configure(self, **variables: object) -> None:
        """Sets CALLQA_ variables for the programs started from now on."""
        self.env |= {f"CALLQA_{name}": str(value) for name, value in variables.items()}

    def llm(self, latency: float) -> FakeLLM:
        server = self.stack.enter_context(FakeLLM(Behaviour(delay=latency)))
        self.env |= {"OPENAI_API_KEY": "stand-in", "OPENAI_BASE_URL": server.url}
        return server

    def start(self, *names: str) -> None:
        """Each of `web`, `beat`, `worker` and `worker-2` gets a data folder of its own."""
        for name in names:
            own = {"CALLQA_DATA_DIR": str(environment.private_folder(name)), "PGAPPNAME": name}
            command = ["web", "--port", str(self.port)] if name == "web" else [name.partition("-")[0]]
            self.processes[name] = Process(name)
            self.processes[name].start([CALLQA, *command], env=self.env | own)
        if "web" in names:
            self.processes["web"].wait_until_ready(self._is_healthy, 60)

    def stop(self, *names: str) -> None:
        stopping = [self.processes.pop(name) for name in names or list(self.processes)]
        for process in stopping:
            process.ask_to_stop()
        for process in stopping:
            process.wait_until_stopped(20)

    def team(self, name: str) -> Team:
        admin = User.objects.create_user(f"{name.lower()}@example.com")
        team = Team(create_workspace(name=name, admin=admin), admin, self.url)
        self.stack.callback(team.http.close)
        return team

    def pid(self, name: str) -> int:
        return int(self.processes[name].pid_file.read_text())

    def _is_healthy(self) -> bool:
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/healthz", trust_env=False).is_success
        return False


@contextmanager
def running_rig() -> Iterator[Rig]:
    with ExitStack() as stack:
        rig = Rig(stack)
        stack.enter_context(rig.database.in_use())
        stack.callback(schema.disconnect)
        with postgres.connect() as server:
            server.execute(f"DROP DATABASE {environment.DATABASE_NAME} WITH (FORCE)")
            server.execute(f"CREATE DATABASE {environment.DATABASE_NAME}")
        schema.migrate()
        rig.broker.start()
        stack.callback(rig.broker.process.wait_until_stopped, 10)
        stack.callback(rig.broker.process.ask_to_stop)
        rig.broker.process.wait_until_ready(valkey.answers, 30)
        try:
            yield rig
        finally:
            rig.stop()


class Peak:
    """The highest reading while the block runs."""

    def __init__(self, read: Callable[[], float]) -> None:
        self.read, self.value, self.done = read, 0.0, threading.Event()
        self.thread = threading.Thread(target=self._watch)

    def _watch(self) -> None:
        while not self.done.wait(0.1):
            self.value = max(self.value, self.read())

    def __enter__(self) -> "Peak":
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.done.set()
        self.thread.join()


def megabytes(pid: int) -> float:
    """Resident memory of the process, or of its largest child."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        return max(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 2**20
    return 0
