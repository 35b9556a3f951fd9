import pytest

from tests.judge.calls import agent, call, caller, measure, tool

POLICY = "A visit costs $80. Refunds are paid within 2 weeks."
PASSAGE = "Parking is free for patients in the garage behind the clinic."


@pytest.mark.parametrize(
    "name", ["hallucination", "knowledge_base_recall", "tool_call_accuracy", "transition_accuracy"]
)
def test_a_metric_does_not_apply_where_the_call_lacks_its_data(name):
    metric = measure(name, call(caller("Hi"), agent("Hello, it costs $5.")))
    assert (metric.score, metric.passed, metric.value) == (None, None, None)


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ("A visit is eighty dollars.", True),
        ("Two visits come to $160 in total.", True),
        ("So you paid $35, got it.", True),
        ("Your balance is $12.50.", True),
        ("You'll have it within 14 days.", True),
        ("A visit is $97.", False),
        ("You'll have it within 3 days.", False),
        ("Your reference is QX7731.", False),
    ],
)
def test_figures_need_a_source_in_the_instructions_tools_or_callers_words(reply, passed):
    turns = caller("I paid $35."), agent(reply, tool("get_balance", {"cents": 1250}))
    metric = measure("hallucination", call(*turns, instructions=POLICY))
    assert (metric.passed, metric.turns) == (passed, () if passed else (1,))


def test_a_figure_is_not_faulted_when_a_tools_result_was_not_recorded():
    assert measure("hallucination", call(caller("How much?"), agent("It is $97.", tool("get_price")))).passed


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ("Patients park free in the garage behind the clinic.", True),
        ("Great question! Would you like directions?", True),
        ("A valet collects your keys at the lobby entrance.", False),
    ],
)
def test_an_answer_from_knowledge_must_rest_on_it(reply, passed):
    assert (
        measure("hallucination", call(caller("Where do I park?"), agent(reply, knowledge=[PASSAGE]))).passed is passed
    )


@pytest.mark.parametrize(
    ("dictated", "passed"),
    [("It's KT4-9Z2.", True), ("kilo tango four nine zulu two", True), ("k d four nine z two", True), ("Hello", False)],
)
def test_a_code_passed_to_a_tool_must_have_been_given(dictated, passed):
    transcript = call(caller(dictated), agent("Found it.", tool("get_order", {"n": 1}, arguments={"id": "KT49Z2"})))
    assert measure("tool_call_accuracy", transcript).passed is passed
    assert measure("hallucination", transcript).passed is passed


def test_recall_is_the_share_of_answers_that_used_what_was_retrieved():
    question = caller("Is there parking?")
    used, ignored = (agent(text, knowledge=[PASSAGE]) for text in ("Yes, a free garage.", "I don't know."))
    metric = measure("knowledge_base_recall", call(question, used, question, ignored))
    assert (metric.score, metric.value, metric.turns) == (50, 1, (3,))


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("Sure, what day suits you?", 100),
        ("Hello {{first_name}}.", 0),
        ("Options:\n- Monday\n- Tuesday", 50),
        ("Name? Date? Phone?", 50),
        ("and so on " * 24, 50),
        ("Invalid input.", 50),
    ],
)
def test_naturalness_faults_what_cannot_be_said_aloud(reply, score):
    assert measure("naturalness", call(agent(reply))).score == score


@pytest.mark.parametrize(
    ("tools", "score"),
    [
        ([tool("get_slots", ["10:00"]), tool("book", "ok")], 100),
        ([tool("get_slots", ["10:00"]), tool("get_slots", ["10:00"])], 75),
        ([tool("get_slots", ["10:00"]), tool("book", {"error": "missing field: date"})], 55),
        ([tool("get_slots", ["10:00"]), tool("book", {"error": "503 from the server"})], 100),
        ([tool("transfer_call", {"error": "nobody picked up"})], 100),
    ],
)
def test_tool_accuracy_faults_rejected_and_repeated_calls_but_not_outages(tools, score):
    assert measure("tool_call_accuracy", call(caller("Book me in."), agent("One moment.", *tools))).score == score


def test_transitions_are_faulted_for_circling_and_for_passing_a_failed_tool():
    def flow(nodes):
        return call(*(agent(f"Line {number}.", node=node) for number, node in enumerate(nodes)))

    assert measure("transition_accuracy", flow("ABAC")).score == 100
    circling = measure("transition_accuracy", flow("ABABAB"))
    assert (circling.score, circling.turns) == (80, (5,))
    failed = agent("", tool("book", {"ok": False}), node="Book")
    assert measure("transition_accuracy", call(failed, agent("You're booked.", node="Done"))).score == 0
