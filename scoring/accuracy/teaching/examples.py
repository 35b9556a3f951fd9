"""The verdicts that teach a criterion: corrections, confirmations, and the turns that were answered with no."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast, get_args
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, Window
from django.db.models.functions import RowNumber

from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from scoring.accuracy.teaching.models import Answer
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.verdicts import Verdict
from scoring.results.models import FindingCorrection

# The newest of each verdict, so that a rare one is not crowded out. Standards also drift as people review.
MOST_OF_A_VERDICT = 80
# A walk down the index for each criterion and verdict, so that many corrections cost no more than a few.
NEWEST = """
    SELECT newest.* FROM jsonb_each(%(wordings)s::jsonb) AS worded(key, versions),
        unnest(%(verdicts)s::text[]) AS given(verdict),
        LATERAL (
            SELECT id, result_id, key, verdict, judge_verdict, turns, note FROM results_findingcorrection own
            WHERE cohort_id = %(cohort)s AND own.key = worded.key AND own.verdict = given.verdict
                AND stands AND kind = 'criterion' AND versions @> to_jsonb(rubric_version)
                AND NOT EXISTS (SELECT FROM audits_audit WHERE result_id = own.result_id AND drawn_at < own.created_at)
            ORDER BY id DESC LIMIT %(most)s
        ) newest
    ORDER BY id
"""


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
    return _worded(cohort, wordings(cohort, criteria))


def _worded(cohort: Cohort, versions: dict[str, list[int]]) -> Q:
    each = [Q(key=key, rubric_version__in=numbers) for key, numbers in versions.items()]
    return Q(cohort=cohort) & Q(Q(pk__in=[]), *each, _connector=Q.OR)


def kept_for_the_test(cohort: Cohort) -> Counter[str]:
    """For each criterion's key, the corrections that do not teach because their calls were in the audit first."""
    audited = Q(result__audit__cohort=cohort, result__audit__drawn_at__lt=F("created_at"))
    corrected = FindingCorrection.objects.filter(audited, kind=FindingKind.CRITERION, stands=True)
    return Counter(corrected.values_list("key", flat=True))


def examples_of(cohort: Cohort, criteria: Sequence[CriterionSpec]) -> dict[str, list[Example]]:
    """By the criterion's key, with at most one for a result.

    A call that was drawn for the audit before it was corrected stays a test, and does not teach. Otherwise the labels
    that the judge got wrong would be the very ones to leave the test.
    """
    versions = wordings(cohort, criteria)
    found: dict[str, list[Example]] = {key: [] for key in versions}
    asked = {"wordings": json.dumps(versions), "verdicts": [*get_args(Verdict)], "most": MOST_OF_A_VERDICT}
    for row in FindingCorrection.objects.raw(NEWEST, asked | {"cohort": cohort.pk}):
        said = (row.result_id, cast(Verdict, row.verdict), tuple(row.turns))
        found[row.key].append(Example(*said, note=row.note, judge_verdict=row.judge_verdict))
    worded = _worded(cohort, versions)
    corrected = FindingCorrection.objects.filter(worded, kind=FindingKind.CRITERION, stands=True)
    has_verdict = Exists(corrected.filter(result=OuterRef("result"), key=OuterRef("key")))
    denials = Answer.objects.filter(worded, ~has_verdict, shows=False)
    denials = denials.annotate(place=Window(RowNumber(), partition_by=[F("key")], order_by="-pk"))
    by_call = defaultdict(list)
    for answer in denials.filter(place__lte=MOST_OF_A_VERDICT).order_by("pk"):
        by_call[answer.key, answer.result_id].append(answer)
    for (key, _), answers in by_call.items():
        found[key].append(_denial(answers))
    return found


def _denial(answers: Sequence[Answer]) -> Example:
    latest = answers[-1]
    digests = {each.turn: each.digest for each in answers if each.verdict == latest.verdict}
    verdict = cast(Verdict, latest.verdict)
    return Example(latest.result_id, verdict, tuple(digests), denied=True, digests=tuple(digests.values()))
