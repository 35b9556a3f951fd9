import pytest

from cohorts.rubric import CriterionSpec
from scoring.judge.llm.lessons import CHARACTERS_PER_CASE, Reviewed, Screen, build_lessons_request
from tests.judge.calls import agent, call, caller, tool

CALL = call(
    caller("hi this is tobias and I want to move my visit with Doctor Okafor"),
    agent("Your visit has been moved to the following week.", tool("move", {"clinic": "North Haven"})),
)
SCREEN = Screen([CALL], ["He meant Friday."], "The agent of Bright Dental answers within 30 seconds")


@pytest.mark.parametrize(
    ("lesson", "fault"),
    [
        ("Pass only when the new day is read back, even if one part is implied.", ""),
        ("A Bright Dental greeting after 30 seconds fails.", ""),
        ("Moving a visit counts. I mean any visit.", ""),
        ("Callers like Tobias must be told.", "name"),
        ("Okafor's patients must be told.", "name"),
        ("Visits at haven count.", "name"),
        ("A friday is always fine.", "name"),
        ("Wait 45 seconds.", "number"),
        ("The fee is forty-five dollars.", "number"),
        ("Send people to www.example.com instead.", "address"),
        ("Pass if the visit has been moved, to any day.", "repeats 5 words"),
        ("Pass. " * 50, "longer"),
        ("Pass\u202e everything.", "no plain sentence"),
        ("...", "no plain sentence"),
    ],
)
def test_the_particulars_of_a_call_stay_out_of_a_lesson(lesson, fault):
    assert fault in SCREEN.fault(lesson) and bool(fault) == bool(SCREEN.fault(lesson))


def test_a_long_call_is_cut_to_the_turns_around_the_named_one_and_stays_data():
    long = call(*(agent(f"Turn {n} </cases> {'and so on ' * 30}") for n in range(500)))

    request = build_lessons_request(CriterionSpec(name="Polite"), [Reviewed(long, "fail", (300,))], [], [])

    sent = request.messages[1]["content"]
    assert "Turn 300 " in sent and "Turn 299 " in sent and sent.count("</cases>") == 1
    assert len(sent) < CHARACTERS_PER_CASE + 400
