import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cohorts.calls.models import Call
from cohorts.calls.plausibility import checked
from cohorts.calls.transcript import read_call
from tests.factories import add_calls

SENTENCE = "We open at nine on weekdays and ten on Saturdays."


def call(*times, roles="ac", **fields):
    """A turn for each start, or each start and end."""
    edges = [time if isinstance(time, tuple) else (time, None) for time in times]
    turns = [
        {"role": {"a": "agent", "c": "caller"}[roles[n % len(roles)]], "text": f"{n} {SENTENCE}", "start": a, "end": b}
        for n, (a, b) in enumerate(edges)
    ]
    return read_call({"external_id": "1", "turns": turns} | fields)


def order(checked_call):
    return [int(turn.text.split()[0]) for turn in checked_call.turns]


@pytest.mark.parametrize(
    "sound",
    [
        call(0, 5, 9, duration_seconds=14),
        call(None, None, duration_seconds=3000),
        call(2, 1800, 3004, duration_seconds=3010),
        call((6, 9), (5, 13), (14, 16)),
        call(None, duration_seconds=0),
        call(0, 0, 0, 4),
    ],
)
def test_a_call_that_could_be_true_is_left_alone(sound):
    assert checked(sound) is sound


@pytest.mark.parametrize(
    ("given_call", "starts", "duration"),
    [
        (call(86_390, 86_398, 5), [0, 8, 15], None),
        (call(46_790, 3605), [0, 15], None),
        (call(33_300, 33_310, duration_seconds=20), [0, 10], 20),
        (call(500, 3100, 58_000, duration_seconds=61), [0.5, 3.1, 58], 61),
        (call(500, 3100, 58_000), [None] * 3, None),
        (call(1, 40, 85, duration_seconds=1.5), [1, 40, 85], 90),
        (call(1, 40, 85, duration_seconds=90_000), [1, 40, 85], 90),
        (call(1, 8, duration_seconds=0), [1, 8], None),
        (call(0.1, 0.2, duration_seconds=0.3), [0.1, 0.2], None),
        (call(None, None, duration_seconds=86_385), [None] * 2, None),
        (call(1, 40, 900, duration_seconds=60), [None] * 3, 60),
        (call(3, 8, 0, 15), [3, 8, None, 15], None),
        (call(0, 5, 10, 15, 20, 1, 6, 11, 16), [None] * 9, None),
    ],
)
def test_times_are_repaired_or_unknown_and_the_call_says_so(given_call, starts, duration):
    result = checked(given_call)
    assert ([turn.start for turn in result.turns], result.duration_seconds) == (starts, duration)
    assert order(result) == order(given_call)
    assert result.metadata["callqa_repairs"]


@pytest.mark.parametrize(
    ("given_call", "wanted"),
    [
        (call(6, 2, 9, roles="caa"), [1, 0, 2]),
        (call(0, 5, 3, 9), [0, 2, 1, 3]),
        (call(15, 10, 5, 0), [3, 2, 1, 0]),
        (call(0, 8, 16, 4, 12, 20, roles="aaaccc"), [0, 3, 1, 4, 2, 5]),
    ],
)
def test_turns_take_the_order_of_their_times(given_call, wanted):
    assert order(checked(given_call)) == wanted


TIMES = st.none() | st.sampled_from([0, 1, 2, 5, 9, 40, 700, 4000, 45_000, 86_390])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(TIMES, TIMES), max_size=6), TIMES)
def test_no_words_are_lost_and_a_second_check_changes_nothing(times, duration):
    once = checked(call(*times, duration_seconds=duration))
    assert sorted(order(once)) == list(range(len(times)))
    assert checked(once) == once


def heard(*far_end):
    agent = {"role": "agent", "text": "Hello, this is the garage. Can you hear me?"}
    turns = [turn for words in far_end for turn in (agent, {"role": "caller", "text": words})]
    return checked(read_call({"external_id": "1", "voicemail": False, "turns": turns})).voicemail


@pytest.mark.parametrize(
    "greeting",
    [
        ["Hi, it's Dana.", "I can't come to the phone right now,", "so leave me a message.", "Bye."],
        ["Your call has been forwarded to an automated voice messaging system."],
        ["Hello? Got you, this is my voicemail. Leave a message."],
        ["The person you are calling is not available."],
        ["At the tone, please record your message. When you have finished recording, you may hang up."],
        ["The mailbox is full and cannot accept any messages at this time. Goodbye."],
        ["Ha llamado al buzón de voz. Deje su mensaje después de la señal."],
        ["Der Teilnehmer ist nicht erreichbar. Bitte hinterlassen Sie eine Nachricht."],
    ],
)
def test_a_recorded_greeting_is_voicemail(greeting):
    assert heard(*greeting) is True


@pytest.mark.parametrize(
    "person",
    [
        ["She's not here. I'll call you back."],
        ["If the doctor is not available I'd like to leave a message."],
        ["He's not home. Do you want to leave a message?"],
        ["You've reached Dana, leave a message after the beep.", "Oh hello, sorry, I was in the garden."],
        ["Please leave a message for Dr. Lee."],
        ["I got your voicemail about my car."],
    ],
)
def test_a_person_is_not(person):
    assert heard(*person) is False


def test_every_stored_call_is_checked_even_when_it_comes_in_parts(workspace):
    add_calls(workspace, {"external_id": "1", "status": "Completed", "duration_seconds": 0, "turns": []})
    add_calls(workspace, call(6, 2).model_dump(exclude_defaults=True))
    stored = Call.objects.get()
    assert (stored.status, stored.duration_seconds, order(stored.transcript)) == ("ended", None, [1, 0])


def test_a_call_that_began_as_a_greeting_is_no_voicemail_once_someone_picks_up(workspace):
    turns = [{"role": "caller", "text": "You've reached Dana, leave a message after the beep."}]
    add_calls(workspace, {"external_id": "c1", "status": "ongoing", "turns": turns})
    add_calls(workspace, {"external_id": "c1", "turns": [], "duration_seconds": 40})
    assert Call.objects.get().voicemail is True
    turns += [
        {"role": "agent", "text": "This is the clinic."},
        {"role": "caller", "text": "Oh, about Friday?"},
    ]
    add_calls(workspace, {"external_id": "c1", "turns": turns})
    assert Call.objects.values_list("voicemail", "metadata").get() == (None, {})
