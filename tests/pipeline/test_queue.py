from collections import Counter
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from billing.models import UsageEntry
from scoring.models import Evaluation, Result
from scoring.pipeline import rescores, work
from scoring.pipeline.claims import MAX_UNFINISHED_CLAIMS, claim, still_wanted
from scoring.pipeline.completion import finish
from scoring.pipeline.loop import ScoringLoop
from scoring.pipeline.models import Job, JudgeHealth
from scoring.results.deletion import delete_calls
from tests.factories import a_call, add_calls, add_cohort, backfill, change_cohort, result_of, settle

LAST_YEAR = "2025-01-06T09:00:00Z"


def judged(batch):
    for each in batch:
        work.conclude(each)
    return batch


def leases_run_out():
    Job.objects.update(due_at=timezone.now())


def test_only_the_present_holder_of_a_lease_finishes(workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    slow = judged(claim(1))
    assert claim(1) is None
    leases_run_out()
    second = judged(claim(1))
    finish(slow)
    assert result_of(cohort).status == "pending"
    for batch in (second, second, slow):
        finish(batch)
    assert (result_of(cohort).status, Evaluation.objects.count(), UsageEntry.objects.count()) == ("scored", 1, 1)


def test_a_dead_workers_calls_are_taken_up_long_before_their_leases_end(workspace, settings):
    settings.JUDGE_CONCURRENCY = 1
    add_cohort(workspace)
    for name, silent_seconds in (("dead", 45), ("alive", 15)):
        add_calls(workspace, a_call(name))
        [held] = claim(1)
        Job.objects.filter(pk=held.job.pk).update(due_at=F("due_at") - timedelta(seconds=silent_seconds))
    survivor = ScoringLoop()
    survivor.beat([])
    assert claim(1) is None, "The database may only just be back."
    for _ in range(2):
        survivor.beat([])
    assert [each.case.call.external_id for each in claim(5)] == ["dead"]
    survivor.askers.close()
    survivor.local.close()


def test_a_live_call_goes_ahead_of_a_backfill(workspace, other_workspace, llm):
    add_calls(other_workspace, *map(a_call, range(20)))
    add_cohort(other_workspace)
    add_cohort(workspace)
    backfill()
    add_calls(workspace, a_call("history", started_at=LAST_YEAR), a_call("live"))
    assert [each.case.call.external_id for each in claim(1)] == ["live"]


def test_workspaces_take_turns(workspace, other_workspace, llm):
    for each, calls in ((workspace, 30), (other_workspace, 5)):
        add_cohort(each)
        add_calls(each, *map(a_call, range(calls)))
    assert Counter(each.job.workspace for each in claim(10)) == {workspace: 5, other_workspace: 5}


def test_a_call_that_crashes_the_judge_is_an_error_and_holds_up_no_other(workspace, monkeypatch):
    def assess(evidence, *rest, real=work.assess, **options):
        if evidence.call.external_id == "poison":
            raise RuntimeError("the caller's words")
        return real(evidence, *rest, **options)

    cohort = add_cohort(workspace)
    add_calls(workspace, a_call("poison"), a_call("fine"))
    with monkeypatch.context() as patched:
        patched.setattr(work, "assess", assess)
        settle()
    poison = result_of(cohort, "poison")
    assert (poison.status, poison.passed) == ("error", None) and "caller's words" not in poison.error
    assert result_of(cohort, "fine").status == "scored" and UsageEntry.objects.count() == 1
    leases_run_out()
    settle()
    assert result_of(cohort, "poison").status == "scored"


def test_a_call_that_keeps_killing_workers_is_put_aside(workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    for _ in range(MAX_UNFINISHED_CLAIMS):
        claim(1)
        leases_run_out()
    settle()
    assert result_of(cohort).status == "error" and Job.objects.get().due_at > timezone.now()


def test_the_sweep_queues_a_result_that_lost_its_job(workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    Job.objects.all().delete()
    rescores.sweep()
    settle()
    assert result_of(cohort).status == "scored"


def test_a_call_that_changes_while_it_is_judged_is_judged_again(workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call(agent_says="Yes?"))
    batch = judged(claim(1))
    add_calls(workspace, a_call(agent_says="Hello there."))
    finish(batch)
    settle()
    assert result_of(cohort).passed and UsageEntry.objects.count() == 1


def test_a_call_deleted_while_it_is_judged_leaves_nothing(workspace, api):
    add_cohort(workspace)
    (call,) = add_calls(workspace, a_call())
    batch = judged(claim(1))
    api.delete(f"/qa/calls/{call.pk}")
    finish(batch)
    assert not Result.objects.exists() and not Evaluation.objects.exists() and not UsageEntry.objects.exists()


def test_a_call_claimed_ahead_is_no_longer_wanted_once_it_changes_goes_or_is_paused(workspace, llm):
    cohort = add_cohort(workspace, criteria=[{"name": "Kind", "description": "Is kind"}])
    add_calls(workspace, a_call("kept"), a_call("resent"), a_call("deleted"))
    batch = claim(3)
    jobs = {work.case.call.external_id: work.job for work in batch}
    assert still_wanted(batch) == {job.pk for job in jobs.values()}

    add_calls(workspace, a_call("resent", "Something else was said."))
    delete_calls(workspace=workspace, call_ids=[jobs["deleted"].result.call_id])
    assert still_wanted(batch) == {jobs["kept"].pk}

    cooling = JudgeHealth.objects.create(key="operator", cooling_until=timezone.now() + timedelta(minutes=1))
    assert not still_wanted(batch)
    cooling.delete()
    change_cohort(cohort, enabled=False)
    assert not still_wanted(batch)
