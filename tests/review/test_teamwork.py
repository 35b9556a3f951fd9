"""Comments, disputes, and sharing a queue."""

from datetime import timedelta

import pytest
from django.db.models import F

from qaproject.workspaces.models import Membership, Notice, Role, User
from qaproject.workspaces.notices import mail_unsent
from scoring.results.models import Comment, Dispute, FindingCorrection, Visit
from scoring.review.lists.query import ORDERS
from tests.clients import api_client, signed_in
from tests.factories import a_call, add_calls, add_cohort, result_of, says, settle
from tests.html import listed, url_of, words
from tests.parallel import in_parallel

CARD = "4242 4242 4242 4242"


@pytest.fixture
def cohort(workspace):
    cohort = add_cohort(workspace, criteria=[says("goodbye"), says("hello")])
    add_calls(workspace, *(a_call(day, started_at=f"2026-03-0{day}T10:00:00Z") for day in range(1, 9)))
    settle()
    return cohort


def member(workspace, name, role):
    user = User.objects.create_user(f"{name}@example.com")
    Membership.objects.create(workspace=workspace, user=user, role=role)
    return signed_in(user)


@pytest.fixture
def viewer(workspace):
    return member(workspace, "viewer", Role.VIEWER)


def test_a_call_that_may_still_be_skipped_takes_no_comment(workspace, api, pages, cohort):
    add_calls(workspace, a_call("waiting"))
    result = result_of(cohort, "waiting")
    reply = api.post(f"/qa/results/{result.pk}/comments", {"text": "Look at this"})
    assert reply.status_code == 400 and "not been judged" in reply.text
    assert "note-form" not in pages.get(url_of("sheet", result)).text


def test_a_second_reviewers_note_is_added_to_the_first_and_masked(pages, teammate, api, cohort):
    result = result_of(cohort, 1)
    pages.post(url_of("sheet-override", result), {"verdict": "pass", "note": "Fine"})
    for _ in range(2):
        signed_in(teammate).post(url_of("sheet-comment", result), {"note": f"Read out card {CARD}"})
    api.patch(f"/qa/results/{result.pk}", {"override": "fail", "note": "Not fine"})
    third, second, first = api.get(f"/qa/results/{result.pk}/comments").json()["results"]
    assert (first["text"], first["internal"], third["text"], third["internal"]) == ("Fine", True, "Not fine", False)
    assert second["text"].startswith("Read out card") and CARD not in second["text"]
    history = api.get(f"/qa/results/{result.pk}/history").json()["results"]
    assert [(each["verdict"], each["stands"]) for each in history] == [("fail", True), ("pass", False)]


def test_no_page_answer_or_export_shows_a_viewer_an_internal_note(pages, api, viewer, workspace, cohort):
    result, key = result_of(cohort, 1), api_client(workspace, Role.VIEWER)
    pages.post(url_of("sheet-override", result), {"verdict": "fail", "note": "Ours only"})
    shared = api.post(f"/qa/results/{result.pk}/comments", {"text": "For everyone", "internal": False})
    assert shared.status_code == 201
    paths = [f"/qa/results/{result.pk}{part}" for part in ("", "/comments")]
    paths += [f"/qa/cohorts/{cohort.pk}/results{part}" for part in ("", "/export")]
    urls = [url_of("sheet", result), url_of("cohort-csv", cohort), url_of("export-results", cohort)]
    for insider, outsider, places in ((api, key, paths), (pages, viewer, urls)):
        for place in places:
            assert b"Ours only" in insider.get(place).getvalue(), place
            assert b"Ours only" not in outsider.get(place).getvalue(), place
    assert "For everyone" in words(viewer.get(url_of("sheet", result)))
    assert key.post(paths[1], {"text": "Hi"}).status_code == 403


