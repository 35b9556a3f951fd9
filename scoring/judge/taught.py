"""What people have taught a cohort's judge. A Teaching stores it as JSON, and it holds no text of any call."""

import hashlib
from functools import cached_property
from typing import Self

from cohorts.rubric import CriterionSpec, Rubric
from scoring.judge.offline.learned import Learned
from scoring.judge.verdicts import Finding


class TaughtCriterion(Finding):
    """The offline judge uses `learned`, and an LLM `lessons`."""

    wording: str
    learned: Learned | None = None
    lessons: tuple[str, ...] = ()

    def is_for(self, criterion: CriterionSpec) -> bool:
        """A new wording may mean something else, so what was taught under the old one lapses."""
        return criterion.rule is None and self.wording.split() == criterion.wording.split()


class Taught(Finding):
    criteria: dict[str, TaughtCriterion] = {}

    def applying_to(self, rubric: Rubric) -> Self:
        own = ((each, self.criteria.get(each.key)) for each in rubric.criteria)
        return type(self)(criteria={each.key: part for each, part in own if part and part.is_for(each)})

    @cached_property
    def learned(self) -> dict[str, Learned]:
        return {key: part.learned for key, part in sorted(self.criteria.items()) if part.learned}

    @cached_property
    def lessons(self) -> dict[str, tuple[str, ...]]:
        return {key: part.lessons for key, part in sorted(self.criteria.items()) if part.lessons}

    @cached_property
    def learned_digests(self) -> list[str]:
        return [
            hashlib.sha256(f"{key} {each.model_dump_json()}".encode()).hexdigest() for key, each in self.learned.items()
        ]


UNTAUGHT = Taught()
