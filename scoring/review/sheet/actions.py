"""What a reviewer can change: the verdict and the transcript."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.calls.store import masked, masked_text
from cohorts.calls.transcript import storable
from qaproject.workspaces.models import Activity, Actor
from scoring.judge.corrections import corrected
from scoring.models import Correction, Priority, Result
from scoring.pipeline import queue
from scoring.pipeline.reassessment import reassess_call
from scoring.results.corrected_turns import corrections_of
from scoring.results.signals import results_recorded

MAX_CORRECTION_LENGTH = 20_000


@transaction.atomic
def set_override(*, result: Result, verdict: str | None, note: str = "", actor: Actor) -> None:
    """`verdict` is "pass", "fail" or None to clear. Reload the result to see its new standing."""
    if result.evaluation_id is None:
        raise ValidationError({"override": "This call has not been judged yet."})
    Result.objects.filter(pk=result.pk).update(
        override=verdict,
        override_note=masked_text(result.cohort.workspace, note) if verdict else "",
        override_by=str(actor) if verdict else "",
        override_at=timezone.now() if verdict else None,
    )
    results_recorded.send(Result, scored=[], updated=[result])
    change = f"Marked as {verdict}ed" if verdict else "Cleared the override of"
    action = f"{change} call {result.call.external_id} in “{result.cohort}”"
    Activity.record(workspace=result.cohort.workspace, actor=actor, action=action)


@transaction.atomic
def save_corrections(*, call: Call, texts: Mapping[int, str], actor: Actor, replace: bool = True) -> None:
    """Sets the call's corrections, or with `replace` off adds to them, and re-scores it in every cohort for free."""
    call = Call.objects.select_for_update(no_key=True).get(pk=call.pk)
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
    if after != before:
        # Computed metrics and rules are up to date already; the judge has yet to read the new words.
        queue.enqueue(Result.objects.filter(call=call, evaluation__isnull=False), Priority.LIVE)


@transaction.atomic
def remove_correction(*, call: Call, turn: int, actor: Actor) -> None:
    # Locked before reading, so that a colleague's correction of another turn is not lost.
    call = Call.objects.select_for_update(no_key=True).get(pk=call.pk)
    others = {number: text for number, text in corrections_of([call])[call.pk].items() if number != turn}
    save_corrections(call=call, texts=others, actor=actor)
