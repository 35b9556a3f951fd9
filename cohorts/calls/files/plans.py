"""Settles how one table is read, from a sample of its rows: its columns, their units and their zone."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from cohorts.calls.files.columns import Header, with_units
from cohorts.calls.files.mapping import TIMED_FIELDS, UNIT_NAMES, UNIT_SECONDS, FileMapping, Unit
from cohorts.calls.files.profiles import ColumnProfile, as_moment, as_seconds
from cohorts.calls.files.proposals import LENGTH_TITLE, ColumnProposal
from cohorts.calls.files.records import Record, flattened
from cohorts.calls.files.rows import BadValue, quoted
from cohorts.calls.files.spelling import Spelling
from cohorts.calls.files.survey import ColumnSet, FileSurvey
from cohorts.calls.files.turn_lists import MAX_TURN_KEYS, TurnHeaders, checked_list, is_livekit
from cohorts.calls.files.units import Measured, latency_unit, length_unit, start_unit
from cohorts.calls.files.written_lines import MAX_LINES, split_lines
from cohorts.calls.platforms.payload import decoded
from cohorts.calls.plausibility import word_count

SAMPLE_ROWS = 300
EXAMPLES = 3
UNITS_BY_SECONDS = {seconds: unit for unit, seconds in UNIT_SECONDS.items()}
WITH_ZONE = re.compile(r"^\d+$|\dZ$|:\d\d.*[+-]\d\d:?\d\d$")
DATED_FIELDS = ("started_at", "date", "start")


@dataclass(frozen=True)
class SampledCall:
    row: Record
    turns: Sequence[Record]


class TablePlan:
    def __init__(
        self,
        name: str,
        proposal: ColumnProposal,
        rows: Sequence[Sequence[str]],
        spelling: Spelling,
        *,
        is_document: bool,
    ) -> None:
        self._is_document = is_document
        self._name, self._proposal, self._spelling = name, proposal, spelling
        self.header = proposal.header
        self.turn_headers = TurnHeaders()
        self._records = [Record(0, cells, self.header, spelling) for cells in rows]

    def settle(self, mapping: FileMapping, survey: FileSurvey, stated_units: dict[str, float]) -> None:
        """`stated_units` has the units that a row under the header gives, by column."""
        proposal, listed = self._proposal, self._listed_turns(mapping)
        stated = {
            field: stated_units[each.title] for field, each in self.header.fields.items() if each.title in stated_units
        }
        self.header = with_units(self.header, stated)
        calls = self._sampled_calls() if proposal.has_speech else []
        units: dict[str, float] = {}
        for each in filter(None, (listed, proposal)):
            header = self.header if each is proposal else each.header
            for field in TIMED_FIELDS:
                column = header.fields.get(field)
                if column and each.profiles[column.title].is_number and not each.profiles[column.title].is_date:
                    unit = mapping.units.get(field) or UNITS_BY_SECONDS.get(column.unit or 0)
                    unit = unit or self._unit(field, each.profiles[column.title], calls, units, survey)
                    units[field] = UNIT_SECONDS[unit]
        units |= {field: UNIT_SECONDS[unit] for field, unit in mapping.units.items()}
        self.header, self.turn_headers.units = with_units(self.header, units), units
        for each in filter(None, (proposal, listed)):
            self._report(each, units, mapping, survey)

    def _listed_turns(self, mapping: FileMapping) -> ColumnProposal | None:
        """Proposes what the keys mean, if each call lists its turns in JSON."""
        turns = [dict(flattened(turn)) for record in self._records for turn in _turn_list(record)][:SAMPLE_ROWS]
        titles = tuple(dict.fromkeys(title for turn in turns for title in turn))[:MAX_TURN_KEYS]
        if not titles:
            return None
        proposal = ColumnProposal(
            titles, [[turn.get(title, "") for title in titles] for turn in turns], mapping, "listed turn"
        )
        self.turn_headers.chosen = tuple(proposal.chosen.items())
        return proposal

    def _sampled_calls(self) -> list[SampledCall]:
        if self.header.is_row_per_turn:
            calls = [list(rows) for _, rows in groupby(self._records, key=lambda record: record.raw("call_id"))]
            return [SampledCall(rows[0], rows) for rows in calls]
        found = []
        for record in self._records:
            with suppress(BadValue):
                found.append(SampledCall(record, self.turn_headers.records(_turn_list(record), self._spelling)))
        return found

    def _unit(
        self, field: str, profile: ColumnProfile, calls: list[SampledCall], units: dict[str, float], survey: FileSurvey
    ) -> Unit:
        if field == "latency":
            unit, is_sure = latency_unit(profile.times)
        elif field == "start":
            unit, is_sure = start_unit([self._measured_turns(call, units) for call in calls])
        else:
            unit, is_sure = length_unit([self._measured_length(call, units) for call in calls])
        title, example = quoted(profile.column.title), max(profile.values[:10], key=len)[:20]
        if not is_sure:
            text = f"Is the column {title} in {UNIT_NAMES[unit]} or in seconds? It has numbers such as {example}."
            survey.ask("unit", text, f"Add --unit {field}={unit} or --unit {field}=s.", subject=field)
        elif unit != "s":
            survey.note(
                f"The column {title} is read as {UNIT_NAMES[unit]}, because the calls do not fit it as seconds."
            )
        return unit

    def _measured_length(self, call: SampledCall, units: dict[str, float]) -> Measured:
        lengths = _numbers(call.turns, "duration") if self.header.is_row_per_turn else _numbers([call.row], "duration")
        row, witnesses = call.row, [max(_numbers(call.turns, "start"), default=0) * units.get("start", 1)]
        for column in self.header.others:
            if column.index < len(row.cells) and (column.unit or LENGTH_TITLE.search(column.title.lower())):
                witnesses.append((as_seconds(row.cells[column.index]) or 0) * (column.unit or 1))
        if (started := as_moment(row.raw("started_at"))) and (ended := as_moment(row.raw("ended_at"))):
            witnesses.append((ended - started).total_seconds())
        return Measured(sum(set(lengths)), *_words_and_turns(call), tuple(witnesses))

    def _measured_turns(self, call: SampledCall, units: dict[str, float]) -> Measured:
        length = max(_numbers([call.row], "duration"), default=0) * units.get("duration", 1)
        return Measured(max(_numbers(call.turns, "start"), default=0), *_words_and_turns(call), (length,))

    def _report(
        self, proposal: ColumnProposal, units: dict[str, float], mapping: FileMapping, survey: FileSurvey
    ) -> None:
        header: Header = proposal.header
        for field, (text, options) in proposal.questions.items():
            survey.ask("column", text, options, subject=field)
        for column in (header.fields[field] for field in DATED_FIELDS if field in header.fields):
            if (
                column.hinted_zone
                and not mapping.time_zone
                and not proposal.profiles[column.title].mostly(WITH_ZONE.search)
            ):
                text = f"The column {quoted(column.title)} names a time zone. Is it {column.hinted_zone}?"
                survey.ask(
                    "time_zone", text, f"Add --time-zone {column.hinted_zone}, or another.", subject=column.hinted_zone
                )
        profiles = sorted(proposal.profiles.values(), key=lambda each: each.column.index)
        survey.show(
            ColumnSet(
                name=self._name,
                holds="document" if self._is_document else proposal.layout,
                examples={
                    each.column.title: [value[:200] for value in list(dict.fromkeys(each.values))[:EXAMPLES]]
                    for each in profiles
                    if each.column.title
                },
                columns={field: column.title for field, column in header.fields.items()},
                units={field: UNITS_BY_SECONDS[units[field]] for field in units.keys() & header.fields.keys()},
                asked=list(proposal.questions),
            )
        )


def _turn_list(record: Record) -> list[dict[str, object]]:
    with suppress(BadValue):
        turns = checked_list(decoded(record.given("transcript")))
        return [] if is_livekit(turns) else turns
    return []


def _numbers(records: Sequence[Record], field: str) -> list[float]:
    return [seconds for record in records if (seconds := as_seconds(record.raw(field))) is not None]


def _words_and_turns(call: SampledCall) -> tuple[int, int]:
    if call.turns:
        return word_count(turn.raw("text") for turn in call.turns), len(call.turns)
    lines = split_lines(call.row.raw("transcript")[:MAX_LINES])
    spoken = (line.words if line.label else line.text for line in lines if line.label or not line.start)
    return word_count(spoken), sum(bool(line.label) for line in lines)
