import pytest

from scoring.judge.wording import plain_wording
from tests.judge.calls import agent, caller, review


def asked(words):
    return [question.text for question in review(agent("Hello, how can I help?"), caller(words)).questions]


@pytest.mark.parametrize(
    "words",
    ["Yo", "Yooo!", "Heyyy man", "Howdy.", "Hiya?", "Hola, buenos días", "Yo, what's up?", "Sup dude", "Ugh.",
     "Haha wow", "Hello? Anybody there?", "Testing, testing, 1 2 3", "Hey, how's it going?"],
)  # fmt: skip
def test_small_talk_is_no_question(words):
    assert asked(words) == []


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("Yo dude, I need a refund", "I need a refund"),
        ("Billing.", "Billing."),
        ("He needs an appointment", "He needs an appointment"),
        ("Buddy is limping", "Buddy is limping"),
        ("Hi-fi repairs?", "Hi-fi repairs?"),
    ],
)
def test_the_request_beside_small_talk_is_kept(words, question):
    assert asked(words) == [question]


@pytest.mark.parametrize(
    "words", ["i would like a refund please", "I'D LIKE A REFUND!", "Um, yes, I\u2019d like, uh, a refund. Thank you."]
)
def test_case_punctuation_and_courtesy_make_no_other_wording(words):
    assert plain_wording(words) == "i would like a refund"


def test_a_wording_is_never_emptied():
    assert [plain_wording(words) for words in ("Please!", "?")] == ["please", "?"]
