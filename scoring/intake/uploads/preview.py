"""What the page shows of an upload before anything is imported, masked as it will be stored."""

from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.dateformat import format as format_date

from cohorts.calls.files.survey import ColumnSet
from cohorts.calls.plausibility import REPAIRS
from cohorts.calls.store import as_stored, masked
from cohorts.calls.transcript import Transcript, read_call
from qaproject.workspaces.models import Workspace
from scoring.intake.uploads.models import CALLS_SHOWN, Stage, Upload

FIELDS_SHOWN = 4


@dataclass(frozen=True)
class Previewed:
    line: int
    call: Transcript
    started_at: str
    fields: list[tuple[str, Any]]
    repairs: list[str]


def first_calls(upload: Upload) -> list[Previewed]:
    """Times are in the file's zone, so that they can be compared with it."""
    if upload.stage == Stage.IMPORTING:
        return []
    shown, zone = [], ZoneInfo(upload.zone_name)
    staged = upload.staged_calls.filter(**{"position__lt" if upload.stage == Stage.READING else "position__gte": 0})
    for row in staged.order_by("position")[:CALLS_SHOWN]:
        call = as_stored(upload.workspace, row.call)
        started_at = format_date(call.started_at.astimezone(zone), "M j Y, H:i") if call.started_at else ""
        fields = list(call.extracted.items())[:FIELDS_SHOWN]
        repairs = call.metadata.get(REPAIRS)
        shown.append(Previewed(row.line, call, started_at, fields, repairs if isinstance(repairs, list) else []))
    return shown


def masked_examples(workspace: Workspace, columns: ColumnSet) -> dict[str, list[str]]:
    """Masked as a call's fields, because a column's name may be all that shows it to hold a secret."""
    examples = {title: columns.examples.get(title, []) for title in columns.columns.values()}
    call = read_call({"external_id": "examples", "turns": [], "extracted": examples})
    return {title: list(map(str, values)) for title, values in masked(workspace, call).extracted.items()}
