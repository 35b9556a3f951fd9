"""What reading a file gives: a row for each call, or a fault of the whole file."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cohorts.calls.masking import mask_text
from cohorts.calls.transcript import Transcript

MAX_ROW_CHARACTERS = 20 * 2**20
NO_ID_YET = "no id yet"
DERIVED_ID = re.compile(r"file-[0-9a-f]{24}")

NumberedRows = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Row:
    """A call, the reason why it was rejected, or neither: an event that is no finished call, or a total.

    Line 0 stands for the whole file. `member` is a path inside a zip, or a sheet. `aliases` are further names of a
    call that came without an id, by which a later import knows it even if that reads it differently.
    """

    line: int
    call: Transcript | None = None
    error: str | None = None
    file: str = ""
    member: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def cause(self) -> str:
        return f"{self.member}: {self.error}" if self.member else self.error or ""

    @property
    def ignored(self) -> bool:
        return self.call is None and self.error is None


class UnreadableFile(ValueError):
    pass


class Undecided(Exception):
    """The rest of the file may settle how to read this call, so it is read again afterwards."""


class BadValue(ValueError):
    """A fault that rejects one call."""


class BadTurn(BadValue):
    """A fault in one of a call's rows, which need not be its first."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"{message} The whole call was left out.")
        self.line = line


def quoted(value: str) -> str:
    """A value for an error message. Messages are stored, so they are masked like calls."""
    shown = mask_text(" ".join(value[:200].split()))
    return f'"{shown[:60]}…"' if len(shown) > 60 else f'"{shown}"'


def with_derived_id(call: Transcript) -> Transcript:
    """Gives a call that came without an id one from its content, so that importing it again adds nothing."""
    if call.external_id != NO_ID_YET:
        return call
    return call.model_copy(update={"external_id": f"file-{content_digest(call)[:24]}"})


def content_digest(call: Transcript) -> str:
    # Short calls are often alike word for word, and then only their other columns tell them apart.
    speech = [(turn.role, turn.text) for turn in call.turns]
    content = (call.agent, str(call.started_at), call.duration_seconds, speech, sorted(call.extracted.items()))
    return hashlib.sha256(mask_text(repr(content)).encode()).hexdigest()
