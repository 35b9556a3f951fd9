"""The requests that release 0.1.0 sends, made by its own code from the repository's history."""

import json
import subprocess
import sys
import tempfile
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
        archive = subprocess.check_output(["git", "archive", COMMIT, "cohorts", "scoring"])
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        return json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM], input=given, cwd=folder))
