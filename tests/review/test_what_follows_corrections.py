"""What reads the corrected verdict, and what still reads the judge's."""

import csv
import io
import json

import pytest

from scoring.accuracy.audits.actions import save_label
from scoring.accuracy.audits.draw import draw
from scoring.models import Result
from scoring.notifications.alerts.models import Incident
from tests.factories import add_calls, add_cohort, says, settle
from tests.html import url_of
from tests.insights.releases.releases import release
from tests.notifications.alerts.steps import GOOD, score, sweep
from tests.notifications.deliveries.conftest import receiver  # noqa: F401


@pytest.fixture
def cohort(workspace):
    return add_cohort(workspace, criteria=[says("hello", critical=True)], step_review_enabled=False)


def fail(api, results):
    for result in results:
        assert api.patch(f"/qa/results/{result.pk}", {"criteria": {"hello": {"verdict": "fail"}}}).status_code == 200


def test_alerts_webhooks_and_exports_follow(api, pages, workspace, cohort, receiver):  # noqa: F811
    api.post("/qa/webhooks", {"url": receiver.url, "events": ["call.updated"]})
    alert = {"name": "Watch", "cohort": str(cohort.pk), "metric": "critical_failure", "webhook_url": receiver.url}
    assert api.post("/qa/alerts", alert).status_code == 201
    score(workspace, GOOD)
    sweep()
    assert (receiver.hooks, Incident.objects.count()) == ([], 0)

    fail(api, Result.objects.all())
    sweep()
    (update,) = [hook.body for hook in receiver.hooks if hook.body["type"] == "call.updated"]
    assert (update["data"]["annotations"][str(cohort.pk)]["passed"], Incident.objects.count()) == (False, 1)
    (row,) = csv.DictReader(io.StringIO(pages.get(url_of("cohort-csv", cohort)).getvalue().decode()))
    assert (row["verdict"], row["criterion: hello"], row["judge_verdict"]) == ("fail", "fail", "pass")
    line = json.loads(api.get(f"/qa/cohorts/{cohort.pk}/results/export").getvalue())
    assert (line["passed"], line["criteria"][0]["verdict"], line["ai_passed"]) == (False, "fail", True)


def test_a_release_is_compared_on_corrected_verdicts(api, workspace, cohort):
    add_calls(workspace, *release("1", 10, 0), *release("2", 10, 0, day=1))
    settle()
    fail(api, Result.objects.filter(call__agent_version="2")[:8])
    found = api.get(f"/qa/cohorts/{cohort.pk}/compare", {"baseline": 1, "candidate": 2}).json()
    assert (found["difference"]["estimate"], found["criteria"][0]["candidate"]) == (-80, 20)


def test_the_audit_and_calibration_still_measure_the_judge(api, workspace, cohort):
    add_calls(workspace, *release("1", 6, 2))
    settle()
    while audit := draw(cohort=cohort, reviewer="Test"):
        save_label(audit=audit, passed=False, criteria={"hello": "fail"})
    passing = list(Result.objects.filter(critical_failure=False))
    api.patch(f"/qa/results/{passing[0].pk}", {"override": "fail"})

    def measures():
        path = f"/qa/cohorts/{cohort.pk}"
        return api.get(f"{path}/accuracy").json(), api.post(f"{path}/calibrate", {"apply": False}).json()["agreement"]

    before = measures()
    fail(api, passing)
    assert measures() == before
    assert (before[0]["overall"]["misses"], before[1]) == (4, 0)
