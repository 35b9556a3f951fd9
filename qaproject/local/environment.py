"""Where an installation keeps its files, and how it finds its database, broker and keys."""

import hashlib
import os
import re
import secrets
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import dj_database_url
import platformdirs
from cryptography.fernet import Fernet

DATABASE_NAME = "callqa"
DATABASE_USER = "callqa"
# The private server opens no TCP port: this number only names its socket file.
DATABASE_PORT = 5432
SECRET_KEY_FILE = "secret_key"
ENCRYPTION_KEYS_FILE = "encryption_keys"
# A socket's whole path must fit in 104 bytes, and libpq reads a comma as a list of hosts.
USABLE_SOCKET_FOLDER = re.compile(rb"[\w/. +@-]{1,72}")


class SetupError(Exception):
    """A fault that the operator can fix. Its message is one line."""


def is_root() -> bool:
    return os.geteuid() == 0


def data_dir() -> Path:
    default = platformdirs.site_state_path("callqa") if is_root() else platformdirs.user_data_path("callqa")
    return _chosen_folder("CALLQA_DATA_DIR", default)


def cache_dir() -> Path:
    default = platformdirs.site_cache_path("callqa") if is_root() else platformdirs.user_cache_path("callqa")
    return _chosen_folder("CALLQA_CACHE_DIR", default)


def _chosen_folder(variable: str, default: Path) -> Path:
    folder = Path(os.environ.get(variable) or default).expanduser().resolve()
    try:
        make_folder(folder)
        # Under root, PostgreSQL runs as another user and has to pass through. A folder with files in it is left alone.
        if is_root() and not folder.stat().st_mode & stat.S_IXOTH and not any(folder.iterdir()):
            folder.chmod(folder.stat().st_mode | stat.S_IXOTH)
    except OSError as error:
        raise SetupError(f"Cannot use the folder {folder}: {error.strerror}. Set {variable} to another.") from None
    return folder


def make_folder(folder: Path) -> None:
    """Creates what is missing of the path, so that nobody else can list it."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o711 if is_root() else 0o700)


def private_folder(name: str) -> Path:
    """A folder of the data folder that only this user can enter."""
    folder = data_dir() / name
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot create {folder}: {error.strerror}. Set CALLQA_DATA_DIR to another folder.") from None
    # Even root must keep out: the files it left behind would lock the owner out.
    if folder.stat().st_uid != os.geteuid():
        raise SetupError(f"{folder.parent} belongs to another user. Run as that user, or set CALLQA_DATA_DIR.")
    return folder


def socket_dir() -> Path:
    if USABLE_SOCKET_FOLDER.fullmatch(bytes(data_dir() / "sockets")):
        return private_folder("sockets")
    # Not TMPDIR: every command must arrive at the same folder, whatever its shell has set.
    folder = Path("/tmp") / f"callqa-{hashlib.sha256(bytes(data_dir())).hexdigest()[:20]}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode):
        raise SetupError(f"{folder} belongs to another user. Remove it, or set CALLQA_DATA_DIR to a short path.")
    return folder


def postgres_socket_dir() -> Path:
    return socket_dir() / "postgres"


def valkey_socket() -> Path:
    return socket_dir() / "valkey.sock"


def uses_private_database() -> bool:
    return not os.environ.get("DATABASE_URL")


def uses_private_broker() -> bool:
    return not os.environ.get("CELERY_BROKER_URL")


def database_settings() -> dict[str, Any]:
    engine = "django.db.backends.postgresql"
    if uses_private_database():
        return {
            "ENGINE": engine,
            "NAME": DATABASE_NAME,
            "USER": DATABASE_USER,
            "HOST": str(postgres_socket_dir()),
            "PORT": DATABASE_PORT,
            "OPTIONS": {},
        }
    advice = "DATABASE_URL must look like postgres://USER:PASSWORD@HOST:PORT/NAME, with symbols percent-encoded."
    try:
        given = dj_database_url.parse(os.environ["DATABASE_URL"])
    except ValueError:
        raise SetupError(advice) from None
    if given.get("ENGINE") != engine or not given.get("NAME"):
        raise SetupError(advice)
    # A cursor that outlives its transaction would be lost behind PgBouncer.
    return {"OPTIONS": {}, **given, "DISABLE_SERVER_SIDE_CURSORS": True}


def broker_url() -> str:
    return os.environ.get("CELERY_BROKER_URL") or f"redis+socket://{quote(str(valkey_socket()))}"


def broker_tls(url: str) -> dict[str, Any] | None:
    """Left to itself, Celery would trust any certificate. Options in the URL, such as `ssl_ca_certs`, replace these."""
    return {"ssl_cert_reqs": "required", "ssl_check_hostname": True} if url.lower().startswith("rediss://") else None


def secret_key() -> str:
    return os.environ.get("CALLQA_SECRET_KEY") or _generated_once(SECRET_KEY_FILE, lambda: secrets.token_urlsafe(50))


def encryption_keys() -> list[str]:
    """Fernet keys, newest first."""
    listed = os.environ.get("CALLQA_ENCRYPTION_KEYS") or _generated_once(
        ENCRYPTION_KEYS_FILE, lambda: Fernet.generate_key().decode()
    )
    keys = [key.strip() for key in listed.strip(", \n").split(",")]
    try:
        for key in keys:
            Fernet(key)
    except ValueError:
        raise SetupError(
            "CALLQA_ENCRYPTION_KEYS must be comma-separated keys of 32 bytes in base64: `openssl rand -base64 32`."
        ) from None
    return keys


def _generated_once(name: str, generate: Callable[[], str]) -> str:
    path = private_folder("keys") / name
    try:
        if not path.exists():
            _publish_unless_present(path, generate())
        return path.read_text().strip()
    except OSError as error:
        raise SetupError(f"Cannot use {path}: {error.strerror}. Run as the user who owns the data folder.") from None


def _publish_unless_present(path: Path, secret: str) -> None:
    """A link is atomic and never replaces: of processes that start together one wins, and all read its key."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secret + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return
