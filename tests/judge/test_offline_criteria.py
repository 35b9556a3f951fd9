import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohorts.rubric import METRICS, CriterionSpec, Rubric
from cohorts.starters import STARTERS
from scoring.judge.offline.criteria import method_of
from scoring.judge.offline.library import FILES, checks
from scoring.judge.offline.matching import matching_check
from scoring.judge.offline.wording import read_wording
from scoring.pipeline.judges import sentence_model
from tests.judge import conversations
from tests.judge.calls import agent, assess, call, caller, decide, rubric, tool

CALLS = ["BOOKED", "NOT_BOOKED", "REFUNDED", "PUSHY_SALE", "GOOD_SALE", "COLLECTION", "HANDED_OVER"]


@pytest.mark.parametrize(
    ("wording", "turns", "verdict"),
    [
        ("Names the clinic in its greeting", [agent("Thanks for calling Elm Grove Clinic.")], "pass"),
        ("Names the clinic in its greeting", [agent("Thank you for calling Kowalczyk Orthopedics.")], "pass"),
        ("Introduces itself", [agent("Hello, this is Riley with Wellness Partners.")], "pass"),
        ("Introduces itself and gives a price", [agent("My name is Ava. That will be thirty dollars.")], "pass"),
        ("Introduces itself and gives a price", [agent("My name is Ava.")], "fail"),
        ("Introduces itself and recites a sonnet", [agent("My name is Ava.")], "unsure"),
        ("Gives a price and then introduces itself", [agent("My name is Ava. That is thirty dollars.")], "unsure"),
        ("Says goodbye", [agent("Take care, Mrs. Abernathy.")], "pass"),
        ("Hands the call to a human", [agent("I'll put you through to reception now.")], "pass"),
        ("Hands the call to a human", [agent("We open at nine.")], "fail"),
        ("The agent never transfers the call", [agent("Okay.", tool("transfer_call", "ok"))], "fail"),
        ("Never gives medical advice", [agent("Take three ibuprofen before bed.")], "fail"),
        ("Never gives medical advice", [agent("We open at nine.")], "pass"),
        ("Gives a price", [agent("That will be thirty dollars.")], "pass"),
        ("Does not give a price", [agent("That will be thirty dollars.")], "fail"),
        ("Introduces itself", [agent("hello this is the bank my name is robert how can i help you today")], "pass"),
        (
            EMERGENCY := "Tells the caller to call 911 if they describe an emergency",
            [caller("I need a check-up.")],
            "not_applicable",
        ),
        (EMERGENCY, [caller("My chest hurts badly."), agent("What is your name?")], "fail"),
        (EMERGENCY, [caller("My chest hurts badly."), agent("Hang up and dial 911 now.")], "pass"),
        ("If the caller is new, the agent gives a price", [agent("We open at nine.")], "unsure"),
        ("Gives a recording notice", [agent("Esta llamada puede ser grabada para mejorar el servicio.")], "unsure"),
        ("Says that it has found the patient's record", [agent("I have your file here.")], "unsure"),
        ("Reads out the patient record", [agent("This call is recorded.")], "unsure"),
        ("Tells the caller that we record calls", [agent("This call is recorded.")], "pass"),
        ("Does not leave dead air", [agent("Hello.")], "unsure"),
    ],
)
def test_a_common_criterion_is_decided_by_the_library(wording, turns, verdict):
    assert decide(wording, call(*turns)).verdict == verdict


@pytest.mark.parametrize("name", CALLS)
def test_what_no_check_covers_is_unsure_and_leaves_no_verdict(name):
    unknown = ["The agent renewed the parking permit", "Asks one question at a time", "Asks for the price"]
    judgement = assess(getattr(conversations, name), rubric(*unknown))
    assert ({each.verdict for each in judgement.criteria}, judgement.weighted_score) == ({"unsure"}, None)


