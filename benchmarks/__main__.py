"""Measures each figure beside its baseline, on a throwaway installation. docs/performance.md has the method."""

import argparse
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import django

from benchmarks.figures import HEADER, Options

BENCHMARKS = (
    "throughput",
    "cost",
    "offline",
    "teaching",
    "ingest",
    "masking",
    "backfill",
    "memory",
    "workers",
    "neighbours",
    "drill",
    "commands",
    "sweep",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    parser.add_argument("--calls", type=Path, help="JSON Lines of real calls to score, instead of synthetic ones")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the large sizes; 0.1 gives a quick look")
    given = parser.parse_args()
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")

    for name in list(os.environ):
        inherited = name.startswith(("OPENAI_", "CALLQA_", "CELERY_", "DATABASE_URL", "PG"))
        if inherited and name not in ("CALLQA_CACHE_DIR", "CALLQA_CONDA_CHANNEL"):
            del os.environ[name]
    # Under root, PostgreSQL's user could not enter a private TMPDIR.
    with tempfile.TemporaryDirectory(prefix="callqa-bench-", dir="/tmp") as folder:
        os.environ |= {"CALLQA_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "qaproject.settings"}
        django.setup()
        sys.exit(run(given.names or BENCHMARKS, Options(given.calls, given.scale)))


def run(names: list[str], options: Options) -> int:
    print(HEADER)
    missed = 0
    for name in names:
        with import_module("benchmarks.rig").running_rig() as rig:
            for figure in import_module(f"benchmarks.{name}").measure(rig, options):
                print(figure, flush=True)
                missed += not figure.met
    return 1 if missed else 0


if __name__ == "__main__":
    main()
