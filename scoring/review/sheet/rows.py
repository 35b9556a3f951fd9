"""The findings that a person can correct, each beside what the judge made of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from cohorts.tags import tag_label
from scoring.judge.corrected_findings import CorrectedFinding, FindingKind
from scoring.judge.verdicts import Judgement
from scoring.review.formats import node_label
from scoring.review.sheet.findings import judges_verdict

FAILURES_FIRST = {"fail": 0, False: 0, "unsure": 1, "pass": 2, True: 2}


@dataclass(frozen=True)
class FindingRow:
    """`reason` is the judge's. `evidence` is what to highlight: the turns, or for a tag that names none its steps."""

    kind: FindingKind
    key: str
    name: str
    judged: str
    correction: CorrectedFinding | None
    reason: str = ""
    turns: Sequence[int] = ()
    evidence: Sequence[int] = ()
    critical: bool = False
    near_miss: bool = False
    suggestion: str | None = None
    steps: str = ""

    @property
    def verdict(self) -> str:
        return self.correction.verdict if self.correction else self.judged


def criterion_rows(own: Judgement, corrections: Sequence[CorrectedFinding]) -> list[FindingRow]:
    """In the order of the judge's verdicts, so that a correction moves no row from under the pointer."""
    given, rows = {each.key: each for each in corrections if each.kind == FindingKind.CRITERION}, []
    for each in sorted(own.criteria, key=lambda each: FAILURES_FIRST.get(each.verdict, 3)):
        correction = given.get(each.key)
        turns = correction.turns if correction else each.turns
        rows.append(
            FindingRow(
                FindingKind.CRITERION,
                each.key,
                each.name,
                each.verdict,
                correction,
                reason=each.reason,
                turns=turns,
                evidence=turns,
                critical=each.critical,
                near_miss=each.near_miss and not correction,
                suggestion=None if correction else each.suggestion,
            )
        )
    return rows


def outcome_rows(own: Judgement, corrections: Sequence[CorrectedFinding]) -> list[FindingRow]:
    """Whether the call was resolved, and then its tags, with those that a person removed."""
    kind = FindingKind.RESOLVED
    correction = next((each for each in corrections if each.kind == kind), None)
    turns = correction.turns if correction else ()
    resolved = FindingRow(kind, "", "Resolved", judges_verdict(own, kind, ""), correction, "", turns, turns)
    given = {each.key: each for each in corrections if each.kind == FindingKind.TAG}
    names = dict.fromkeys([*(tag.tag for step in own.steps for tag in step.tags), *sorted(given)])
    return [resolved, *(_tag_row(own, name, given.get(name)) for name in names)]


def _tag_row(own: Judgement, name: str, correction: CorrectedFinding | None) -> FindingRow:
    found = [(step, tag) for step in own.steps for tag in step.tags if tag.tag == name]
    pointed = correction.turns if correction else ()
    spans = [tag.turns or range(step.first_turn, step.last_turn + 1) for step, tag in found]
    return FindingRow(
        FindingKind.TAG,
        name,
        tag_label(name),
        "yes" if found else "no",
        correction,
        reason=" ".join(dict.fromkeys(tag.reason for _, tag in found)),
        turns=pointed or sorted({turn for _, tag in found for turn in tag.turns}),
        evidence=pointed or sorted({turn for span in spans for turn in span}),
        critical=correction.critical if correction else any(tag.critical for _, tag in found),
        steps=", ".join(dict.fromkeys(node_label(step.node_name) for step, _ in found)),
    )
