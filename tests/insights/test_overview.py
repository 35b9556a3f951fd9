import json
from datetime import UTC, date, datetime, timedelta

from django.urls import reverse
from django.utils import timezone

from scoring.insights import embedder
from scoring.insights.questions import groups
from scoring.judge.embedding import ModelUnavailable
from scoring.pipeline import rescores
from scoring.results import rollups
from scoring.results.facets import Facet
from tests.factories import a_call, add_calls, add_cohort, change_cohort, says, settle
from tests.fake_llm import Behaviour
from tests.html import links, listed, url_of, words


def looping(external_id):
    turns = [
        {"role": "agent", "text": "Hello. What is your date of birth?", "node": "Verify & greet"},
        {"role": "caller", "text": "This is ridiculous, I am so angry!"},
    ]
    return a_call(external_id, turns=turns * 3)


def test_every_link_from_a_figure_lists_as_many_calls_as_the_rollups_count(pages, workspace):
    criteria = [says("hello", critical=True), says("date of birth")]
    cohort = add_cohort(workspace, criteria=criteria, metrics=[{"name": "sentiment"}])
    add_calls(workspace, a_call("polite"), a_call("curt", "What?"), looping("loop"))
    settle()
    figures = links(pages.get(url_of("cohort", cohort)), "/calls/?")
    assert any("node=Verify+%26+greet&tag=" in link for link in figures)
    counted = 0
    for link in figures:
        response = pages.get(link)
        if (known := response.context["form"].known_count(cohort)) is not None:
            assert known == len(listed(response)), link
            counted += 1
    assert counted > 10
    assert listed(pages.get(next(link for link in figures if "critical=true" in link))) == ["curt"]


def test_provisional_results_are_labelled_and_left_out_of_the_lists_behind_figures(pages, workspace, llm):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call("judged", "What?"))
    settle()
    llm.usual = Behaviour(status=500)
    add_calls(workspace, a_call("stood-in", "What?"))
    settle()
    overview = pages.get(url_of("cohort", cohort))
    assert "1 provisional, not counted" in words(overview)
    assert listed(pages.get(links(overview, "verdict=fail")[0])) == ["judged"]
    assert "1 provisional" in words(pages.get(reverse("cohorts", args=[workspace.slug])))
    assert "Provisional" in words(pages.get(reverse("calls", args=[workspace.slug])))
    stood_in = pages.get(url_of("cohort-calls", cohort, status="provisional"))
    assert "Provisional: the judge failed" in words(pages.get(links(stood_in, "/sheets/")[0]))


def test_custom_fields_are_tallied_and_lead_to_their_calls(pages, workspace, llm):
    cohort = add_cohort(workspace, step_prompt="Name the items.")
    add_calls(workspace, a_call("plain"))
    settle()
    reply = json.loads(cohort.results.get().evaluation.raw_response)
    next(iter(reply["steps"].values()))["fields"] = [{"name": "items", "value": "Two Pizzas."}]
    llm.usual = Behaviour(content=json.dumps(reply))
    add_calls(workspace, a_call("order"))
    settle()
    overview = pages.get(url_of("cohort", cohort))
    assert "two pizzas" in words(overview)
    found = pages.get(links(overview, "field=items")[0])
    assert listed(found) == ["order"]
    assert "Two Pizzas." in words(pages.get(links(found, "/sheets/")[0]))


def test_the_trend_follows_the_browsers_time_zone(pages, workspace):
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call(started_at="2026-03-08T03:30:00Z"))
    settle()
    pages.cookies["tz"] = "America/New_York"
    assert [day["date"] for day in pages.get(url_of("cohort", cohort)).context["chart"]["days"]] == [date(2026, 3, 7)]
    assert listed(pages.get(url_of("cohort-calls", cohort, start_date="2026-03-07", end_date="2026-03-07"))) == ["c1"]


def test_a_rubric_is_marked_where_its_calls_begin_and_a_release_at_its_first_call(pages, workspace):
    old, recent = (timezone.now() - timedelta(days=days) for days in (20, 3))
    cohort = add_cohort(workspace)
    add_calls(
        workspace,
        a_call("old", started_at=old.isoformat(), agent_version="1"),
        a_call("recent", started_at=recent.isoformat(), agent_version="2"),
    )
    settle()
    change_cohort(cohort, criteria=[says("help")])
    rescores.sweep()
    settle()
    marks = {mark.label: mark.day for mark in pages.get(url_of("cohort", cohort)).context["marks"]}
    assert marks == {"Rubric version 2": recent.date(), "Agent version 2": recent.date()}


