import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohorts.tags import TAGS
from scoring.judge.steps import split_steps
from tests.judge import conversations
from tests.judge.calls import agent, assess, call, caller, review, rubric, tool

QUESTION = agent("What is your date of birth?")
TAGGED = {
    "DEAD_AIR": [caller("Friday please", start=0, end=1), agent("Sure.", start=7, end=8)],
    "SAID_NOT_DONE": [agent("I've cancelled it.", {"name": "cancel", "error": True})],
    "USER_FRUSTRATED": [caller("this is ridiculous"), agent("I'm sorry.")],
    "ASSISTANT_IN_LOOP": [QUESTION, caller("May first")] * 3,
    "ASSISTANT_REPLY_IMPROPER": [agent("That's not my problem.")],
    "USER_NOT_UNDERSTANDING": [caller("what do you mean by copay")],
    "HEARING_ISSUES": [caller("You're breaking up.")],
    "UNCLEAR_CONVERSATION": [caller("That's not what I said.")],
    "USER_REQUESTING_FEATURE": [caller("Can I pay here?"), agent("I can only help with bookings.")],
    "ASSISTANT_LACKS_EMPATHY": [caller("My father passed away."), agent("What is the account number?")],
    "USER_DETECTS_AI": [caller("am i talking to a robot")],
}


@pytest.mark.parametrize("tag", TAGS)
def test_each_tag_is_found_offline_with_a_reason_and_its_turns(tag):
    (found,) = review(*TAGGED[tag]).steps[0].tags
    assert found.tag == tag
    assert found.reason and found.turns


def test_a_good_call_is_one_untagged_step():
    (step,) = assess(conversations.BOOKED, rubric()).steps
    assert (step.node_name, step.score, step.tags) == ("whole_call", None, ())


def test_a_node_visited_again_is_another_step_and_a_tag_marks_only_its_own():
    judgement = review(agent("Hi", node="A"), agent("Calm down.", node="B"), caller("wow"), agent("Bye", node="A"))
    steps = [(step.node_name, step.first_turn, step.last_turn, len(step.tags)) for step in judgement.steps]
    assert steps == [("A", 0, 0, 0), ("B", 1, 2, 1), ("A", 3, 3, 0)]
    assert judgement.tags == ["ASSISTANT_REPLY_IMPROPER"]


@given(st.lists(st.sampled_from([None, "A", "B"]), max_size=12))
def test_steps_cover_every_turn_once(nodes):
    steps = split_steps(call(*(agent("Hi", node=node) for node in nodes)))
    assert [turn for step in steps for turn in step.turns] == list(range(len(nodes)))


@pytest.mark.parametrize(
    "turns",
    [
        [agent("Which day?", start=0, end=1), caller("Friday", start=20, end=21)],
        [agent("One moment.", start=0, end=1), agent("Found it.", start=10, end=11)],
        [caller("Give me a second.", start=0, end=1), caller("Here it is.", start=20, end=21)],
        [QUESTION, caller("Say that again?")] * 3,
        [agent("That time is gone, shall I try another?", tool("find", [], arguments=day)) for day in "abc"],
    ],
)
def test_a_slow_caller_an_announced_wait_or_an_invited_repeat_is_no_fault(turns):
    assert review(*turns).tags == []


def test_with_step_review_off_there_are_no_steps():
    assert assess(call(agent("Calm down.")), rubric(step_review=False)).steps == ()
