"""The web server, the worker and beat: the same command lines under `callqa up` and on machines of their own."""

import os
import socket
import sys
from argparse import ArgumentTypeError
from pathlib import Path
from typing import NoReturn

from qaproject.local.environment import SetupError, cache_dir, data_dir, private_folder, uses_private_database
from qaproject.local.locks import is_locked

LOOPBACK = "127.0.0.1"
# Most of these only wait, for their workspace's turn or for one of the process's few database connections.
WEB_THREADS = 256
WORKER_THREADS = 6
SHARED_SETTINGS = ("DATABASE_URL", "CELERY_BROKER_URL", "CALLQA_SECRET_KEY", "CALLQA_ENCRYPTION_KEYS")
# -P keeps the current folder off the import path.
PYTHON = (sys.executable, "-P", "-m")
CELERY = (*PYTHON, "celery", "--app", "qaproject.celery", "--quiet")


def port_number(given: str) -> int:
    if not (given.isdecimal() and 0 < int(given) < 65536):
        raise ArgumentTypeError("must be a number from 1 to 65535")
    return int(given)


def require_free_port(host: str, port: int) -> None:
    """granian shares a port with another granian without a word, so ask first."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise SetupError(f"Cannot listen on port {port} of {host}: {cause}. Choose another with --port.") from None


def web_command(host: str, port: int) -> list[str]:
    workers = os.environ.get("CALLQA_WEB_WORKERS", "").strip() or "1"
    if not (workers.isdecimal() and int(workers) > 0):
        raise SetupError(f"CALLQA_WEB_WORKERS must be a whole number, 1 or more, not {workers!r}.")
    return [
        *PYTHON,
        "granian",
        "--interface=wsgi",
        f"--host={host}",
        f"--port={port}",
        f"--workers={workers}",
        f"--blocking-threads={WEB_THREADS}",
        "--workers-kill-timeout=8",
        "--no-ws",
        "qaproject.wsgi:application",
    ]


def worker_command() -> list[str]:
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    name = f"--hostname=worker-{os.getpid()}@%h"
    return [*CELERY, "worker", "--pool=threads", f"--concurrency={WORKER_THREADS}", name, *quiet]


def beat_command() -> list[str]:
    return [*CELERY, "beat", "--scheduler=django_celery_beat.schedulers:DatabaseScheduler"]


def child_environment() -> dict[str, str]:
    """Children start in another folder, so they get absolute paths."""
    paths = {"CALLQA_DATA_DIR": str(data_dir()), "CALLQA_CACHE_DIR": str(cache_dir())}
    if (model := os.environ.get("CALLQA_EMBEDDING_MODEL")) and Path(model).is_dir():
        paths["CALLQA_EMBEDDING_MODEL"] = str(Path(model).resolve())
    return os.environ | paths | {"PYTHONUNBUFFERED": "1"}


def require_shared_settings() -> None:
    """Keys generated on each machine would differ, and sessions and stored secrets would fail without a word."""
    if uses_private_database() and is_locked(private_folder("run") / "up.pid"):
        return
    if missing := [name for name in SHARED_SETTINGS if not os.environ.get(name)]:
        raise SetupError(
            f"Set {', '.join(missing)}, the same on every machine. To run everything on this one, use `callqa up`."
        )


def become(command: list[str]) -> NoReturn:
    environment = child_environment()
    os.chdir("/")
    os.execve(command[0], command, environment)