def test_a_dispute_is_queued_until_it_is_settled_and_the_viewer_sees_the_outcome(pages, viewer, cohort):
    result, key = result_of(cohort, 1), cohort.rubric.criteria[0].key
    for _ in range(2):
        viewer.post(url_of("sheet-dispute", result), {"criterion": key, "reason": "They said bye."})
    assert "still waiting" in viewer.post(url_of("sheet-dispute", result), {"criterion": key, "reason": "Eh?"}).text
    queue = pages.get(url_of("cohort-calls", cohort, queue="disputed"))
    assert (listed(queue), "Disputed: 1" in words(pages.get(url_of("cohort-calls", cohort)))) == (["1"], True)

    answer = {"dispute": Dispute.objects.get().pk, "verdict": "pass", "reply": "So they did."}
    assert viewer.post(url_of("sheet-settle", result), answer).status_code == 403
    pages.post(url_of("sheet-settle", result), answer)
    assert (
        "settled this dispute already" in pages.post(url_of("sheet-settle", result), answer | {"verdict": "fail"}).text
    )
    assert result_of(cohort, 1).passed
    shown = words(viewer.get(url_of("sheet", result)))
    assert "Changed to “pass” by owner@example.com, just now. So they did." in shown
    queues = [listed(viewer.get(url_of("cohort-calls", cohort, queue=name))) for name in ("disputed", "settled")]
    assert queues == [[], ["1"]]


def test_whoever_raised_a_dispute_is_told_once_it_is_settled_and_nobody_else(pages, viewer, cohort, mailoutbox):
    result, home = result_of(cohort, 1), url_of("cohort", cohort)
    viewer.post(url_of("sheet-dispute", result), {"criterion": "", "reason": "Harsh"})
    for _ in range(2):
        pages.post(url_of("sheet-settle", result), {"dispute": Dispute.objects.get().pk, "verdict": "pass"})
    mail_unsent()
    [mail], dismiss = mailoutbox, url_of("notice-dismiss", Notice.objects.get())
    assert mail.to == [Dispute.objects.get().author] and url_of("sheet", result) in mail.body
    assert "the verdict was changed" in viewer.get(home).text and "Your dispute" not in pages.get(home).text
    assert (pages.post(dismiss).status_code, viewer.post(dismiss).status_code) == (404, 200)
    assert "Your dispute" not in viewer.get(home).text


@pytest.mark.parametrize(("final", "state", "mark"), [("fail", "kept", None), ("pass", "changed", "pass")])
def test_a_program_disputes_a_whole_call_and_settles_it(api, cohort, final, state, mark):
    path = f"/qa/results/{result_of(cohort, 1).pk}/disputes"
    assert "no verdict on “nope”" in api.post(path, {"criterion": "nope", "reason": "Harsh"}).text
    dispute = api.post(path, {"reason": "Harsh"}).json()
    assert (dispute["criterion"], dispute["verdict"], dispute["state"]) == (None, "fail", "open")
    assert api.patch(f"{path}/{dispute['id']}", {"final_verdict": "not_applicable"}).status_code == 400
    assert api.patch(f"{path}/{dispute['id']}", {"final_verdict": final}).json()["state"] == state
    assert result_of(cohort, 1).override == mark


def read(client, url, calls):
    """Opens the next call so many times, and returns their ids."""
    seen = []
    while len(seen) < calls and "trail" in (page := client.get(url, follow=True).context):
        seen.append(page["call"].external_id)
        url = page["trail"].next_url
    return seen


def test_next_passes_over_a_colleagues_call_until_it_has_been_left_for_a_while(pages, teammate, viewer, cohort):
    start, colleague = url_of("sheet-next", cohort, sort="newest"), signed_in(teammate)
    assert read(viewer, start, 1) == ["8"]
    assert read(pages, start, 2) == ["8", "7"]
    assert read(colleague, start, 9) == ["6", "5", "4", "3", "2", "1"]
    assert read(viewer, start, 1) == ["8"]
    assert "owner@example.com opened this call" in words(colleague.get(url_of("sheet", result_of(cohort, 7))))
    Visit.objects.update(opened_at=F("opened_at") - timedelta(hours=1))
    assert read(colleague, start, 1) == ["8"]


