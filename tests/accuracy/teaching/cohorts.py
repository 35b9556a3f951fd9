"""A cohort with one criterion that the offline judge cannot read untaught. Calls with even numbers meet it."""

from scoring.accuracy.audits.actions import save_label
from scoring.accuracy.audits.models import Audit
from scoring.accuracy.replays.work import replay_some
from scoring.accuracy.teaching.encodings import prepare_some
from scoring.accuracy.teaching.runs import teach_some
from scoring.pipeline.rescores import queue_some
from tests.factories import a_call, add_calls, add_cohort, result_of, settle
from tests.judge.taught_calls import TIP_TURN, WORDING, turns

PARKING = {"name": "Parking", "description": WORDING}


def work():
    """All that the workers would do."""
    while teach_some() or prepare_some() or queue_some() or replay_some():
        pass
    settle()


def add_numbered(workspace, numbers):
    add_calls(workspace, *(a_call(n, turns=turns(n // 2, tip=n % 2 == 0)) for n in numbers))
    settle()


def parking_cohort(workspace, calls, **fields):
    cohort = add_cohort(workspace, **{"criteria": [PARKING], "step_review_enabled": False, **fields})
    add_numbered(workspace, range(calls))
    return cohort


def correct(api, cohort, numbers, *, reverse=False, note=""):
    for n in numbers:
        verdict = {"verdict": "pass" if (n % 2 == 0) != reverse else "fail", "turns": [] if n % 2 else [TIP_TURN]}
        body = {"criteria": {"Parking": verdict | {"note": note}}}
        assert api.patch(f"/qa/results/{result_of(cohort, n).pk}", body).status_code == 200


def taught(api, cohort, **body):
    assert api.post(f"/qa/cohorts/{cohort.pk}/teach", body).status_code == 202
    work()
    return state(api, cohort)


def state(api, cohort):
    return api.get(f"/qa/cohorts/{cohort.pk}/teach").json()


def judged(cohort, numbers):
    return [result_of(cohort, n).ai_judgement.criteria[0].verdict for n in numbers]


def label(cohort, numbers):
    for n in numbers:
        audit = Audit.objects.create(
            workspace=cohort.workspace,
            cohort=cohort,
            result=(result := result_of(cohort, n)),
            reviewer="Test",
            drawn_from_failed=not result.ai_passed,
            drawn_threshold=cohort.pass_threshold,
            drawn_rubric_version=cohort.rubric_version,
            stratum_share=0.5,
            cohort_calls=len(numbers),
        )
        save_label(audit=audit, passed=n % 2 == 0, criteria={"Parking": "fail" if n % 2 else "pass"})
