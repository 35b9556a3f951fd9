"""Marking a whole call, and correcting its transcript."""

from collections.abc import Mapping
from typing import Literal

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.calls.store import masked
from cohorts.calls.transcript import storable
from qaproject.workspaces.models import Activity, Actor
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.corrections import corrected
from scoring.models import Correction, Result
from scoring.pipeline import queue
from scoring.pipeline.models import Priority
from scoring.pipeline.reassessment import reassess_call
from scoring.results import history
from scoring.results.columns import save_review
from scoring.results.corrected_turns import corrections_of
from scoring.results.locks import lock_call, lock_result
from scoring.results.models import FindingCorrection
from scoring.review.sheet.findings import NOT_JUDGED
from scoring.review.sheet.thread import append_comment

MAX_CORRECTION_LENGTH = 20_000
CONFLICT = "{} marked this call as {}ed after you opened it, so nothing was saved. Reload the page to see why."
VERDICT_WORDS = {True: "pass", False: "fail", None: ""}
Mark = Literal["pass", "fail"]


@transaction.atomic
def set_override(
    *,
    result: Result,
    verdict: Mark | None,
    note: str | None = "",
    internal: bool = False,
    shown: str | None = None,
    actor: Actor,
) -> Result:
    """No verdict clears the mark. The note joins the thread, and None takes the author's last comment instead.

    `shown` is the mark on the reviewer's page, or "none". If a colleague has changed that since, nothing is saved.
    Returns the result as it is then.
    """
    result = lock_result(result)
    if result.rubric_version is None:
        raise ValidationError({"override": NOT_JUDGED})
    workspace, author = result.cohort.workspace, str(actor)
    if shown and result.override not in (None, shown, verdict) and result.override_by != author:
        raise ValidationError(CONFLICT.format(result.override_by, result.override))
    comment = append_comment(result, note, internal=internal, author=author) if note else None
    if note is None:
        comment = result.comments.filter(author=author).order_by("pk").last()
    if verdict != result.override or (verdict and author != result.override_by):
        entry = FindingCorrection(
            kind=FindingKind.CALL,
            verdict=verdict,
            judge_verdict=VERDICT_WORDS[result.ai_passed],
            author=author,
            rubric_version=result.cohort.rubric_version,
        )
        history.append(result, [entry])
    result.override, result.override_at = verdict, timezone.now() if verdict else None
    result.override_by = author if verdict else ""
    result.override_note = comment.text if verdict and comment else ""
    result.note_is_internal = bool(verdict and comment and comment.internal)
    history.note_review(result, author)
    save_review(result, result.call)
    call = f"call {result.call.external_id} in “{result.cohort}”"
    action = f"Marked {call} as {verdict}ed" if verdict else f"Cleared the override of {call}"
    Activity.record(workspace=workspace, actor=actor, action=action)
    result.refresh_from_db(fields=["standing"])
    return result


@transaction.atomic
def save_corrections(*, call: Call, texts: Mapping[int, str], actor: Actor, replace: bool = True) -> None:
    """Sets the call's corrections, or with `replace` off adds to them, and re-scores it in every cohort for free."""
    call = lock_call(call)
    transcript, before = call.transcript, corrections_of([call])[call.pk]
    if outside := [turn for turn in texts if not 0 <= turn < len(transcript.turns)]:
        raise ValidationError(
            {"corrections": f"The call has turns 0 to {len(transcript.turns) - 1}, not {outside[0]}."}
        )
    wanted = ({} if replace else before) | {turn: storable(text) for turn, text in texts.items()}
    # A reviewer may type in a card number that the transcriber had garbled.
    heard = masked(call.workspace, corrected(transcript, wanted)).turns
    after = {turn: heard[turn].text for turn in wanted}
    kept = [turn for turn, text in after.items() if before.get(turn) == text]
    call.corrections.exclude(turn__in=kept).delete()
    Correction.objects.bulk_create(
        Correction(
            workspace=call.workspace,
            call=call,
            turn=turn,
            original=transcript.turns[turn].text,
            text=after[turn],
            author=str(actor),
        )
        for turn in after.keys() - kept
    )
    reassess_call(call)
    for result in Result.objects.filter(call=call):
        history.note_review(result, str(actor))
        result.save(update_fields=["reviewed_by", "reviewed_at"])
    if after != before:
        # Computed metrics and rules are up to date already; the judge has yet to read the new words.
        queue.enqueue(Result.objects.filter(call=call, evaluation__isnull=False), Priority.LIVE)


@transaction.atomic
def remove_correction(*, call: Call, turn: int, actor: Actor) -> None:
    # Locked before reading, so that a colleague's correction of another turn is not lost.
    call = lock_call(call)
    others = {number: text for number, text in corrections_of([call])[call.pk].items() if number != turn}
    save_corrections(call=call, texts=others, actor=actor)
