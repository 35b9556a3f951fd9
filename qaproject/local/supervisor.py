"""Starts the programs of an installation, restarts any that dies, and stops them in order."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException
from typing import NoReturn

from qaproject.local import roles, valkey
from qaproject.local.environment import (
    SetupError,
    data_dir,
    private_folder,
    uses_private_broker,
    uses_private_database,
)
from qaproject.local.locks import try_lock
from qaproject.local.postgres import Postgres
from qaproject.local.process import Process, wait_until

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
STOP_SECONDS = 15
START_SECONDS = 120
FIRST_DELAY = 0.5
LONGEST_DELAY = 30
STEADY_SECONDS = 30


@dataclass
class Service:
    """A program that should be running. The wait before a restart doubles while it keeps dying young."""

    process: Process
    start: Callable[[], None]
    started_at: float = 0
    delay: float = 0
    restart_at: float | None = None

    def tend(self, now: float) -> None:
        self.process.trim_log()
        if self.process.is_running():
            self.restart_at = None
        elif self.restart_at is None:
            steady = now - self.started_at > STEADY_SECONDS
            self.delay = FIRST_DELAY if steady else min(max(self.delay * 2, FIRST_DELAY), LONGEST_DELAY)
            self.restart_at = now + self.delay
            _report(f"{self.process.name} stopped; restarting it in {self.delay:g} s. See {self.process.log}")
        elif now >= self.restart_at:
            self.started_at, self.restart_at = now, None
            try:
                self.start()
            except (SetupError, OSError) as error:
                _report(f"{self.process.name} could not be started: {error}")


def _report(line: str) -> None:
    # A closed terminal or a full disk must not end the supervision.
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)


def _stop(processes: Sequence[Process]) -> None:
    for process in processes:
        process.ask_to_stop()
    deadline = time.monotonic() + STOP_SECONDS
    for process in processes:
        process.wait_until_stopped(deadline - time.monotonic())


def _ignore_stop_signals() -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _leave(number: int, frame: object) -> NoReturn:
    """A second Ctrl-C must not cut the stopping short and leave servers behind."""
    _ignore_stop_signals()
    _report("Stopping.")
    sys.exit(0)


@contextmanager
def _only_supervisor() -> Iterator[None]:
    path = private_folder("run") / "up.pid"
    with path.open("a") as file:
        # Another command may hold the lock for an instant, to see whether `up` runs.
        if not wait_until(lambda: try_lock(file), 0.3):
            raise SetupError(f"CallQA is already running on {data_dir()} (process {path.read_text().strip()}).")
        path.write_text(f"{os.getpid()}\n")
        try:
            yield
        finally:
            file.truncate(0)


class Supervisor:
    def __init__(self, port: int) -> None:
        self.port = port
        self.url = os.environ.get("CALLQA_PUBLIC_URL") or f"http://{roles.LOOPBACK}:{port}"
        self.web = Process("web")
        self.roles = {
            self.web: roles.web_command(roles.LOOPBACK, port),
            Process("worker"): roles.worker_command(),
            Process("beat"): roles.beat_command(),
        }
        self.services: list[Service] = []

    @contextmanager
    def servers(self) -> Iterator[None]:
        """Runs the private servers for the block. On the way out the roles stop first and PostgreSQL last."""
        for number in STOP_SIGNALS:
            # Under nohup, SIGHUP stays ignored.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _leave)
        with _only_supervisor(), ExitStack() as stack:
            broker = valkey.Valkey()
            # What a killed supervisor left running. Its PostgreSQL is simply used again.
            _stop(list(self.roles))
            _stop([broker.process])
            roles.require_free_port(roles.LOOPBACK, self.port)
            if uses_private_database():
                database = Postgres()
                stack.enter_context(database.in_use())
                self.services.append(Service(database.process, database.start))
            if uses_private_broker():
                stack.callback(_stop, [broker.process])
                self._start(Service(broker.process, broker.start))
                broker.process.wait_until_ready(valkey.answers, START_SECONDS)
            stack.callback(_stop, list(self.roles))
            stack.callback(_ignore_stop_signals)
            yield

    def start_web(self) -> None:
        self._start_role(self.web)

    def start_the_rest(self) -> None:
        """Waits for the web server first, so that it does not share the processors while it loads."""
        self.web.wait_until_ready(self._is_healthy, START_SECONDS)
        for process in self.roles.keys() - {self.web}:
            self._start_role(process)

    def watch(self) -> NoReturn:
        while True:
            for service in self.services:
                service.tend(time.monotonic())
            time.sleep(0.25)

    def _start_role(self, process: Process) -> None:
        environment = roles.child_environment() | {"CALLQA_PUBLIC_URL": self.url}
        self._start(Service(process, partial(process.start, self.roles[process], env=environment)))

    def _start(self, service: Service) -> None:
        service.start()
        self.services.append(service)

    def _is_healthy(self) -> bool:
        connection = HTTPConnection(roles.LOOPBACK, self.port, timeout=5)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()
