"""What reading a file gives: a row for each call, or a fault of the whole file."""

import hashlib
from dataclasses import dataclass

from cohorts.calls.masking import mask_text
from cohorts.calls.transcript import Transcript

MAX_ROW_CHARACTERS = 20 * 2**20
NO_ID_YET = "no id yet"


@dataclass(frozen=True)
class Row:
    """A call, the reason why it was rejected, or neither: an event that is no finished call, or a total."""

    line: int
    call: Transcript | None = None
    error: str | None = None

    @property
    def ignored(self) -> bool:
        return self.call is None and self.error is None


class UnreadableFile(ValueError):
    pass


class AmbiguousDates(UnreadableFile):
    """The file's dates read either way round. Ask, then read it again with `day_first`."""

    def __init__(self, example: str) -> None:
        super().__init__(f"The date {quoted(example)} could be day first or month first. Say which this file uses.")
        self.example = example


class BadValue(ValueError):
    """A fault that rejects one call."""


def quoted(value: str) -> str:
    """A value for an error message. Messages are stored, so they are masked like calls."""
    shown = mask_text(" ".join(value[:200].split()))
    return f'"{shown[:60]}…"' if len(shown) > 60 else f'"{shown}"'


def with_derived_id(call: Transcript) -> Transcript:
    """Gives a call that came without an id one from its content, so that importing it again adds nothing."""
    if call.external_id != NO_ID_YET:
        return call
    # Short calls are often alike word for word, and then only their other columns tell them apart.
    speech = [(turn.role, turn.text) for turn in call.turns]
    content = (call.agent, str(call.started_at), call.duration_seconds, speech, sorted(call.extracted.items()))
    digest = hashlib.sha256(mask_text(repr(content)).encode()).hexdigest()
    return call.model_copy(update={"external_id": f"file-{digest[:24]}"})
