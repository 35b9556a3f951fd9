"""The calls of one import, set aside on disk with ids that no different call has."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time, tzinfo
from os import SEEK_END
from typing import BinaryIO, Protocol

from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.rows import DERIVED_ID, Row, content_digest, quoted
from cohorts.calls.files.survey import FileSurvey
from cohorts.calls.identity import is_same_call
from cohorts.calls.plausibility import REPAIRS, checked
from cohorts.calls.sides import swapped
from cohorts.calls.transcript import Transcript, storable

BATCH_CALLS = 200
BATCH_BYTES = 2**20
LONGEST_ID = 255
FINGERPRINTED_BYTES = 2**20


class StoredCalls(Protocol):
    def taken_ids(self, calls: Sequence[Transcript]) -> Sequence[bool]:
        """Says for each call whether a different one, stored earlier, has its id."""

    def ids_by_alias(self, aliases: Sequence[str]) -> dict[str, str]:
        """The ids of the stored calls that have these aliases."""


class CallShelf:
    def __init__(
        self, store: sqlite3.Connection, mapping: FileMapping, zone: tzinfo, stored: StoredCalls | None
    ) -> None:
        self._store, self._mapping, self._zone, self._stored = store, mapping, zone, stored
        self._files: dict[str, tuple[str, int]] = {}
        self._waiting: list[tuple[int, Row]] = []
        self._waiting_bytes = self._undated = self._repaired = self._taken = 0
        self._example = ""
        self.size, self.has_calls = 0, False
        store.execute("CREATE TABLE calls (place, file, member, line, id, content, error, aliases)")
        store.execute("CREATE INDEX by_id ON calls (id)")
        store.execute("CREATE INDEX by_place ON calls (place)")

    def begin_file(self, name: str, file: BinaryIO, first_place: int) -> None:
        size = file.seek(0, SEEK_END)
        file.seek(0)
        fingerprint = hashlib.sha256(file.read(FINGERPRINTED_BYTES)).hexdigest()
        self._files[storable(name)] = f"{fingerprint}:{size}", first_place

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
        if DERIVED_ID.fullmatch(call.external_id):
            fingerprint, first_place = self._files[row.file]
            row = replace(row, aliases=(f"{fingerprint}:{place - first_place}:{row.line}",))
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
        for file, member, line, content, error, aliases in self._store.execute(
            "SELECT file, member, line, content, error, aliases FROM calls ORDER BY place, rowid"
        ):
            call = Transcript.model_validate_json(content) if content else None
            yield Row(line, call, error, file, member, tuple(aliases.split()))

    def _flush(self) -> None:
        """A call whose id is taken tries it with the prefix, and then with a suffix from its content too."""
        waiting, self._waiting, self._waiting_bytes = self._with_earlier_ids(self._waiting), [], 0
        for attempt in range(3):
            calls = [row.call for _, row in waiting if row.call]
            taken = self._stored.taken_ids(calls) if self._stored and calls else [False] * len(calls)
            refused = []
            for (place, row), call, is_stored in zip(waiting, calls, taken, strict=True):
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

    def _with_earlier_ids(self, waiting: list[tuple[int, Row]]) -> list[tuple[int, Row]]:
        """A derived id depends on the zone, units and speakers, so a call that is read again keeps its first one."""
        names = [
            name for _, row in waiting if row.call and row.aliases for name in (*row.aliases, row.call.external_id)
        ]
        if not (names and self._stored):
            return waiting
        earlier = self._stored.ids_by_alias(names)
        return [(place, _under_earlier_id(row, earlier)) for place, row in waiting]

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
            " ".join(row.aliases),
        )
        self._store.execute("INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)


def _under_earlier_id(row: Row, earlier: dict[str, str]) -> Row:
    if not (row.call and row.aliases):
        return row
    names = (*row.aliases, row.call.external_id)
    known = next(filter(None, map(earlier.get, names)), None)
    if known in (None, row.call.external_id):
        return row
    # Its new id becomes an alias, since another file that is read this way will derive it too.
    return replace(row, call=row.call.model_copy(update={"external_id": known}), aliases=names)


def _calls(count: int) -> str:
    return f"{count:,} call{'s' * (count != 1)}"
