"""What the sweep times. It is made from the routes, the tools and the schedule, so a new one is in it by itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from django.db import transaction
from django.http import HttpResponse
from django.urls import reverse

from benchmarks import commands
from benchmarks.large_workspace import RARE_WORD, LargeWorkspace
from benchmarks.rig import Team
from benchmarks.sweep_writes import Fields, bodies, forms_on
from cohorts.models import Cohort
from qaproject import schedule
from qaproject.celery import app
from scoring.insights.themes.figures import themes_of
from scoring.models import Result
from scoring.operations.mcp.tools import TOOLS
from scoring.results.periods import Period
from scoring.results.themes.models import Theme
from tests.clients import api_client, signed_in
from tests.routes import EVERY_ROUTE, MODELS, WRITES, Rows

COHORT_PAGES, COHORT_API = "w/<slug:workspace>/cohorts/<uuid:cohort_id>/", "qa/cohorts/<uuid:cohort_id>"
LIST_QUERIES = [
    "verdict=fail&criterion=Verifies",
    "tag=DEAD_AIR&agent_version=2",
    "verdict=fail&resolved=true",
    "agent=agent-11&verdict=fail",
    "reviewed=true",
    f"q={RARE_WORD}",
    "q=lisbon",
    "q=oslo",
    "q=oslo+quito",
    'q="recordings"',
    'q="this call is recorded"',
    'q="is the you"',
]
BY_AGENT = ["agent=agent-0", "agent=agent-0&agent_version=3", "agent_version=3"]
# A route is timed with no query, and with each of these.
QUERIES = {
    COHORT_PAGES: BY_AGENT,
    f"{COHORT_PAGES}skipped/": BY_AGENT,
    f"{COHORT_PAGES}calls/": LIST_QUERIES,
    f"{COHORT_PAGES}releases/": ["agent=agent-0&baseline=1&candidate=6"],
    f"{COHORT_API}/overview": BY_AGENT,
    f"{COHORT_API}/compare": ["agent=agent-0&baseline=1&candidate=6"],
    f"{COHORT_API}/results": ["verdict=fail", "q=oslo", "updated_since=2020-01-01T00:00:00Z"],
    "qa/calls": ["agent=agent-11", "tag=DEAD_AIR", "updated_since=2020-01-01T00:00:00Z"],
    "qa/themes/<uuid:theme_id>/tests": ["target=retell"],
    "qa/results/<uuid:result_id>/tests": ["target=retell"],
}
TOOL_ARGUMENTS = {"compare_releases": {"agent": "agent-0", "baseline": "1", "candidate": "6"}}
COHORT_FORM = "admin/cohorts/cohort/<path:object_id>/change/"
# These wait for another server or for a worker, or end the session.
NOT_TIMED = ("/test", "/test/", "/recording/", "/run", "/run/", "logout/")


@dataclass(frozen=True)
class Item:
    name: str
    run: Callable[[], object] = field(compare=False)
    is_page: bool = False
    runs: int = 5
    remark: str = field(default="", compare=False)


def every_item(workspace: LargeWorkspace) -> Iterator[Item]:
    rows = _rows(workspace)
    program, browser = api_client(workspace.team.workspace), signed_in(workspace.team.admin)
    routes, forms, typed = [route for route in EVERY_ROUTE if not route.endswith(NOT_TIMED)], {}, bodies(rows)
    for route in routes:
        yield from _reads(workspace.team, route, rows.url(route), forms)
    for route in routes:
        # The cohort's form is also what its previews and trials are sent.
        form = forms.get(COHORT_FORM if "/drafts/" in route else route, {})
        for method in WRITES if route.startswith("qa/") else ["post"]:
            send = partial(getattr(program if route.startswith("qa/") else browser, method), rows.url(route))
            yield from _write(_title(method, route), send, form | typed.get((method, route), {}))
    for tool in TOOLS:
        arguments = {name: rows.value(name) for name in tool.required} | TOOL_ARGUMENTS.get(tool.name, {})
        yield Item(f"MCP {tool.name}", partial(_call_tool, workspace.team, tool.name, arguments), is_page=True)
    app.loader.import_default_modules()
    for name in schedule.intervals():
        yield Item(f"Task {name}, with nothing to do", app.tasks[name].run)
    for name, run in commands.on_any_database(workspace.rig, workspace.team).items():
        yield Item(f"callqa {name}", run, runs=1)


def review_step(workspace: LargeWorkspace) -> tuple[Callable[[], object], Callable[[], object]]:
    """A bare page, and a reviewer's step from one sheet to the next."""
    team, slug = workspace.team, workspace.team.workspace.slug
    team.get(reverse("api-keys", args=[slug]))
    htmx = {"HX-Request": "true", "X-CSRFToken": team.http.cookies["csrftoken"]}
    onwards = reverse("sheet-next", args=[slug, workspace.cohort])
    address = team.http.get(f"{onwards}?sort=newest&agent=agent-0").headers["Location"]
    fields = {"kind": "criterion", "key": Cohort.objects.get(pk=workspace.cohort).rubric.criteria[0].key, "turns": "0"}

    def step() -> None:
        nonlocal address
        sheet, query = address.split("?")
        team.http.post(f"{sheet}finding/?{query}", data=fields | {"verdict": "fail"}, headers=htmx).raise_for_status()
        address = team.http.get(f"{onwards}?{query}", headers=htmx).headers["HX-Push-Url"]

    return partial(team.get, reverse("api-keys", args=[slug])), step


