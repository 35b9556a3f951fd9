"""The history of people's verdicts on a result, and which of them stand."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from django.utils import timezone

from cohorts.calls.models import Call
from scoring.judge.corrected_findings import CorrectedFinding, FindingKind
from scoring.models import Correction, Result
from scoring.results.columns import save_review
from scoring.results.models import FindingCorrection

PROGRAM = "CallQA"
LAPSED = "The call was sent again without the words that this rested on."


def append(result: Result, entries: Sequence[FindingCorrection]) -> None:
    """Each entry replaces the one on the same finding. The result is locked, and the caller saves it."""
    standing = {(each.kind, each.key): each for each in result.corrected_findings}
    for entry in entries:
        entry.workspace_id, entry.cohort_id, entry.result_id = result.workspace_id, result.cohort_id, result.pk
        entry.stands, kind = entry.verdict is not None, FindingKind(entry.kind)
        if standing.pop((kind, entry.key), None) or kind == FindingKind.CALL:
            result.history.filter(kind=kind, key=entry.key, stands=True).update(stands=False)
        if entry.stands and kind != FindingKind.CALL:
            standing[kind, entry.key] = CorrectedFinding.model_validate(entry, from_attributes=True)
    FindingCorrection.objects.bulk_create(entries)
    result.corrections = [each.model_dump(mode="json") for each in standing.values()]


def digests(call: Call, turns: Sequence[int]) -> list[str]:
    """What a verdict rests on: the words of each turn that it names, or else those of the whole call."""
    said = [f"{turn['role']}: {' '.join(turn.get('text', '').split())}" for turn in call.turns]
    parts = [said[number] for number in turns] or ["\n".join(said)]
    return [hashlib.sha256(part.encode()).hexdigest()[:16] for part in parts]


def follow_resent(calls: Sequence[Call]) -> None:
    """A correction moves with its turns, and is withdrawn when its words are gone. The calls' results are locked."""
    by_id, changed = {call.pk: call for call in calls}, defaultdict(list)
    standing = FindingCorrection.objects.filter(result__call__in=by_id, stands=True).exclude(kind=FindingKind.CALL)
    for entry in standing.select_related("result"):
        turns = _turns_now(entry, by_id[entry.result.call_id])
        if turns != entry.turns:
            changed[entry.result].append(_successor(entry, by_id[entry.result.call_id], turns))
    for result, entries in changed.items():
        append(result, entries)
        note_review(result, None)
        save_review(result, by_id[result.call_id])


def note_review(result: Result, reviewer: str | None) -> None:
    """A result counts as reviewed for as long as a mark or a correction of any kind stands."""
    if not (result.override or result.corrections or Correction.objects.filter(call=result.call_id).exists()):
        result.reviewed_by, result.reviewed_at = "", None
    elif reviewer:
        result.reviewed_by, result.reviewed_at = reviewer, timezone.now()


def _turns_now(entry: FindingCorrection, call: Call) -> list[int] | None:
    if not entry.turns:
        return [] if digests(call, []) == entry.digests else None
    places = defaultdict(list)
    for number, digest in enumerate(digests(call, range(len(call.turns)))):
        places[digest].append(number)
    if any(digest not in places for digest in entry.digests):
        return None
    pairs = zip(entry.turns, entry.digests, strict=True)
    return sorted({min((abs(number - before), number) for number in places[digest])[1] for before, digest in pairs})


def _successor(entry: FindingCorrection, call: Call, turns: list[int] | None) -> FindingCorrection:
    same = {name: getattr(entry, name) for name in ("kind", "key", "judge_verdict", "rubric_version")}
    if turns is None:
        return FindingCorrection(author=PROGRAM, note=LAPSED, **same)
    kept = {name: getattr(entry, name) for name in ("verdict", "note", "author")}
    return FindingCorrection(turns=turns, digests=digests(call, turns), moved=True, **same, **kept)
