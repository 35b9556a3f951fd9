"""What each tool answers: the API's document, less what an assistant does not need, with links to the pages."""

from typing import Any
from urllib.parse import parse_qs, urlsplit

from cohorts.calls.agents import agent_name
from cohorts.releases import versions_of
from scoring.operations.mcp.reader import Reader, Refused
from scoring.operations.mcp.size import MAX_CHARACTERS, size

Document = dict[str, Any]
PAGE_SIZE = 10
RECENT_VERSIONS = 20
TREND_DAYS = 31
NOT_ON_PAGES = ("cohort_id", "cursor", "limit", "tz")


def cohorts(reader: Reader, given: Document) -> Document:
    page = reader.get("cohorts", page_size=PAGE_SIZE * 2, **given)
    fields = "id name enabled agents sample_rate pass_threshold calls_analyzed average_score"
    listed = [_pick(each, fields) | {"url": reader.page("cohort", each["id"])} for each in page["results"]]
    return {
        "workspace": reader.workspace.name,
        "cohorts": listed,
        "cursor": _cursor(page),
        "url": reader.page("cohorts"),
    }


def overview(reader: Reader, given: Document) -> Document:
    figures = _of_cohort(reader, given, "overview", "cohort")
    cohort = reader.workspace.cohort_set.get(pk=given["cohort_id"])
    versions = [
        {"agent": each.agent, "name": agent_name(each.agent, reader.workspace), "version": each.version}
        | {"first_call_at": each.first_call_at.isoformat(timespec="minutes")}
        for each in versions_of(cohort).reverse()[:RECENT_VERSIONS]
    ]
    days = [_pick(day, "date calls average_score resolution_rate") for day in figures.pop("trend")[::-1]]
    return {"cohort": cohort.name, **figures, "latest_days": days[:TREND_DAYS], "latest_versions": versions}


def calls(reader: Reader, given: Document) -> Document:
    page = _of_cohort(reader, given, "results", "cohort-calls", page_size=PAGE_SIZE)
    listed = [
        {
            "result_id": each["id"],
            **_pick(each["call"], "external_id agent agent_version started_at"),
            **_pick(each, "status passed weighted_score resolved tags"),
            "summary": (each["summary"] or "")[:300],
            "failed": [one["name"] for one in each["criteria"] if one["verdict"] == "fail"]
            + [one["name"] for one in each["metrics"] if one["passed"] is False],
            "url": reader.page("sheet", each["id"]),
        }
        for each in page["results"]
    ]
    return {"calls": listed, "cursor": _cursor(page), "url": page["url"]}


def sheet(reader: Reader, given: Document) -> Document:
    found = reader.get(f"results/{given['result_id']}")
    verdict = "status error passed ai_passed weighted_score resolved override override_note judge model summary"
    call = _pick(found["call"], "external_id agent agent_version started_at duration_seconds disconnection_reason")
    return {
        **_pick(found, f"cohort_id {verdict}"),
        "call": call | {"turn_count": len(found["call"]["turns"])},
        "criteria": [_pick(each, "name verdict ai_verdict critical reason turns") for each in found["criteria"]],
        "metrics": [_pick(each, "name passed score value reason turns") for each in found["metrics"]],
        "steps": [_pick(each, "node_name first_turn last_turn score summary tags") for each in found["steps"]],
        "url": reader.page("sheet", found["id"]),
    }


def turns(reader: Reader, given: Document) -> Document:
    found = reader.get(f"results/{given['result_id']}")
    every, heard = found["call"]["turns"], {each["turn"]: each["text"] for each in found["corrections"]}
    first, last = given.get("first_turn", 0), min(given.get("last_turn", len(every)), len(every) - 1)
    if not 0 <= first <= last:
        raise Refused(f"The call has {len(every)} turns, counted from 0, and none is in that range.")
    listed: list[Document] = []
    room = MAX_CHARACTERS - 1000
    for number in range(first, last + 1):
        turn = _pick(every[number], "role text start node interrupted tool_calls") | {"as_corrected": heard.get(number)}
        shown = {"turn": number} | {name: value for name, value in turn.items() if value or name == "text"}
        if (room := room - size(shown) - 1) < 0 and listed:
            break
        listed.append(shown)
    following = first + len(listed)
    return {
        "turns": listed,
        "turn_count": len(every),
        "next_turn": following if following < len(every) else None,
        "url": reader.page("sheet", found["id"]),
    }


def themes(reader: Reader, given: Document) -> Document:
    page = _of_cohort(reader, given, "themes", "cohort-themes", page_size=PAGE_SIZE * 2)
    fields = "id title state severity calls share brought_by fixed_at"
    listed = [_pick(each, fields) | {"url": reader.page("theme", each["id"])} for each in page["results"]]
    return {"themes": listed, "cursor": _cursor(page), **_pick(page, "waiting url")}


def questions(reader: Reader, given: Document) -> Document:
    found = _of_cohort(reader, given, "top-questions", "cohort-questions")
    listed = [
        each | {"examples": [_pick(one, "text result_id") for one in each["examples"]]} for each in found["results"]
    ]
    return {"questions": listed, **_pick(found, "waiting url")}


def release_verdict(reader: Reader, given: Document) -> Document:
    return _of_cohort(reader, given, "compare", "releases")


def _of_cohort(reader: Reader, given: Document, endpoint: str, page: str, **more: Any) -> Document:
    query = {name: value for name, value in given.items() if name != "cohort_id"}
    found = reader.get(f"cohorts/{given['cohort_id']}/{endpoint}", **query, **more)
    shown = {name: value for name, value in given.items() if name not in NOT_ON_PAGES}
    return found | {"url": reader.page(page, given["cohort_id"], **shown)}


def _pick(document: Document, names: str) -> Document:
    return {name: document[name] for name in names.split()}


def _cursor(page: Document) -> str | None:
    return parse_qs(urlsplit(page["next"]).query)["cursor"][0] if page["next"] else None