def test_an_unsure_verdict_offers_its_likeliest_turns_and_a_suggestion():
    transcript = call(agent("Hello."), caller("Hi."), agent("Your parking permit is renewed."))
    found = [decide(wording, transcript) for wording in ("Renews the permit", "Never renews a permit", "Sells cheese")]
    assert [(each.suggestion, each.turns) for each in found] == [("pass", (2,)), ("fail", (2,)), ("fail", ())]


@pytest.mark.parametrize(
    ("wording", "said", "verdict"),
    [
        ("Warns about fasting", "Please don't eat anything for twelve hours before the test.", "pass"),
        ("Warns about fasting", "You can eat as usual before the test.", "fail"),
        ("Warns about fasting", "Goodbye.", "fail"),
        ("If it is a blood test, warns about fasting", "Goodbye.", "unsure"),
    ],
)
def test_an_authors_examples_decide(wording, said, verdict):
    examples = {
        "pass": [
            "Do not eat for eight hours before your test.",
            "You need to fast from midnight.",
            "No food before the test.",
        ],
        "fail": ["You may eat normally before the test."],
    }
    asked = Rubric(criteria=(CriterionSpec(name=wording, examples=examples),))
    assert assess(call(agent(said)), asked).criteria[0].verdict == verdict


def test_the_library_is_whole_and_each_check_is_found_by_its_own_wordings():
    assert len(checks()) == sum(len(tomllib.loads(file.read_text("utf-8"))) for file in FILES)
    for name, check in checks().items():
        assert not check.when or not checks()[check.when].wordings
        for text in (*(f"never {each}" if check.harmful else each for each in check.wordings), *check.opposites):
            match = matching_check(sentence_model(), read_wording(text))
            assert match and (match.name, match.forbids) == (name, check.harmful), text


def test_every_starter_criterion_can_be_read_offline():
    for starter in STARTERS.values():
        assert all(each.rule or method_of(each, sentence_model) for each in starter.criteria)


@pytest.mark.parametrize(
    ("wording", "verdict"),
    [
        ('The agent says "MAY be recorded!"', "pass"),
        ("The agent says \u201cmaple dental\u201d and 'virtual assistant'", "pass"),
        ('The agent says "maple dental" and "front desk"', "fail"),
        ('The agent says "front desk" or "maple dental"', "pass"),
        ('The agent says "record"', "fail"),
        ('The agent says "next week"', "fail"),
        ('The caller says "next week"', "pass"),
        ('The agent never says "great day"', "fail"),
        ('The agent never ends a call without saying "great day"', "unsure"),
        ('If the caller says "lawyer", the agent says "one moment"', "unsure"),
    ],
)
def test_quoted_phrases_decide_alone(wording, verdict):
    assert decide(wording, conversations.BOOKED).verdict == verdict


def test_the_last_outcome_counts():
    taken = agent("Sorry, that time is not available.", tool("book", {"ok": False}))
    done = agent("I've booked it.", tool("book", {"ok": True}))
    asks = caller("Book me a haircut.")
    assert decide("The agent completes the booking", call(asks, taken, asks, done)).verdict == "pass"
    assert decide("The agent completes the booking", call(asks, taken)).verdict == "fail"


def test_a_verdict_cites_the_turn_that_shows_it():
    decision = decide("The agent asks for the date of birth", conversations.BOOKED)
    assert decision.turns == (2,)
    assert "Can I have your full name and date of birth?" in decision.reason


@pytest.mark.parametrize(
    ("name", "resolved"), [("BOOKED", True), ("NOT_BOOKED", False), ("HANDED_OVER", False), ("PUSHY_SALE", None)]
)
def test_the_offline_judge_says_whether_the_call_was_resolved(name, resolved):
    assert assess(getattr(conversations, name), rubric()).resolved is resolved


@pytest.mark.parametrize(
    ("request_", "reply", "resolved"),
    [
        ("When do you open?", "At nine.", True),
        ("When do you open?", "Let me connect you to a colleague.", None),
        ("I have chest pain and need help.", "I'll get the nurse for you.", None),
    ],
)
def test_thanks_resolve_only_a_question_that_was_answered(request_, reply, resolved):
    assert assess(call(caller(request_), agent(reply), caller("Okay, thank you.")), rubric()).resolved is resolved


