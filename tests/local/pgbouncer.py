"""The real PgBouncer in transaction mode, on a unix socket beside the private PostgreSQL's."""

import os
import shutil
from contextlib import contextmanager

from qaproject.local import postgres
from qaproject.local.environment import DATABASE_PORT, DATABASE_USER, postgres_socket_dir
from qaproject.local.process import Process

# It only names the socket file.
PORT = DATABASE_PORT + 1
SETTINGS = """
[databases]
* = host={sockets} port={server_port} user={user}

[pgbouncer]
listen_addr =
listen_port = {port}
unix_socket_dir = {sockets}
auth_type = any
pool_mode = transaction
server_login_retry = 1
; Whatever a transaction leaves in its session is lost at once, as it sooner or later would be.
server_reset_query = DISCARD ALL
server_reset_query_always = 1
"""


@contextmanager
def pgbouncer():
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "This needs PgBouncer. On Debian: apt-get install pgbouncer"
    sockets, process = postgres_socket_dir(), Process("pgbouncer")
    settings = sockets / "pgbouncer.ini"
    settings.write_text(SETTINGS.format(sockets=sockets, server_port=DATABASE_PORT, user=DATABASE_USER, port=PORT))
    settings.chmod(0o644)
    process.start([program, settings], **postgres.account())
    try:
        process.wait_until_ready((sockets / f".s.PGSQL.{PORT}").exists, 30)
        yield
    finally:
        process.ask_to_stop()
        process.wait_until_stopped(2)
