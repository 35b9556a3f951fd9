"""Calls with planted faults, and the workers' part in grouping them."""

from datetime import timedelta

from django.utils import timezone

from scoring.insights import tasks
from tests.factories import a_call, add_calls, settle

SUBJECTS = ["a check-up", "a cleaning", "a filling", "new glasses", "a flu shot"]


def planted(external_id, *faults, subject="a check-up", asks="What is your date of birth?", step="Verify", **fields):
    script = [("Greet", "agent", "Good morning." if "greeting" in faults else "Hello, how can I help?")]
    script += [("Greet", "caller", f"I need {subject}.")]
    script += [(step, "agent", asks), (step, "caller", "May first.")] * (4 if "loop" in faults else 1)
    script += [("Confirm", "agent", "You're booked for Friday."), ("Confirm", "caller", "Thanks, bye.")]
    turns = [{"node": node, "role": role, "text": text} for node, role, text in script]
    result = {"error": "calendar timed out"} if "claim" in faults else {"ok": True}
    turns[-2]["tool_calls"] = [{"name": "book_visit", "arguments": {}, "result": result}]
    return a_call(external_id, turns=turns, **fields)


def release(workspace, version, days_ago, *faults, calls=40, **fields):
    """Every second call has the faults."""
    start = timezone.now() - timedelta(days=days_ago)
    made = [
        planted(
            f"{version}-{days_ago}-{number}",
            *(faults if number % 2 else ()),
            subject=SUBJECTS[number % 5],
            agent_version=version,
            started_at=(start + timedelta(minutes=number)).isoformat(),
            **fields,
        )
        for number in range(calls)
    ]
    add_calls(workspace, *made)
    work()


def work():
    settle()
    tasks.group_failures()
    tasks.review_themes()


def themes(api, cohort, query=""):
    return {each["title"]: each for each in api.get(f"/qa/cohorts/{cohort.pk}/themes{query}").json()["results"]}


def members(api, theme):
    results = api.get(f"/qa/cohorts/{theme['cohort']}/results?theme={theme['id']}").json()["results"]
    return {each["call"]["external_id"] for each in results}
