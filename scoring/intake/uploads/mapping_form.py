"""The mapping step's form. It shows how a file was read, and whatever a person changes becomes their choice."""

import calendar
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePath
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.text import slugify

from cohorts.calls.files.columns import LAYOUTS
from cohorts.calls.files.encodings import ENCODINGS
from cohorts.calls.files.labels import label_key
from cohorts.calls.files.mapping import (
    ANY_LABEL,
    EARLIEST_DATE,
    LATEST_DATE,
    MAX_PREFIX,
    TIMED_FIELDS,
    UNIT_NAMES,
    FileMapping,
)
from cohorts.calls.files.survey import ColumnSet, FileSurvey, Topic
from cohorts.calls.platforms.sources import OWN_FORMAT, SOURCES
from qaproject.common.time_zones import zone_choices
from qaproject.workspaces.models import digest
from scoring.intake.uploads.column_choices import choose_column, fields_of
from scoring.intake.uploads.models import Upload
from scoring.intake.uploads.preview import masked_examples

ROLE_CHOICES = [
    ("agent", "The agent"),
    ("caller", "The caller"),
    ("other", "A third party"),
    ("system", "The prompt"),
    ("tool", "A tool"),
    ("text", "Part of the turn before"),
    ("skip", "Nothing: leave it out"),
]
FIELD_LABELS = {
    "call_id": "Call id",
    "started_at": "Call's start",
    "ended_at": "Call's end",
    "text": "What is said",
    "turn": "Turn number",
    "start": "Turn's start",
    "end": "Turn's end",
    "node": "Step",
    "time_zone": "Call's time zone",
    "recording_url": "Recording",
    "trace_url": "Link to the platform",
}
NONE = "none"

Choices = Sequence[tuple[str, str]]
Change = Callable[[FileMapping, Any], FileMapping]


@dataclass
class MappingRow:
    control: forms.BoundField
    question: str = ""
    note: str = ""
    beside: forms.BoundField | None = None


@dataclass
class MappingSection:
    title: str
    rows: list[MappingRow] = field(default_factory=list)
    folded: list[MappingRow] = field(default_factory=list)
    note: str = ""


