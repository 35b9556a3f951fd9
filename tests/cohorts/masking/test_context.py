"""What was asked, and what a field is called, decide what a number is. What is to be masked stands in {braces}."""

import json
import re

import pytest

from cohorts.calls.masking import mask_call, mask_text
from cohorts.calls.transcript import read_call
from tests.cohorts.masking.dialogue import masked

MARKED = re.compile(r"\{(\w+):(.*?)\}")
MARKERS = {
    "card": "[card number]",
    "code": "[security code]",
    "exp": "[expiry date]",
    "ssn": "[social security number]",
    "dob": "[date of birth]",
}


def check(conversation, **choices):
    lines = conversation.split(" | ")
    expected = [MARKED.sub(lambda found: MARKERS[found[1]], line) for line in lines]
    assert masked(*(MARKED.sub(r"\2", line) for line in lines), **choices) == [line.lstrip(">") for line in expected]
    assert masked(*expected, **choices) == [line.lstrip(">") for line in expected]


@pytest.mark.parametrize(
    "conversation",
    [
        ">What is your card number? | {card:4012 8888 8888 1882}",
        ">What is your card number? | {card:4012 8888 888 1881}",
        ">What is your card number? | {card:4012 8888 8878} sorry {card:8888 1881}",
        ">What is your card number? | {card:4012 88}, no let me start again, {card:4012 8888 8888 1881}",
        ">what is the number on the card | {card:40:12 88:88 88:88 18:81}",
        ">Card number, please. | {card:for oh won to ate ate ate ate ate ate ate ate won ate ate too}",
        ">Card number, please. | {card:401-288-8888 881882}",
        ">Read me the digits on your card. | {card:4012} | >Yes? | {card:8888} | >And after that? | {card:8887} | "
        ">Sorry, again? | {card:8887} | {card:1881}",
        ">Your card number? | One second, it is in my bag. | >No rush. | Found it: {card:5105 1051 0510 5101}.",
        ">Your card number? | Is it 45 dollars? | >Yes, the total is $45. | OK, {card:4012 8888 8888 1882}.",
        ">Your card number? | " + " | ".join(f"{{card:{digit}}}" for digit in "4012888888881882"),
        "Let me give you my card number. | >Go ahead. | {card:4012 8888 8888 1882}",
        "I'll pay by Visa. | >Go ahead. | {card:4012} | >Yes. | {card:8888} | >Yes. | {card:8888} | {card:1882}",
        "Put it on my Mastercard, {card:5105 1051 0510 5101}, and book 2 seats for room 204.",
        ">Card number? | {card:4012 8888 8888 1882} | >I have {card:4012 8888 8888 1832}. | No, {card:1882}.",
        ">Card number? | {card:4012 8888 8888 1881} | >The one ending in 1881? | Yes. | >Which room? | 204",
        ">Can I take your order? | A large pizza, and put it on {card:4012 8888 8888 1881}.",
        ">Your order number? | No idea, but I paid with {card:4012 8888 8888 1881}.",
        ">¿El número de la tarjeta? | {card:cuarenta y dos, cuarenta y dos, cuarenta y dos, doce, trece, 4242 43}",
        ">And the security code? | {code:737} | >{code:737}, thank you. Your total is 120. | Fine, 2 bags.",
        ">Card number? | {card:4012 8888} | >Take your time, they can be hard to read. | {card:8888 1882}",
        ">Your CVV? | What's that? | >It is printed beside your name. Have you got the wallet? | Yes, {code:737}",
        "saved 'number': '{card:4012888888881882}', 'exp_month': {exp:5}, 'cvc': '{code:737}'",
        ">CVV? | It's {code:seven three seven}, no sorry, {code:seven three one}.",
        ">The CVV, please. | {code:7} | {code:3} | {code:7}",
        ">What's the CVV? | {code:7:37}",
        ">I have your card. And the three digits on the back? | Let me turn it over. Right, {code:oh four two}.",
        "The cvc is {code:1234} and my zip is 94110.",
        "My card has {code:737} on the back.",
        ">And the expiry date? | {exp:12/29} | >{exp:December 2029}, thanks. Which day suits you? | March 3",
        ">When does the card expire? | {exp:March of twenty twenty nine}, I think",
        ">Card expiry month? | {exp:March} | >And the year? | {exp:2029}",
        ">Card number? | {card:4012888888881881} | >Billing zip? | 94110 | >Expiration? | {exp:oh three twenty nine}",
        "It's {card:4012 8888 8888 1881}, valid thru {exp:03/29}, code {code:737}.",
        ">Card number, expiry and security code please. | {card:4012 8888 8888 1881}, {exp:March 2029}",
        ">What is your social security number? | {ssn:219 09 9999}",
        ">Your social, please? | {ssn:two one nine} | >Yes. | {ssn:oh nine} | >Go on. | {ssn:ninety nine ninety nine}",
        ">The last four of your SSN? | {ssn:9999} | >Thanks. Which branch? | 104",
        "I'm filed under {ssn:219-09-9999} I believe.",
    ],
)
def test_a_secret_is_masked_and_nothing_beside_it(conversation):
    check(conversation)


