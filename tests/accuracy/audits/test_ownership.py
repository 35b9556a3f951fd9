from qaproject.workspaces.models import Role
from scoring.accuracy.audits.draw import draw
from tests.clients import api_client
from tests.factories import a_call, add_calls, add_cohort, says, settle


def test_a_key_labels_only_the_calls_that_it_drew(api, owner, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello")])
    add_calls(workspace, a_call("one"), a_call("two"))
    settle()
    persons, keys = draw(cohort=cohort, reviewer=owner).pk, api.post(f"/qa/cohorts/{cohort.pk}/audits").json()["id"]
    assert api.put(f"/qa/audits/{keys}", {"passed": True}).status_code == 200
    other, before = api_client(workspace, Role.REVIEWER), list(cohort.audits.order_by("pk").values())
    assert [other.put(f"/qa/audits/{each}", {"passed": False}).status_code for each in (persons, keys)] == [403, 403]
    assert list(cohort.audits.order_by("pk").values()) == before
