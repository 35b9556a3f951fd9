"""Asking for a report, and the worker that freezes its figures."""

from collections.abc import Sequence
from datetime import date
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from cohorts.calls.models import Call
from cohorts.models import Cohort
from cohorts.save import hold_cohorts
from qaproject.celery import wake
from qaproject.common import leases, locks
from qaproject.workspaces.models import Activity, Actor, Workspace
from qaproject.workspaces.notices import tell_admins
from scoring.insights.reports.days import Days
from scoring.insights.reports.figures import Figures
from scoring.insights.reports.gather import Gathering
from scoring.insights.reports.labels import labels_for
from scoring.insights.reports.links import MAIL_TASK
from scoring.insights.reports.models import Label, Report
from scoring.models import Result
from scoring.results.periods import FIRST_DAY, LAST_DAY

MAKE_TASK = "scoring.insights.reports.tasks.make_reports"
MAX_WAITING = 5


@transaction.atomic
def request_report(*, workspace: Workspace, start_date: date, end_date: date, actor: Actor, **contents: Any) -> Report:
    """Raises ValidationError."""
    if start_date > end_date:
        raise ValidationError({"end_date": "The end date is before the start date."})
    if start_date < FIRST_DAY or end_date >= LAST_DAY:
        raise ValidationError({"start_date": f"Choose days from {FIRST_DAY.year} to {LAST_DAY.year - 1}."})
    check_cohorts(workspace, contents.get("cohort_ids", ()))
    locks.hold(f"reports:{workspace.pk}")
    if Report.objects.filter(workspace=workspace, due_at__isnull=False).count() >= MAX_WAITING:
        raise ValidationError(f"{MAX_WAITING} reports are still being made. Ask again when one is ready.")
    report = queue(workspace, Days(start_date, end_date), created_by=str(actor), **contents)
    Activity.record(workspace=workspace, actor=actor, action=f"Made a report for {report.days}")
    return report


def check_cohorts(workspace: Workspace, chosen: Sequence[UUID]) -> None:
    if unknown := set(chosen) - set(workspace.cohort_set.values_list("pk", flat=True)):
        raise ValidationError({"cohort_ids": f"There is no cohort {min(unknown)}."})


def queue(workspace: Workspace, days: Days, **fields: Any) -> Report:
    wake(MAKE_TASK)
    return Report.objects.create(
        workspace=workspace, start_date=days.first, end_date=days.last, time_zone=workspace.time_zone, **fields
    )


@transaction.atomic
def set_note(*, report: Report, note: str, actor: Actor) -> None:
    # Under the lease, the worker would write the row back as it had read it.
    if report.pending:
        raise ValidationError("The report is still being made. Try again in a moment.")
    if Report.objects.filter(pk=report.pk).exclude(note=note).update(note=note):
        report.note = note
        Activity.record(
            workspace=report.workspace, actor=actor, action=f"Edited a note in the report for {report.days}"
        )


@transaction.atomic
def delete_report(*, report: Report, actor: Actor) -> None:
    Activity.record(workspace=report.workspace, actor=actor, action=f"Deleted the report for {report.days}")
    report.delete()


def make_next() -> bool:
    waiting = Report.objects.filter(workspace__deleted_at=None).select_related("workspace")
    return leases.work_on_next(waiting, _make, on_failure=_note_failure)


def _make(report: Report) -> None:
    workspace, days, cohorts = report.workspace, report.days, list(report.chosen_cohorts)
    parts = []
    for cohort in cohorts:
        part = Gathering(cohort, days, report.zone).figures()
        if report.cohort_ids or part.calls_reviewed or part.unfinished or part.before.calls_reviewed:
            parts.append(part)
        report.renew()
    period = days.period(report.zone)
    reviewed = Result.objects.filter(period.contains("call_time"), cohort__in=cohorts).scored().values("call")
    figures = Figures(
        workspace=workspace.name,
        synthetic=workspace.is_demo,
        made_at=timezone.now(),
        period_was_over=period.end <= timezone.now(),
        previous_start_date=days.before.first,
        previous_end_date=days.before.last,
        calls_received=_received(report, cohorts, days),
        calls_received_before=_received(report, cohorts, days.before),
        calls_reviewed=reviewed.distinct().count() if len(parts) > 1 else sum(part.calls_reviewed for part in parts),
        cohorts=sorted(parts, key=lambda part: -part.calls_reviewed),
    )
    with transaction.atomic():
        # No call can be deleted between the reading of its words and their storing.
        hold_cohorts(workspace, changing=False)
        with report.holding():
            Label.objects.bulk_create(labels_for(report, parts))
            report.content = figures.model_dump(mode="json")
            report.release()
            wake(MAIL_TASK)


def _received(report: Report, cohorts: list[Cohort], days: Days) -> int:
    """A report on some agents does not tell its reader how many calls the others take."""
    calls = Call.objects.filter(days.period(report.zone).contains("started_at"), workspace=report.workspace)
    if report.cohort_ids and all(cohort.agents for cohort in cohorts):
        calls = calls.filter(agent__in={agent for cohort in cohorts for agent in cohort.agents})
    return calls.count()


def _note_failure(report: Report, setback: leases.Setback) -> None:
    if report.due_at is not None:
        return
    Report.objects.filter(pk=report.pk).update(error=str(setback))
    if report.links.all().delete()[0]:
        subject = f"The report for {report.days} was not sent"
        body = f"It could not be made. {setback} Make it again under Reports, and share it from there."
        tell_admins(workspace=report.workspace, topic=f"report:{report.pk}", subject=subject, body=body)
