"""One long-running program of an installation, with its log and its pid file."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from qaproject.local.environment import SetupError, private_folder
from qaproject.local.locks import is_locked, locked

MAX_LOG_BYTES = 20 * 1024 * 1024


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    began = time.monotonic()
    while not condition():
        if (waited := time.monotonic() - began) > seconds:
            return False
        # Most waits are short, and every command has two.
        time.sleep(0.003 if waited < 0.2 else 0.02)
    return True


class Process:
    """The program inherits a lock on its pid file.

    So any command can tell that it runs, whoever started it, and a pid that was reused after a crash is never
    mistaken for it.
    """

    def __init__(self, name: str, stop_signal: signal.Signals = signal.SIGTERM) -> None:
        self.name = name
        self.stop_signal = stop_signal
        self.pid_file = private_folder("run") / f"{name}.pid"
        self.log = private_folder("logs") / f"{name}.log"
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, command: Sequence[str | Path], **options: Any) -> None:
        with locked(self.pid_file) as pid_file, self.log.open("ab") as log:
            pid_file.truncate(0)
            # Its own session keeps Ctrl-C from reaching it, so that the supervisor decides the order of stopping.
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                pass_fds=[pid_file.fileno()],
                start_new_session=True,
                **options,
            )
            pid_file.write(f"{self._child.pid}\n")

    def is_running(self) -> bool:
        if self._child and self._child.poll() is not None:
            # Workers that outlive their master would keep its port.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child = None
        return self._child is not None or is_locked(self.pid_file)

    def wait_until_ready(self, answers: Callable[[], bool], seconds: float) -> None:
        wait_until(lambda: not self.is_running() or answers(), seconds)
        if not (self.is_running() and answers()):
            raise SetupError(f"{self.name} did not start: {self.last_words()} (see {self.log})")

    def ask_to_stop(self) -> None:
        self._send(os.kill, self.stop_signal)

    def wait_until_stopped(self, seconds: float) -> None:
        """Kills it if it takes longer."""
        if not wait_until(lambda: not self.is_running(), seconds):
            self._send(os.killpg, signal.SIGKILL)
            if not wait_until(lambda: not self.is_running(), 5):
                raise SetupError(f"{self.name} does not stop. Its process id is in {self.pid_file}.")
        self.pid_file.write_text("")

    def _send(self, kill: Callable[[int, int], None], number: signal.Signals) -> None:
        if self.is_running() and (pid := self.pid_file.read_text().strip()):
            with suppress(ProcessLookupError):
                kill(int(pid), number)

    def last_words(self) -> str:
        lines = self.log.read_bytes()[-4000:].decode(errors="replace").strip().splitlines()
        telling = [line for line in lines if "FATAL" in line or "Error" in line]
        return (telling or lines or ["it wrote nothing"])[-1].strip()

    def trim_log(self) -> None:
        """Keeps one older file. The program holds its log open, so it is copied and emptied, not renamed."""
        with suppress(OSError):
            if self.log.stat().st_size > MAX_LOG_BYTES:
                shutil.copyfile(self.log, self.log.with_suffix(".log.1"))
                os.truncate(self.log, 0)
