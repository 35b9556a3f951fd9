"""Has a release write a small database, and records what its API says of it, for `test_upgrade.py`.

Run it in a checkout of that release, after `make install`, so that the release's own code does the writing:

    .venv/bin/python PATH/TO/write_release.py

It adds a folder, named for the version, to `releases/` beside this file. It works through the API, the pages and the
schedule, since those change least from one release to the next.
"""

# ruff: noqa: E402
import io
import json
import lzma
import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

import django
from django.utils import timezone


class Clock:
    """Runs on from a chosen moment, so that a month can end while the database is written."""

    def move_to(self, moment):
        self.offset = moment.timestamp() - time.time()

    def now(self):
        return datetime.fromtimestamp(time.time() + self.offset, UTC)


clock = Clock()
clock.move_to(datetime(2025, 3, 28, 12, tzinfo=UTC))
# Before the models are loaded, since their defaults hold the function itself.
timezone.now = clock.now
sys.path[0] = str(Path.cwd())
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test.utils import setup_test_environment
from django_celery_beat.models import CrontabSchedule, IntervalSchedule, PeriodicTask

from qaproject.celery import app
from qaproject.local import postgres, schema, servers
from qaproject.workspaces.models import ApiKey, Role, User, Workspace
from tests.clients import signed_in
from tests.factories import a_call, says, settle
from tests.fake_llm import FakeLLM

DAYS = "start_date=2025-02-20&end_date=2025-04-10"
RECORDING_URL = "https://media.invalid/recordings/{}.mp3?signature=abc"


class Api:
    def __init__(self, workspace):
        self.workspace = workspace
        _, self.key = ApiKey.issue(workspace=workspace, name="Upgrade test", role=Role.ADMIN)
        self.client = django.test.Client(headers={"Authorization": f"Bearer {self.key}"})

    def __call__(self, method, path, body=None):
        reply = self.client.generic(method, path, "" if body is None else json.dumps(body), "application/json")
        assert reply.status_code < 300, (path, reply.content)
        return reply.getvalue().decode() if reply.streaming else reply.content and reply.json()

    def paths(self, listing, prefix):
        return [f"{prefix}/{each['id']}" for each in self("GET", f"{listing}?page_size=500")["results"]]

    def cohorts(self):
        return self.paths("/qa/cohorts", "/qa/cohorts")

    def sheets(self, cohort):
        return self.paths(f"{cohort}/results", "/qa/results")


def new_workspace(name):
    call_command("create_workspace", name, "--time-zone", "Europe/Lisbon", stdout=io.StringIO())
    return Workspace.objects.get(name=name)


def submit(user, workspace, page, **fields):
    reply = signed_in(user).post(f"{workspace.get_absolute_url()}{page}", fields)
    assert reply.status_code == 302 or b"hooks/" in reply.content, (page, reply.status_code)


def work():
    """Does what beat and a worker would."""
    for _ in range(2):
        settle()
        for task in PeriodicTask.objects.values_list("task", flat=True):
            app.tasks[task]()


def shop_call(number, **fields):
    call = a_call(f"shop-{number}", "Hello, how can I help?" if number % 3 else "Go ahead.", **fields)
    call["turns"] += [
        {"role": "agent", "text": "We open at nine.", "tool_calls": [{"name": "hours", "result": {"opens": "09:00"}}]},
        {"role": "caller", "text": f"Thank you. Is order {number} ready?"},
    ]
    started_at = clock.now() - timedelta(hours=number + 1)
    return call | {
        "started_at": started_at.isoformat(),
        "duration_seconds": 600 + number,
        "recording_url": RECORDING_URL.format(number),
    }


def review(api, cohort, criterion):
    """Returns the sheets that were changed."""
    overridden, corrected, *_ = api.sheets(cohort)
    api("PATCH", overridden, {"override": "fail", "note": "Gave last year's opening hours."})
    api("PUT", f"{corrected}/wer-corrections", {"corrections": [{"turn": 1, "text": "Good morning, are you open?"}]})
    for number in range(10):
        audit = api("POST", f"{cohort}/audits")
        label = {"passed": number % 3 > 0, "criteria": {criterion: "pass" if number % 4 else "fail"}}
        api("PUT", f"/qa/audits/{audit['id']}", label)
    return [overridden, corrected]


def edit_schedule():
    """Returns the two entries as the operator left them."""
    slower = PeriodicTask.objects.get(task__endswith=".evaluate_alerts")
    slower.interval = IntervalSchedule.objects.create(every=5, period=IntervalSchedule.MINUTES)
    slower.save()
    nightly = PeriodicTask.objects.get(task__endswith=".apply_retention")
    nightly.name, nightly.interval = "Nightly retention", None
    nightly.crontab = CrontabSchedule.objects.create(minute="30", hour="2")
    nightly.enabled = False
    nightly.save()
    return [{"id": each.pk, "when": str(each.scheduler), "enabled": each.enabled} for each in (slower, nightly)]


