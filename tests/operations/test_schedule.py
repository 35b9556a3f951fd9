from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from django_celery_beat.models import CrontabSchedule, IntervalSchedule, PeriodicTask

from qaproject import schedule
from qaproject.celery import app
from qaproject.common.models import RateWindow
from qaproject.common.tasks import forget_expired

pytestmark = pytest.mark.django_db


def entry(name=schedule.SWEEP):
    return PeriodicTask.objects.get(name=name)


def test_migration_installs_a_schedule_whose_tasks_all_exist_and_run_idle():
    app.loader.import_default_modules()
    assert set(PeriodicTask.objects.values_list("task", flat=True)) == set(schedule.intervals())
    for name in schedule.intervals():
        app.tasks[name]()


def test_an_untouched_entry_follows_the_setting_and_is_never_doubled(settings):
    settings.SWEEP_SECONDS = 7
    schedule.install()
    schedule.install()
    assert (entry().interval.every, PeriodicTask.objects.count()) == (7, len(schedule.intervals()))


def test_an_operators_edits_are_kept(settings):
    slower, nightly, off = (
        schedule.SWEEP,
        "scoring.results.tasks.purge_cohorts",
        "scoring.notifications.alerts.tasks.evaluate_alerts",
    )
    interval = IntervalSchedule.objects.create(every=10, period="minutes")
    PeriodicTask.objects.filter(name=slower).update(interval=interval)
    PeriodicTask.objects.filter(name=nightly).update(interval=None, crontab=CrontabSchedule.objects.create(hour=3))
    PeriodicTask.objects.filter(name=off).update(enabled=False)
    settings.SWEEP_SECONDS = 7
    schedule.install()
    assert (entry(slower).interval, entry(nightly).interval, entry(off).enabled) == (interval, None, False)
    assert schedule.sweep_seconds() == 600


def test_expired_sessions_and_rate_windows_do_not_pile_up():
    for name, hours in (("over", -1), ("open", 1)):
        end = timezone.now() + timedelta(hours=hours)
        Session.objects.create(pk=name, expire_date=end)
        RateWindow.objects.create(pk=name, ends_at=end, used=1)
    forget_expired()
    assert Session.objects.get().pk == RateWindow.objects.get().pk == "open"
