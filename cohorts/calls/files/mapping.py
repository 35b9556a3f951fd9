"""What a person has chosen about how to read a file. The upload page and the command both make one of these."""

import datetime
from typing import Literal

from cohorts.calls.transcript import Value

# What a label stands for. `system` is the prompt, `text` is part of a turn, as "Date: Tuesday" is, and `skip` is noise.
LabelRole = Literal["agent", "caller", "other", "system", "tool", "text", "skip"]
Unit = Literal["ms", "s", "min", "h"]
UNIT_SECONDS: dict[Unit, float] = {"ms": 0.001, "s": 1, "min": 60, "h": 3600}
UNIT_NAMES: dict[Unit, str] = {"ms": "milliseconds", "s": "seconds", "min": "minutes", "h": "hours"}
# The unit of `start` is also that of `end`.
TIMED_FIELDS = ("duration", "start", "latency")
NO_COLUMN = ""
ANY_LABEL = "*"
MAX_PREFIX = 40
EARLIEST_DATE, LATEST_DATE = datetime.date(1991, 1, 1), datetime.date(2198, 12, 31)


class FileMapping(Value):
    """Whatever is left unset is proposed from the data, or asked about."""

    source: str = ""
    # Files that are read together may name one field differently, so a field has several headers.
    columns: dict[str, tuple[str, ...]] = {}
    speakers: dict[str, LabelRole] = {}
    units: dict[str, Unit] = {}
    time_zone: str = ""
    encoding: str = ""
    day_first: bool | None = None
    date: datetime.date | None = None
    swap_speakers: bool = False
    replace: bool = False
    id_prefix: str = ""

    def for_the_next_file(self) -> "FileMapping":
        """The choices that go with a header. The others were about one file's bytes, ids or day."""
        return FileMapping(**self.model_dump(exclude={"encoding", "date", "replace", "id_prefix"}))
