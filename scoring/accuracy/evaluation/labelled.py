"""A file of calls with the right answers, against which a judge is measured. docs/accuracy.md has the format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    StrictBool,
    StringConstraints,
    ValidationError,
)

from cohorts.calls.transcript import InvalidCall, Transcript, field_errors, read_call, storable
from cohorts.rubric import MAX_CRITERIA, METRICS, CriterionSpec, MetricSpec, Rubric

MAX_LINE_BYTES = 20 * 2**20
MAX_CALLS = 20_000


class BadLabelledFile(ValueError):
    """The message names the file, the line and the cause."""


def _as_verdict(given: object) -> object:
    return ("pass" if given else "fail") if isinstance(given, bool) else given


def _known_metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"There is no such metric. Choose from {', '.join(METRICS)}.")
    return name


Expected = Annotated[Literal["pass", "fail"], BeforeValidator(_as_verdict)]
Wording = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=5000)]


class CriterionLabel(BaseModel):
    description: Wording = Field(validation_alias=AliasChoices("description", "question", "name"))
    verdict: Expected = Field(validation_alias=AliasChoices("verdict", "answer"))


class RightAnswers(BaseModel):
    criteria: list[CriterionLabel] = Field(default=[], max_length=MAX_CRITERIA)
    metrics: dict[Annotated[str, AfterValidator(_known_metric)], Expected] = {}
    resolved: StrictBool | None = None

    @property
    def is_empty(self) -> bool:
        return not self.criteria and not self.metrics and self.resolved is None

    @property
    def rubric(self) -> Rubric:
        """The questions without their answers, with step review on as in a new cohort."""
        return Rubric(
            criteria=tuple(
                CriterionSpec(name=each.description, description=each.description) for each in self.criteria
            ),
            metrics=tuple(MetricSpec(name=name, threshold=METRICS[name].default_threshold) for name in self.metrics),
        )


@dataclass(frozen=True)
class LabelledCall:
    call: Transcript
    labels: RightAnswers


def read_labelled(calls_file: Path, labels_file: Path | None = None) -> list[LabelledCall]:
    """Reads all of it first, so that a bad last line costs no LLM request. A call with no labels has empty ones."""
    apart = _labels_by_id(labels_file) if labels_file else None
    found: dict[str, LabelledCall] = {}
    for place, row in _rows(calls_file):
        try:
            call = read_call(row)
        except InvalidCall as error:
            raise BadLabelledFile(f"{place}: {error}") from None
        if call.external_id in found:
            raise BadLabelledFile(f"{place}: the external_id {call.external_id!r} is used twice.")
        labels = (
            _labels(row.get("labels") or {}, place) if apart is None else apart.pop(call.external_id, RightAnswers())
        )
        found[call.external_id] = LabelledCall(call, labels)
    if apart:
        raise BadLabelledFile(f"{labels_file}: no call has the external_id {next(iter(apart))!r}.")
    if all(each.labels.is_empty for each in found.values()):
        hint = "" if labels_file else ' Give each call "labels", or name a file of them with --labels.'
        raise BadLabelledFile(f"{labels_file or calls_file}: nothing labels criteria, metrics or resolved.{hint}")
    return list(found.values())


def _labels_by_id(path: Path) -> dict[str, RightAnswers]:
    found = {}
    for place, row in _rows(path):
        if row.get("external_id") is None:
            raise BadLabelledFile(f"{place}: external_id is missing.")
        if (external_id := str(row["external_id"])) in found:
            raise BadLabelledFile(f"{place}: the external_id {external_id!r} is used twice.")
        found[external_id] = _labels(row, place)
    return found


def _labels(given: Any, place: str) -> RightAnswers:
    try:
        return RightAnswers.model_validate(given)
    except ValidationError as error:
        field, messages = next(iter(field_errors(error, "labels").items()))
        raise BadLabelledFile(f"{place}: {field.removesuffix('.[key]')}: {messages[0]}") from None


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        with path.open("rb") as file:
            lines = enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1)
            for count, (number, line) in enumerate((each for each in lines if each[1].strip()), 1):
                if count > MAX_CALLS:
                    raise BadLabelledFile(f"{path}: more than {MAX_CALLS:,} calls. Measure on a sample.")
                yield f"{path}:{number}", _row(line, f"{path}:{number}")
    except OSError as error:
        raise BadLabelledFile(f"{path}: {error.strerror or error}.") from None


def _row(line: bytes, place: str) -> dict[str, Any]:
    if len(line) > MAX_LINE_BYTES:
        raise BadLabelledFile(f"{place}: the line is longer than {MAX_LINE_BYTES // 2**20} MB.")
    try:
        row = storable(json.loads(line.decode("utf-8-sig")))
    except InvalidCall as error:
        raise BadLabelledFile(f"{place}: {error}") from None
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise BadLabelledFile(f"{place}: not a JSON object. The file must be JSON Lines in UTF-8, one object a line.")
    return row
