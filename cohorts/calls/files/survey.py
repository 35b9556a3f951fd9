"""What reading a file found: what was read as what, and the questions that the data leaves open."""

from typing import Literal

from pydantic import BaseModel

from cohorts.calls.files.mapping import LabelRole, Unit

DOCUMENT_TITLES = ("Transcript", "metadata", "metadata.file")
MAX_LAYOUTS = 10
MAX_QUESTIONS = 50

Topic = Literal["column", "unit", "speaker", "time_zone", "day_first", "encoding", "taken_ids"]


class OpenQuestion(BaseModel):
    """A guess that could change a call's id, speakers, time or length. Nothing is imported while one stands."""

    topic: Topic
    # The field or the label that is asked about.
    subject: str = ""
    text: str
    # How to answer with the command.
    options: str

    @property
    def key(self) -> tuple[Topic, str]:
        return self.topic, self.subject


class ColumnSet(BaseModel):
    """The columns of a table, or the keys of JSON calls or of their turns."""

    name: str
    # Whether a row is a call, the facts of a written transcript, a turn of a table, or a turn in a call's list.
    holds: Literal["call", "document", "turn", "listed turn"]
    examples: dict[str, list[str]]
    columns: dict[str, str]
    units: dict[str, Unit] = {}
    asked: list[str] = []


class SpeakerUse(BaseModel):
    label: str
    role: LabelRole
    example: str
    lines: int = 0


class FileSurvey(BaseModel):
    column_sets: list[ColumnSet] = []
    speakers: list[SpeakerUse] = []
    questions: list[OpenQuestion] = []
    # What the data settled in a way that a person may not expect.
    notes: list[str] = []
    encoding: str = ""
    has_json: bool = False
    day_first: bool | None = None
    doubtful_date: str = ""
    undated: int = 0
    taken_ids: int = 0

    @property
    def header(self) -> str:
        """What a later file must share to be read the same way. A transcript with no facts above it has none."""
        first = next(iter(self.column_sets), None)
        if first is None or (first.holds == "document" and len(first.examples) <= len(DOCUMENT_TITLES)):
            return ""
        return repr(sorted(first.examples))

    def ask(self, topic: Topic, text: str, options: str, *, subject: str = "") -> None:
        question = OpenQuestion(topic=topic, subject=subject, text=text, options=options)
        if question not in self.questions and len(self.questions) < MAX_QUESTIONS:
            self.questions.append(question)

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < MAX_QUESTIONS:
            self.notes.append(text)

    def show(self, columns: ColumnSet) -> None:
        """Files with one header are shown as one."""
        twin = next((known for known in self.column_sets if list(known.examples) == list(columns.examples)), None)
        if twin:
            twin.asked += [field for field in columns.asked if field not in twin.asked]
        elif len(self.column_sets) < MAX_LAYOUTS or (columns.asked and len(self.column_sets) < 2 * MAX_LAYOUTS):
            self.column_sets.append(columns)
