from billing import usage
from billing.models import Subtotal
from billing.rollups import roll_up
from scoring.pipeline.rescores import sweep
from scoring.results.deletion import purge_some
from tests.billing.charges import charge, set_terms, statement
from tests.clients import api_client, signed_in
from tests.factories import a_call, add_calls, add_cohort, change_cohort, says, settle


def breakdown(api, part):
    return [tuple(line.values()) for line in api.get("/qa/usage/months/2031-03").json()[part]]


def test_usage_is_broken_down_by_cohort_and_agent_with_tokens(api, workspace, llm):
    add_cohort(workspace, criteria=[{"name": "Kind", "description": "Is kind"}])
    add_calls(workspace, a_call(1), a_call(2, agent="sales", duration_seconds=90))
    settle()
    tokens = llm.requests[0].tokens
    assert breakdown(api, "cohorts") == [("Bookings", 2, 2.5, 2 * tokens, 100)]
    assert breakdown(api, "agents") == [("sales", 1, 1.5, tokens, 50), ("desk", 1, 1, tokens, 50)]


def test_a_renamed_cohort_is_one_line_and_a_long_breakdown_still_adds_up(api, workspace, clock, monkeypatch):
    monkeypatch.setattr(usage, "BREAKDOWN_LINES", 1)
    charge(workspace, 180, cohort_name="Zeta", agent="a")
    clock(3, 11)
    charge(workspace, 60, cohort_name="Alpha", agent="b"), charge(workspace, 60, cohort_name="Alpha", agent="c")
    assert breakdown(api, "cohorts") == [("Alpha", 3, 5, 0, 0)]
    assert breakdown(api, "agents") == [("a", 1, 3, 0, 0), ("2 more", 2, 2, 0, 0)]


def test_a_breakdown_adds_later_charges_to_the_hourly_subtotal(api, workspace, clock):
    charge(workspace, 180.5, cohort_name="Zeta", agent="a")
    clock(3, 11)
    charge(workspace, 60, cohort_name="Zeta", agent="b")
    roll_up(workspace)
    charge(workspace, 59.5, cohort_name="Alpha", agent="a")
    assert len(Subtotal.objects.get().lines) == 1
    assert breakdown(api, "agents") == [("a", 2, 4, 0, 0), ("b", 1, 1, 0, 0)]
    assert breakdown(api, "cohorts")[0][1:3] == (3, 5)


def test_rescoring_is_free_and_deleting_erases_no_charge(api, workspace):
    cohort = add_cohort(workspace)
    [call] = add_calls(workspace, a_call("=1+1", duration_seconds=None))
    settle()
    change_cohort(cohort, criteria=[says("help")])
    sweep()
    settle()
    api.delete(f"/qa/calls/{call.pk}"), api.delete(f"/qa/cohorts/{cohort.pk}")
    while purge_some():
        pass
    [line] = statement(api)
    assert (line["call"], line["cohort"], line["length"]) == ("'=1+1", "Bookings", "estimated from the words spoken")


def test_the_forecast_follows_the_last_weeks_pace_up_to_the_limit(api, workspace, clock):
    set_terms(workspace, 1)
    charge(workspace, 6000)
    assert api.get("/qa/usage").json()["forecast"] is None
    clock(3, 20)
    charge(workspace, 70 * 60)
    clock(3, 22)
    assert api.get("/qa/usage").json()["forecast"] == {"minutes": 270, "cost": 270}
    assert api.patch("/qa/usage", {"spend_limit": 200}).json()["forecast"]["cost"] == 200


def test_a_month_without_charges_or_of_another_workspace_is_not_found(api, workspace, other_workspace, clock):
    charge(workspace, 60)
    clock(4, 2)
    assert api_client(other_workspace).get("/qa/usage/months/2031-03/statement").status_code == 404
    assert [api.get(f"/qa/usage/months/2031-{month}").status_code for month in ("03", "02", "13")] == [200, 404, 404]


def test_members_read_the_page_and_only_admins_set_the_limit(pages, workspace, teammate):
    set_terms(workspace, "0.1")
    charge(workspace, 600)
    member = signed_in(teammate)
    assert "then $0.10 a minute" in member.get("/w/clinic/usage/2031-03/").text
    assert member.post("/w/clinic/usage/", {"limit": 1}).status_code == 403
    assert "of the $25.00 limit" in pages.post("/w/clinic/usage/", {"limit": 25}, follow=True).text
    assert workspace.activity_set.get().action == "Set the monthly spend limit to $25.00"
