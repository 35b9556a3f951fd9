"""The demo's calls: a month of a made-up clinic's booking agent, in two versions.

A few days in, the clinic's calendar starts to time out, and version 1 tells callers that they are booked all the same.
Version 2 has a new prompt: it tries again, and owns up if that fails too.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

from cohorts.calls.transcript import EndKind, Transcript
from scoring.operations.demo import appointments, clinic, scenes
from scoring.operations.demo.script import CallEnded, Script

HISTORY = timedelta(days=30)
CALENDAR_TROUBLE_AGE = timedelta(days=24)
SECOND_VERSION_AGE = timedelta(days=12)
LONGEST_CALL = timedelta(minutes=10)
READ_BACK_RATE = 0.93
TIMEOUT_RATE = 0.5
INTENTS = {
    "book": 50,
    "reschedule": 15,
    "cancel": 6,
    "question": 14,
    "staff": 6,
    "callback": 4,
    "wrong_number": 3,
    "unknown": 2,
}
# Shares of the peak, which is Monday morning.
BUSY_BY_WEEKDAY = (1, 0.9, 0.85, 0.85, 0.8, 0.45, 0.25)
BUSY_BY_HOUR = {7: 0.3, 8: 0.9, 9: 1, 10: 0.9, 11: 0.7, 12: 0.6, 13: 0.7, 14: 0.7, 15: 0.6, 16: 0.6, 17: 0.4, 18: 0.2}
BUSY_AT_NIGHT = 0.02


def synthetic_calls(*, now: datetime, count: int = 400, seed: int = 7) -> Iterator[Transcript]:
    """Oldest first, all ended before `now`. The clinic keeps office hours in the time zone of `now`."""
    times = Random(seed)
    for number, started_at in enumerate(sorted(_start_time(times, now) for _ in range(count)), start=1):
        version = "2" if now - started_at < SECOND_VERSION_AGE else "1"
        random = Random(f"{seed}-{number}")
        booking = appointments.Booking(
            reads_back=random.random() < READ_BACK_RATE,
            times_out=random.random() < TIMEOUT_RATE and now - started_at < CALENDAR_TROUBLE_AGE,
            heeds_the_calendar=version == "2",
        )
        yield _call(random, f"demo-{number:04}", version, started_at, booking)


def _start_time(random: Random, now: datetime) -> datetime:
    while True:
        moment = now.astimezone(UTC) - LONGEST_CALL - (HISTORY - LONGEST_CALL) * random.random()
        local = moment.astimezone(now.tzinfo)
        if random.random() < BUSY_BY_WEEKDAY[local.weekday()] * BUSY_BY_HOUR.get(local.hour, BUSY_AT_NIGHT):
            return moment


def _call(
    random: Random, external_id: str, version: str, started_at: datetime, booking: appointments.Booking
) -> Transcript:
    call = Script(random)
    [intent] = random.choices(list(INTENTS), list(INTENTS.values()))
    ending = _play(call, intent, booking)
    return Transcript(
        external_id=external_id,
        tools_recorded=True,
        agent=clinic.AGENT,
        agent_version=version,
        started_at=started_at,
        duration_seconds=round(call.clock + random.uniform(0.3, 1.5), 1),
        disconnection_reason=ending.value,
        disconnection_kind=ending,
        voicemail=ending is EndKind.VOICEMAIL,
        instructions=clinic.INSTRUCTIONS[version],
        extracted={"intent": intent, **call.facts},
        metadata={"synthetic": True},
        transfers=tuple(call.transfers),
        turns=tuple(call.turns),
    )


def _play(call: Script, intent: str, booking: appointments.Booking) -> EndKind:
    try:
        if intent == "callback":
            scenes.reach_voicemail(call)
        if intent == "unknown":
            scenes.stay_silent(call)
        scenes.greet(call)
        match intent:
            case "book":
                appointments.book(call, booking)
            case "reschedule":
                appointments.reschedule(call, booking)
            case "cancel":
                appointments.cancel(call)
            case "question":
                scenes.ask_question(call)
            case "staff":
                scenes.ask_for_person(call)
            case "wrong_number":
                scenes.dial_wrong_number(call)
        scenes.say_goodbye(call)
    except CallEnded as ended:
        return ended.kind
