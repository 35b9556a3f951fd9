import os
import signal
import socket

import pytest

from qaproject.local import valkey
from qaproject.local.process import Process, wait_until
from tests.local.installation import Installation, free_port

PROGRAMS = ("postgres", "valkey", "web", "worker", "beat")


@pytest.fixture
def installation(folder):
    installation = Installation(folder)
    yield installation
    installation.stop()


def running():
    return [name for name in PROGRAMS if Process(name).is_running()]


def test_up_outlives_its_servers_and_a_kill_and_then_stops_everything(installation):
    """One story, since every start costs seconds."""
    assert "Password:" in installation.start()
    assert installation.is_healthy()

    second = installation.run("up", "--port", str(free_port()))
    assert second.returncode == 1
    assert second.stderr.startswith("CallQA is already running")
    assert second.stderr.count("\n") == 1

    killed = {name: installation.pid(name) for name in ("postgres", "valkey", "worker")}
    for pid in killed.values():
        os.kill(pid, signal.SIGKILL)
    assert wait_until(lambda: all(installation.pid(name) not in (0, pid) for name, pid in killed.items()), 60)
    assert wait_until(lambda: installation.is_healthy() and valkey.answers(), 60)

    orphan = installation.pid("web")
    installation.up.kill()
    installation.up.wait()
    assert "Password:" not in installation.start()
    assert installation.pid("web") != orphan
    assert running() == list(PROGRAMS)

    installation.stop()
    assert installation.up.returncode == 0
    assert running() == []


def test_a_busy_port_is_one_line(installation):
    with socket.create_server(("127.0.0.1", installation.port)):
        done = installation.run("up", "--port", str(installation.port))
    assert done.returncode == 1
    assert done.stderr.startswith(f"Cannot listen on port {installation.port}")
    assert done.stderr.count("\n") == 1
    assert running() == []


def test_a_command_works_before_the_first_start(installation):
    done = installation.run("create_workspace", "Front desk", "--json")
    assert '"slug": "front-desk"' in done.stdout, done.stderr
    assert running() == []
