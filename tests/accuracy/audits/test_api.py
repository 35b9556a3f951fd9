import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from qaproject.workspaces.models import Role
from scoring.accuracy.audits.draw import draw
from scoring.accuracy.audits.models import Audit
from scoring.models import Result
from scoring.results.deletion import delete_calls, delete_cohort, purge_some
from tests.clients import api_client
from tests.factories import a_call, add_calls, add_cohort, settle


def next_audit(api, cohort):
    return api.post(f"/qa/cohorts/{cohort.pk}/audits")


def accuracy(api, cohort):
    return api.get(f"/qa/cohorts/{cohort.pk}/accuracy").json()


def test_each_call_is_drawn_once_and_blind(api, cohort):
    drawn = [next_audit(api, cohort) for _ in range(31)]
    assert [each.status_code for each in drawn] == [201] * 30 + [409]
    assert len({each.json()["call"]["external_id"] for each in drawn[:30]}) == 30
    assert set(drawn[0].json()) == {"id", "call"}
    assert not re.search("score|passed|verdict|annotations|tags", drawn[0].text)
    assert accuracy(api, cohort)["labels"] == 0 and accuracy(api, cohort)["audited_pass_rate"] is None


def test_reviewers_who_draw_at_once_get_different_calls(transactional_db, cohort):
    def some(reviewer):
        try:
            return [draw(cohort=cohort, reviewer=reviewer).result_id for _ in range(7)]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len({result for own in pool.map(some, "abcd") for result in own}) == 28


def test_only_calls_with_a_final_verdict_are_drawn(api, workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call("provisional"), a_call("no verdict"))
    settle()
    add_calls(workspace, a_call("pending"))
    Result.objects.filter(call__external_id="provisional").update(status="provisional")
    Result.objects.filter(call__external_id="no verdict").update(weighted_score=None, judge_standing=None)
    assert next_audit(api, cohort).status_code == 409
    assert accuracy(api, cohort)["judged_pass_rate"] is None


def test_a_draw_weighs_a_call_by_its_chance_of_being_sampled(cohort):
    Result.objects.filter(call__external_id="0").update(chance=0.1)
    shares = {
        audit.result.call.external_id: audit.stratum_share
        for audit in iter(lambda: draw(cohort=cohort, reviewer="a"), None)
    }
    assert shares["0"] == pytest.approx(10 * shares["5"]) and sum(
        shares[str(n)] for n in range(30) if n % 5 < 2
    ) / 12 == pytest.approx(21 / 39)


def test_labels_correct_the_judge_and_overrides_stay_out(api, labelled):
    Result.objects.update(override="fail")
    found = accuracy(api, labelled)
    assert (found["labels"], found["judged_pass_rate"], found["kappa"]) == (30, 60, 0.55)
    assert found["audited_pass_rate"] == {"estimate": 80, "low": 80, "high": 80}
    [criterion] = found["criteria"]
    assert (criterion["misses"], criterion["false_alarms"], criterion["agreement"]) == (0, 6, 80)


def test_a_label_answers_with_the_verdict_and_a_changed_one_is_marked(api, cohort):
    url = f"/qa/audits/{next_audit(api, cohort).json()['id']}"
    answers = [api.put(url, {"passed": passed}).json() for passed in (True, True, False)]
    assert [each["revised"] for each in answers] == [False, False, True]
    assert answers[0]["ai_passed"] == Audit.objects.get().result.ai_passed
    assert (accuracy(api, cohort)["labels"], accuracy(api, cohort)["revised_labels"]) == (1, 1)


def test_a_bad_label_names_its_field_and_stores_nothing(api, cohort):
    url = f"/qa/audits/{next_audit(api, cohort).json()['id']}"
    for body, field in [
        ({}, "passed"),
        ({"passed": None}, "passed"),
        ({"passed": True, "criteria": {"helo": "pass"}}, "criteria"),
        ({"passed": True, "criteria": {"hello": "maybe"}}, "criteria"),
        ({"passed": True, "criteria": ["hello"]}, "criteria"),
        ({"passed": True, "note": "x"}, "note"),
    ]:
        response = api.put(url, body)
        assert (response.status_code, list(response.json())) == (400, [field])
    assert Audit.objects.get().labelled_at is None


def test_labelling_takes_a_reviewer_of_the_same_workspace(workspace, other_workspace, cohort):
    reviewer, viewer = api_client(workspace, Role.REVIEWER), api_client(workspace, Role.VIEWER)
    outsider = api_client(other_workspace)
    url = f"/qa/audits/{next_audit(reviewer, cohort).json()['id']}"
    assert [next_audit(each, cohort).status_code for each in (viewer, outsider)] == [403, 404]
    assert [each.put(url, {"passed": True}).status_code for each in (viewer, outsider, reviewer)] == [403, 404, 200]
    assert outsider.get(f"/qa/cohorts/{cohort.pk}/accuracy").status_code == 404


def test_labels_go_with_their_call_or_cohort(api, workspace, labelled):
    delete_calls(workspace=workspace, call_ids=[Audit.objects.first().result.call_id])
    assert accuracy(api, labelled)["labels"] == 29
    delete_cohort(cohort=labelled, actor="Test")
    while purge_some():
        pass
    assert not Audit.objects.exists()
