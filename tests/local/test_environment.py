import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.fernet import Fernet
from kombu.utils.url import url_to_parts

from qaproject.local import environment, roles
from qaproject.local.environment import SetupError


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLQA_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


def test_processes_that_start_together_share_one_private_key(data):
    with ThreadPoolExecutor(8) as pool:
        keys = set(pool.map(lambda _: environment.secret_key(), range(16)))
    assert len(keys) == 1
    [stored] = (data / "keys").iterdir()
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600


def test_given_encryption_keys_keep_their_order(monkeypatch):
    new, old = Fernet.generate_key().decode(), Fernet.generate_key().decode()
    monkeypatch.setenv("CALLQA_ENCRYPTION_KEYS", f"{new}, {old},")
    assert environment.encryption_keys() == [new, old]


def test_a_malformed_encryption_key_is_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("CALLQA_ENCRYPTION_KEYS", "hunter2")
    with pytest.raises(SetupError, match="CALLQA_ENCRYPTION_KEYS") as refusal:
        environment.encryption_keys()
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("url", ["sqlite:///calls.db", "nonsense", "postgres://user:hunter2@db.invalid:port/x"])
def test_a_database_url_that_is_not_postgresql_is_refused(monkeypatch, url):
    monkeypatch.setenv("DATABASE_URL", url)
    with pytest.raises(SetupError, match="DATABASE_URL must look like"):
        environment.database_settings()


@pytest.mark.parametrize("name", ["long" * 40, "a,b", 'say "hi"', "50%"])
def test_sockets_move_out_of_a_folder_that_cannot_hold_them(monkeypatch, tmp_path, name):
    monkeypatch.setenv("CALLQA_DATA_DIR", str(tmp_path / name))
    monkeypatch.delenv("CELERY_BROKER_URL")
    folder = environment.socket_dir()
    try:
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert not folder.is_relative_to(tmp_path)
        assert "/" + url_to_parts(environment.broker_url()).path == str(folder / "valkey.sock")
    finally:
        folder.rmdir()


def test_a_folder_with_files_in_it_keeps_its_mode(data):
    data.mkdir(mode=0o700)
    (data / "notes.txt").touch()
    environment.data_dir()
    assert stat.S_IMODE(data.stat().st_mode) == 0o700


def test_a_file_in_place_of_the_data_folder_is_explained(data):
    data.touch()
    with pytest.raises(SetupError, match="Set CALLQA_DATA_DIR"):
        environment.data_dir()


def test_a_role_on_its_own_machine_needs_the_shared_keys(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://db.invalid:6000/callqa")
    with pytest.raises(SetupError, match="Set CALLQA_SECRET_KEY, CALLQA_ENCRYPTION_KEYS, the same"):
        roles.require_shared_settings()
