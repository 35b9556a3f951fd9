from scoring.results.deletion import delete_calls
from tests.factories import a_call, add_calls, add_cohort, says, settle
from tests.html import url_of


def test_an_agent_or_version_leaves_the_filters_with_its_last_call(pages, workspace):
    cohort = add_cohort(workspace, criteria=[says("hello")])
    sent = [("trial", "v0"), ("desk", "v1"), ("desk", "v2"), ("desk", "v2")]
    add_calls(workspace, *(a_call(f"c{n}", agent=agent, agent_version=v) for n, (agent, v) in enumerate(sent)))
    settle()
    delete_calls(workspace=workspace, call_ids=[call.pk for call in workspace.call_set.exclude(external_id="c3")])
    assert list(workspace.agentversion_set.values_list("agent", "version")) == [("desk", "v2")]
    assert pages.get("/w/clinic/calls/").context["agents"] == ["desk"]
    assert 'value="trial"' not in pages.get(url_of("cohort-calls", cohort)).text
