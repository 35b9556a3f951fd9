"""Correcting or confirming a result's findings: a criterion, a tag, or whether the call was resolved."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction

from cohorts.calls.store import masked_text
from cohorts.tags import TAGS
from qaproject.workspaces.models import Actor
from scoring.judge.corrected_findings import VERDICTS_ON, FindingKind, PersonsVerdict
from scoring.judge.verdicts import Judgement
from scoring.models import Result
from scoring.results import history
from scoring.results.columns import save_review
from scoring.results.facets import Facet
from scoring.results.locks import lock_result
from scoring.results.models import FindingCorrection
from scoring.results.rollups import totals

MAX_NOTE_LENGTH = 2000
NOT_JUDGED = "This call has not been judged yet."
YES_OR_NO: dict[bool | None, PersonsVerdict | None] = {True: "yes", False: "no", None: None}
FIELDS = {FindingKind.CRITERION: "criteria", FindingKind.TAG: "tags", FindingKind.RESOLVED: "resolved"}


@dataclass(frozen=True)
class FindingChange:
    """`name` is a criterion's name or key, a tag, or empty. No verdict withdraws the correction.

    With None for `turns`, a first verdict that agrees with the judge takes the judge's turns, and any other has none.
    """

    kind: FindingKind
    name: str
    verdict: PersonsVerdict | None
    turns: Sequence[int] | None = ()
    note: str = ""


@transaction.atomic
def correct_findings(
    *, result: Result, changes: Sequence[FindingChange], actor: Actor, in_passing: bool = False
) -> Result:
    """Saves all of the changes or none, and returns the result as it is then. Raises ValidationError or Http404.

    With `in_passing` the person saw only part of the call, so it does not count as reviewed.
    """
    result = lock_result(result)
    if (own := result.ai_judgement) is None:
        raise ValidationError({FIELDS[change.kind]: NOT_JUDGED for change in changes})
    entries: dict[tuple[str, str], FindingCorrection] = {}
    for change in changes:
        entry = _entry(result, own, change, actor)
        if entries.setdefault((entry.kind, entry.key), entry) is not entry:
            raise ValidationError({FIELDS[change.kind]: f"“{change.name}” is corrected twice."})
    if news := [entry for entry in entries.values() if _is_news(result, entry)]:
        history.append(result, news)
        history.note_review(result, None if in_passing else str(actor))
        save_review(result, result.call)
        result.refresh_from_db(fields=["standing"])
    return result


def judges_verdict(own: Judgement, kind: FindingKind, key: str) -> str:
    """Empty where the judge gave none."""
    if kind == FindingKind.CRITERION:
        return next((each.verdict for each in own.criteria if each.key == key), "")
    return YES_OR_NO[key in own.tags if kind == FindingKind.TAG else own.resolved] or ""


def criterion_key(result: Result, own: Judgement, name: str) -> str | None:
    """A criterion of the present rubric, or one that has left it since the call was judged."""
    if found := result.cohort.rubric.criterion(name):
        return found.key
    return next((each.key for each in own.criteria if name in (each.name, each.key)), None)


def criterion_name(result: Result, key: str) -> str:
    judged = result.evaluation.judgement.criteria if result.evaluation else ()
    names = {each.key: each.name for each in judged} | {each.key: each.name for each in result.cohort.rubric.criteria}
    return names.get(key, "A criterion that was removed")


def _entry(result: Result, own: Judgement, change: FindingChange, actor: Actor) -> FindingCorrection:
    field, cohort, key = FIELDS[change.kind], result.cohort, _key(result, own, change)
    if change.verdict not in (None, *VERDICTS_ON[change.kind]):
        raise ValidationError({field: f"The verdict must be one of {', '.join(VERDICTS_ON[change.kind])}."})
    pointed = _agreed_turns(result, own, change, key) if change.turns is None else change.turns
    turns, count = sorted(set(pointed)) if change.verdict else [], len(result.call.turns)
    if outside := [turn for turn in turns if not 0 <= turn < count]:
        raise ValidationError({field: f"The call has {count} turns, counted from 0, and no turn {outside[0]}."})
    left_rubric = change.kind == FindingKind.CRITERION and not cohort.rubric.criterion(key)
    return FindingCorrection(
        kind=change.kind,
        key=key,
        verdict=change.verdict,
        judge_verdict=judges_verdict(own, change.kind, key),
        turns=turns,
        digests=history.digests(result.call, turns),
        note=masked_text(cohort.workspace, change.note) if change.note else "",
        author=str(actor),
        rubric_version=(left_rubric and result.rubric_version) or cohort.rubric_version,
    )


def _agreed_turns(result: Result, own: Judgement, change: FindingChange, key: str) -> list[int]:
    is_first = all((each.kind, each.key) != (change.kind, key) for each in result.corrected_findings)
    if not is_first or change.verdict != judges_verdict(own, change.kind, key):
        return []
    if change.kind == FindingKind.TAG:
        cited = [tag.turns for step in own.steps for tag in step.tags if tag.tag == key]
    else:
        cited = [each.turns for each in own.criteria if each.key == key]
    return [turn for turns in cited for turn in turns if turn < len(result.call.turns)]


def _key(result: Result, own: Judgement, change: FindingChange) -> str:
    name, rubric = change.name, result.cohort.rubric
    if change.kind == FindingKind.RESOLVED:
        return ""
    if change.kind == FindingKind.CRITERION and (key := criterion_key(result, own, name)):
        return key
    if any((each.kind, each.key) == (change.kind, name) for each in result.corrected_findings):
        return name
    if change.kind == FindingKind.CRITERION:
        raise ValidationError({"criteria": f"The rubric has no criterion named “{name:.100}”."})
    if tag := _spelt(name, [*own.tags, *rubric.critical_tags, *TAGS]) or _spelt(name, _custom_tags(result)):
        return tag
    raise ValidationError({"tags": f"“{name:.100}” is no built-in tag, and is not one of this cohort's own."})


def _custom_tags(result: Result) -> list[str]:
    """Those that the judge has used, and those that the step prompt spells in capitals."""
    used = [tag for (tag,) in totals(result.cohort, [Facet.TAG]).of(Facet.TAG)]
    return used + re.findall(r"\b[A-Z][A-Z0-9_]{2,99}\b", result.cohort.rubric.step_prompt)


def _spelt(name: str, tags: Sequence[str]) -> str | None:
    """A tag may be typed as the pages show it: "Dead air" is DEAD_AIR."""
    words = name.replace("_", " ").casefold().split()
    return name if name in tags else next((t for t in tags if t.replace("_", " ").casefold().split() == words), None)


def _is_news(result: Result, entry: FindingCorrection) -> bool:
    """A request that is sent again adds nothing to the history."""
    standing = next(
        (each for each in result.corrected_findings if (each.kind, each.key) == (entry.kind, entry.key)), None
    )
    if standing is None:
        return entry.verdict is not None
    parts = ("verdict", "note", "author", "rubric_version")
    return list(standing.turns) != entry.turns or any(getattr(standing, part) != getattr(entry, part) for part in parts)
