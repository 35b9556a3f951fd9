"""Proposes which column holds which field, from its name and its values, and asks where those leave a doubt."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from cohorts.calls.files.columns import LAYOUTS, Column, Header, match, title_among, words_of
from cohorts.calls.files.mapping import NO_COLUMN, FileMapping
from cohorts.calls.files.profiles import ColumnProfile
from cohorts.calls.files.records import LIVE_STATUSES, WAITING_STATUSES
from cohorts.calls.files.rows import quoted
from cohorts.calls.plausibility import FINISHED_STATUSES

ID_WORDS = {"id", "sid", "uuid", "guid", "key", "ref", "reference", "number", "num", "no", "nr", "ticket", "case"}
# What an id may belong to instead of the call.
OTHER_THING = re.compile(
    r"\b(?:agent|assistant|bot|customer|user|caller|patient|client|contact|lead|account|order|phone|from|to|mobile"
    r"|scenario|persona|campaign|batch|model|voice|org|organization|workspace|project|file|name|version)\b"
)
BIRTH = re.compile(r"birth|\bdob\b|geburt|nacimiento|naissance")
TIME_TITLE = re.compile(r"time|stamp|offset|elapsed|start|begin|zeit|hora|heure|sec|\b(?:t|ts|at|when|ms)\b")
LENGTH_TITLE = re.compile(
    r"dur[aé]|duree|dauer|duur|length|\blen\b|long|elapsed|billsec|\baht\b|(?:talk|handl\w+|total) time"
)
PART_OF_A_CALL = re.compile(r"latency|wait|hold|ring|queue|delay|silence|response|wrap|ttf|limit|max|timeout")
END_TITLE = re.compile(r"\bend|finish|hang|stop|until|\bfin\b|disconnect|closed|completed")
PLATFORM_STATUSES = {"failed", "error", "busy", "no answer", "canceled", "not connected"}
MEANINGS = {
    "call_id": "the call's id",
    "started_at": "when the call started",
    "date": "the call's date",
    "ended_at": "when the call ended",
    "duration": "the call's length",
    "start": "when each turn starts",
    "transcript": "the transcript",
    "speaker": "the speaker",
    "text": "what is said",
}
SPEECH_FIELDS = {"transcript", "speaker", "text"}
LONGEST_LONE_CALL = 150
LONGEST_PAUSE = 600


class ColumnProposal:
    """`header` is the best reading. `questions` has the text and the command's options for each field in doubt."""

    def __init__(
        self, titles: tuple[str, ...], rows: Sequence[Sequence[str]], mapping: FileMapping, layout: str = ""
    ) -> None:
        self._titles, self._row_count = titles, len(rows)
        every = match(titles, "listed turn", tuple((field, NO_COLUMN) for field in LAYOUTS["listed turn"]))
        self.profiles = {
            column.title: ColumnProfile(column, [row[column.index] if column.index < len(row) else "" for row in rows])
            for column in sorted((*every.others, *every.nested), key=lambda column: -column.index)
        }
        self.chosen: dict[str, str] = {}
        for field, wanted in mapping.columns.items():
            if (title := title_among(titles, wanted)) or NO_COLUMN in wanted:
                self.chosen[field] = title or NO_COLUMN
        self._answered = set(self.chosen)
        self.questions: dict[str, tuple[str, str]] = {}
        self.layout = layout or self._layout()
        if self.layout == "call":
            self._find_transcript()
            self._find_tools()
        else:
            self._find_speech()
        if self.has_speech:
            self._find_the_rest()

    @property
    def header(self) -> Header:
        header = match(self._titles, self.layout, tuple(self.chosen.items()))
        status = header.fields.get("status")
        usual = FINISHED_STATUSES | LIVE_STATUSES | WAITING_STATUSES | PLATFORM_STATUSES
        values = self.profiles[status.title].values if status else []
        return replace(header, has_outcomes=any(" ".join(words_of(value)) not in usual for value in set(values)))

    @property
    def has_speech(self) -> bool:
        return ({"transcript"} if self.layout == "call" else {"speaker", "text"}) <= self.header.fields.keys()

    def _mapped(self, field: str, layout: str = "") -> ColumnProfile | None:
        column = match(self._titles, layout or self.layout, tuple(self.chosen.items())).fields.get(field)
        return self.profiles[column.title] if column else None

    def _free(self, layout: str = "") -> list[ColumnProfile]:
        header = match(self._titles, layout or self.layout, tuple(self.chosen.items()))
        return [self.profiles[column.title] for column in (*header.others, *header.nested) if self._is_its_own(column)]

    def _is_its_own(self, column: Column) -> bool:
        return self.profiles[column.title].column.index == column.index and bool(self.profiles[column.title].values)

    def _settle(self, field: str, found: Sequence[ColumnProfile], *, is_sure: bool = False) -> None:
        """Reads the first column as the field. Unless it is sure and alone, that is a guess and is asked about."""
        if field in self._answered or not found:
            return
        title = self.chosen[field] = found[0].column.title
        if is_sure and len(found) == 1:
            return
        others = " or ".join(quoted(each.column.title) for each in found[1:4])
        text = f"Does the column {quoted(title)} hold {MEANINGS[field]}{f', or does {others}' if others else ''}?"
        ending = "another header" if field in SPEECH_FIELDS else f"--column {field}= if no column does"
        self.questions[field] = text, f"Add --column {shlex.quote(f'{field}={title}')}, or {ending}."

    def _ask_for(self, field: str, text: str) -> None:
        ending = "" if field in SPEECH_FIELDS else f", or --column {field}= if there is none"
        self.questions[field] = (
            text,
            f"Add --column {field}=HEADER{ending}. {listing(self._titles)}",
        )

    def _layout(self) -> str:
        if self.chosen.get("transcript"):
            return "call"
        if self.chosen.get("speaker") or self.chosen.get("text"):
            return "turn"
        speaker, transcript = self._mapped("speaker", "turn"), self._mapped("transcript", "call")
        if any(each.is_dialogue for each in [*self._free("call"), *filter(None, [transcript])]):
            return "call"
        # Beside a transcript, "From" is a phone number and "Role" may be the caller's.
        if transcript and transcript.starts_with_label and not (speaker and speaker.names_both_sides):
            return "call"
        if transcript and not transcript.values:
            return "call"
        if (speaker and not speaker.is_phone) or any(each.names_both_sides for each in self._free("turn")):
            return "turn"
        free = self._free("turn") + list(filter(None, [self._mapped("text", "turn")]))
        alternates = any(map(self._takes_turns, free)) and any(each.wordiness > 1.5 for each in free)
        return "turn" if alternates and not any(each.starts_with_label for each in free) else "call"

    @staticmethod
    def _takes_turns(profile: ColumnProfile) -> bool:
        values = profile.values
        changes = sum(one != other for one, other in pairwise(values))
        return 1 < len(set(values)) < 0.7 * len(values) and 2 * changes >= len(values) and max(map(len, values)) < 40

    def _find_transcript(self) -> None:
        named = self._mapped("transcript")
        found = [each for each in self._free() if each.is_dialogue or each.starts_with_label]
        if named is None or not (named.is_dialogue or named.starts_with_label):
            self._settle("transcript", found, is_sure=True)
        if not self._mapped("transcript") and any(each.wordiness for each in self._free()):
            self._ask_for(
                "transcript",
                "Which column holds the transcript? With a row for each turn, choose the speaker and the text instead.",
            )

    def _find_tools(self) -> None:
        if "tool_calls" not in self._answered and (found := [each for each in self._free() if each.is_tool_list]):
            self.chosen["tool_calls"] = max(found, key=lambda each: sum(map(len, each.values))).column.title

    def _find_speech(self) -> None:
        named = self._mapped("speaker")
        if named is None or not named.names_both_sides:
            self._settle("speaker", [each for each in self._free() if each.names_both_sides], is_sure=True)
        if not self._mapped("speaker"):
            found = sorted(filter(self._takes_turns, self._free()), key=lambda each: each.is_length)
            self._settle("speaker", found)
        if not self._mapped("text"):
            found = sorted((each for each in self._free() if each.wordiness), key=lambda each: -each.wordiness)
            wordy = [each for each in found if 2 * each.wordiness > found[0].wordiness and not each.is_code]
            self._settle("text", wordy, is_sure=True)
        for field in ("speaker", "text"):
            if not self._mapped(field) and self.layout == "turn":
                self._ask_for(field, f"Which column holds {MEANINGS[field]}?")

    def _find_the_rest(self) -> None:
        if self.layout != "call":
            self._find_turn_times()
        if self.layout != "listed turn":
            self._find_id()
            self._find_date()
            self._find_length()

    def _find_turn_times(self) -> None:
        def rises(profile: ColumnProfile) -> bool:
            steps = [step for step in profile.steps if not profile.is_date or abs(step) < LONGEST_PAUSE]
            return 2 * sum(step > 0 for step in steps) >= max(len(profile.steps), 1) and max(profile.times) > 1

        if self._mapped("start"):
            return
        timed = [each for each in self._free() if each.is_date or each.is_length]
        found = [each for each in timed if rises(each) or (each.is_date and self.layout == "listed turn")]
        # Turn numbers rise too, but by one.
        found = [each for each in found if each.is_date or not each.is_number or max(each.steps) != 1]
        found = [each for each in found if not each.is_titled(PART_OF_A_CALL) and ID_WORDS.isdisjoint(each.words)]
        starts = [each for each in found if not each.is_titled(END_TITLE)]
        ends = [each for each in found if each not in starts]
        is_sure = any(not each.is_number or each.is_date or each.is_titled(TIME_TITLE) for each in starts[:1])
        self._settle("start", starts, is_sure=is_sure)
        if starts and ends and not self._mapped("end") and "end" not in self._answered:
            self.chosen["end"] = ends[0].column.title

    def _find_id(self) -> None:
        named = self._mapped("call_id")
        is_row_number = (
            self.layout == "turn"
            and named is not None
            and named.words <= {"id", "uuid"}
            and "call_id" not in self._answered
            and len(set(named.values)) == len(named.cells) > 1
        )
        if is_row_number:
            self.chosen["call_id"] = NO_COLUMN
        elif named:
            return
        free = [each for each in self._free() if not each.is_date and not each.is_clock]
        free = [each for each in free if not each.is_titled(LENGTH_TITLE)]
        titled = [each for each in free if not ID_WORDS.isdisjoint(each.words) and not each.is_titled(OTHER_THING)]
        if self.layout == "turn":
            found = [each for each in free if each.comes_in_runs and (each.is_code or each.wordiness < 4)]
            found += [each for each in titled if not each.is_distinct and each not in found]
        else:
            codes = [each for each in free if not each.is_titled(OTHER_THING) and each.is_distinct and each.is_code]
            several = [each for each in codes if len(each.values) > 1 and (each.counts_rows or not each.is_length)]
            found = [
                each
                for each in free
                if each in several or (each in codes and each.is_long_code) or (each in titled and each.wordiness < 3)
            ]
        self._settle("call_id", sorted(found, key=lambda each: each not in titled))
        is_endless = self.layout == "turn" and not self._mapped("turn") and self._row_count > LONGEST_LONE_CALL
        if not found and (is_row_number or is_endless) and "call_id" not in self._answered:
            self._ask_for(
                "call_id", "Which column says what call each row belongs to? With none, the rows are one call."
            )

    def _find_date(self) -> None:
        mapped = [each for field in ("started_at", "date", "start") if (each := self._mapped(field))]
        clocks = [each for each in self._free() if each.is_clock and not each.is_titled(LENGTH_TITLE)]
        if not any(each.is_date or (each.values and not each.is_length and not each.is_clock) for each in mapped):
            if any(each.is_number and each is not self._mapped("start") for each in mapped):
                return
            found = [each for each in self._free() if each.is_date and not each.is_titled(BIRTH)]
            found.sort(key=lambda each: bool(each.is_titled(END_TITLE)))
            started = self._mapped("started_at")
            is_day = found and not found[0].has_time_of_day and (clocks or started)
            if not self._answered & {"date", "started_at"} or (started and started.is_clock):
                self._settle("date" if is_day else "started_at", found)
        day = self._mapped("date")
        if day and not day.has_time_of_day and not self._mapped("started_at") and not self._mapped("start"):
            self._settle("started_at", clocks)

    def _find_length(self) -> None:
        if self._mapped("duration") or self._mapped("ended_at"):
            return
        free = [each for each in self._free() if not each.is_titled(PART_OF_A_CALL)]
        titled = [each for each in free if each.is_titled(LENGTH_TITLE) or each.column.unit]
        found = [
            each
            for each in free
            if each.is_length and not each.is_titled(END_TITLE) and (each in titled or not each.is_number)
        ]
        self._settle("duration", sorted(found, key=lambda each: each not in titled))
        if not self._mapped("duration") and self.layout == "call" and self._mapped("started_at"):
            ends = [each for each in free if (each.is_date or each.is_clock) and each.is_titled(END_TITLE)]
            self._settle("ended_at", ends)


def listing(titles: Sequence[str]) -> str:
    names = list(dict.fromkeys(filter(None, titles)))
    return f"The columns are {', '.join(map(quoted, names[:15]))}{' and more' * (len(names) > 15)}."
