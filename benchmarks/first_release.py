"""Release 0.1.0 as a baseline, taken from the repository's history."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from cohorts.rubric import Rubric

COMMIT = "bad73be"
# Runs in the release's own tree, where these modules have their names of then.
PROGRAM = """
import json, sys
from cohorts.calls.transcript import read_call
from cohorts.rubric import Rubric
from scoring.judge.prompt import build_requests

rubric, calls = json.load(sys.stdin)
requests = [request for call in calls for request in build_requests(read_call(call), Rubric(**rubric))]
bodies = [{"messages": each.messages, "response_format": {"json_schema": {"schema": each.schema}}} for each in requests]
json.dump(bodies, sys.stdout)
"""
KNOWN_THEN = {"criteria": {"__all__": {"name", "description"}}, "metrics": {"__all__": {"name", "threshold"}}}


def requests_for(calls: list[dict[str, Any]], rubric: Rubric) -> list[dict[str, Any]]:
    given = json.dumps([rubric.model_dump(include=KNOWN_THEN), calls]).encode()
    with tempfile.TemporaryDirectory() as folder:
        _unpack(Path(folder))
        return json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM], input=given, cwd=folder))


def install(folder: Path) -> Path:
    """Returns its `callqa` command."""
    folder.mkdir()
    _unpack(folder)
    subprocess.run(["make", "install"], cwd=folder, check=True, capture_output=True)
    return folder / ".venv/bin/callqa"


def _unpack(folder: Path) -> None:
    subprocess.run(["tar", "-x"], input=subprocess.check_output(["git", "archive", COMMIT]), cwd=folder, check=True)
