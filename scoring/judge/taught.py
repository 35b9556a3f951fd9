"""What people have taught a cohort's judge. A Teaching stores it as JSON, and it holds no text of any call."""

import hashlib
from functools import cached_property
from typing import Self

from cohorts.rubric import CriterionSpec, Rubric
from scoring.judge.offline.learned import Learned
from scoring.judge.offline.learner import HeldOut
from scoring.judge.verdicts import Frozen


class Learning(Frozen):
    """One fit of the offline judge. Its weights mean something only under the `encoder` that they were fitted with."""

    learned: Learned
    encoder: str = ""
    held_out: HeldOut = HeldOut()
    # A digest of each verdict that it was fitted to, by the id of its result.
    sources: dict[str, str] = {}


class TaughtCriterion(Frozen):
    """The offline judge uses `learning`, and an LLM `lessons`."""

    wording: str
    learning: Learning | None = None
    lessons: tuple[str, ...] = ()

    def is_for(self, criterion: CriterionSpec) -> bool:
        """A new wording may mean something else, so what was taught under the old one lapses."""
        return criterion.rule is None and self.wording.split() == criterion.wording.split()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.learning.learned.model_dump_json().encode()).hexdigest() if self.learning else ""


class Taught(Frozen):
    criteria: dict[str, TaughtCriterion] = {}

    def of(self, criterion: CriterionSpec) -> TaughtCriterion:
        part = self.criteria.get(criterion.key)
        return part if part and part.is_for(criterion) else TaughtCriterion(wording=criterion.wording)

    def applying_to(self, rubric: Rubric) -> Self:
        own = ((each, self.criteria.get(each.key)) for each in rubric.criteria)
        return type(self)(criteria={each.key: part for each, part in own if part and part.is_for(each)})

    def changed(self, criterion: CriterionSpec, **changes: object) -> Self:
        part = TaughtCriterion.model_validate(dict(self.of(criterion)) | changes)
        parts = self.criteria | {criterion.key: part}
        return type(self)(criteria={key: each for key, each in parts.items() if each.learning or each.lessons})

    def without_lessons(self, gone: set[tuple[str, str]]) -> Self:
        """`gone` holds pairs of a criterion's key and a lesson."""

        def kept(key: str, part: TaughtCriterion) -> TaughtCriterion:
            lessons = tuple(text for text in part.lessons if (key, text) not in gone)
            return TaughtCriterion(wording=part.wording, learning=part.learning, lessons=lessons)

        return type(self)(criteria={key: kept(key, part) for key, part in self.criteria.items()})

    def encoded_by(self, encoder: str) -> Self:
        """Without what was learned under another embedding model."""

        def kept(part: TaughtCriterion) -> TaughtCriterion:
            fits = part.learning is None or part.learning.encoder == encoder
            return part if fits else TaughtCriterion(wording=part.wording, lessons=part.lessons)

        return type(self)(criteria={key: kept(part) for key, part in self.criteria.items()})

    @cached_property
    def learned(self) -> dict[str, Learned]:
        return {key: part.learning.learned for key, part in self.criteria.items() if part.learning}

    @cached_property
    def lessons(self) -> dict[str, tuple[str, ...]]:
        return {key: part.lessons for key, part in sorted(self.criteria.items()) if part.lessons}

    @cached_property
    def learned_digests(self) -> dict[str, str]:
        return {key: part.digest for key, part in sorted(self.criteria.items()) if part.learning}


UNTAUGHT = Taught()