@pytest.mark.parametrize(
    "conversation",
    [
        "Refund my card, or send it to FR76 4012 8888 8888 1881 0185 123.",
        "Use GB29 NWBK 4012 8888 8888 1881.",
        "We are at 40.128888, 88.881881 now.",
        "The label says 4222222222222.",
        "You charged my card 40.12, 88.88, 88.88, 18.81 this month.",
        ">What is the order number? | It's 4012 8888 8888 1881.",
        "Your payment reference is 4012 8888 8888 1882.",
        "My tracking number is 4012888888881881.",
        ">What's your insurance card number? | 4012 8888 8888 1882",
        "I forgot my card number. | >No matter. We have 10:30, 11:15, 14:00, 15:30 free.",
        ">The last four digits of your card? | 1881 | >And the date of travel? | 12/03/2026",
        ">Your card number? | I don't have it. | >Then what is your phone number? | 415 555 0132 | >And zip? | 94110",
        ">Your card number? | Try my husband, 415 555 0132, or my office, 415 555 0199.",
        ">Your CVV? | I don't have the card here. | >Which floor are you on? | 104",
        ">I sent you a security code. What is it? | 482 913",
        "My card has expired. | >I'm sorry to hear that. | I need 2 tickets for March 15.",
        ">We take any card. When does your passport expire? | 12/29",
        ">When does the parking pass expire? | 12/29",
        "I paid by card. | >When does your gym plan expire? | 12/29",
        "My card expires in 3 days.",
        ">Never give the CVV for orders over 100. We are open 900 to 1700.",
        "My social security check was 1200, and 1400 before that.",
        "Part number 219-09-9999 is out of stock.",
        ">Your date of birth? | March 3rd 1985",
        ">I paid with credit_card_4421486 for flights HAT170, HAT022 and HAT289 at 2024-05-15 15:00:00.",
    ],
)
def test_a_look_alike_is_kept(conversation):
    check(conversation)


@pytest.mark.parametrize(
    "conversation",
    [
        ">Your date of birth? | {dob:March 3rd 1985} | >Thanks. Which day would you like? | March 9th",
        ">When were you born? | The {dob:twenty-third of June, nineteen eighty five}.",
        ">DOB? | {dob:03/23/1985} | >So that's {dob:March 23, 1985}.",
        "My birthday is {dob:May fifth} and I'd like a table for 4.",
    ],
)
def test_a_date_of_birth_is_masked_on_request(conversation):
    check(conversation, birth_dates=True)
    check(MARKED.sub(r"\2", conversation))


