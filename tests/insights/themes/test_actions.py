import pytest
from django.urls import reverse

from qaproject.workspaces.models import Activity
from scoring.insights.themes import assignment
from tests.factories import add_calls, add_cohort, result_of
from tests.insights.themes.calls import members, planted, themes, work
from tests.insights.themes.test_grouping import CLAIM, LOOP, several


@pytest.fixture
def found(api, workspace, cohort):
    add_calls(workspace, *several("c", "claim"), *several("l", "loop"), *several("s", "loop", step="Check"))
    add_calls(workspace, planted("both", "claim", "loop"), *several("fine"))
    work()
    return themes(api, cohort)


def send(method, theme, part, body, status=200):
    reply = method(f"/qa/themes/{theme['id']}{part}", body, format="json")
    assert reply.status_code == status, reply.text
    return reply.json()


def test_a_name_and_ignoring_last_as_calls_arrive(api, workspace, cohort, found):
    send(api.patch, found[LOOP], "", {"title": "Stuck on identity", "state": "ignored"})
    add_calls(workspace, planted("later", "loop"))
    work()
    assert [(title, each["calls"]) for title, each in themes(api, cohort, "?state=ignored").items()] == [
        ("Stuck on identity", 8)
    ]
    back = send(api.patch, found[LOOP], "", {"title": "", "state": "open"})
    assert (back["title"], back["state"]) == (LOOP, "open")
    assert not Activity.objects.filter(action__contains="date of birth").exists()


def test_a_merge_steers_later_calls_and_can_be_undone(api, workspace, cohort, found, monkeypatch):
    monkeypatch.setattr(assignment, "MOVED_AT_ONCE", 2)
    for _ in range(2):
        send(api.post, found[LOOP], "/merge", {"into": found[CLAIM]["id"]})
    add_calls(workspace, planted("later", "loop", step="Elsewhere"))
    work()
    assert {title: each["calls"] for title, each in themes(api, cohort).items()} == {CLAIM: 11}
    assert api.get(f"/qa/themes/{found[LOOP]['id']}").json()["id"] == found[CLAIM]["id"]
    assert len(members(api, found[LOOP])) == 11
    send(api.post, found[CLAIM], "/split", {"merged": found[LOOP]["id"]}, 201)
    work()
    now = themes(api, cohort)
    assert (now[LOOP]["id"], now[LOOP]["calls"], now[CLAIM]["calls"]) == (found[LOOP]["id"], 8, 4)


def test_a_theme_stays_as_grave_as_its_calls_whichever_came_last(api, workspace, cohort, found):
    assert (found[CLAIM]["severity"], found[LOOP]["severity"]) == ("critical", "major")
    send(api.post, found[CLAIM], "/merge", {"into": found[LOOP]["id"]})
    add_calls(workspace, planted("later", "loop"))
    work()
    assert send(api.get, found[LOOP], "", None)["severity"] == "critical"
    send(api.post, found[LOOP], "/split", {"merged": found[CLAIM]["id"]}, 201)
    assert send(api.get, found[LOOP], "", None)["severity"] == "major"


def test_a_split_steers_later_calls(api, workspace, cohort, found):
    variants = {each["example"]["step"]: each["id"] for each in send(api.get, found[LOOP], "", None)["variants"]}
    send(api.post, found[LOOP], "/split", {"variants": list(variants.values()), "title": "All"}, 400)
    send(api.post, found[CLAIM], "/split", {"variants": [variants["Check"]], "title": "Not its own"}, 400)
    new = send(api.post, found[LOOP], "/split", {"variants": [variants["Check"]], "title": "Second check"}, 201)
    add_calls(workspace, planted("s3", "loop", step="Check"), planted("l3", "loop"))
    work()
    assert members(api, new) == {"s0", "s1", "s2", "s3"}
    assert members(api, found[LOOP]) == {"l0", "l1", "l2", "l3", "both"}


def test_a_theme_merges_only_into_another_of_its_cohort(api, workspace, found):
    other = add_cohort(workspace, "Other")
    work()
    for into in (found[CLAIM], themes(api, other)[CLAIM], {"id": other.pk}):
        assert "into" in send(api.post, found[CLAIM], "/merge", {"into": into["id"]}, 400)


def test_the_list_is_paged(api, cohort, found):
    first = api.get(f"/qa/cohorts/{cohort.pk}/themes?page_size=1").json()
    second = api.get(first["next"]).json()
    assert [each["title"] for each in first["results"] + second["results"]] == [LOOP, CLAIM]
    assert second["next"] is None


def test_the_overview_ranks_by_calls_and_severity_and_links_to_the_calls(pages, workspace, cohort, found):
    overview = pages.get(f"/w/{workspace.slug}/cohorts/{cohort.pk}/").text
    assert overview.index("Fix these first") < overview.index(CLAIM) < overview.index(LOOP)
    calls = pages.get(f"/w/{workspace.slug}/cohorts/{cohort.pk}/calls/?theme={found[CLAIM]['id']}").text
    assert f"Theme: {CLAIM}" in calls and "4 calls" in calls


def test_a_sheet_links_to_the_themes_of_its_call(pages, workspace, cohort, found):
    sheet = pages.get(reverse("sheet", args=[workspace.slug, result_of(cohort, "c0").pk])).text
    assert found[CLAIM]["id"] in sheet and found[LOOP]["id"] not in sheet


def test_a_rename_from_a_stale_page_is_refused(api, pages, workspace, found):
    url = f"/w/{workspace.slug}/themes/{found[LOOP]['id']}/"
    stamp = pages.get(url).context["rename_form"]._digest()
    send(api.patch, found[LOOP], "", {"title": "Theirs"})
    page = pages.post(f"{url}rename/", {"title": "Mine", "opened_on": stamp}, follow=True).text
    assert "Someone renamed" in page and "Mine" not in page


def test_watching_drafts_tries_and_adds_a_criterion_that_makes_no_second_theme(api, pages, workspace, cohort):
    add_calls(
        workspace, *several("r", asks="Shut up and listen to me.", count=4), *several("fine"), *several("l", "loop")
    )
    work()
    found = themes(api, cohort)
    (rude,) = (each for title, each in found.items() if title != LOOP)
    loop_draft = pages.get(f"/w/{workspace.slug}/themes/{found[LOOP]['id']}/watch/")
    assert loop_draft.context["ordinary"] == ["What is your date of birth?"]

    url = f"/w/{workspace.slug}/themes/{rude['id']}/watch/"
    draft = {field.name: field.value() for field in pages.get(url).context["form"]}
    assert draft["examples"] == "Shut up and listen to me."
    tried = pages.post(url, draft | {"try": ""}).text
    assert "It fails 4 of 4 calls with the theme" in tried and "It fails 0 of 5 calls without it" in tried
    assert pages.post(url, draft).status_code == 302
    assert "already has a criterion" in pages.post(url, draft).text
    added = api.get(f"/qa/cohorts/{cohort.pk}").json()["criteria"]
    assert [(each["weight"], each["examples"]["fail"]) for each in added] == [(1, []), (0, [draft["examples"]])]
    add_calls(workspace, *several("later", asks="Shut up and listen to me."))
    work()
    assert {each["id"]: each["calls"] for each in themes(api, cohort).values()} == {rude["id"]: 7, found[LOOP]["id"]: 3}
