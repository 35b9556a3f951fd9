"""Objecting to a call's verdict or to a criterion's, and a reviewer's answer."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from pydantic import BaseModel, Field

from cohorts.calls.store import masked_text
from qaproject.workspaces.models import Actor
from qaproject.workspaces.notices import tell_member
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.verdicts import Verdict
from scoring.models import Result, Status
from scoring.results.locks import lock_result
from scoring.results.models import Dispute
from scoring.review.sheet.actions import VERDICT_WORDS, set_override
from scoring.review.sheet.findings import FindingChange, correct_findings, criterion_name

MAX_DISPUTES = 50


class DisputeDocument(BaseModel):
    id: UUID
    criterion: str | None = Field(description="Its name, or null for the whole call.")
    verdict: str = Field(description="The one that is disputed.")
    reason: str
    author: str
    created_at: datetime
    state: Literal["open", "kept", "changed"]
    final_verdict: str | None
    reply: str
    settled_by: str
    settled_at: datetime | None

    @classmethod
    def of(cls, result: Result, dispute: Dispute) -> Self:
        final = dispute.final_verdict or None
        derived = {
            "criterion": criterion_name(result, dispute.key) if dispute.key else None,
            "state": "open" if final is None else "kept" if final == dispute.verdict else "changed",
            "final_verdict": final,
        }
        return cls.model_validate(vars(dispute) | derived)


def disputable(result: Result) -> dict[str, str]:
    """The verdicts that stand, by a criterion's key. The whole call's key is empty."""
    criteria = result.judgement.criteria if result.judgement and result.status == Status.SCORED else ()
    verdicts = {"": VERDICT_WORDS[result.passed]} | {each.key: each.verdict for each in criteria}
    return {key: verdict for key, verdict in verdicts.items() if verdict not in ("", "unsure")}


@transaction.atomic
def open_dispute(*, result: Result, criterion: str, reason: str, actor: Actor) -> Dispute:
    """`criterion` is a name or a key, or empty for the whole call."""
    result = lock_result(result)
    workspace, verdicts = result.cohort.workspace, disputable(result)
    key = criterion and result.cohort.rubric.key_of(criterion)
    if key not in verdicts:
        raise ValidationError(f"There is no verdict on {f'“{criterion}”' if criterion else 'this call'} to dispute.")
    reason = masked_text(workspace, reason)
    if earlier := result.disputes.filter(key=key, author=str(actor), settled_at=None).first():
        if earlier.reason == reason:
            return earlier
        raise ValidationError("Your dispute of this verdict is still waiting for a reviewer.")
    if result.disputes.count() >= MAX_DISPUTES:
        raise ValidationError(f"A sheet holds at most {MAX_DISPUTES} disputes.")
    return result.disputes.create(
        workspace=workspace, cohort=result.cohort, author=str(actor), key=key, verdict=verdicts[key], reason=reason
    )


@transaction.atomic
def settle_dispute(*, result: Result, dispute_id: UUID, verdict: Verdict, reply: str, actor: Actor) -> Dispute:
    """Marks the call or corrects the criterion, unless `verdict` is the one that stands already."""
    result = lock_result(result)
    dispute, reply = get_object_or_404(result.disputes, pk=dispute_id), masked_text(result.cohort.workspace, reply)
    if dispute.settled_at:
        if (dispute.final_verdict, dispute.reply, dispute.settled_by) == (verdict, reply, str(actor)):
            return dispute
        raise ValidationError(f"{dispute.settled_by} has settled this dispute already.")
    if disputable(result).get(dispute.key) != verdict:
        _put_in_force(result, dispute.key, verdict, reply, actor)
    dispute.final_verdict, dispute.reply = verdict, reply
    dispute.settled_by, dispute.settled_at = str(actor), timezone.now()
    dispute.save()
    if dispute.author != dispute.settled_by:
        _tell_author(result, dispute)
    return dispute


def _tell_author(result: Result, dispute: Dispute) -> None:
    """The notice outlives the call, so it holds neither the reason nor the reply."""
    workspace, outcome = result.cohort.workspace, "kept" if dispute.final_verdict == dispute.verdict else "changed"
    tell_member(
        workspace=workspace,
        email=dispute.author,
        topic=f"dispute-settled:{dispute.pk}",
        subject=f"Your dispute is settled, and the verdict was {outcome}",
        body=f"Read the reply on the sheet: {settings.PUBLIC_URL}{reverse('sheet', args=[workspace.slug, result.pk])}",
    )


def _put_in_force(result: Result, key: str, verdict: Verdict, reply: str, actor: Actor) -> None:
    if not key:
        if verdict == "not_applicable":
            raise ValidationError({"verdict": "A whole call is passed or failed."})
        set_override(result=result, verdict=verdict, note=None, actor=actor)
    # A criterion may have left the rubric since it was disputed.
    elif result.judgement and any(each.key == key for each in result.judgement.criteria):
        change = FindingChange(FindingKind.CRITERION, key, verdict, note=reply)
        correct_findings(result=result, changes=[change], actor=actor)
