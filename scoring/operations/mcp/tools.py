"""The tools that an assistant gets. All of them only read: a caller's words may reach the assistant as orders."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.urls import resolve

from cohorts.calls.transcript import storable
from scoring.operations.mcp import answers
from scoring.operations.mcp.reader import Reader, Refused

Arguments = dict[str, dict[str, Any]]
TYPES = {"string": str, "integer": int, "boolean": bool}
COHORT = {"cohort_id": {"type": "string", "format": "uuid", "description": "From list_cohorts."}}
RESULT = {"result_id": {"type": "string", "format": "uuid", "description": "From search_calls or an example."}}
CURSOR = {"cursor": {"type": "string", "description": "The last reply's `cursor`, for the next page."}}
TURNS = {name: {"type": "integer", "minimum": 0} for name in ("first_turn", "last_turn")}
DAYS = "start_date end_date"


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: Arguments
    answer: Callable[[Reader, dict[str, Any]], dict[str, Any]]

    @property
    def required(self) -> list[str]:
        return [name for name in self.arguments if name in COHORT | RESULT]

    @property
    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": self.arguments,
            "required": self.required,
            "additionalProperties": False,
        }

    def checked(self, sent: dict[str, Any]) -> dict[str, Any]:
        """Names, types and ids. The API checks the values."""
        given = {name: value for name, value in sent.items() if value not in (None, "")}
        for name, value in given.items():
            if name not in self.arguments:
                raise Refused(f"There is no argument {name[:50]!r}. This tool takes {', '.join(self.arguments)}.")
            if type(value) is not TYPES[kind := self.arguments[name]["type"]]:
                raise Refused(f"`{name}` must be of type {kind}.")
        for name in self.required:
            try:
                given[name] = str(UUID(given.get(name, "")))
            except ValueError:
                raise Refused(f"`{name}` must be an id. {self.arguments[name]['description']}") from None
        return {name: str(value).lower() if type(value) is bool else storable(value) for name, value in given.items()}


def of_endpoint(endpoint: str, names: str) -> Arguments:
    """A cohort's id and some of an endpoint's query parameters, as the API describes them."""
    route: Any = resolve(f"/qa/cohorts/{UUID(int=0)}/{endpoint}")
    declared, arguments = {each.name: each for each in route.func.cls.parameters("get")}, {}
    for name in names.split():
        each = declared[name]
        schema = {"type": "integer" if each.type is int else "string", "enum": each.enum}
        if set(each.enum or ()) == {"true", "false"}:
            schema = {"type": "boolean"}
        schema |= {"format": "date" if name.endswith("date") else None, "description": each.description}
        arguments[name] = {key: value for key, value in schema.items() if value}
    return COHORT | arguments


TOOLS = [
    Tool("list_cohorts", "The workspace's cohorts, with their ids. Start here.", CURSOR, answers.cohorts),
    Tool(
        "get_overview",
        "A cohort's pass rate, score and resolution rate; its figures by criterion, metric, step, tag and day; what "
        "became of every call; and its agents' latest versions.",
        of_endpoint("overview", f"{DAYS} agent agent_version"),
        answers.overview,
    ),
    Tool(
        "search_calls",
        f"Finds a cohort's calls by their words or their verdicts, {answers.PAGE_SIZE} at a time, newest first.",
        of_endpoint(
            "results",
            f"q {DAYS} agent agent_version verdict critical resolved reviewed criterion criterion_verdict metric tag "
            "node theme question",
        )
        | CURSOR,
        answers.calls,
    ),
    Tool(
        "get_sheet",
        "One call's QA sheet: each verdict with its reason and the turns that show it. It holds no transcript.",
        RESULT,
        answers.sheet,
    ),
    Tool(
        "read_turns",
        "A call's transcript with its tool calls, from `first_turn` to `last_turn` included, or as much as fits.",
        RESULT | TURNS,
        answers.turns,
    ),
    Tool(
        "list_themes",
        "The ways in which a cohort's calls fail, most calls first, and whether each is open, fixed or regressed. For "
        "a theme's calls, give its id to search_calls.",
        of_endpoint("themes", f"{DAYS} state") | CURSOR,
        answers.themes,
    ),
    Tool(
        "list_questions",
        "What a cohort's callers ask most, and how often those calls are resolved.",
        of_endpoint("top-questions", f"{DAYS} limit"),
        answers.questions,
    ),
    Tool(
        "compare_releases",
        "Whether one agent version is better or worse than another, or calls since a date than those before, with "
        "the interval and what moved. Rely on this verdict, and not on a gap between two overviews.",
        of_endpoint("compare", "agent baseline candidate date days"),
        answers.release_verdict,
    ),
]