def use_the_product(llm):
    """Returns each workspace's API with the sheets that people changed."""
    operator = User.objects.create_superuser("admin@localhost", "upgrade-password")
    call_command("load_demo")
    demo = Api(Workspace.objects.get(is_demo=True))
    for number, call in enumerate(demo.paths("/qa/calls", "/qa/calls")):
        if number % 5:
            demo("DELETE", call)

    shop = Api(new_workspace("Shop"))
    criteria = [says("hello", critical=True), {"name": "Hours / days", "description": "The agent gives the hours."}]
    metrics = [{"name": "hallucination"}, {"name": "word_error_rate"}]
    cohort = shop("POST", "/qa/cohorts", {"name": "Orders", "criteria": criteria, "metrics": metrics})["id"]
    # The loopback LLM hangs up on anything but chat, so it also serves as an endpoint that fails.
    webhook = shop("POST", "/qa/webhooks", {"url": f"{llm.url}/hook"})["id"]
    watch = {"metric": "criterion_failure_count", "criterion": "hello", "comparator": "ge", "threshold": 1}
    alert = {"name": "No greeting", "cohort": cohort, "window_minutes": 1440, "emails": ["oncall@example.com"]}
    shop("POST", "/qa/alerts", alert | watch)
    submit(operator, shop.workspace, "connections/new/?source=vapi&method=webhook", name="Vapi deliveries")
    shop("POST", "/qa/calls", [shop_call(number) for number in range(16)])
    work()
    bookings = next(path for path in demo.cohorts() if demo("GET", path)["name"] == "Bookings")
    changed = {
        demo: review(demo, bookings, "Reads the slot back"),
        shop: review(shop, f"/qa/cohorts/{cohort}", "Hours / days"),
    }
    work()

    clock.move_to(datetime(2025, 4, 2, 9, tzinfo=UTC))
    shop("POST", "/qa/calls", [shop_call(number) for number in range(16, 20)])
    work()

    # From here on no worker runs, so the release stops with changes not yet rolled up and a call not yet scored.
    demo("PATCH", demo.sheets(bookings)[5], {"override": "pass"})
    demo("POST", "/qa/calls", a_call("waiting", agent=demo("GET", bookings)["agents"][0], extracted={"intent": "book"}))
    shop("PATCH", f"/qa/webhooks/{webhook}", {"url": "https://hooks.invalid/callqa"})
    pull = {"name": "Vapi account", "api_key": "vapi-key", "base_url": "https://vapi.invalid", "history_days": 7}
    submit(operator, shop.workspace, "connections/new/?source=vapi", **pull)
    judge = {"provider": "compatible", "base_url": "https://judge.invalid/v1", "model": "own", "api_key": "judge-key"}
    submit(operator, new_workspace("Own judge"), "settings/judge/", **judge)
    return changed


def answers(api, changed_sheets):
    """Only what is the same whenever it is asked."""
    paths = ["/qa/calls?page_size=500", "/qa/alerts", "/qa/webhooks", "/qa/deliveries?page_size=5", *changed_sheets]
    paths += ["/qa/usage/months/2025-03", "/qa/usage/months/2025-03/statement"]
    paths += api.paths("/qa/calls", "/qa/calls")[:3]
    paths += [f"{alert}/incidents" for alert in api.paths("/qa/alerts", "/qa/alerts")]
    for cohort in api.cohorts():
        paths += [cohort, f"{cohort}/overview?{DAYS}", f"{cohort}/accuracy", f"{cohort}/top-questions?{DAYS}"]
        paths += [f"{cohort}/results?{query}" for query in ("page_size=500", "verdict=fail", "q=Friday")]
        paths += api.sheets(cohort)[2:6]
        if api.workspace.is_demo:
            paths.append(f"{cohort}/compare?baseline=1&candidate=2")
    return {path: api("GET", path) for path in paths}


def secrets():
    fields = [field for model in apps.get_models() for field in model._meta.concrete_fields]
    encrypted = [field for field in fields if type(field).__name__ == "EncryptedTextField"]
    values = (field.model._base_manager.values_list(field.name, flat=True) for field in encrypted)
    return sorted({value for column in values for value in column if value})


def dump():
    command = [servers.program("pg_dump"), "--no-owner", "--no-privileges", connection.settings_dict["NAME"]]
    return subprocess.run(command, env=postgres.client_environment(), check=True, capture_output=True).stdout


def main():
    folder = Path(__file__).resolve().with_name("releases") / version("callqa")
    setup_test_environment()
    app.loader.import_default_modules()
    with postgres.Postgres(postgres.NOT_DURABLE).in_use(), FakeLLM() as llm:
        settings.OPENAI_API_KEY, settings.OPENAI_BASE_URL = "operator-key", llm.url
        settings.OUTBOUND_ALLOW = ["127.0.0.1"]
        schema.migrate()
        changed = use_the_product(llm)
        record = {
            "encryption_keys": settings.ENCRYPTION_KEYS,
            "secrets": secrets(),
            "edited_schedules": edit_schedule(),
            "workspaces": {
                api.workspace.slug: {"key": api.key, "answers": answers(api, sheets)} for api, sheets in changed.items()
            },
        }
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "record.json.xz").write_bytes(lzma.compress(json.dumps(record, indent=1).encode()))
        (folder / "database.sql.xz").write_bytes(lzma.compress(dump()))
        connection.close()
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
