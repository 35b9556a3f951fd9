import json

from django.db import connection
from django.test.utils import CaptureQueriesContext

from scoring.insights import embedder, tasks
from scoring.insights.themes import assignment
from scoring.judge.embedding import ModelUnavailable
from scoring.models import Result
from scoring.results.deletion import delete_calls
from scoring.results.themes.models import Theme, Variant
from tests.factories import a_call, add_calls, add_cohort, change_cohort, result_of, says, settle
from tests.fake_llm import Behaviour, filled, schema_of
from tests.insights.themes.calls import SUBJECTS, members, planted, themes, work

CLAIM = "The agent says it is done after book_visit failed"
LOOP = "The agent keeps repeating “What is your date of birth?”"
GREETING = "The agent fails “hello”"


def several(prefix, *faults, count=3, **fields):
    return [planted(f"{prefix}{number}", *faults, subject=SUBJECTS[number % 5], **fields) for number in range(count)]


def test_failures_are_grouped_by_cause_whatever_the_caller_wanted(api, workspace, cohort):
    add_calls(workspace, *several("c", "claim", count=4), *several("l", "loop"), *several("g", "greeting", count=2))
    add_calls(workspace, planted("both", "claim", "loop"), *several("fine", count=10))
    work()
    found = themes(api, cohort)
    assert [(title, each["calls"], each["share"]) for title, each in found.items()] == [(CLAIM, 5, 25), (LOOP, 4, 20)]
    assert members(api, found[LOOP]) == {"l0", "l1", "l2", "both"}
    claim = api.get(f"/qa/themes/{found[CLAIM]['id']}").json()
    assert {each["name"] for each in claim["findings"]} == {"Said not done", "Hallucination", "Tool call accuracy"}
    assert (claim["severity"], claim["steps"]) == ("critical", [{"name": "Confirm", "share": 100}])
    assert claim["examples"][0]["quotes"][0]["text"] == "You're booked for Friday."

    add_calls(workspace, planted("third", "greeting", "claim"))
    work()
    now = themes(api, cohort)
    assert (now[CLAIM]["id"], now[CLAIM]["calls"], now[GREETING]["calls"]) == (claim["id"], 6, 3)


def test_loops_are_told_apart_by_step_and_by_what_is_repeated(api, workspace, cohort):
    add_calls(workspace, *several("a", "loop"), *several("b", "loop", asks="Which card will you pay with?", step="Pay"))
    add_calls(workspace, planted("reworded", "loop", asks="Could you tell me your date of birth?", step="Check"))
    work()
    assert {title: each["calls"] for title, each in themes(api, cohort).items()} == {
        LOOP: 4,
        "The agent keeps repeating “Which card will you pay with?”": 3,
    }


def test_a_dead_end_explains_the_deed_that_was_left_undone_but_not_a_missed_phrase(api, workspace):
    booked = {"name": "Books", "rule": {"type": "tool_succeeded", "tool": "book_visit"}}
    done = {"name": "Done", "description": "The appointment is successfully booked."}
    cohort = add_cohort(workspace, criteria=[says("hello"), booked, done])
    calls = [*several("l", "loop", "greeting", tools_recorded=True), *several("n", tools_recorded=True)]
    add_calls(workspace, *(call | {"turns": call["turns"][:-2]} for call in calls))
    work()
    found = themes(api, cohort)
    assert found.keys() == {LOOP, GREETING, "The agent fails “Books”"}
    assert members(api, found["The agent fails “Books”"]) == {"n0", "n1", "n2"}
    loop = api.get(f"/qa/themes/{found[LOOP]['id']}").json()
    assert {each["name"] for each in loop["findings"]} == {"Assistant in loop", "Books", "Done"}
    assert [(each["title"], each["share"]) for each in loop["related"]] == [(GREETING, 100)]


def test_a_dead_transfer_is_a_theme_with_no_metric_for_it(api, workspace, cohort):
    for number, succeeded in enumerate([False, False, False, True, None]):
        add_calls(workspace, a_call(number, "Hello, I am transferring you.", transfers=[{"succeeded": succeeded}]))
    work()
    assert members(api, themes(api, cohort)["Transfers do not connect"]) == {"0", "1", "2"}


def test_a_share_is_weighted_for_sampling(api, workspace, cohort):
    add_calls(workspace, *several("c", "claim"), planted("fine"))
    work()
    Result.objects.filter(pk=result_of(cohort, "fine").pk).update(chance=1 / 27)
    assert themes(api, cohort)[CLAIM]["share"] == 10


def test_corrections_move_calls_out_and_in(api, workspace, cohort):
    add_calls(workspace, *several("c", "claim", count=5), *several("g", "greeting"), planted("fine"))
    work()

    def correct(external_id, body):
        assert api.patch(f"/qa/results/{result_of(cohort, external_id).pk}", body, format="json").status_code == 200
        work()
        return {title: members(api, each) for title, each in themes(api, cohort).items()}

    correct("c0", {"tags": {"SAID_NOT_DONE": False}})
    correct("c1", {"override": "pass"})
    found = correct("fine", {"criteria": {"hello": {"verdict": "fail"}}})
    assert found == {GREETING: {"g0", "g1", "g2", "fine"}, CLAIM: {"c2", "c3", "c4"}}
    assert not result_of(cohort, "c0").occurrences.exists()
    assert "c0" in correct("c0", {"tags": {"SAID_NOT_DONE": None}})[CLAIM]


