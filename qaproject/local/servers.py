"""PostgreSQL and Valkey as conda-forge builds them, fetched once into the cache folder."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from qaproject.local.environment import SetupError, cache_dir
from qaproject.local.locks import locked

# A data folder opens only with the major version that made it.
POSTGRES_MAJOR = 18
PACKAGES = (f"postgresql={POSTGRES_MAJOR}", "valkey-server")


def program(name: str) -> Path:
    prefix = cache_dir() / f"servers-{POSTGRES_MAJOR}"
    complete = prefix / "complete"
    if not complete.exists():
        with locked(cache_dir() / "servers.lock"):
            if not complete.exists():
                _fetch(prefix)
                complete.touch()
    return prefix / "bin" / name


def _fetch(prefix: Path) -> None:
    channel = os.environ.get("CALLQA_CONDA_CHANNEL") or "conda-forge"
    downloads = cache_dir() / "downloads"
    print(f"Fetching PostgreSQL {POSTGRES_MAJOR} and Valkey (about 50 MB, once) into {prefix}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    # Under root, another user runs these programs.
    umask = os.umask(0o022)
    try:
        asyncio.run(_install(channel, prefix, downloads))
    except Exception as error:  # rattler's errors share no base class.
        cause = " ".join(str(error).split())[:200]
        raise SetupError(
            f"Could not download PostgreSQL and Valkey ({cause}). Check the network and try again, "
            "or set DATABASE_URL and CELERY_BROKER_URL to servers of your own."
        ) from None
    finally:
        os.umask(umask)
    shutil.rmtree(downloads, ignore_errors=True)


async def _install(channel: str, prefix: Path, downloads: Path) -> None:
    import rattler  # noqa: PLC0415

    records = await rattler.solve(
        [channel],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)
