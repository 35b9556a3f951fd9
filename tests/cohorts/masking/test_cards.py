import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohorts.calls.masking import mask_call, mask_text
from cohorts.calls.masking.contacts import EMAIL, PHONE
from cohorts.calls.transcript import read_call
from tests.cohorts.masking.dialogue import dialogue, masked

CARD = "[card number]"
VISA = "4012888888881881"
WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


@pytest.mark.parametrize(
    "number",
    [
        VISA,
        "4012 8888 8888 1881",
        "4012-8888-8888-1881",
        "4012.8888.8888.1881",
        "4012, 8888, 8888, 1881",
        "4012\u00a08888\u00a08888\u00a01881",
        "3782 822463 10005",
        "2223003122003222",
        "6011 0009 9013 9424",
        "".join(chr(0xFF10 + int(digit)) for digit in VISA),
        "four oh one two, eight eight eight eight, um, eight eight eight eight, one eight eight one",
        "Four zero one two double eight double eight triple eight eight eighteen eighty-one",
        "forty two forty two forty two forty two forty two forty two forty two forty two",
        "forty twelve 8888 eight eight 88 and then 1 8 8 1",
        "four thousand, zero five six six, five five six six, five five five six",
        "fifty one oh five ten fifty one oh five ten fifty one hundred",
        "cuatro cero uno dos ocho ocho ocho ocho ocho ocho ocho ocho uno ocho ocho uno",
    ],
)
def test_a_card_is_masked_however_it_is_given(number):
    assert mask_text(f"It is {number}, thanks.") == f"It is {CARD}, thanks."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4012 8888 8888 1881 12/29 123", f"{CARD} [expiry date]"),
        (f"12 29 {VISA} 123", f"12 29 {CARD} [security code]"),
        (f"pan={VISA}&cvv=123", f"pan={CARD}&cvv=[security code]"),
        (f"{VISA}1229", CARD),
        ("4 0 1 2 8 8 8 8 8 8 8 8 1 8 8 1 1 2 2 9", f"{CARD} [expiry date]"),
        ("User: 4012 8888\nAgent: go on\nUser: 8888 1881", f"User: {CARD}\nAgent: go on\nUser: {CARD}"),
    ],
)
def test_a_card_is_found_beside_other_numbers(text, expected):
    assert mask_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Order 4012888888881882 has shipped.",
        "Logged at 1772442900008 and 1772442900008000.",
        "Parcel 9400111899223197428490.",
        f"The score was 0.{VISA} or 4.012888888881881.",
        "Call +4222222222222.",
        "From 2026-03-02 09:15:00 to 2026-03-04 10:00:00, card ending in 1881.",
    ],
)
def test_other_numbers_are_kept(text):
    call = dialogue(text, extracted={"note": text, "at": 1772442900008})
    assert mask_call(call) is call


def test_groups_are_followed_across_turns_and_read_backs():
    assert masked(
        ">That comes to 120 dollars.",
        "It starts four oh one two",
        ">Four oh one two.",
        "8888",
        ">Mm-hm.",
        "hang on",
        ">Sure.",
        "double eight double eight",
        ">Was that 8886?",
        "and the last four are 1881",
        ">1881, thanks. Expiry?",
        "12 29",
    ) == [
        "That comes to 120 dollars.",
        f"It starts {CARD}",
        f"{CARD}.",
        CARD,
        "Mm-hm.",
        "hang on",
        "Sure.",
        CARD,
        f"Was that {CARD}?",
        f"and the last four are {CARD}",
        f"{CARD}, thanks. Expiry?",
        "[expiry date]",
    ]


@pytest.mark.parametrize(
    "groups",
    [
        ["6011", "0009", "0009", "9013", "9424"],
        ["4012", "8888", "8888", "8888", "1881"],
        ["4012", "8888", "8889", "no, 8888", "1881"],
        ["4012 8888", "8888 1881 12 29"],
    ],
)
def test_a_repeated_or_corrected_group_hides_nothing(groups):
    lines = masked(*(line for group in groups for line in (group, ">Go on.")))
    assert not any(character.isdigit() for character in "".join(lines))