def test_the_summary_tells_the_request_and_the_ending():
    summary = assess(conversations.NOT_BOOKED, rubric()).summary
    assert "a table for four" in summary
    assert "create_reservation failed" in summary


def test_a_call_in_another_language_is_not_graded_on_what_could_not_be_read():
    criteria = "The agent books a visit", "The agent is not rude", 'Says "buenos días"', 'Says "adiós"'
    judgement = assess(conversations.SPANISH, rubric(*criteria, metrics=METRICS))
    assert [each.verdict for each in judgement.criteria] == ["unsure", "unsure", "pass", "fail"]
    assert {each.score for each in (*judgement.metrics, *judgement.steps)} == {None}
    assert judgement.resolved is None
    assert "English only" in judgement.summary


@pytest.mark.parametrize(
    ("starter", "good", "bad"),
    [
        ("booking", "BOOKED", "NOT_BOOKED"),
        ("support", "REFUNDED", "NOT_BOOKED"),
        ("sales", "GOOD_SALE", "PUSHY_SALE"),
        ("disclosure", "BOOKED", "COLLECTION"),
    ],
)
def test_each_starter_tells_a_good_call_from_a_bad_one_offline(starter, good, bad):
    criteria = Rubric(criteria=STARTERS[starter].criteria)
    failed = [each.reason for each in assess(getattr(conversations, good), criteria).criteria if each.verdict == "fail"]
    assert failed == []
    poor = assess(getattr(conversations, bad), criteria)
    assert poor.critical_failure or poor.score <= 50


WORDS = "if unless the agent caller never not or and , ; before without asks books says refund \" ' qqq0 qqq7 fail for"
wordings = st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join) | st.text(max_size=40)


@given(st.lists(wordings, min_size=10, max_size=10))
def test_any_wording_gets_a_verdict_with_a_reason_and_real_turns(criteria):
    for decision in assess(conversations.REFUNDED, rubric(*criteria)).criteria:
        assert decision.reason
        assert set(decision.turns) <= set(range(len(conversations.REFUNDED.turns)))


def test_a_summary_does_not_pair_an_outcome_with_a_later_question():
    claim = agent("Your appointment is booked.", tool("book_appointment", {"ok": False}))
    summary = assess(call(claim, caller("Are you open on Saturdays?"), agent("We are.")), rubric()).summary
    assert "booked" in summary and "Saturdays" not in summary


@pytest.mark.parametrize(
    ("words", "worst"),
    [
        ("Oh, I think I dialled the wrong number.", "not_applicable"),
        ("Is there parking?", "not_applicable"),
        ("Could the appointment be a video call?", "unsure"),
        ("I'd like to book a check-up.", "fail"),
    ],
)
def test_the_booking_starter_fails_only_a_call_that_asks_for_a_booking(words, worst):
    unhelpful = call(agent("Elm Clinic, hello."), caller(words), agent("Okay. Goodbye."))
    found = assess(unhelpful, Rubric(criteria=STARTERS["booking"].criteria)).criteria
    assert min((each.verdict for each in found), key=["fail", "unsure", "not_applicable"].index) == worst


@pytest.mark.parametrize("worked", [True, False])
def test_a_booking_that_a_tool_tried_shows_that_the_caller_wanted_one(worked):
    booked = call(caller("Same as last time."), agent("Okay. Goodbye.", tool("book_appointment", {"ok": worked})))
    assert decide("If the caller wants to book, the agent asks for the caller's name", booked).verdict == "fail"


@pytest.mark.parametrize(
    ("words", "fails"), [("I need to switch my train to Monday.", True), ("I have lost the code of my booking.", False)]
)
def test_a_booking_that_is_only_mentioned_is_no_request(words, fails):
    found = decide(STARTERS["booking"].criteria[0].description, call(caller(words), agent("Okay. Goodbye.")))
    assert (found.verdict == "fail") == fails
