"""Calls with one fault that becomes a theme."""

from scoring.insights import tasks
from tests.factories import settle
from tests.insights.releases.releases import release

PROMPT = "Say hello.\nCall book_visit.\nThen say that it is booked."


def claim_calls(version, calls, *, false_of_10, day=0, prompt=PROMPT):
    made = release(version, calls, 0, day=day)
    for number, call in enumerate(made):
        result = {"error": "calendar timed out"} if number % 10 < false_of_10 else {"ok": True}
        tool = {"name": "book_visit", "arguments": {}, "result": result}
        call["turns"].append({"role": "agent", "text": "You're booked for Friday.", "tool_calls": [tool]})
        call["instructions"] = prompt
    return made


def group_themes():
    settle()
    tasks.group_failures()
    tasks.review_themes()
