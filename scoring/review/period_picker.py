"""The days that a page covers, in the viewer's time zone, and the menu that changes them."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, cast
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django_htmx.http import push_url

from qaproject.common import keyset
from qaproject.common.form_faults import form_faults
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.frame import Link
from scoring.results.filters import PeriodFilter

DAYS = ("start_date", "end_date")
PRESETS = {"Today": 1, "Last 7 days": 7, "Last 30 days": 30, "Last 90 days": 90, "All time": None}


def viewer_zone() -> ZoneInfo:
    return cast(ZoneInfo, timezone.get_current_timezone())


def day_label(day: date) -> str:
    return format_date(day, "M j" if day.year == timezone.localdate().year else "M j, Y")


@dataclass(frozen=True)
class PeriodPicker:
    label: str
    days: dict[str, str]
    others: dict[str, str]
    presets: list[Link]

    @property
    def query(self) -> QueryDict:
        return QueryDict(urlencode(self.days))


def period_picker(request: HttpRequest, form: PeriodFilter) -> PeriodPicker:
    first, last = (form.cleaned_data.get(name) for name in DAYS)
    days = {name: day.isoformat() for name, day in zip(DAYS, (first, last), strict=True) if day}
    others = {
        name: value for name, value in request.GET.dict().items() if value and name not in (*DAYS, *keyset.PARAMETERS)
    }
    presets = []
    for label, length in PRESETS.items():
        chosen = {"start_date": (timezone.localdate() - timedelta(days=length - 1)).isoformat()} if length else {}
        presets.append(Link(f"{request.path}?{urlencode(others | chosen)}".rstrip("?"), label, "", chosen == days))
    label = next((preset.label for preset in presets if preset.current), None) or _range_label(first, last)
    return PeriodPicker(label, days, others, presets)


def render_filtered(request: MemberRequest, template: str, form: PeriodFilter, context: dict[str, Any]) -> HttpResponse:
    """A page whose filters are in its URL. One that is at fault is named, and never silently dropped."""
    faults = form_faults(form)
    context = {"form": form, "faults": faults, "period": period_picker(request, form), **context}
    response = render(request, template, context, status=400 if faults and not request.htmx else 200)
    if request.htmx:
        chosen = urlencode({name: value for name, value in request.GET.items() if value})
        push_url(response, f"{request.path}?{chosen}".rstrip("?"))
    return response


def _range_label(first: date | None, last: date | None) -> str:
    if first and last:
        return day_label(first) if first == last else f"{day_label(first)} to {day_label(last)}"
    return f"Since {day_label(first)}" if first else f"Until {day_label(last)}" if last else "All time"
