"""Deleting calls and cohorts, with all that was derived from them. Charges remain."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import RestrictedError

from cohorts.calls.models import AgentVersion, Call
from cohorts.models import Cohort
from cohorts.save import hold_cohorts
from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Actor, Workspace
from scoring.models import Result, Skip
from scoring.results.models import GroupedQuestion, QuestionGroup
from scoring.results.signals import calls_deleting

CHUNK = 1000


@transaction.atomic
def delete_calls(*, workspace: Workspace, call_ids: Collection[UUID]) -> None:
    # Keeps a backfill or a resend from attaching something new to a call that is going.
    hold_cohorts(workspace, changing=True)
    results = list(Result.objects.filter(workspace=workspace, call__in=call_ids).locked().values_list("pk", flat=True))
    groups = set(GroupedQuestion.objects.filter(result__in=results).values_list("group", flat=True))
    calls = Call.objects.filter(workspace=workspace, pk__in=call_ids)
    calls_deleting.send(Call, workspace=workspace, calls=list(calls.only("external_id", "started_at")))
    versions = set(calls.values_list("agent", "agent_version"))
    calls.only("pk").delete()
    _forget_unused(workspace, versions)
    QuestionGroup.objects.filter(pk__in=groups, questions=None).delete()
    # An LLM's name for a group may quote a question that has just gone.
    QuestionGroup.objects.filter(pk__in=groups).exclude(name="").update(name="", named_at_size=0)


def _forget_unused(workspace: Workspace, versions: set[tuple[str, str]]) -> None:
    """Filters and pickers offer every agent and version that has a row."""
    for agent, version in versions:
        for seen in AgentVersion.objects.filter(workspace=workspace, agent=agent, version=version):
            left = Call.objects.filter(workspace=workspace, agent=agent, agent_version=version)
            # In the order of the agent's index, from where this version's calls begin.
            if not left.filter(started_at__gte=seen.first_call_at).order_by("started_at").values("pk").first():
                seen.delete()


@transaction.atomic
def delete_cohort(*, cohort: Cohort, actor: Actor) -> None:
    """The cohort is gone from every page at once. Its results, perhaps millions, are purged in the background."""
    hold_cohorts(cohort.workspace, changing=True)
    Cohort.objects.filter(pk=cohort.pk).update(deleting=True, enabled=False)
    Activity.record(workspace=cohort.workspace, actor=actor, action=f"Deleted the cohort “{cohort}”")
    wake("scoring.notifications.alerts.tasks.evaluate_alerts")
    wake("scoring.results.tasks.purge_cohorts")


@transaction.atomic
def purge_some() -> bool:
    """Removes one chunk of a deleted cohort. Returns whether there was any."""
    # A deleted workspace has a purge of its own.
    deleted = Cohort.with_deleting.filter(deleting=True, workspace__in=Workspace.objects.all())
    cohort = deleted.select_for_update(skip_locked=True, no_key=True).first()
    if cohort is None:
        return False
    for model in (Result, Skip, QuestionGroup):
        rows = model._default_manager
        if ids := list(rows.filter(cohort=cohort).select_for_update().values_list("pk", flat=True)[:CHUNK]):
            rows.filter(pk__in=ids).only("pk").delete()
            return True
    try:
        cohort.delete()
    except RestrictedError:
        # Its alerts have yet to tell their recipients. They wake this again.
        return False
    return True
