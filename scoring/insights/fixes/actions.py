"""Asking for a suggested fix, and the background request that answers."""

from django.core.exceptions import ValidationError
from django.db import transaction

from billing.models import Purpose
from cohorts.save import hold_cohorts
from qaproject.celery import wake
from qaproject.common import leases, locks, rate_limits
from qaproject.common.leases import Setback
from qaproject.workspaces.models import Actor
from scoring.insights.fixes.advice import checked
from scoring.insights.fixes.brief import FixAnswer
from scoring.insights.fixes.evidence import brief_of
from scoring.insights.models import SuggestedFix
from scoring.judge.llm.schema import validated
from scoring.pipeline.llm.failures import FailureKind, JudgeFailure
from scoring.pipeline.llm.records import llm_client
from scoring.pipeline.outside_queue import setback_of
from scoring.pipeline.servers import LlmServer, server_for
from scoring.results.themes.models import Theme

ASKS_AN_HOUR = 30
NO_LLM = "This workspace has no LLM. Copy the brief into an assistant of your own, or set one under Settings, Judge."
NO_CALLS = "The theme has no calls left to read."


def llm_for(theme: Theme) -> LlmServer | None:
    return server_for(theme.workspace, theme.cohort.judge_model)


@transaction.atomic
def ask_for_fix(*, theme: Theme, actor: Actor) -> None:
    """Replaces any earlier advice. While a request is under way, asking again changes nothing."""
    if llm_for(theme) is None:
        raise ValidationError(NO_LLM)
    hold_cohorts(theme.workspace, changing=False)
    locks.hold(f"fix:{theme.pk}")
    earlier = SuggestedFix.objects.filter(theme=theme)
    if earlier.exclude(due_at=None).exists():
        return
    if not theme.occurrences.exists():
        raise ValidationError(NO_CALLS)
    if seconds := rate_limits.spend(f"fixes:{theme.workspace_id}", limit=ASKS_AN_HOUR, seconds=3600):
        raise ValidationError(f"A workspace may ask {ASKS_AN_HOUR} times an hour. Wait {seconds // 60 + 1} min.")
    earlier.delete()
    SuggestedFix.objects.create(workspace=theme.workspace, theme=theme, asked_by=str(actor))
    wake("scoring.insights.tasks.suggest_fixes")


def suggest_next() -> bool:
    return leases.work_on_next(SuggestedFix.objects.all(), _suggest)


def _suggest(fix: SuggestedFix) -> None:
    # The calls are noted as they are read, so that deleting one during the request also drops its answer.
    with fix.holding():
        if fix.workspace.deleted_at or fix.theme.cohort.deleting or (found := brief_of(fix.theme)) is None:
            raise Setback(NO_CALLS, final=True)
        brief, fix.calls_read = found
        fix.save(update_fields=["calls_read"])
    if (server := llm_for(fix.theme)) is None:
        raise Setback(NO_LLM, final=True)
    try:
        with llm_client(server, workspace=fix.workspace, purpose=Purpose.FIX) as llm:
            answer = validated(FixAnswer, llm.ask(brief.request))
    except JudgeFailure as failure:
        raise setback_of(failure, also_final=FailureKind.BAD_REPLY) from None
    fix.advice, fix.error = checked(answer, brief, model=server.model).model_dump(mode="json"), ""
    with fix.holding():
        fix.release()
