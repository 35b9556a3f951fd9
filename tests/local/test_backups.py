import stat
import zipfile

import pytest
from cryptography.fernet import Fernet, MultiFernet

from qaproject.local import environment, postgres
from qaproject.local.backups import DUMP, KEYS, back_up, restore
from qaproject.local.environment import DATABASE_NAME, SetupError
from qaproject.local.postgres import NOT_DURABLE, Postgres


@pytest.fixture(autouse=True)
def quick_servers(monkeypatch):
    monkeypatch.setattr(postgres, "Postgres", lambda: Postgres(NOT_DURABLE))


def query(statement, *values):
    with Postgres(NOT_DURABLE).in_use(), postgres.connect(DATABASE_NAME) as connection:
        return connection.execute(statement, values).fetchall()


def stored_note():
    [(token,)] = query("SELECT token FROM notes")
    return MultiFernet([Fernet(key) for key in environment.encryption_keys()]).decrypt(token)


@pytest.fixture
def backup(folder):
    token = Fernet(environment.encryption_keys()[0]).encrypt(b"first").decode()
    with Postgres(NOT_DURABLE).in_use(), postgres.connect(DATABASE_NAME) as connection:
        connection.execute("CREATE TABLE notes (token text)")
        connection.execute("INSERT INTO notes VALUES (%s)", [token])
        back_up(file=folder / "my backup.zip")
    return folder / "my backup.zip"


def test_a_backup_brings_data_and_keys_to_a_new_installation(backup, folder, monkeypatch):
    secret_key = environment.secret_key()
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    monkeypatch.setenv("CALLQA_DATA_DIR", str(folder / "new"))
    assert environment.secret_key() != secret_key
    restore(file=backup)
    assert stored_note() == b"first"
    assert environment.secret_key() == secret_key


def test_nothing_is_overwritten_unless_asked(backup):
    with pytest.raises(SetupError, match="exists"):
        back_up(file=backup)
    query("DELETE FROM notes RETURNING token")
    with pytest.raises(SetupError, match="--replace"):
        restore(file=backup)
    assert query("SELECT token FROM notes") == []
    restore(file=backup, replace=True)
    assert stored_note() == b"first"


def test_a_damaged_backup_changes_nothing(backup, folder):
    whole = backup.read_bytes()
    (folder / "cut").write_bytes(whole[:-200])
    middle = whole.index(b"PGDMP") + 300
    (folder / "flipped").write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    with zipfile.ZipFile(backup) as good, zipfile.ZipFile(folder / "half a dump", "w") as bad:
        bad.writestr(KEYS, good.read(KEYS))
        bad.writestr(DUMP, good.read(DUMP)[:-60])
    for name in ("cut", "flipped", "half a dump"):
        with pytest.raises(SetupError, match="Nothing was changed"):
            restore(file=folder / name, replace=True)
    assert stored_note() == b"first"


def test_keys_in_the_environment_must_open_the_backup(backup, monkeypatch):
    monkeypatch.setenv("CALLQA_ENCRYPTION_KEYS", Fernet.generate_key().decode())
    with pytest.raises(SetupError, match="lacks a key"):
        restore(file=backup, replace=True)


def test_an_empty_installation_is_not_backed_up(folder):
    with pytest.raises(SetupError, match="nothing to back up"):
        back_up(file=folder / "backup.zip")
    assert not (folder / "backup.zip").exists()
