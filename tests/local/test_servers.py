import os
import shutil
import signal
import stat
import sys
from itertools import pairwise

import pytest

from qaproject.local import environment, postgres, servers
from qaproject.local.environment import SetupError
from qaproject.local.postgres import NOT_DURABLE, Postgres
from qaproject.local.process import Process, wait_until
from qaproject.local.supervisor import LONGEST_DELAY, Service

pytestmark = pytest.mark.usefixtures("folder")


def test_the_last_user_stops_the_database():
    first, second = Postgres(NOT_DURABLE).in_use(), Postgres(NOT_DURABLE).in_use()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert postgres.answers()
        with pytest.raises(SetupError, match="in use"), Postgres().in_use(alone=True):
            pass
    assert not postgres.answers()


def test_the_database_is_closed_to_the_network_and_to_other_users():
    with Postgres(NOT_DURABLE).in_use(), postgres.connect() as connection:
        assert connection.execute("SHOW listen_addresses").fetchone() == ("",)
        for private in (environment.socket_dir(), environment.postgres_socket_dir(), Postgres().cluster.parent):
            assert not private.stat().st_mode & stat.S_IRWXO


@pytest.mark.skipif(not environment.is_root(), reason="only root runs PostgreSQL as another user")
def test_a_private_parent_folder_is_explained_and_not_opened(folder):
    folder.chmod(0o700)
    with pytest.raises(SetupError, match="Set CALLQA_DATA_DIR"), Postgres().in_use():
        pass
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_copied_data_folder_starts(folder, monkeypatch):
    with Postgres(NOT_DURABLE).in_use():
        pass
    shutil.copytree(folder / "data", folder / "copy")
    monkeypatch.setenv("CALLQA_DATA_DIR", str(folder / "copy"))
    with Postgres(NOT_DURABLE).in_use(), postgres.connect() as connection:
        assert connection.execute("SHOW data_directory").fetchone() == (str(folder / "copy" / "postgres" / "18"),)


def test_a_failed_download_is_one_line_and_is_tried_again(folder, monkeypatch):
    monkeypatch.setenv("CALLQA_CACHE_DIR", str(folder / "cache"))
    monkeypatch.setenv("CALLQA_CONDA_CHANNEL", (folder / "no-channel").as_uri())
    for _ in range(2):
        with pytest.raises(SetupError, match=r"^Could not download[^\n]*$"):
            servers.program("postgres")


def test_a_stale_pid_is_never_signalled():
    bystander, stale = Process("bystander"), Process("stale")
    bystander.start(["sleep", "60"])
    stale.pid_file.write_text(bystander.pid_file.read_text())
    stale.ask_to_stop()
    stale.wait_until_stopped(0)
    try:
        assert not wait_until(lambda: not bystander.is_running(), 0.2)
    finally:
        bystander.wait_until_stopped(0)


def test_a_program_that_ignores_the_request_to_stop_is_killed():
    process = Process("stubborn", stop_signal=signal.SIGCONT)
    process.start(["sleep", "60"])
    pid = int(process.pid_file.read_text())
    process.ask_to_stop()
    process.wait_until_stopped(0.1)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_failed_start_quotes_the_log():
    process = Process("broken")
    process.start([sys.executable, "-c", "raise ValueError('no such setting')"])
    with pytest.raises(SetupError, match="broken did not start: ValueError: no such setting"):
        process.wait_until_ready(lambda: False, 30)


def test_restarts_slow_down_while_a_program_keeps_dying():
    starts = []
    service = Service(Process("dying"), start=lambda: starts.append(service.started_at))
    for tick in range(1000):
        service.tend(tick / 4)
    waits = [later - earlier for earlier, later in pairwise(starts)]
    assert waits == sorted(waits)
    assert waits[0] < 2
    assert LONGEST_DELAY <= waits[-1] < LONGEST_DELAY + 1
