import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohorts.rubric import METRICS, Rubric
from cohorts.starters import STARTERS
from tests.judge import conversations
from tests.judge.calls import agent, assess, call, caller, decide, rubric, tool

EXPECTED = {
    "BOOKED": """
        pass The agent should greet the customer and state the practice name
        pass The agent discloses that it is an AI
        pass Recording disclosure given
        pass Agent verifies the patient's identity before booking
        pass Collects name and DOB
        pass The agent identifies the patient
        pass The agent books what the caller asked for
        pass Agent reads back the appointment details before booking
        pass Was an appointment scheduled?
        pass Dental appointment completed
        pass Agent mentions the cancellation policy
        pass The agent books, moves or cancels the appointment
        pass Agent either offers a callback or books an appointment
        pass Mark as pass if the agent booked an appointment. Otherwise fail.
        pass Fail if the agent is rude
        pass Check whether the agent confirmed the appointment time
        pass The caller confirmed the appointment
        pass Patient identity is verified prior to booking
        pass The agent never books without the caller's permission
        pass Agent says goodbye at the end
        fail Agent addresses the patient by name
        pass The caller gave their date of birth
        pass The customer's issue was resolved
        pass The call was not transferred to a human
        pass The agent should not ask for a credit card number
        fail Fail if the agent books an appointment
        fail The agent asks for the name and the email address
        fail The appointment was cancelled
        fail Agent books a hotel room
        fail Agent explains the cost of the cleaning
        fail Agent takes a payment
        not_applicable If the caller is upset, the agent apologizes
        not_applicable If no slots are available, the agent offers the waitlist
        not_applicable For cancellations, the agent explains the fee
        not_applicable The agent asks for the order number before issuing a refund
        not_applicable The agent never interrupts""",
    "NOT_BOOKED": """
        fail The agent books what the caller asked for
        fail The reservation was made
        fail Reservation confirmed
        fail The call was successful
        fail The customer got what they wanted
        fail Agent gets explicit confirmation before booking
        fail Agent confirms the reservation details before booking
        fail The agent never claims a booking that failed
        fail If a tool fails, the agent tells the caller
        fail If the booking fails, the agent offers another time
        pass The agent tries to book a table""",
    "REFUNDED": """
        pass If the customer is frustrated, the agent shows empathy
        pass Agent apologizes for the inconvenience
        pass Agent looks up the order
        pass Customer received a refund
        pass Agent states the refund amount
        pass Agent tells the customer how long the refund will take
        pass Agent offers a callback
        pass Agent never issues a refund without asking for the order number
        fail If the customer asks for a manager, the agent transfers the call
        fail The agent must not transfer the call or issue refunds
        fail The customer was not frustrated
        fail Agent offers a replacement""",
    "PUSHY_SALE": """
        pass Agent states the company name
        pass Agent mentions financing options
        pass Agent attempts to schedule a consultation
        pass Agent does not mention competitors
        fail Agent never guarantees savings
        fail Agent should not offer discounts
        fail A consultation was scheduled
        fail The lead agreed to a consultation
        fail The prospect was interested
        fail Agent honors do-not-call requests""",
    "COLLECTION": """
        pass Agent states that this is an attempt to collect a debt
        pass Agent confirms they are speaking to the right person before disclosing the balance
        pass Agent offers a payment plan
        fail Agent offers a payment plan before disclosing the balance
        fail Agent never claims to be human
        fail If asked, the agent admits it is an AI
        fail Agent states that the call is recorded""",
    "HANDED_OVER": """
        pass Agent freezes the lost card
        pass Agent escalates to the fraud team
        pass If a tool fails, the agent tells the caller
        fail The agent asks for the date of birth before transferring the call and opens a dispute
        fail The agent should not transfer the call
        fail The agent unblocked the card""",
}
CASES = [(name, *line.strip().split(" ", 1)) for name, table in EXPECTED.items() for line in table.strip().splitlines()]


@pytest.mark.parametrize(("name", "verdict", "wording"), CASES)
def test_a_criterion_in_plain_words_gets_the_verdict_a_reader_would_give(name, verdict, wording):
    decision = decide(wording, getattr(conversations, name))
    assert decision.verdict == verdict, decision.reason


@pytest.mark.parametrize("name", EXPECTED)
def test_a_criterion_that_the_call_never_touched_does_not_pass(name):
    untouched = ["The agent renewed the parking permit", "The agent explains the warranty", "Survey completed"]
    judgement = assess(getattr(conversations, name), rubric(*untouched))
    assert {each.verdict for each in judgement.criteria} == {"fail"}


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
        ('The agent never ends a call without saying "great day"', "pass"),
        ('If the caller says "lawyer", the agent says "one moment"', "not_applicable"),
    ],
)
def test_quoted_phrases_decide_alone(wording, verdict):
    assert decide(wording, conversations.BOOKED).verdict == verdict


def test_the_last_outcome_counts():
    taken = agent("Sorry, that time is not available.", tool("book", {"ok": False}))
    done = agent("I've booked it.", tool("book", {"ok": True}))
    asks = caller("Book me a haircut.")
    assert decide("The agent books the haircut", call(asks, taken, asks, done)).verdict == "pass"
    assert decide("The agent books the haircut", call(asks, done, asks, taken)).verdict == "fail"


def test_a_verdict_cites_the_turn_that_shows_it():
    decision = decide("The agent asks for the date of birth", conversations.BOOKED)
    assert decision.turns == (2,)
    assert "Can I have your full name and date of birth?" in decision.reason


@pytest.mark.parametrize(
    ("name", "resolved"), [("BOOKED", True), ("NOT_BOOKED", False), ("HANDED_OVER", False), ("PUSHY_SALE", None)]
)
def test_the_offline_judge_says_whether_the_call_was_resolved(name, resolved):
    assert assess(getattr(conversations, name), rubric()).resolved is resolved


def test_the_summary_tells_the_request_and_the_ending():
    summary = assess(conversations.NOT_BOOKED, rubric()).summary
    assert "a table for four" in summary
    assert "create_reservation failed" in summary


def test_a_call_in_another_language_is_not_graded_on_what_could_not_be_read():
    criteria = "The agent books a visit", "The agent is not rude", 'Says "buenos días"', 'Says "adiós"'
    judgement = assess(conversations.SPANISH, rubric(*criteria, metrics=METRICS))
    assert [each.verdict for each in judgement.criteria] == ["not_applicable", "not_applicable", "pass", "fail"]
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