def test_an_llm_groups_one_criterion_by_its_general_sentences(api, workspace, llm):
    sentences = {
        "price": "The agent quoted a price that is not in the price list.",
        "cost": "The agent gave a price that the price list does not contain.",
        "hours": "The agent told the caller the wrong opening hours.",
    }

    def judge(request):
        schema = schema_of(request)
        assert "fault" in schema["$defs"]["CriterionAnswer"]["required"]
        (fault,) = (text for word, text in sentences.items() if f"About {word}" in request["messages"][-1]["content"])
        reply = filled(schema, schema["$defs"])
        reply["criteria"]["criterion_1"] = {"reason": "It followed.", "turns": [], "verdict": "fail", "fault": fault}
        reply["criteria"]["criterion_2"] = {"reason": "Wrong.", "turns": [0], "verdict": "fail", "fault": fault}
        return Behaviour(content=json.dumps(reply))

    llm.quirk = judge
    cohort = add_cohort(workspace, criteria=[{"name": "Helps the caller"}, {"name": "Tells the truth"}])
    words = ["price"] * 3 + ["cost"] + ["hours"] * 3
    add_calls(workspace, *(a_call(number, f"About {word} {number}") for number, word in enumerate(words)))
    work()
    found = {title: each["calls"] for title, each in themes(api, cohort).items()}
    assert found == {sentences["price"][:-1]: 4, sentences["hours"][:-1]: 3}
    assert len(llm.requests) == len(words)


def test_a_renamed_criterion_keeps_its_theme(api, workspace, cohort):
    add_calls(workspace, *several("g", "greeting"))
    work()
    before = themes(api, cohort)[GREETING]
    change_cohort(cohort, criteria=[says("hello", name="Greets", key=cohort.rubric.criteria[0].key)])
    add_calls(workspace, planted("later", "greeting"))
    work()
    assert themes(api, cohort)["The agent fails “Greets”"]["id"] == before["id"]


def test_deleted_calls_leave_no_words_behind(api, workspace, cohort):
    calls = add_calls(workspace, *several("l", "loop", asks="Is that Marigold Thistlewood speaking?"))
    work()
    (theme,) = themes(api, cohort).values()
    assert "Marigold" in theme["title"]
    delete_calls(workspace=workspace, call_ids=[call.pk for call in calls])
    work()
    assert themes(api, cohort) == {} and not Theme.objects.to_fix().exists()
    assert "Marigold" not in api.get(f"/qa/themes/{theme['id']}").text
    assert [bytes(each.vector_sum) for each in Variant.objects.all()] == [b""]


def test_the_work_of_a_batch_does_not_grow_with_its_calls_or_the_cohort(workspace, cohort):
    counts = []
    for batch, count in enumerate([3, 3, 30]):
        add_calls(workspace, *several(f"{batch}-", "claim", "loop", "greeting", count=count))
        settle()
        with CaptureQueriesContext(connection) as queries:
            tasks.group_failures()
        counts.append(len(queries))
    assert counts[2] == counts[1] <= counts[0]


def test_without_the_model_calls_wait_and_the_list_says_why(api, workspace, cohort, monkeypatch):
    def missing(*_):
        raise ModelUnavailable("No model here.")

    monkeypatch.setattr(embedder, "load_embedder", missing)
    add_calls(workspace, *several("l", "loop"), *several("g", "greeting"))
    work()
    assert api.get(f"/qa/cohorts/{cohort.pk}/themes").json()["waiting"] == "No model here."


def test_a_call_that_cannot_be_read_holds_up_no_other(api, workspace, cohort, monkeypatch):
    def findings_of(judgement, evidence, rubric, read=assignment.findings_of):
        assert evidence.call.external_id != "c0"
        return read(judgement, evidence, rubric)

    monkeypatch.setattr(assignment, "findings_of", findings_of)
    add_calls(workspace, *several("c", "claim", count=4))
    work()
    assert (themes(api, cohort)[CLAIM]["calls"], themes(api, cohort)[CLAIM]["share"]) == (3, 100)
    assert not assignment.waiting().exists()


def test_examples_and_the_brief_follow_a_corrected_turn(api, workspace, cohort):
    add_calls(workspace, *several("c", "claim"))
    work()
    said = "You're booked for Sunday."
    sheet = f"/qa/results/{result_of(cohort, 'c0').pk}"
    api.put(f"{sheet}/wer-corrections", {"corrections": [{"turn": 4, "text": said}]}, format="json")
    work()
    theme = f"/qa/themes/{themes(api, cohort)[CLAIM]['id']}"
    quotes = {each["external_id"]: each["quotes"][0]["text"] for each in api.get(theme).json()["examples"]}
    assert (quotes["c0"], quotes["c1"]) == (said, "You're booked for Friday.")
    assert f'"text":"You\'re booked for Friday.","really_said":"{said}"' in api.get(f"{theme}/fix").json()["brief"]


def test_a_label_keeps_no_words_of_speech_that_has_quotation_marks(workspace, cohort):
    said = "Say “yes”, Zelda Quill, and the helicopter valet polishes chandeliers nightly."
    turns = [{"role": "caller", "text": "Parking?"}, {"role": "agent", "text": said, "knowledge": ["Parking is free."]}]
    add_calls(workspace, a_call(turns=turns))
    work()
    assert Theme.objects.filter(source="metric:hallucination").exists()
    assert not Theme.objects.filter(label__contains="Zelda").exists()