def masked_tool(tool, *lines, **choices):
    turns = [{"role": "caller", "text": line} for line in lines] + [{"role": "agent", "tool_calls": [tool]}]
    result = mask_call(read_call({"external_id": "c", "turns": turns}), **choices)
    return result.turns[-1].tool_calls[0]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"card_number": "4012888888881882", "cvv": 37}, {"card_number": "[card number]", "cvv": "[security code]"}),
        ({"card": {"number": "4012 8888 8888 188"}}, {"card": {"number": "[card number]"}}),
        (
            {"creditCard": {"expiry": {"month": 3, "year": 2029}, "last4": "1881", "limit": 5000}},
            {
                "creditCard": {
                    "expiry": {"month": "[expiry date]", "year": "[expiry date]"},
                    "last4": "1881",
                    "limit": 5000,
                }
            },
        ),
        (
            {"CVC2": "737", "expirationDate": "2029-03-31"},
            {"CVC2": "[security code]", "expirationDate": "[expiry date]"},
        ),
        ([{"name": "SSN", "value": 219099999}], [{"name": "SSN", "value": "[social security number]"}]),
        ({"ssn_last4": "9999"}, {"ssn_last4": "[social security number]"}),
        ({"cvv": [7, 3, 7]}, {"cvv": "[security code]"}),
        ({"dob": "1985-03-23"}, {"dob": "[date of birth]"}),
    ],
)
def test_a_fields_name_says_what_it_holds(given, expected):
    tool = masked_tool({"name": "save", "arguments": given, "result": json.dumps(given)}, birth_dates=True)
    assert tool.arguments == json.loads(tool.result) == expected


@pytest.mark.parametrize(
    "data",
    [
        {"order_id": "4012888888881881", "barcode": 4012888888881881, "created_at": 4012888888881881},
        {"card_number": "**** 1881", "cvv_check": "pass", "cvv_attempts": 100, "card_balance": 1200},
        {"token": "abc", "expires_in": 3600, "expiration_date": "2029-03-31", "dob": "1985-03-23"},
        {"prices": [40.12, 88.88, 88.88, 18.81], "at": [40.128888, 88.881881]},
        '{"payment_id":"credit_card_4421486",  "amount": 348}',
        {"payment_id": "4012888888881882"},
    ],
)
def test_other_fields_are_kept_as_they_are(data):
    assert masked_tool({"name": "save", "result": data}).result == data


def test_a_tools_name_says_what_its_plain_arguments_hold():
    tool = masked_tool({"name": "collectCvv", "arguments": {"digits": "737", "timeout": 300}, "result": "200 OK"})
    assert (tool.arguments, tool.result) == ({"digits": "[security code]", "timeout": 300}, "200 OK")


def test_what_was_said_is_masked_where_a_tool_repeats_it():
    tool = {"name": "submit", "arguments": {"a": "737", "b": "sent 4012888888881882", "amount": 737}}
    tool = masked_tool(tool, "My card number is 4012 8888 8888 1882, cvv 737")
    assert tool.arguments == {"a": "[security code]", "b": "sent [card number]", "amount": 737}


def test_a_transcript_in_one_string_is_read_as_a_conversation():
    text = "AI: What's the CVV?\nUser: Give me a moment, please. 737\nAI: Which room?\nUser: 204"
    assert mask_text(text) == text.replace("737", "[security code]")


def test_a_table_of_numbers_is_no_card():
    table = " ".join(["1000 2000 3000", "4012 8888 8888 1881", "5000 6000 7000"] * 200)
    assert mask_text(table) == table
    assert mask_text(f"{table}\n4012 8888 8888 1881").endswith("7000\n[card number]")


@pytest.mark.parametrize(
    "conversation",
    [
        ">And the CVV? | It is {code:eighty four}.",
        ">What is the security code? | {code:sixty one}",
        ">And the CVV? | Give me 10 seconds. | {code:512}",
        ">And the CVV? | I have no card with me. | >Which room is it? | 12",
    ],
)
def test_a_security_code_that_is_heard_as_two_digits_is_masked(conversation):
    check(conversation)
