import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from standardwebhooks import Webhook

from scoring.notifications.deliveries.models import Delivery
from scoring.notifications.deliveries.tasks import send_deliveries
from scoring.pipeline.claims import claim
from scoring.pipeline.completion import finish, hand_back
from scoring.pipeline.models import Job
from scoring.pipeline.rescores import sweep
from scoring.pipeline.work import conclude
from tests.factories import a_call, add_calls, add_cohort, backfill, change_cohort, result_of, says, settle
from tests.fake_llm import Behaviour
from tests.notifications.deliveries.receiver import send_later


def score_one():
    work, *others = claim(1)
    hand_back(others)
    conclude(work)
    finish([work])


def test_a_scored_call_is_sent_signed_with_its_annotations_and_tags(api, workspace, receiver, endpoint):
    add_cohort(workspace)
    add_cohort(workspace, "Sales", agents=["sales"])
    turns = [
        {"role": "caller", "text": "Héllo?", "start": 0, "end": 1},
        {"role": "agent", "text": "Hello", "start": 40, "end": 41},
    ]
    [call] = add_calls(workspace, a_call(turns=turns))
    settle()
    send_deliveries()
    send_deliveries()

    [hook] = receiver.hooks
    body, shown = Webhook(endpoint["secret"]).verify(hook.raw, hook.headers), api.get(f"/qa/calls/{call.pk}").json()
    assert (body["type"], body["data"]["external_id"], body["data"]["tags"]) == ("call.scored", "c1", ["DEAD_AIR"])
    assert body["data"]["annotations"] == shown["annotations"]
    assert len(shown["annotations"]) == 2


def test_a_call_in_two_cohorts_is_one_message_once_both_are_done(workspace, receiver, endpoint):
    add_cohort(workspace), add_cohort(workspace, "Second")
    add_calls(workspace, a_call())
    backfill()
    score_one()
    send_deliveries()
    assert receiver.hooks == []
    score_one()
    send_deliveries()
    [hook] = receiver.hooks
    assert [each["passed"] for each in hook.body["data"]["annotations"].values()] == [True, True]


def test_a_stuck_cohort_holds_the_message_back_only_for_a_while(workspace, receiver, endpoint):
    add_cohort(workspace), add_cohort(workspace, "Second")
    add_calls(workspace, a_call())
    backfill()
    score_one()
    Delivery.objects.update(created_at=workspace.created_at.replace(year=2020))
    send_deliveries()
    assert {"pending": True} in receiver.hooks[0].body["data"]["annotations"].values()
    score_one()
    send_deliveries()
    assert {"pending": True} not in receiver.hooks[1].body["data"]["annotations"].values()


def test_a_provisional_result_is_sent_only_once_it_is_scored(workspace, receiver, endpoint, llm):
    add_cohort(workspace, criteria=[{"name": "Polite", "description": "The agent is polite"}])
    llm.script.append(Behaviour(status=500))
    add_calls(workspace, a_call())
    settle()
    assert (result_of(workspace.cohort_set.get()).status, Delivery.objects.count()) == ("provisional", 0)
    Job.objects.update(due_at=workspace.created_at)
    settle()
    send_deliveries()
    assert receiver.events == ["call.scored"]


@pytest.mark.parametrize(("events", "updates"), [(["call.scored"], 0), (["call.scored", "call.updated"], 2)])
def test_rescoring_and_overrides_are_sent_only_on_request(api, workspace, receiver, events, updates):
    api.post("/qa/webhooks", {"url": receiver.url, "events": events})
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    settle()
    send_deliveries()
    change_cohort(cohort, criteria=[says("help")])
    sweep()
    settle()
    send_deliveries()
    api.patch(f"/qa/results/{result_of(cohort).pk}", {"override": "fail"})
    send_deliveries()
    assert receiver.events == ["call.scored"] + ["call.updated"] * updates
    assert receiver.hooks[-1].body["data"]["annotations"][str(cohort.pk)]["passed"] is (not updates)


def test_the_message_is_queued_in_the_finishing_transaction(workspace, endpoint):
    add_cohort(workspace)
    add_calls(workspace, a_call())
    with transaction.atomic():
        settle()
        assert Delivery.objects.count() == 1
        transaction.set_rollback(True)
    assert Delivery.objects.count() == 0


def test_without_an_endpoint_a_batch_costs_one_query(workspace):
    add_cohort(workspace)
    add_calls(workspace, *map(a_call, range(10)))
    with CaptureQueriesContext(connection) as queries:
        settle()
    assert sum("deliveries_" in query["sql"] for query in queries) == 1


def test_only_the_workspaces_own_enabled_endpoints_are_told(api, workspace, other_workspace, receiver, endpoint):
    add_cohort(other_workspace), add_cohort(workspace)
    add_calls(other_workspace, a_call())
    settle()
    api.patch(f"/qa/webhooks/{endpoint['id']}", {"enabled": False})
    add_calls(workspace, a_call())
    settle()
    assert Delivery.objects.count() == 0


def test_deleting_a_call_removes_its_deliveries_sent_or_not(api, workspace, receiver, endpoint):
    add_cohort(workspace)
    receiver.script.append(500)
    calls = add_calls(workspace, a_call(1), a_call(2))
    settle()
    send_deliveries()
    for call in calls:
        api.delete(f"/qa/calls/{call.pk}")
    send_later()
    assert (Delivery.objects.count(), len(receiver.hooks)) == (0, 2)
