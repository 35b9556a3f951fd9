import pytest

from cohorts.calls.identity import is_same_call
from cohorts.calls.sides import swapped
from cohorts.calls.store import other_calls
from cohorts.calls.transcript import read_call
from tests.factories import add_calls

GREETING, WISH = "Harbour Bikes, how can I help?", "My rear brake squeaks in the rain."
AT = "2026-03-02T09:17:41Z"


def call(*said, at=AT, **fields):
    turns = [{"role": ("agent", "caller")[number % 2], "text": text} for number, text in enumerate(said)]
    return read_call({"external_id": "1", "started_at": at, "turns": turns} | fields)


@pytest.mark.parametrize(
    "arrival",
    [
        call(GREETING, WISH, at=None),
        call(GREETING.upper(), WISH, "Bring it in."),
        call(GREETING, "My rear break squeaks in rain.", at="2026-03-02T09:17:50Z"),
        call(GREETING, WISH, at="2026-03-02T03:47:41Z"),
        call(),
        swapped(call(GREETING, WISH)),
    ],
)
def test_another_version_is_the_same_call(arrival):
    assert is_same_call(call(GREETING, WISH), arrival)


@pytest.mark.parametrize(
    "arrival",
    [
        call(GREETING, "My front brake squeaks in the rain.", at=None),
        call(GREETING, WISH, at="2026-04-02T09:17:41Z"),
        call(GREETING, WISH, at="2026-03-03T09:17:41Z"),
        call("Good morning, this is the lost property desk.", "I left a hat on the tram."),
        call(at="2026-03-02T11:02:00Z"),
    ],
)
def test_another_time_or_other_words_make_a_different_call(arrival):
    assert not is_same_call(call(GREETING, WISH), arrival)


def test_a_shared_day_does_not_make_similar_calls_one():
    assert not is_same_call(call(GREETING, "Yes.", at="2026-03-02"), call(GREETING, "No.", at="2026-03-02"))


def test_a_stored_call_is_compared_as_it_was_masked(workspace):
    paying = call(GREETING, "My card is 4012 8888 8888 1881.", at=None)
    [stored] = add_calls(workspace, paying.model_dump())
    assert other_calls(workspace, [paying, call(GREETING, WISH), call(external_id="2")]) == [None, stored, None]


def test_swapping_leaves_out_what_was_the_testing_bots():
    turns = [
        {"role": "agent", "text": "", "tool_calls": [{"name": "pick_scenario"}]},
        {"role": "agent", "text": WISH, "start": 1, "latency_seconds": 2, "node": "Ask"},
        {"role": "caller", "text": "Bring it in.", "start": 4},
    ]
    other = swapped(call(turns=turns, instructions="Play a cyclist.", disconnection_kind="agent_hangup"))
    assert [turn.model_dump(exclude_defaults=True) for turn in other.turns] == [
        {"role": "caller", "text": WISH, "start": 1},
        {"role": "agent", "text": "Bring it in.", "start": 4},
    ]
    assert (other.instructions, other.tools_recorded, other.disconnection_kind) == ("", False, "caller_hangup")
