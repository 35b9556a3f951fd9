"""The calls that show a theme, with the turns that were cited."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models.fields.json import KeyTextTransform
from pydantic import BaseModel, Field

from scoring.judge.text import shortened
from scoring.results.corrected_turns import corrections_of
from scoring.results.periods import ALL_HISTORY, Period
from scoring.results.themes.models import Occurrence, Theme

EXAMPLES = 5
CHOSEN_AMONG = 100
TURNS_QUOTED = 3
QUOTE_LENGTH = 400


class QuotedTurn(BaseModel):
    turn: int
    role: str
    text: str


class ThemeExample(BaseModel):
    result_id: UUID
    call_id: UUID
    external_id: str
    agent: str
    agent_version: str
    call_time: datetime
    reason: str
    summary: str = Field(description="Of the whole call.")
    step: str
    tool: str
    turns: list[int] = Field(description="Empty when the fault is something that never happened.")
    quotes: list[QuotedTurn] = Field(description="The first of those turns that hold words.")


def examples_of(theme: Theme, *, limit: int = EXAMPLES, period: Period = ALL_HISTORY) -> list[ThemeExample]:
    """Recent calls, taken from each variant in turn, so that a few show the theme's range."""
    latest = theme.occurrences.filter(period.contains("call_time")).order_by("-call_time")
    taken: dict[UUID, int] = {}
    places: dict[UUID, tuple[int, UUID]] = {}
    for pk, result_id, variant in latest.values_list("pk", "result", "variant")[: max(CHOSEN_AMONG, limit)]:
        taken[variant] = taken.get(variant, 0) + 1
        places.setdefault(result_id, (taken[variant], pk))
    chosen = [pk for _, pk in sorted(places.values(), key=lambda place: place[0])[:limit]]
    return list(examples_from(chosen).values())


def examples_from(occurrence_ids: Sequence[UUID]) -> dict[UUID, ThemeExample]:
    of_call = (f"result__call__{name}" for name in ("external_id", "agent", "agent_version", "turns"))
    rows = Occurrence.objects.select_related("result__call").only(
        "call_time", "reason", "step", "tool", "turns", *of_call
    )
    found = rows.annotate(summary=KeyTextTransform("summary", "result__evaluation__content")).in_bulk(occurrence_ids)
    corrections = corrections_of(each.result.call for each in found.values())
    return {
        pk: _example(found[pk], found[pk].summary, corrections[found[pk].result.call_id])
        for pk in occurrence_ids
        if pk in found
    }


def _example(occurrence: Occurrence, summary: str | None, corrections: Mapping[int, str]) -> ThemeExample:
    call = occurrence.result.call
    cited = ((number, call.turns[number]) for number in occurrence.turns if number < len(call.turns))
    quotes = [
        QuotedTurn(turn=number, role=turn["role"], text=shortened(text, QUOTE_LENGTH))
        for number, turn in cited
        if (text := corrections.get(number, turn.get("text", ""))).strip()
    ]
    return ThemeExample(
        result_id=occurrence.result_id,
        call_id=call.pk,
        external_id=call.external_id,
        agent=call.agent,
        agent_version=call.agent_version,
        call_time=occurrence.call_time,
        reason=occurrence.reason,
        summary=summary or "",
        step=occurrence.step,
        tool=occurrence.tool,
        turns=occurrence.turns,
        quotes=quotes[:TURNS_QUOTED],
    )
