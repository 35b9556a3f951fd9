"""The private PostgreSQL: a cluster in the data folder that answers on a unix socket only."""

import fcntl
import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from qaproject.local import servers
from qaproject.local.database_log import QUIET
from qaproject.local.environment import (
    DATABASE_NAME,
    DATABASE_PORT,
    DATABASE_USER,
    SetupError,
    is_root,
    postgres_socket_dir,
    private_folder,
)
from qaproject.local.locks import locked, try_lock
from qaproject.local.process import Process, wait_until

# PostgreSQL refuses to run as root, so it runs as `nobody`. Its folders lie behind a group id that distributions
# never hand out, which keeps other programs that run as `nobody` away from them.
GUARD_GROUP = 65432
RECOVERY_SECONDS = 600
NOT_DURABLE = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off", "shared_buffers": "32MB"}


def _tuning() -> dict[str, str]:
    """An eighth of the memory, since the web server and the worker share the machine."""
    megabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20
    return {
        "shared_buffers": f"{min(max(megabytes // 8, 128), 1024)}MB",
        "effective_cache_size": f"{megabytes // 2}MB",
        "work_mem": "16MB",
        "maintenance_work_mem": "128MB",
        "max_connections": "200",
        "max_wal_size": "2GB",
        "random_page_cost": "1.1",
        "jit": "off",
        # Containers give /dev/shm 64 MB, which one parallel query can fill.
        "dynamic_shared_memory_type": "mmap",
        **QUIET,
        "log_checkpoints": "off",
    }


def account() -> dict[str, Any]:
    """The arguments with which `subprocess` runs a server program."""
    options: dict[str, Any] = {"env": {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}}
    if is_root():
        options |= {"user": pwd.getpwnam("nobody").pw_uid, "group": GUARD_GROUP, "extra_groups": []}
    return options


def _hand_over(folder: Path) -> None:
    """Gives the server a folder inside one of our private folders."""
    folder.mkdir(mode=0o700, exist_ok=True)
    if is_root():
        # Recursive, for a data folder that root has copied.
        if folder.stat().st_uid != (user := account()["user"]):
            subprocess.run(["chown", "-R", f"{user}:{GUARD_GROUP}", folder], check=True)
        os.chown(folder.parent, -1, GUARD_GROUP)
        folder.parent.chmod(0o710)


def _require_access(path: Path, variable: str) -> None:
    if is_root() and subprocess.run(["test", "-x", path], cwd="/", **account()).returncode:
        raise SetupError(
            f"PostgreSQL cannot run as root, and the user nobody cannot reach {path}. "
            f"Set {variable} to a folder outside any private one, or run as another user."
        )


def client_environment() -> dict[str, str]:
    """Points PostgreSQL's own tools at the private server, whatever PG* variables the shell has."""
    return {"PGHOST": str(postgres_socket_dir()), "PGPORT": str(DATABASE_PORT), "PGUSER": DATABASE_USER}


def connect(database: str = "postgres") -> psycopg.Connection[Any]:
    return psycopg.connect(
        host=str(postgres_socket_dir()),
        port=DATABASE_PORT,
        user=DATABASE_USER,
        dbname=database,
        autocommit=True,
        connect_timeout=5,
    )


def answers() -> bool:
    try:
        connect().close()
    except psycopg.OperationalError:
        return False
    return True


class Postgres:
    def __init__(self, overrides: Mapping[str, str] | None = None) -> None:
        self.overrides = overrides or {}
        self.cluster = private_folder("postgres") / str(servers.POSTGRES_MAJOR)
        # SIGINT is PostgreSQL's fast shutdown.
        self.process = Process("postgres", stop_signal=signal.SIGINT)
        self._control_lock = private_folder("run") / "postgres-control.lock"
        self._users_lock = private_folder("run") / "postgres-users.lock"

    @contextmanager
    def in_use(self, *, alone: bool = False) -> Iterator[None]:
        """The first command to need the server starts it, and the last to leave stops it."""
        with self._users_lock.open("a") as users:
            with locked(self._control_lock):
                if not try_lock(users, fcntl.LOCK_EX if alone else fcntl.LOCK_SH):
                    raise SetupError(
                        "The database is in use. Stop `callqa up` and any other command first."
                        if alone
                        else "A restore is running. Try again when it has finished."
                    )
            try:
                # A server found running may be recovering, or may be the last backends of one that was killed.
                wait_until(lambda: not self.process.is_running() or answers(), RECOVERY_SECONDS)
                self.start()
                self.process.wait_until_ready(answers, RECOVERY_SECONDS)
                self._create_database()
                yield
            finally:
                with locked(self._control_lock):
                    if try_lock(users):
                        self.process.ask_to_stop()
                        self.process.wait_until_stopped(60)
                    users.close()

    def start(self) -> None:
        with locked(self._control_lock):
            if self.process.is_running():
                return
            server, sockets = servers.program("postgres"), postgres_socket_dir()
            _require_access(server, "CALLQA_CACHE_DIR")
            if not self.cluster.exists():
                self._create_cluster()
            _hand_over(self.cluster)
            _hand_over(sockets)
            _require_access(self.cluster, "CALLQA_DATA_DIR")
            # No process of the last server is left, but PostgreSQL would trust these files if its pid were reused.
            (self.cluster / "postmaster.pid").unlink(missing_ok=True)
            (sockets / f".s.PGSQL.{DATABASE_PORT}.lock").unlink(missing_ok=True)
            settings = {
                "listen_addresses": "",
                "port": str(DATABASE_PORT),
                "unix_socket_directories": f'"{sockets}"',
                "unix_socket_permissions": "0700",
                **self.overrides,
            }
            flags = [f"--{name}={value}" for name, value in settings.items()]
            self.process.start([server, "-D", self.cluster, *flags], **account())

    def _create_cluster(self) -> None:
        """Builds it under another name, so that an interrupted first start leaves no half of a cluster."""
        draft = self.cluster.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        _hand_over(draft)
        _require_access(draft, "CALLQA_DATA_DIR")
        command: list[str | Path] = [servers.program("initdb"), "--pgdata", draft, "--username", DATABASE_USER]
        command += ["--auth-local=trust", "--auth-host=reject", "--encoding=UTF8"]
        command += ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        command += [f"--set={name}={value}" for name, value in _tuning().items()]
        if self.overrides.get("fsync") == "off":
            command.append("--no-sync")
        done = subprocess.run(command, cwd="/", capture_output=True, text=True, errors="replace", **account())
        if done.returncode:
            raise SetupError(f"Could not create the database in {self.cluster}: {' '.join(done.stderr.split())}")
        draft.rename(self.cluster)

    def _create_database(self) -> None:
        with locked(self._control_lock), connect() as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [DATABASE_NAME]).fetchone():
                connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(DATABASE_NAME)))
