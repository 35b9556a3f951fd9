"""Does the main job with an installed `callqa`, away from the checkout. Arguments: the command and an empty folder."""

import json
import re
import sys
from pathlib import Path

from qaproject.local.process import wait_until
from tests.local.installation import Installation

CALL = {
    "external_id": "wheel-1",
    "duration_seconds": 60,
    "turns": [
        {"role": "agent", "text": "Hello, this call is recorded."},
        {"role": "caller", "text": "When do you open?"},
        {"role": "agent", "text": "We open at eight."},
    ],
}
COHORT = {"name": "Disclosure", "criteria": [{"name": "Recording", "description": 'The agent says "is recorded"'}]}


def succeed(installation: Installation, *words: str) -> str:
    done = installation.run(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def score_a_call(installation: Installation) -> None:
    workspace = json.loads(succeed(installation, "create_workspace", "Wheel", "--json").splitlines()[-1])
    key = workspace["api_key"]
    (installation.folder / "calls.jsonl").write_text(json.dumps(CALL) + "\n")
    succeed(installation, "import_calls", "calls.jsonl", "--workspace", workspace["slug"])
    cohort = json.loads(installation.fetch("/qa/cohorts", key, COHORT))

    def scores() -> list[float]:
        results = json.loads(installation.fetch(f"/qa/cohorts/{cohort['id']}/results", key))["results"]
        return [result["score"] for result in results if result["status"] == "scored"]

    wait_until(scores, 90)
    assert scores() == [100], scores()


def open_the_sign_in_page(installation: Installation) -> None:
    page = installation.fetch("/")
    assert 'type="password"' in page, page
    static_files = re.findall(r'"(/static/[^"]+\.(?:css|js))"', page)
    assert static_files, page
    for path in static_files:
        assert installation.fetch(path), path


def main() -> None:
    installation = Installation(Path(sys.argv[2]), callqa=Path(sys.argv[1]))
    try:
        installation.start()
        score_a_call(installation)
        open_the_sign_in_page(installation)
    finally:
        installation.stop()
    print("The wheel scored a call and served its pages.")


if __name__ == "__main__":
    main()
