"""The turns that an admin picks for a report."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction

from cohorts.calls.models import Call
from cohorts.calls.store import masked
from cohorts.save import hold_cohorts
from qaproject.workspaces.models import Activity, Actor
from scoring.insights.reports.models import Quote, Report
from scoring.insights.themes.examples import QuotedTurn
from scoring.judge.corrections import corrected
from scoring.judge.text import shortened
from scoring.results.corrected_turns import corrections_of

MAX_QUOTES, MAX_TURNS, LONGEST_TURN = 12, 10, 1000


def lines_of(call: Call) -> list[QuotedTurn]:
    """What was said, as reviewers have corrected it. Masking may have been turned on since the call was stored."""
    said = masked(call.workspace, corrected(call.transcript, corrections_of([call])[call.pk]))
    return [
        QuotedTurn(turn=number, role=turn.role, text=shortened(turn.text, LONGEST_TURN))
        for number, turn in enumerate(said.turns)
        if turn.text.strip()
    ]


@transaction.atomic
def add_quote(*, report: Report, call: Call, turns: Collection[int], caption: str = "", actor: Actor) -> Quote:
    """Raises ValidationError."""
    hold_cohorts(report.workspace, changing=False)
    if not Call.objects.filter(pk=call.pk, workspace=report.workspace).exists():
        raise ValidationError("That call has been deleted.")
    if not 1 <= len(set(turns)) <= MAX_TURNS:
        raise ValidationError({"turns": f"Pick 1 to {MAX_TURNS} turns."})
    lines = [line for line in lines_of(call) if line.turn in turns]
    if unknown := set(turns) - {line.turn for line in lines}:
        raise ValidationError({"turns": f"Nothing is said in turn {min(unknown)} of this call."})
    if report.quotes.count() >= MAX_QUOTES:
        raise ValidationError(f"A report may have {MAX_QUOTES} quotes.")
    Activity.record(workspace=report.workspace, actor=actor, action=f"Quoted a call in the report for {report.days}")
    return report.quotes.create(
        workspace=report.workspace,
        call=call,
        call_date=call.started_at.astimezone(report.zone).date(),
        caption=caption,
        lines=[line.model_dump() for line in lines],
    )


@transaction.atomic
def remove_quote(*, quote: Quote, actor: Actor) -> None:
    action = f"Took a quote out of the report for {quote.report.days}"
    Activity.record(workspace=quote.workspace, actor=actor, action=action)
    quote.delete()
