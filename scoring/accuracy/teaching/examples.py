"""The verdicts that teach a criterion: corrections, confirmations, and the turns that were answered with no."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import cast
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, Window
from django.db.models.functions import RowNumber

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from scoring.accuracy.audits.models import Audit
from scoring.accuracy.teaching.models import Answer
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.verdicts import Verdict
from scoring.results.models import FindingCorrection

# The newest of each verdict, so that a rare one is not crowded out. Standards also drift as people review.
MOST_OF_A_VERDICT = 80
IN_AUDIT_FIRST = Exists(Audit.objects.filter(result=OuterRef("result"), drawn_at__lt=OuterRef("created_at")))


@dataclass(frozen=True)
class Example:
    """A person's verdict on a result. If `denied`, only that those turns do not show that verdict."""

    result_id: UUID
    verdict: Verdict
    turns: tuple[int, ...]
    denied: bool = False
    note: str = ""
    judge_verdict: str = ""
    # Of each denied turn's words. A correction follows a resent call by itself.
    digests: tuple[str, ...] = ()

    def digest_under(self, criterion: CriterionSpec) -> str:
        said = (criterion.wording.split(), self.verdict, self.turns, self.denied, self.note)
        return hashlib.sha256(repr(said).encode()).hexdigest()[:16]


@dataclass
class Examples:
    """Those of one criterion, oldest first, and at most one for a result."""

    every: list[Example] = field(default_factory=list)
    kept_for_the_test: int = 0

    @property
    def verdicts(self) -> list[Example]:
        return [each for each in self.every if not each.denied]


def teachable(cohort: Cohort) -> list[CriterionSpec]:
    return [each for each in cohort.rubric.criteria if each.rule is None]


def wordings(cohort: Cohort, criteria: Iterable[CriterionSpec]) -> dict[str, list[int]]:
    """For each criterion's key, the rubric versions in which it read as it does now."""
    now = {each.key: each.wording.split() for each in criteria}
    alike: dict[str, list[int]] = {key: [] for key in now}
    for version in cohort.versions.all():
        for each in version.rubric.criteria:
            if now.get(each.key) == each.wording.split():
                alike[each.key].append(version.number)
    return alike


def as_worded_now(cohort: Cohort, criteria: Iterable[CriterionSpec]) -> Q:
    """For rows with a `key` and a `rubric_version`."""
    each = [Q(key=key, rubric_version__in=numbers) for key, numbers in wordings(cohort, criteria).items()]
    return Q(cohort=cohort) & Q(Q(pk__in=[]), *each, _connector=Q.OR)


def examples_of(cohort: Cohort, criteria: Sequence[CriterionSpec]) -> dict[str, Examples]:
    """A call that was drawn for the audit before it was corrected stays a test, and does not teach.

    Otherwise the labels that the judge got wrong would be the very ones to leave the test.
    """
    found, worded = {each.key: Examples() for each in criteria}, as_worded_now(cohort, criteria)
    corrected = FindingCorrection.objects.filter(worded, kind=FindingKind.CRITERION, stands=True)
    place = Window(RowNumber(), partition_by=[F("key"), F("verdict"), F("audited")], order_by="-pk")
    for row in (
        corrected.annotate(audited=IN_AUDIT_FIRST, place=place).filter(place__lte=MOST_OF_A_VERDICT).order_by("pk")
    ):
        if row.audited:
            found[row.key].kept_for_the_test += 1
        else:
            example = Example(
                row.result_id,
                cast(Verdict, row.verdict),
                tuple(row.turns),
                note=row.note,
                judge_verdict=row.judge_verdict,
            )
            found[row.key].every.append(example)
    has_verdict = Exists(corrected.filter(result=OuterRef("result"), key=OuterRef("key")))
    denials = Answer.objects.filter(worded, ~has_verdict, shows=False)
    denials = denials.annotate(place=Window(RowNumber(), partition_by=[F("key")], order_by="-pk"))
    by_call = defaultdict(list)
    for answer in denials.filter(place__lte=MOST_OF_A_VERDICT).order_by("pk"):
        by_call[answer.key, answer.result_id].append(answer)
    for (key, _), answers in by_call.items():
        found[key].every.append(_denial(answers))
    return found


def _denial(answers: Sequence[Answer]) -> Example:
    latest = answers[-1]
    digests = {each.turn: each.digest for each in answers if each.verdict == latest.verdict}
    verdict = cast(Verdict, latest.verdict)
    return Example(latest.result_id, verdict, tuple(digests), denied=True, digests=tuple(digests.values()))