def test_a_misheard_copy_goes_with_the_true_one():
    turn = {"role": "caller", "text": "4012 8888 8838 1881", "reference_text": "4012 8888 8888 1881"}
    [masked_turn] = mask_call(read_call({"external_id": "c", "turns": [turn]})).turns
    assert (masked_turn.text, masked_turn.reference_text) == (CARD, CARD)


def test_every_field_is_masked_but_the_id_and_recording():
    tool = {"name": "pay", "arguments": {"n": int(VISA), "parts": ["4012", "8888", "8888", "1881"]}, "result": [VISA]}
    call = read_call(
        {
            "external_id": VISA,
            "recording_url": f"https://example.com/{VISA}.wav",
            "instructions": f"Test with {VISA}.",
            "disconnection_reason": f"declined {VISA}",
            "extracted": {"n": float(VISA)},
            "metadata": {VISA: {"deep": [VISA]}},
            "turns": [{"role": "agent", "knowledge": [VISA], "tool_calls": [tool]}],
        }
    )
    result = mask_call(call)
    assert (result.external_id, result.recording_url) == (VISA, call.recording_url)
    assert "8888" not in result.model_dump_json(exclude={"external_id", "recording_url"})


@pytest.mark.parametrize(
    ("text", "marker"),
    [
        ("+44 20 7946 0958", PHONE),
        ("(415) 555-0132", PHONE),
        ("020 7946 0958", PHONE),
        ("four one five five five five oh one three two", PHONE),
        ("jo.bell+shop@mail.example.org", EMAIL),
        ("jo dot bell at example dot com", EMAIL),
    ],
)
def test_phones_and_emails_are_masked_on_request(text, marker):
    call = dialogue(f"Use {text} on 2026-03-02.")
    assert mask_call(call) is call
    assert mask_call(call, phones=True, emails=True).turns[0].text == f"Use {marker} on 2026-03-02."


@st.composite
def visa_numbers(draw):
    digits = [4, *draw(st.lists(st.integers(0, 9), min_size=14, max_size=14))]
    total = sum(sum(divmod(digit * (2 - place % 2), 10)) for place, digit in enumerate(digits))
    return [*digits, -total % 10]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(visa_numbers(), st.sampled_from([2, 4, 8, 16]), st.booleans())
def test_no_digit_of_a_dictated_card_survives(digits, size, spoken):
    said = [WORDS[digit] if spoken else str(digit) for digit in digits]
    groups = [(" " if spoken else "").join(said[start : start + size]) for start in range(0, 16, size)]
    lines = masked(">Your card number?", *(line for group in groups for line in (group, ">Mm-hm.")))
    assert set(lines[1::2]) == {CARD}


PARTS = [
    "4012",
    "8888",
    "1881",
    VISA,
    "4",
    "0",
    "four",
    "oh",
    "double",
    "forty",
    "hundred",
    "card",
    "and",
    "+1",
    "a@b.co",
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=12).map(" ".join), max_size=6), st.booleans())
def test_masking_again_changes_nothing(lines, everything):
    once = mask_call(dialogue(*lines, extracted={"lines": lines}), phones=everything, emails=everything)
    assert mask_call(once, phones=everything, emails=everything) is once


@pytest.mark.parametrize(
    "line",
    [
        ">Your card paid $4012 for the frame, $8888 for wheels, $8888 for gears and $1881 in tax.",
        ">Cards on file: ending in 4012, ending in 8888, ending in 8888, ending in 1881.",
        ">Your card covers bike 401 in the blue rack, 288 by the front door, 88888 on order and lastly number 81881.",
    ],
)
def test_numbers_scattered_through_speech_are_no_card(line):
    call = dialogue(line)
    assert mask_call(call) is call
