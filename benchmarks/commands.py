"""How long each command takes on a small installation, beside release 0.1.0 where it has the command."""

import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from django.conf import settings
from django.core.management import get_commands

from benchmarks import first_release, workload
from benchmarks.figures import Figure, Options, median_ms, seconds_of
from benchmarks.rig import Rig, Team, until
from tests.local.installation import CALLQA, Installation

RUNS = 5
PACKAGES = ("qaproject", "scoring", "cohorts", "billing")
# `callqa up` starts the other three.
SERVERS = {"up", "web", "worker", "beat"}
# These need the private database. Like an export, a backup grows with the data.
PRIVATE_ONLY = {"backup", "restore"}
HALVED = ("create_workspace", "import_calls", "up")


def arguments(folder: Path, workspace: str) -> dict[str, Callable[[], list[str]]]:
    """A command that is missing here stops the benchmark."""
    numbers, calls, labelled, backup = count(), folder / "call.jsonl", folder / "labelled.jsonl", folder / "backup"
    labelled.write_text(json.dumps(workload.live_call("labelled") | {"labels": {"resolved": True}}))

    def one_new_call() -> list[str]:
        calls.write_text(json.dumps(workload.live_call(f"imported-{time.time()}")))
        return [str(calls), "--workspace", workspace]

    def new_backup() -> list[str]:
        backup.unlink(missing_ok=True)
        return [str(backup)]

    known: dict[str, Callable[[], list[str]]] = {
        "create_workspace": lambda: [f"Another {next(numbers)}"],
        "import_calls": one_new_call,
        "evaluate_judge": lambda: [str(labelled), "--offline"],
        "rotate_keys": list,
        "load_demo": list,
        "backup": new_backup,
        "restore": lambda: [str(backup), "--replace"],
    }
    ours = {name for name, app in get_commands().items() if app.startswith(PACKAGES)}
    assert ours == known.keys() | SERVERS, ours ^ (known.keys() | SERVERS)
    return known


def on_any_database(rig: Rig, team: Team) -> dict[str, Callable[[], object]]:
    def run(name: str, words: Callable[[], list[str]]) -> None:
        subprocess.run([CALLQA, name, *words()], env=rig.env, capture_output=True, check=True)

    known = arguments(Path(settings.DATA_DIR), team.workspace.slug)
    # The demo would leave calls for a worker.
    del known["load_demo"]
    return {name: partial(run, name, words) for name, words in known.items() if name not in PRIVATE_ONLY}


def _timings(callqa: Path, folder: Path, names: tuple[str, ...] = ()) -> dict[str, float]:
    folder.mkdir(mode=0o711)
    installation = Installation(folder, callqa)
    # With no bytecode, each run would compile the source again.
    installation.env.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(name: str, words: Callable[[], list[str]]) -> None:
        done = installation.run(name, *words())
        assert done.returncode == 0, done.stderr

    run("create_workspace", lambda: ["Main"])
    ms = {"up": 1000 * statistics.median([_until_it_answers(installation) for _ in range(RUNS + 1)][1:])}
    for name, words in arguments(folder, "main").items():
        if name in names or not names:
            ms[name] = median_ms(partial(run, name, words), RUNS)
    return ms


def _until_it_answers(installation: Installation) -> float:
    command = [installation.callqa, "up", "--port", str(installation.port)]
    with subprocess.Popen(command, env=installation.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as up:
        try:
            return seconds_of(lambda: until(installation.is_healthy, 120, every=0.02))
        finally:
            up.terminate()


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o711)
        before = _timings(first_release.install(folder / "release"), folder / "then", HALVED)
        now = _timings(CALLQA, folder / "now")
    for command, ms in sorted(now.items(), key=lambda each: -each[1]):
        work = "Warm `callqa up`, until it answers" if command == "up" else f"`callqa {command}`"
        if then := before.get(command):
            yield Figure(work, f"{ms:,.0f} ms: {ms / then:.2f} of it", f"0.1.0, {then:,.0f} ms", "0.5", ms <= then / 2)
        else:
            yield Figure(work, f"{ms:,.0f} ms", "", "", True)