@pytest.mark.django_db(transaction=True)
def test_reviewers_who_ask_at_once_are_never_handed_the_same_call(workspace, cohort):
    reviewers = [member(workspace, f"reviewer{number}", Role.REVIEWER) for number in range(4)]
    start = url_of("sheet-next", cohort, reviewed="false")
    handed = in_parallel(*(lambda each=each: each.get(start).url.split("?")[0] for each in reviewers))
    assert len(set(handed)) == 4


@pytest.mark.django_db(transaction=True)
def test_changes_that_race_a_deletion_succeed_or_find_it_gone(owner, workspace, cohort):
    programs, browsers = [api_client(workspace) for _ in range(6)], [signed_in(owner) for _ in range(2)]
    for number in range(1, 5):
        result = result_of(cohort, number)
        sheet, call = f"/qa/results/{result.pk}", f"/qa/calls/{result.call_id}"
        requests = [
            (programs[0].put, f"{sheet}/wer-corrections", {"corrections": [{"turn": 1, "text": "Bye."}]}),
            (programs[1].patch, call, {"extracted": {"booked": True}}),
            (programs[2].patch, sheet, {"override": "fail", "criteria": {"hello": {"verdict": "fail"}}}),
            (programs[3].post, f"{sheet}/comments", {"text": "Odd"}),
            (programs[4].post, f"{sheet}/disputes", {"reason": "Harsh"}),
            (browsers[0].get, url_of("sheet", result), None),
            (browsers[1].post, url_of("sheet-correction", result), {"turn": 0, "text": "Hi."}),
            (programs[5].delete, call, None),
        ]
        answers = in_parallel(*(lambda each=each: each[0](*each[1:]).status_code for each in requests))
        assert set(answers) <= {200, 201, 204, 302, 404}
    assert not any(model.objects.exists() for model in (Comment, Dispute, FindingCorrection, Visit))


@pytest.mark.parametrize("sort", ORDERS)
def test_corrections_move_no_call_out_of_the_order_in_which_it_was_read(pages, api, cohort, sort):
    nothing_applies = {name: {"verdict": "not_applicable"} for name in ("goodbye", "hello")}
    for number in (2, 5):
        api.patch(f"/qa/results/{result_of(cohort, number).pk}", {"criteria": nothing_applies})
    order, url, seen = (
        listed(pages.get(url_of("cohort-calls", cohort, sort=sort))),
        url_of("sheet-next", cohort, sort=sort),
        [],
    )
    for verdict in ("pass", "fail") * 4:
        page = pages.get(url, follow=True).context
        seen.append(page["call"].external_id)
        api.patch(
            f"/qa/results/{page['result'].pk}", {"criteria": {name: {"verdict": verdict} for name in nothing_applies}}
        )
        url = page["trail"].next_url
    assert (seen, "/sheets/" in pages.get(url).url) == (order, False)
    for earlier in order[-2::-1]:
        page = pages.get(page["trail"].previous_url, follow=True).context
        assert page["call"].external_id == earlier


def test_a_correction_and_the_next_sheet_take_few_queries(pages, cohort, django_assert_max_num_queries):
    page, htmx = pages.get(url_of("sheet-next", cohort), follow=True).context, {"HX-Request": "true"}
    correction = {"kind": "criterion", "key": "goodbye", "verdict": "pass", "turns": "0"}
    with django_assert_max_num_queries(42):
        saved = pages.post(url_of("sheet-finding", page["result"]), correction, headers=htmx)
        assert "Corrected by" in words(saved)
        assert "/sheets/" in pages.get(page["trail"].next_url, headers=htmx)["HX-Push-Url"]
