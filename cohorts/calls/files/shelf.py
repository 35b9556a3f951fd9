"""The calls of one import, set aside on disk with ids that no different call has."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time, tzinfo

from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.rows import Row, content_digest, quoted
from cohorts.calls.files.survey import FileSurvey
from cohorts.calls.identity import is_same_call
from cohorts.calls.plausibility import REPAIRS, checked
from cohorts.calls.sides import swapped
from cohorts.calls.transcript import Transcript, storable

BATCH_CALLS = 200
BATCH_BYTES = 2**20
LONGEST_ID = 255

# Says for each call whether a different one, stored earlier, has its id.
IdCheck = Callable[[Sequence[Transcript]], Sequence[object]]


class CallShelf:
    def __init__(self, store: sqlite3.Connection, mapping: FileMapping, zone: tzinfo, is_taken: IdCheck) -> None:
        self._store, self._mapping, self._zone, self._is_taken = store, mapping, zone, is_taken
        self._waiting: list[tuple[int, Row]] = []
        self._waiting_bytes = self._undated = self._repaired = self._taken = 0
        self._example = ""
        self.size, self.has_calls = 0, False
        store.execute("CREATE TABLE calls (place, file, member, line, id, content, error)")
        store.execute("CREATE INDEX by_id ON calls (id)")
        store.execute("CREATE INDEX by_place ON calls (place)")

    def add(self, place: int, row: Row) -> None:
        """`place` gives the order in which the rows are handed on."""
        self.size += 1
        if row.call is None:
            self._insert(place, row)
            return
        self.has_calls = True
        call = checked(swapped(row.call) if self._mapping.swap_speakers else row.call)
        self._repaired += call.metadata.get(REPAIRS) != row.call.metadata.get(REPAIRS)
        self._undated += call.started_at is None
        if call.started_at is None and self._mapping.date:
            call = call.model_copy(update={"started_at": datetime.combine(self._mapping.date, time(12), self._zone)})
        self._waiting.append((place, replace(row, call=call)))
        self._waiting_bytes += len(call.instructions) + sum(len(turn.text) for turn in call.turns)
        if len(self._waiting) >= BATCH_CALLS or self._waiting_bytes >= BATCH_BYTES:
            self._flush()

    def finish(self, survey: FileSurvey) -> None:
        self._flush()
        survey.undated, survey.taken_ids = self._undated, self._taken
        if self._repaired:
            survey.note(
                f"{_calls(self._repaired)} had times or turns that could not be true as given, or only reached a "
                f"voicemail greeting. Each one's metadata says what was changed, under {REPAIRS}."
            )
        if self._taken and not (self._mapping.replace or self._mapping.id_prefix):
            survey.ask(
                "taken_ids",
                f"A different call already has the id of {_calls(self._taken)}, such as {self._example}. Keep both?",
                "Add --id-prefix TEXT to keep both, or --replace to overwrite the other call.",
            )

    def rows(self) -> Iterator[Row]:
        for file, member, line, content, error in self._store.execute(
            "SELECT file, member, line, content, error FROM calls ORDER BY place, rowid"
        ):
            yield Row(line, Transcript.model_validate_json(content) if content else None, error, file, member)

    def _flush(self) -> None:
        """A call whose id is taken tries it with the prefix, and then with a suffix from its content too."""
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        for attempt in range(3):
            calls = [row.call for _, row in waiting if row.call]
            refused = []
            for (place, row), call, is_stored in zip(
                waiting, calls, self._is_taken(calls) if calls else (), strict=True
            ):
                twin = self._other_in_import(call)
                if (is_stored or twin) and not attempt:
                    self._taken += 1
                    where = "among the stored calls" if is_stored else "earlier in this import"
                    self._example = self._example or f"{quoted(call.external_id)}, {where}"
                if (is_stored or twin) and self._mapping.id_prefix and attempt < 2:
                    refused.append((place, replace(row, call=self._renamed(call, attempt))))
                    continue
                if twin and self._mapping.replace:
                    self._store.execute("UPDATE calls SET id = NULL, content = NULL WHERE id = ?", (call.external_id,))
                self._insert(place, row)
            waiting = refused

    def _other_in_import(self, call: Transcript) -> bool:
        found = self._store.execute("SELECT content FROM calls WHERE id = ? LIMIT 1", (call.external_id,)).fetchone()
        return found is not None and not is_same_call(Transcript.model_validate_json(found[0]), call)

    def _renamed(self, call: Transcript, attempt: int) -> Transcript:
        name = call.external_id
        new = f"{name[: LONGEST_ID - 9]}-{content_digest(call)[:8]}" if attempt else self._mapping.id_prefix + name
        return call.model_copy(update={"external_id": new[:LONGEST_ID]})

    def _insert(self, place: int, row: Row) -> None:
        call = row.call
        content = call and call.model_dump_json(exclude_defaults=True)
        values = (
            place,
            row.file,
            row.member,
            row.line,
            call and call.external_id,
            content,
            row.error and storable(row.error),
        )
        self._store.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def _calls(count: int) -> str:
    return f"{count:,} call{'s' * (count != 1)}"
