"""What the page shows of an upload before anything is imported."""

import calendar
import re
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.dateformat import format as format_date

from cohorts.calls.store import masked
from cohorts.calls.transcript import Transcript
from scoring.intake.uploads.models import Stage, Upload

CALLS_SHOWN = 5
FIELDS_SHOWN = 3


@dataclass(frozen=True)
class Previewed:
    line: int
    call: Transcript
    started_at: str
    fields: list[tuple[str, Any]]


def first_calls(upload: Upload) -> list[Previewed]:
    """Masked as they will be stored, and with times in the file's zone, so that they can be compared with it."""
    if upload.stage != Stage.READY:
        return []
    shown, zone = [], ZoneInfo(upload.time_zone)
    for row in upload.staged_calls.order_by("position")[:CALLS_SHOWN]:
        call = masked(upload.workspace, row.call)
        started_at = format_date(call.started_at.astimezone(zone), "M j Y, H:i") if call.started_at else ""
        shown.append(Previewed(row.line, call, started_at, list(call.extracted.items())[:FIELDS_SHOWN]))
    return shown


def date_readings(upload: Upload) -> list[str]:
    """The doubtful date with the day first, and with the month first."""
    if upload.stage != Stage.QUESTION:
        return []
    first, second = map(int, re.findall(r"\d+", upload.doubtful_date)[:2])
    return [f"{first} {calendar.month_name[second]}", f"{calendar.month_name[first]} {second}"]
