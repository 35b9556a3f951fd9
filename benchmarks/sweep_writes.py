"""What the sweep sends with a write: a page's own form, filled in, or a program's body."""

from collections import defaultdict
from typing import Any
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag
from django.urls import resolve

from benchmarks import workload
from benchmarks.large_workspace import ALERT, last_30_days
from scoring.results.themes.models import Theme
from tests.routes import Rows

Fields = dict[str, Any]
PAGES = "w/<slug:workspace>/"
ADDRESS, HOOK = "reader@example.com", "https://hooks.invalid/calls"


def forms_on(page: str, address: str) -> dict[str, Fields]:
    """By the route that each is sent to."""
    forms = BeautifulSoup(page, "html.parser").select("form[method=post], form[hx-post]")
    targets = (urljoin(address, form.get("hx-post") or form.get("action") or "") for form in forms)
    return {resolve(urlsplit(to).path).route: _filled(form) for to, form in zip(targets, forms, strict=True)}


def _filled(form: Tag) -> Fields:
    """As a browser sends it once what is required has been typed, and its first button pressed."""
    fields = defaultdict(list)
    for control in form.select("input[name], textarea[name], select[name]") + form.select("button[name]")[:1]:
        is_off = control.get("type") in ("checkbox", "radio") and not control.has_attr("checked")
        if not is_off and "__prefix__" not in control["name"]:
            values = _values(control)
            fields[control["name"]] += values if any(values) or not control.has_attr("required") else _typed(control)
    return fields


def _values(control: Tag) -> list[str]:
    if control.name == "select":
        first = [] if control.has_attr("multiple") else control.select("option")[:1]
        return [option.get("value", option.text) for option in control.select("[selected]") or first]
    return [control.get("value", "on" if control.get("type") == "checkbox" else control.text.strip())]


def _typed(control: Tag) -> list[str]:
    if control.name == "select":
        return [option["value"] for option in control.select("option")[-1:]]
    return [{"email": ADDRESS, "url": HOOK, "number": "1"}.get(control.get("type"), "Typed")]


def bodies(rows: Rows) -> dict[tuple[str, str], Fields]:
    """By method and route. For a page, they are typed over what its form holds."""
    theme, cohort = rows.row(Theme), rows.value("cohort_id")
    other_theme = Theme.objects.filter(cohort=cohort, merged_into=None).exclude(pk=theme.pk).latest("calls")
    split = {"title": "Apart", "variants": [str(each) for each in theme.variants.values_list("pk", flat=True)[:1]]}
    verdict, another = {"verdict": "fail", "turns": [0]}, workload.FULL_COHORT | {"name": "Another"}
    of_cohort, of_result, of_theme = (f"qa/{name}s/<uuid:{name}_id>" for name in ("cohort", "result", "theme"))
    sheet = f"{PAGES}sheets/<uuid:result_id>/"
    return {
        ("post", "qa/calls"): workload.live_call("written"),
        ("patch", "qa/calls/<uuid:call_id>"): {"extracted": {"intent": "other"}},
        ("post", "qa/cohorts"): another,
        ("post", "qa/cohorts/import"): another,
        ("patch", of_cohort): {"pass_threshold": 60},
        ("post", f"{of_cohort}/rescore"): {"apply": True},
        ("post", f"{of_cohort}/forget"): {"criterion": "Greets"},
        ("patch", of_result): {"criteria": {"Greets": verdict}},
        ("put", f"{of_result}/wer-corrections"): {"corrections": [{"turn": 1, "text": "Hello"}]},
        ("post", f"{of_result}/comments"): {"text": "Typed"},
        ("post", f"{of_result}/disputes"): {"reason": "Typed"},
        ("patch", f"{of_result}/disputes/<uuid:dispute_id>"): {"final_verdict": "fail"},
        ("patch", of_theme): {"title": "Typed"},
        ("post", f"{of_theme}/merge"): {"into": str(other_theme.pk)},
        ("post", f"{of_theme}/split"): split,
        ("post", "qa/alerts"): ALERT | {"name": "Another", "cohort": cohort},
        ("post", "qa/webhooks"): {"url": HOOK},
        ("post", "qa/reports"): last_30_days(),
        ("patch", "qa/reports/<uuid:report_id>"): {"note": "Typed"},
        ("post", "qa/reports/<uuid:report_id>/quotes"): {"call_id": rows.value("call_id"), "turns": [0]},
        ("post", "qa/report-schedules"): {"recipients": [ADDRESS]},
        ("patch", "qa/usage"): {"spend_limit": 10**6},
        ("post", f"{sheet}correction/"): {"turn": 1, "text": "Hello"},
        ("post", f"{sheet}finding/"): {"kind": "resolved", "key": "", "verdict": "yes"},
        ("post", f"{sheet}comment/"): {"note": "Typed"},
        ("post", f"{PAGES}reports/schedules/new/"): {"recipients": ADDRESS},
        ("post", f"{PAGES}settings/delete/"): {"name": rows.workspace.name},
        ("post", f"{sheet}dispute/"): {"reason": "Typed"},
        ("post", f"{PAGES}themes/<uuid:theme_id>/split/"): split,
        ("post", f"{PAGES}reports/<uuid:report_id>/quotes/from/<uuid:call_id>/"): {"turns": 0},
        ("post", f"{PAGES}settings/retention/"): {"days": 7},
    }
