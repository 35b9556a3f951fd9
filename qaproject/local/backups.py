"""A backup is one zip file: a dump of the private database, and the keys without which it cannot be used."""

import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from qaproject.local import environment, postgres, servers
from qaproject.local.environment import DATABASE_NAME, SetupError

DUMP = "database.dump"
KEYS = "keys.json"
INCOMING = "callqa_incoming"
OUTGOING = "callqa_outgoing"


class Keys(BaseModel):
    format: Literal[1] = 1
    secret_key: str = Field(min_length=1)
    encryption_keys: list[str] = Field(min_length=1)


def back_up(*, file: Path, replace: bool = False) -> None:
    """Takes a consistent snapshot, also while `up` runs. The file appears whole or not at all."""
    _require_private_database()
    if file.exists() and not (replace and file.is_file()):
        raise SetupError(f"{file} exists. Choose another name, or add --replace to overwrite a file.")
    with postgres.Postgres().in_use():
        if not _has_data():
            raise SetupError(f"There is nothing to back up in {environment.data_dir()}. Is CALLQA_DATA_DIR right?")
        try:
            with tempfile.TemporaryDirectory(dir=file.parent, prefix=".callqa-backup-") as scratch:
                draft = Path(scratch) / "backup"
                draft.touch(mode=0o600)
                _write_archive(draft)
                draft.replace(file)
        except OSError as error:
            raise SetupError(f"Cannot write {file}: {error.strerror}.") from None


def restore(*, file: Path, replace: bool = False) -> None:
    """Loads the backup beside the present database, and swaps the two only when all of it has loaded."""
    _require_private_database()
    keys = _read_keys(file)
    if os.environ.get("CALLQA_ENCRYPTION_KEYS") and not set(keys.encryption_keys) <= set(environment.encryption_keys()):
        raise SetupError(f"CALLQA_ENCRYPTION_KEYS lacks a key of this backup. Unset it, or add those in its {KEYS}.")
    with postgres.Postgres().in_use(alone=True), postgres.connect() as server:
        if _has_data() and not replace:
            raise SetupError(f"{environment.data_dir()} already holds data. Add --replace to discard it.")
        try:
            server.execute(f"DROP DATABASE IF EXISTS {INCOMING} WITH (FORCE)")
            server.execute(f"DROP DATABASE IF EXISTS {OUTGOING} WITH (FORCE)")
            server.execute(f"CREATE DATABASE {INCOMING}")
            _load_dump(file)
            # With both sets of keys in place, a crash on either side of the swap leaves readable data.
            both = dict.fromkeys([*keys.encryption_keys, *environment.encryption_keys()])
            _store_key(environment.ENCRYPTION_KEYS_FILE, ",".join(both))
            server.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [DATABASE_NAME]
            )
            with server.transaction():
                server.execute(f"ALTER DATABASE {DATABASE_NAME} RENAME TO {OUTGOING}")
                server.execute(f"ALTER DATABASE {INCOMING} RENAME TO {DATABASE_NAME}")
            _store_key(environment.SECRET_KEY_FILE, keys.secret_key)
            server.execute(f"DROP DATABASE {OUTGOING} WITH (FORCE)")
        finally:
            server.execute(f"DROP DATABASE IF EXISTS {INCOMING} WITH (FORCE)")


def _require_private_database() -> None:
    if not environment.uses_private_database():
        raise SetupError("DATABASE_URL is set: use that server's own backups, and keep a copy of your keys with them.")


def _has_data() -> bool:
    with postgres.connect(DATABASE_NAME) as connection:
        return connection.execute("SELECT 1 FROM pg_tables WHERE schemaname = 'public'").fetchone() is not None


def _write_archive(path: Path) -> None:
    keys = Keys(secret_key=environment.secret_key(), encryption_keys=environment.encryption_keys())
    dump = path.with_name(DUMP)
    _run("pg_dump", "--format=custom", "--compress=zstd", f"--file={dump}", DATABASE_NAME)
    dump.chmod(0o600)
    with path.open("wb") as output:
        with zipfile.ZipFile(output, "w") as archive:
            archive.writestr(KEYS, keys.model_dump_json(indent=2))
            archive.write(dump, DUMP)
        output.flush()
        os.fsync(output.fileno())


def _read_keys(file: Path) -> Keys:
    try:
        with zipfile.ZipFile(file) as archive:
            archive.getinfo(DUMP)
            return Keys.model_validate_json(archive.read(KEYS))
    except OSError as error:
        raise SetupError(f"Cannot read {file}: {error.strerror}.") from None
    except (zipfile.BadZipFile, KeyError, ValueError):
        raise SetupError(f"{file} is not a whole CallQA backup. Nothing was changed.") from None


def _load_dump(file: Path) -> None:
    scratch = environment.private_folder("restoring")
    try:
        with zipfile.ZipFile(file) as archive:
            dump = archive.extract(DUMP, scratch)
        _run("pg_restore", "--exit-on-error", "--no-owner", "--jobs=2", f"--dbname={INCOMING}", dump)
        _run("vacuumdb", "--analyze-only", INCOMING)
    except (zipfile.BadZipFile, OSError, SetupError) as error:
        raise SetupError(f"Could not load {file} ({error}). Nothing was changed.") from None
    finally:
        shutil.rmtree(scratch)


def _run(tool: str, *arguments: str) -> None:
    done = subprocess.run(
        [servers.program(tool), *arguments],
        env=postgres.client_environment(),
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        # Later lines can quote the data.
        raise SetupError(done.stderr.partition("\n")[0] or f"{tool} ended with status {done.returncode}")


def _store_key(name: str, value: str) -> None:
    path = environment.private_folder("keys") / name
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        draft.write(value + "\n")
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
