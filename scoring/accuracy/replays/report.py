"""What a replay found: the verdicts that were fixed and broken, and whether that could be luck."""

from collections.abc import Sequence
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from cohorts.rubric import Rubric
from scoring.accuracy.audits.models import Audit
from scoring.accuracy.replays.models import CALL_KEY, Replay, ReplayedCall
from scoring.results.percentages import percent
from scoring.statistics.agreement import Agreement, Pair, agreement
from scoring.statistics.moves import Move, gain, sign_test

Outcome = Literal["better", "worse", "unproven"]
OUTCOMES: dict[int, Outcome] = {1: "better", -1: "worse", 0: "unproven"}


class ReplaySide(BaseModel):
    unsure: int = Field(description="Labelled calls that the judge gave no verdict.")
    misses: int
    false_alarms: int
    agreement: float | None = Field(description="Among the calls that it gave a verdict.")
    kappa: float | None

    @classmethod
    def of(cls, found: Agreement, labels: int) -> Self:
        return cls(
            unsure=labels - found.labels,
            misses=found.misses,
            false_alarms=found.false_alarms,
            agreement=percent(found.share),
            kappa=None if found.kappa is None else round(found.kappa, 2),
        )


class ReplayLine(BaseModel):
    name: str = Field(description="A criterion's, or empty for the whole call.")
    labels: int
    fixed: int
    broken: int
    before: ReplaySide
    after: ReplaySide


class MovedCall(BaseModel):
    audit_id: UUID
    external_id: str


class ReplayReport(BaseModel):
    pending: bool
    model: str = Field(description="Empty for the offline judge.")
    calls: int
    calls_done: int
    error: str = Field(description="Why it stopped, or is waiting to try again.")
    outcome: Outcome = Field(description="By a sign test on the calls that were fixed and broken.")
    fixed: list[MovedCall] = Field(description="Nearer to their label: right is above unsure, and unsure above wrong.")
    broken: list[MovedCall]
    lines: list[ReplayLine]
    taught_calls: int = Field(description="Labels left out because their calls taught the judge.")
    older_calls: int = Field(description="Labels left out because a replay takes only the newest.")
    unusable: list[str] = Field(description="For each call that was left out for its reply, what was wrong with that.")

    @property
    def compared(self) -> int:
        return self.calls_done - len(self.unusable)

    @property
    def more_misses(self) -> list[ReplayLine]:
        return [line for line in self.lines if line.after.misses > line.before.misses]


def report_of(replay: Replay) -> ReplayReport:
    """Until every call is done there are no figures, so that nobody stops at a lucky moment."""
    rows = list(replay.calls.order_by("pk"))
    done = [row for row in rows if row.done]
    judged = [row for row in done if not row.error] if len(done) == len(rows) else []
    changed = list(replay.teaching.changes) if replay.teaching else []
    moves = {row.audit_id: _move(row, changed) for row in judged}
    moved = Audit.objects.filter(pk__in=[audit for audit, move in moves.items() if move.gain]).order_by("-pk")
    named = moved.values_list("pk", "result__call__external_id")
    calls = [MovedCall(audit_id=audit, external_id=name) for audit, name in named]
    criteria = Rubric.model_validate(replay.rubric).criteria
    names = {CALL_KEY: "", **{each.key: each.name for each in criteria}}
    return ReplayReport(
        pending=replay.due_at is not None,
        model=replay.model,
        calls=len(rows),
        calls_done=len(done),
        error=replay.error,
        outcome=OUTCOMES[sign_test(list(moves.values()))],
        fixed=[call for call in calls if moves[call.audit_id].gain > 0],
        broken=[call for call in calls if moves[call.audit_id].gain < 0],
        lines=[line for key, name in names.items() if (line := _line(key, name, judged)).labels],
        taught_calls=replay.taught_calls,
        older_calls=replay.older_calls,
        unusable=[row.error for row in done if row.error],
    )


def _pairs(row: ReplayedCall, key: str) -> tuple[Pair | None, Pair | None]:
    before, after = (
        Pair(side[key], row.label[key], row.weight) if key in side else None
        for side in (row.before or {}, row.after or {})
    )
    return before, after


def _move(row: ReplayedCall, changed: Sequence[str]) -> Move:
    """On the criteria that were taught, if the reviewer answered any of them, and otherwise on the whole call."""
    keys = [key for key in changed if key in row.label] or [CALL_KEY]
    return Move(sum(gain(*_pairs(row, key)) for key in keys), row.weight)


def _line(key: str, name: str, rows: Sequence[ReplayedCall]) -> ReplayLine:
    pairs = [_pairs(row, key) for row in rows if key in row.label]
    gains = [gain(*each) for each in pairs]
    return ReplayLine(
        name=name,
        labels=len(pairs),
        fixed=sum(each > 0 for each in gains),
        broken=sum(each < 0 for each in gains),
        before=ReplaySide.of(agreement([before for before, _ in pairs if before]), len(pairs)),
        after=ReplaySide.of(agreement([after for _, after in pairs if after]), len(pairs)),
    )