def test_a_week_cut_short_is_named_and_its_skipped_calls_are_listed(pages, workspace):
    cohort = add_cohort(workspace, weekly_max=1)
    times = [datetime(2026, 3, day, tzinfo=UTC) for day in (3, 4, 5, 10)]
    add_calls(workspace, *(a_call(n, started_at=time.isoformat()) for n, time in enumerate(times)))
    add_calls(workspace, a_call("brief", duration_seconds=2))
    settle()
    overview = pages.get(url_of("cohort", cohort))
    assert "cut short the week of Mar 2. 2 calls went unscored" in words(overview)
    assert len(pages.get(links(overview, "reason=weekly_max")[0]).context["page"].rows) == 2
    assert "brief" in words(pages.get(links(overview, "reason=too_short")[0]))
    assert "cut short" not in words(pages.get(url_of("cohort", cohort, start_date="2026-03-09")))


def test_an_empty_overview_says_what_to_do_next(pages, workspace):
    assert "No cohorts yet" in words(pages.get(reverse("cohorts", args=[workspace.slug])))
    cohort = add_cohort(workspace, agents=["sales"])
    assert "No calls yet" in words(pages.get(url_of("cohort", cohort)))
    add_calls(workspace, a_call())
    settle()
    assert "Every call was skipped" in words(pages.get(url_of("cohort", cohort)))


def test_the_list_of_cohorts_adds_folded_and_fresh_figures(pages, workspace):
    add_cohort(workspace)
    add_cohort(workspace, "Other", agents=["sales"])
    add_calls(workspace, a_call("a"))
    settle()
    rollups.fold_some()
    add_calls(workspace, a_call("b", "What?"))
    settle()
    summaries = pages.get(reverse("cohorts", args=[workspace.slug])).context["summaries"]
    assert [(each.calls, each.pass_rate, each.offline) for each in summaries] == [(2, 50, 2), (0, None, 0)]


def test_top_questions_says_why_the_model_cannot_be_loaded(pages, workspace, monkeypatch):
    def missing(*_):
        raise ModelUnavailable("The model could not be downloaded.")

    monkeypatch.setattr(embedder, "load_embedder", missing)
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call())
    settle()
    groups.group_some()
    assert "The model could not be downloaded." in words(pages.get(url_of("cohort-questions", cohort)))


def test_a_top_question_leads_to_the_calls_that_asked_it(pages, workspace, monkeypatch):
    monkeypatch.setattr(embedder, "load_embedder", lambda *_: lambda texts: [[1.0, 0.0]] * len(texts))
    cohort = add_cohort(workspace)
    add_calls(workspace, a_call("asked"), a_call("silent", turns=[{"role": "agent", "text": "Hello."}]))
    settle()
    groups.group_some()
    found = pages.get(links(pages.get(url_of("cohort-questions", cohort)), "/calls/?question=")[0])
    assert listed(found) == ["asked"]
    assert "Asked: When do you open?" in words(found)


def test_the_overview_lists_only_the_commonest_tags_and_those_that_fail_a_call(api, pages, workspace):
    cohort = add_cohort(workspace, critical_tags=["ZZ_RUDE"])
    add_calls(workspace, a_call())
    settle()
    result, tags = cohort.results.get(), [f"MADE_UP_{number}" for number in range(200)] + ["ZZ_RUDE"]
    result.facets = [Facet.SCORED.key(), Facet.NODE.key("Greet"), *(Facet.TAG.key(tag) for tag in tags)]
    result.facets += [Facet.NODE_TAG.key("Greet", tag) for tag in tags]
    result.amounts = []
    result.save()
    figures = api.get(f"/qa/cohorts/{cohort.pk}/overview").data
    assert (len(figures["tags"]), figures["unlisted_tags"], figures["tags"]["ZZ_RUDE"]) == (51, 150, 1)
    assert figures["nodes"][0]["tags"] == figures["tags"]
    assert "150 more are not" in words(pages.get(url_of("cohort", cohort)))
