"""CallQA on an operator's own PostgreSQL and Valkey."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.utils import timezone
from kombu import Connection
from kombu.exceptions import OperationalError

from qaproject.local import database_log, environment
from scoring.results import rollups
from tests.factories import a_call, add_cohort, settle
from tests.html import url_of
from tests.local.pgbouncer import PORT, pgbouncer


@pytest.fixture
def behind_pgbouncer(transactional_db, monkeypatch):
    host, direct = quote(connection.settings_dict["HOST"], safe=""), connection.settings_dict
    with pgbouncer():
        monkeypatch.setenv("DATABASE_URL", f"postgres://{direct['USER']}@{host}:{PORT}/{direct['NAME']}")
        connection.close()
        connection.settings_dict = direct | environment.database_settings()
        yield
        connection.close()
        connection.settings_dict = direct


def test_calls_are_stored_scored_read_and_deleted_behind_pgbouncer(behind_pgbouncer, api, pages, workspace):
    assert connection.connection.info.port == PORT
    cohort = add_cohort(workspace)
    for said in ("What?", "Hello."):
        assert not api.post("/qa/calls", [a_call(number, said) for number in range(120)]).data["rejected"]
        settle()
    rollups.fold_some()
    assert api.get(f"/qa/cohorts/{cohort.pk}/overview").data["passed"] == 120
    assert pages.get(url_of("cohort-calls", cohort), {"q": "hello"}).status_code == 200
    statement = api.get(f"/qa/usage/months/{timezone.now():%Y-%m}/statement")
    assert b"".join(statement.streaming_content).count(b"\n") == 121
    assert api.delete(f"/qa/calls/{cohort.results.first().call_id}").status_code == 204
    assert api.get("/healthz").status_code == 200


@pytest.fixture
def talkative_database(db):
    """With PostgreSQL's own defaults."""
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL log_min_error_statement = error; SET LOCAL log_error_verbosity = 'default'")
        yield cursor


def test_migrating_stops_the_database_from_logging_failed_statements(talkative_database):
    emit_post_migrate_signal(verbosity=0, interactive=False, db="default")
    talkative_database.execute(
        "SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database ON oid = setdatabase"
        " WHERE datname = current_database()"
    )
    assert set(talkative_database.fetchall()) == {("log_min_error_statement=panic",), ("log_error_verbosity=terse",)}


def test_a_role_that_may_not_quiet_the_log_is_told_what_to_run(talkative_database, caplog):
    talkative_database.execute("CREATE ROLE plain; SET LOCAL ROLE plain")
    database_log.keep_statements_out()
    talkative_database.execute("RESET ROLE")
    statements = [message.partition("run: ")[2] for message in caplog.messages]
    assert len(statements) == 2
    for statement in statements:
        talkative_database.execute(statement)
    talkative_database.execute("SELECT cardinality(setconfig) FROM pg_db_role_setting WHERE setrole = 'plain'::regrole")
    assert talkative_database.fetchall() == [(2,)]


def certificate_for(name, path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    signed = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    path.write_bytes(signed.public_bytes(pem) + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    return path


@pytest.mark.parametrize(
    ("name", "options", "trusted"),
    [("localhost", "", False), ("localhost", "?ssl_ca_certs={}", True), ("other.invalid", "?ssl_ca_certs={}", False)],
)
def test_a_broker_over_tls_gets_the_password_only_if_its_certificate_holds(tmp_path, name, options, trusted):
    context, certificate = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), certificate_for(name, tmp_path / "server.pem")
    context.load_cert_chain(certificate)

    def first_words(listener):
        with listener, suppress(OSError), context.wrap_socket(listener.accept()[0], server_side=True) as client:
            return client.recv(1000)
        return b""

    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(30)
    url = f"rediss://:hunter2@localhost:{listener.getsockname()[1]}/0{options.format(certificate)}"
    with ThreadPoolExecutor(1) as threads:
        heard = threads.submit(first_words, listener)
        with pytest.raises(OperationalError), Connection(url, ssl=environment.broker_tls(url)) as broker:
            broker.ensure_connection(max_retries=0)
    assert (b"hunter2" in heard.result()) == trusted
