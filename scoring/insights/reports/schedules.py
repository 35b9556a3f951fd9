"""Reports that are made and mailed by themselves, each week or month."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from qaproject.workspaces.models import Activity, Actor, Departure, Workspace
from qaproject.workspaces.notices import tell_admins
from scoring.insights.reports import links, making
from scoring.insights.reports.days import DAY, Cadence, Days
from scoring.insights.reports.models import Link, Schedule

MAX_SCHEDULES = 10
# The period's last calls have arrived and been scored by then.
SEND_HOUR = 6


@transaction.atomic
def save_schedule(*, schedule: Schedule, changes: dict[str, Any], actor: Actor) -> Schedule:
    """Its first report is of the period that is under way. Raises ValidationError."""
    workspace, adding = schedule.workspace, schedule._state.adding
    if not adding:
        schedule.refresh_from_db(from_queryset=Schedule.objects.select_for_update())
    elif Schedule.objects.filter(workspace=workspace).count() >= MAX_SCHEDULES:
        raise ValidationError(f"A workspace may have {MAX_SCHEDULES} scheduled reports.")
    making.check_cohorts(workspace, changes.get("cohort_ids", ()))
    cadence = schedule.cadence
    vars(schedule).update(changes)
    schedule.recipients = list(dict.fromkeys(address.lower() for address in schedule.recipients))
    if adding or schedule.cadence != cadence:
        schedule.covered_until = _latest_due(schedule).last
    schedule.created_by = schedule.created_by or str(actor)
    schedule.save()
    action = f"Set the {schedule.cadence} report “{schedule}” to go to {', '.join(schedule.recipients)}"
    Activity.record(workspace=workspace, actor=actor, action=action)
    return schedule


@transaction.atomic
def delete_schedule(*, schedule: Schedule, actor: Actor) -> None:
    action = f"Stopped the {schedule.cadence} report “{schedule}”"
    Activity.record(workspace=schedule.workspace, actor=actor, action=action)
    schedule.delete()


def next_send(schedule: Schedule) -> datetime:
    return datetime.combine(schedule.next_days.last + DAY, time(SEND_HOUR), schedule.workspace.zone)


def start_due() -> None:
    """After an outage only the latest period is sent, and none is ever sent twice."""
    for schedule in Schedule.objects.filter(workspace__deleted_at=None).select_related("workspace"):
        if (days := _latest_due(schedule)).last > schedule.covered_until:
            _start(schedule, days)


def follow_departure(departure: Departure) -> None:
    """Someone who has lost their access gets no more reports, and the links that were mailed to them stop working."""
    workspace, email = departure.workspace, departure.email
    for schedule in Schedule.objects.filter(workspace=workspace, recipients__contains=[email]).select_for_update():
        schedule.recipients.remove(email)
        schedule.save(update_fields=["recipients"])
        action = f"Took {email} off the {schedule.cadence} report “{schedule}”"
        Activity.objects.create(workspace=workspace, actor=departure.actor, action=action)
    links.revoke_all(Link.objects.filter(workspace=workspace, email=email))


def _latest_due(schedule: Schedule) -> Days:
    return Cadence(schedule.cadence).last_ended(_sending_day(schedule.workspace))


def _sending_day(workspace: Workspace) -> date:
    return (timezone.now().astimezone(workspace.zone) - timedelta(hours=SEND_HOUR)).date()


@transaction.atomic
def _start(schedule: Schedule, days: Days) -> None:
    unsent = Schedule.objects.filter(pk=schedule.pk, cadence=schedule.cadence, covered_until__lt=days.last)
    if not unsent.update(covered_until=days.last):
        return
    schedule.refresh_from_db()
    if schedule.cohort_ids and not schedule.chosen_cohorts.exists():
        subject = f"The report for {days} was not sent"
        body = f"The cohorts of “{schedule}” were deleted. Choose others under Reports, or stop it."
        tell_admins(workspace=schedule.workspace, topic=f"report:{schedule.pk}:{days.last}", subject=subject, body=body)
        return
    author = f"The {schedule.cadence} schedule"
    contents = {name: getattr(schedule, name) for name in ("title", "cohort_ids", "quoting")}
    report = making.queue(schedule.workspace, days, created_by=author, **contents)
    for address in schedule.recipients:
        links.new_link(report, days=schedule.link_days, email=address, created_by=author)