class MappingForm(forms.Form):
    """A control that answers an open question starts empty, so that even the suggested answer is a change."""

    def __init__(self, data: Any = None, *, upload: Upload) -> None:
        super().__init__(data)
        self._upload, self._mapping, self._survey = upload, upload.mapping, upload.survey or FileSurvey()
        self._mask = upload.masked
        self._questions = {question.key: self._mask(question.text) for question in self._survey.questions}
        self._changes: dict[str, Change] = {}
        self._shown: set[tuple[Topic, str]] = set()
        sections = [*map(self._columns, self._survey.column_sets), self._speakers(), self._times(), self._file()]
        self.sections = [section for section in sections if section.rows]
        self.other_questions = [text for key, text in self._questions.items() if key not in self._shown]

    @property
    def signature(self) -> str:
        """The same for two forms that show the same, so that a page can keep the one being used."""
        return digest(repr([(name, each.initial) for name, each in self.fields.items()]))[:12]

    def changed_mapping(self) -> FileMapping:
        """A value that is not valid changes nothing. It can only come from a page that is out of date."""
        self.is_valid()
        mapping = self._mapping
        for name in self.changed_data:
            if f"initial-{name}" in self.data and name in self.cleaned_data:
                value = self.cleaned_data[name]
                if value != "" or name in ("source", "id_prefix"):
                    mapping = self._changes[name](mapping, value)
        return FileMapping.model_validate(mapping.model_dump())

    def _add(self, name: str, control: forms.Field, change: Change | None = None) -> forms.BoundField:
        control.show_hidden_initial, control.required, control.label_suffix = True, False, ""
        self.fields[name] = control
        self._changes[name] = change or (lambda mapping, value: mapping.model_copy(update={name: value}))
        return self[name]

    def _choice(
        self,
        name: str,
        label: str,
        choices: Choices,
        current: str,
        asked: tuple[Topic, str] | None,
        change: Change | None = None,
    ) -> MappingRow:
        question = self._questions.get(asked, "") if asked else ""
        if asked and question:
            self._shown.add(asked)
            suggested = [(value, f"{text} (suggested)") for value, text in choices if value == current != NONE]
            choices = [("", "Choose…"), *suggested, *(each for each in choices if each[0] != current or not suggested)]
        control = forms.ChoiceField(label=label, choices=list(choices), initial="" if question else current)
        return MappingRow(self._add(name, control, change), question)

    def _columns(self, columns: ColumnSet) -> MappingSection:
        """Titles and labels are a file's own text, which may need masking, so controls know them by a hash."""
        survey, titles = self._survey, {digest(title)[:8]: title for title in columns.examples}
        choices = [(NONE, "No column"), *((key, self._mask(title)) for key, title in titles.items())]
        examples = masked_examples(self._upload.workspace, columns)
        section = MappingSection("Keys of each turn" if columns.holds == "listed turn" else "Columns")
        if len({each.name for each in survey.column_sets}) > 1:
            section.title += f" in {self._mask(columns.name)}"
        place = digest(repr(list(columns.examples)))[:8]
        for name, is_main in fields_of(columns, survey):
            title = columns.columns.get(name, "")
            row = self._choice(
                f"column-{place}-{name}",
                FIELD_LABELS.get(name, name.replace("_", " ").capitalize()),
                choices,
                digest(title)[:8] if title else NONE,
                ("column", name) if name in columns.asked else None,
                lambda mapping, key, name=name: choose_column(mapping, survey, columns, name, titles.get(key, "")),  # type: ignore[misc]
            )
            row.note = " · ".join(examples.get(title, ()))
            if name in TIMED_FIELDS and name in columns.units:
                unit = self._choice(
                    f"unit-{place}-{name}",
                    f"Unit of {row.control.label.lower()}",
                    list(UNIT_NAMES.items()),
                    columns.units[name],
                    ("unit", name),
                    partial(_with_entry, "units", name),
                )
                row.beside, row.question = unit.control, row.question or unit.question
            (section.rows if is_main else section.folded).append(row)
        kept = [self._mask(title) for title in columns.examples if title not in columns.columns.values()]
        if kept and "call_id" in LAYOUTS.get(columns.holds, LAYOUTS["call"]):
            section.note = f"Kept with each call as they are: {', '.join(kept[:12])}{', …' * (len(kept) > 12)}"
        return section

    def _speakers(self) -> MappingSection:
        section = MappingSection("Speakers")
        for use in self._survey.speakers:
            key = label_key(use.label)
            change = partial(_with_entry, "speakers", key)
            row = self._choice(
                f"speaker-{digest(key)[:8]}", self._mask(use.label), ROLE_CHOICES, use.role, ("speaker", key), change
            )
            row.note = self._mask(use.example)
            (section.folded if use.role == "text" and not row.question else section.rows).append(row)
        if ("speaker", ANY_LABEL) in self._questions or ANY_LABEL in self._mapping.speakers:
            role, change = self._mapping.speakers.get(ANY_LABEL, "other"), partial(_with_entry, "speakers", ANY_LABEL)
            section.rows.append(
                self._choice("speaker-any", "Anyone else", ROLE_CHOICES, role, ("speaker", ANY_LABEL), change)
            )
        swap = forms.BooleanField(label="Swap the sides", initial=self._mapping.swap_speakers)
        note = "For test calls in which a bot rang your agent, so that the file calls the bot the agent."
        section.rows.append(MappingRow(self._add("swap_speakers", swap), note=note))
        return section

    def _times(self) -> MappingSection:
        survey, mapping, section = self._survey, self._mapping, MappingSection("Dates")
        hinted = next((subject for topic, subject in self._questions if topic == "time_zone"), "")
        zone = hinted or mapping.time_zone or self._upload.time_zone
        section.rows.append(row := self._choice("time_zone", "Time zone", zone_choices(), zone, ("time_zone", hinted)))
        row.note = "Of the times that name none."
        if survey.doubtful_date:
            first, second = map(int, re.findall(r"\d+", survey.doubtful_date)[:2])
            months = calendar.month_name
            choices = [("true", f"{first} {months[second]}"), ("false", f"{months[first]} {second}")]
            current = NONE if survey.day_first is None else str(survey.day_first).lower()
            label = f"{survey.doubtful_date} means"
            section.rows.append(self._choice("day_first", label, choices, current, ("day_first", ""), _with_date_order))
        if survey.undated:
            limits = {"type": "date", "min": EARLIEST_DATE.isoformat(), "max": LATEST_DATE.isoformat()}
            widget = forms.DateInput(limits, format="%Y-%m-%d")
            day = forms.DateField(label="Date of undated calls", initial=mapping.date, widget=widget)
            day.validators = [MinValueValidator(EARLIEST_DATE), MaxValueValidator(LATEST_DATE)]
            section.rows.append(MappingRow(self._add("date", day), note="Without one, they are dated at their import."))
        return section

    def _file(self) -> MappingSection:
        survey, mapping, section = self._survey, self._mapping, MappingSection("File")
        if survey.taken_ids or mapping.replace or mapping.id_prefix:
            choices = [("both", "Keep both calls"), ("replace", "Replace the other call")]
            current = "replace" if mapping.replace else "both"
            row = self._choice(
                "taken_ids", "Ids that are taken", choices, current, ("taken_ids", ""), self._with_taken_ids
            )
            if mapping.id_prefix:
                prefix = forms.CharField(label="Prefix", initial=mapping.id_prefix, max_length=MAX_PREFIX)
                row.beside, row.note = self._add("id_prefix", prefix), "An id that is taken gets this prefix."
            elif mapping.replace:
                row.note = "The other call is deleted, with its results and corrections."
            section.rows.append(row)
        if encoding := mapping.encoding or survey.encoding:
            asked = ("encoding", "") in self._questions
            names = list(({encoding: encoding} | ENCODINGS).items())
            section.rows.append(
                self._choice("encoding", "Encoding", names, NONE if asked else encoding, ("encoding", ""))
            )
        if survey.has_json:
            sources = [("", "Tell from the file"), (OWN_FORMAT, "CallQA or other")]
            sources += [(name, source.label) for name, source in SOURCES.items()]
            section.rows.append(self._choice("source", "Platform", sources, mapping.source, None))
        return section

    def _with_taken_ids(self, mapping: FileMapping, answer: str) -> FileMapping:
        prefix = f"{slugify(PurePath(self._upload.name).stem)[:20] or 'import'}-" if answer == "both" else ""
        return mapping.model_copy(update={"replace": answer == "replace", "id_prefix": prefix})


def _with_entry(name: str, key: str, mapping: FileMapping, value: str) -> FileMapping:
    return mapping.model_copy(update={name: getattr(mapping, name) | {key: value}})


def _with_date_order(mapping: FileMapping, answer: str) -> FileMapping:
    return mapping.model_copy(update={"day_first": answer == "true"})
