import json

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cohorts.calls.models import Call
from scoring.insights import embedder, tasks
from scoring.insights.models import GroupingFault
from scoring.insights.questions import groups
from scoring.insights.questions import top as top_questions
from scoring.results.deletion import delete_calls
from scoring.results.tasks import fold_changes
from tests.factories import a_call, add_calls, add_cohort, result_of, settle
from tests.fake_llm import Behaviour

# The stand-in model knows a question by one word, as a direction in a plane.
DEGREES = {"parking": 0, "garage": 60, "valet": 28, "lot": -30, "refund": 180, "hours": 270}


@pytest.fixture
def embedded(monkeypatch):
    """Every text that the stand-in model was given."""
    seen = []

    def embed(texts):
        seen.extend(texts)
        angles = np.radians([next(angle for word, angle in DEGREES.items() if word in text) for text in texts])
        return np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)

    monkeypatch.setattr(embedder, "load_embedder", lambda *_: embed)
    return seen


@pytest.fixture
def cohort(workspace):
    return add_cohort(workspace)


@pytest.fixture
def ask(workspace, cohort):
    """Adds and scores a call for each question."""
    calls = []

    def ask(*questions, ending="Thanks, bye."):
        added = []
        for question in questions:
            script = [("agent", "Hello"), ("caller", question), ("agent", "Here you go."), ("caller", ending)]
            added.append(a_call(len(calls) + len(added), turns=[{"role": role, "text": text} for role, text in script]))
        calls.extend(add_calls(workspace, *added))
        settle()

    return ask


@pytest.fixture
def top(api, cohort):
    def top():
        tasks.group_questions()
        fold_changes()
        return api.get(f"/qa/cohorts/{cohort.pk}/top-questions").json()

    return top


def test_groups_have_counts_resolution_rates_examples_and_the_commonest_wording(embedded, ask, top):
    ask("is there parking", "where is the parking", "where is the parking", "i want a refund")
    ask("any parking?", ending="Forget it.")
    parking, refund = top()["results"]
    assert (parking["label"], parking["count"], parking["resolution_rate"]) == ("where is the parking", 4, 75)
    assert len(parking["examples"]) == 3
    assert [example["external_id"] for example in refund["examples"]] == ["3"]


def test_groups_keep_their_ids_as_calls_arrive(embedded, ask, top):
    ask("is there parking", "is there parking", "i want a refund")
    parking, refund = (group["id"] for group in top()["results"])
    ask("where is my refund", "where is my refund", "what are your hours")
    assert [(group["id"], group["count"]) for group in top()["results"][:2]] == [(refund, 3), (parking, 2)]


def test_a_small_group_that_is_merged_takes_its_calls_along(embedded, cohort, ask, top):
    ask("is there parking", "is there parking", "is there a garage")
    parking, _ = top()["results"]
    ask("is there a valet", "is there a valet")
    assert [(group["id"], group["count"]) for group in top()["results"]] == [(parking["id"], 5)]
    assert list(map(str, result_of(cohort, 2).question_groups)) == [parking["id"]]


def test_adding_a_call_costs_the_same_in_a_larger_cohort(embedded, ask, top):
    def cost():
        top()
        ask("is there parking")
        embedded.clear()
        with CaptureQueriesContext(connection) as queries:
            groups.group_some()
        return len(queries), list(embedded)

    ask("is there parking")
    in_a_small_cohort = cost()
    ask(*(f"what about {word} number {number}" for word in ("parking", "refund", "hours") for number in range(15)))
    assert cost() == in_a_small_cohort


def test_a_question_is_compared_with_a_bounded_number_of_groups(embedded, ask, top, monkeypatch):
    ask("is there parking", "is there parking", "i want a refund", "what are your hours")
    top()
    compared, group_by_meaning = [], groups.group_by_meaning

    def spy(sums, sizes, *questions):
        compared.append(len(sizes))
        return group_by_meaning(sums, sizes, *questions)

    monkeypatch.setattr(groups, "group_by_meaning", spy)
    monkeypatch.setattr(groups, "LARGEST_GROUPS", 1)
    monkeypatch.setattr(groups, "RECENT_GROUPS", 1)
    ask("where is the parking")
    assert top()["results"][0]["count"] == 3
    assert compared[0] <= 2


def test_the_llm_names_all_groups_in_one_request_and_is_not_asked_again(embedded, ask, top, request, monkeypatch):
    ask(*["is there parking", "i want a refund"] * 2, "what are your hours")
    top()
    llm = request.getfixturevalue("llm")
    monkeypatch.setattr(top_questions.rate_limits, "spend", lambda *_, **__: 0)
    llm.usual = Behaviour(content=json.dumps({"group_1": "First name", "group_2": "Second name"}))
    tasks.name_question_groups()
    tasks.name_question_groups()
    (sent,) = llm.requests
    groups = [json.loads(line) for line in sent.body["messages"][1]["content"].splitlines()[1:-1]]
    assert {group["examples"][0]["text"]: group["label"] for group in top()["results"]} == {
        groups[0]["examples"][0]: "First name",
        groups[1]["examples"][0]: "Second name",
        "what are your hours": "what are your hours",
    }


def test_a_group_gets_no_name_if_a_call_was_deleted_while_the_llm_read_it(embedded, ask, top, request, monkeypatch):
    ask(*["is there parking"] * 3)
    top()
    request.getfixturevalue("llm").usual = Behaviour(content=json.dumps({"group_1": "Zelda's parking"}))
    call, read_names = Call.objects.first(), top_questions.read_names

    def after_a_deletion(*asked):
        delete_calls(workspace=call.workspace, call_ids=[call.pk])
        return read_names(*asked)

    monkeypatch.setattr(top_questions, "read_names", after_a_deletion)
    tasks.name_question_groups()
    assert top()["results"][0]["label"] == "is there parking"


def test_when_naming_fails_the_question_stays_and_the_judge_is_left_in_peace(embedded, ask, top, request):
    ask("is there parking", "is there parking")
    top()
    llm = request.getfixturevalue("llm")
    llm.usual = Behaviour(status=503)
    tasks.name_question_groups()
    tasks.name_question_groups()
    assert (len(llm.requests), top()["results"][0]["label"]) == (1, "is there parking")


def test_scoring_goes_on_while_the_model_cannot_load_and_groups_catch_up(cohort, ask, top, settings, tmp_path, request):
    settings.EMBEDDING_MODEL = str(tmp_path / "absent")
    ask("is there parking")
    waiting = top()
    assert (result_of(cohort, 0).status, waiting["results"]) == ("scored", [])
    assert "does not exist" in waiting["waiting"]

    request.getfixturevalue("embedded")
    assert top() == waiting
    GroupingFault.objects.update(at=GroupingFault.objects.get().at - embedder.RETRY_LOADING_AFTER)
    caught_up = top()
    assert (caught_up["results"][0]["count"], caught_up["waiting"]) == (1, None)


def test_a_request_stays_in_its_group_when_another_has_come_nearer(embedded, ask, top):
    ask(*["is there parking"] * 25, *["is there a garage"] * 25, "Is there a valet?")
    top()
    # The parking group drifts away from "valet", which is now nearer to the garage group.
    ask(*["is there a lot"] * 25)
    top()
    ask("um, is there a VALET please")
    assert [group["count"] for group in top()["results"]] == [52, 25]