def _rows(workspace: LargeWorkspace) -> Rows:
    cohort = Cohort.objects.get(pk=workspace.cohort)
    result = Result.objects.filter(cohort=cohort).earliest("standing", "pk")
    theme = Theme.objects.get(pk=themes_of(cohort, Period())[0].id)
    own = (model.objects.filter(workspace=cohort.workspace).order_by("pk").first() for model in set(MODELS.values()))
    return Rows(cohort.workspace, [*filter(None, own), cohort, result, result.call, theme])


def _title(method: str, route: str, query: str = "") -> str:
    path = route.replace("w/<slug:workspace>", "w/…")
    return f"{method.upper()} `/{path}{'?' if query else ''}{query}`".replace("<uuid:", "<")


def _reads(team: Team, route: str, url: str, forms: dict[str, Fields]) -> Iterator[Item]:
    """Notes the forms on the page in `forms`."""
    for query in ["", *QUERIES.get(route, ())]:
        address = f"{url}?{query}"
        with team.http.stream("GET", address) as reply:
            assert reply.status_code < 500, address
            if reply.is_success and "html" in reply.headers["Content-Type"]:
                forms |= forms_on(reply.read().decode(), url)
        if reply.is_success and "attachment" in reply.headers.get("Content-Disposition", ""):
            yield Item(f"{_title('get', route, query)}, to its first bytes", partial(_first_bytes, team, address))
        elif reply.status_code < 400:
            yield Item(_title("get", route, query), partial(team.http.get, address), is_page=True)
        else:
            assert not query, f"{address} answers {reply.status_code}"


def _first_bytes(team: Team, address: str) -> None:
    with team.http.stream("GET", address) as reply:
        next(reply.iter_raw(), None)


def _write(title: str, send: Callable[..., HttpResponse], body: Fields) -> Iterator[Item]:
    """It runs in this process and is rolled back, so that a deletion can be timed too."""

    def write() -> HttpResponse:
        with transaction.atomic():
            reply = send(body, HTTP_HOST="localhost")
            transaction.set_rollback(True)
        return reply

    if (reply := write()).status_code not in (403, 404, 405):
        is_refused = reply.status_code >= 400 or (not reply.streaming and "aria-invalid" in reply.text)
        yield Item(title, write, runs=3, remark=", refused" if is_refused else "")


def _call_tool(team: Team, name: str, arguments: dict[str, str]) -> None:
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    reply = team.http.post("/mcp", json=request, headers={"MCP-Protocol-Version": "2025-06-18"})
    assert not reply.raise_for_status().json()["result"].get("isError"), reply.text
