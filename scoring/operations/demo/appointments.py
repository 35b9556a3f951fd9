"""Scenes in which the demo's agent books, moves or cancels an appointment, and the ways they go wrong."""

from dataclasses import dataclass

from cohorts.calls.transcript import EndKind, ToolCall
from scoring.operations.demo import clinic
from scoring.operations.demo.scenes import transfer
from scoring.operations.demo.script import CallEnded, Script


@dataclass(frozen=True)
class Booking:
    """How this call's booking will go."""

    reads_back: bool
    times_out: bool
    heeds_the_calendar: bool


def book(call: Script, booking: Booking) -> None:
    visit = call.random.choice(clinic.VISITS)
    call.caller(
        f"Hi, I'd like to book a {visit}.",
        f"Yeah, hello, I need to make an appointment for a {visit}.",
        f"Can I get an appointment for a {visit} next week?",
        f"Um, I was told to call and schedule a {visit}.",
        f"Could you book me in for a {visit}, please?",
    )
    _verify(call)
    _confirm(call, visit, _pick_slot(call, visit), booking)


def reschedule(call: Script, booking: Booking) -> None:
    visit = call.random.choice(clinic.VISITS)
    call.caller(
        "I need to reschedule my appointment.",
        "Something came up at work, can I move my appointment to another day?",
        f"Hi, could I change the time of my {visit}?",
        "Can I reschedule my appointment for next week?",
    )
    _verify(call)
    _confirm(call, visit, _pick_slot(call, visit), booking, moving=True)


def cancel(call: Script) -> None:
    call.caller(
        "I need to cancel my appointment.",
        "Hi, can you cancel my appointment? I'm feeling better.",
        "I'd like to cancel my appointment, I'll be out of town.",
    )
    _verify(call)
    call.node = "Cancel"
    slot = _any_slot(call)
    call.agent(f"Just to confirm, you'd like to cancel your appointment on {slot}?")
    call.caller("Yes, please.", "That's the one.", "Yes, cancel it.")
    tool = ToolCall(name="cancel_appointment", arguments={"slot": slot}, result={"status": "cancelled"}, error=False)
    call.agent(f"Your appointment on {slot} is cancelled.", "Done, I've cancelled that appointment.", tools=[tool])
    call.facts["cancelled"] = True


def _any_slot(call: Script) -> str:
    return f"{call.random.choice(clinic.DAYS)} at {call.random.choice(clinic.TIMES)}"


def _verify(call: Script) -> None:
    call.node = "Verify patient"
    if call.chance(0.04):
        return
    request = call.random.choice(
        ("Of course. What's your date of birth?", "I can help with that. May I have your date of birth?")
    )
    born = f"{call.random.choice(clinic.MONTHS)} {call.random.randint(1, 28)}, {call.random.randint(1948, 2004)}"
    call.agent(request)
    call.caller(f"{born}.", f"It's {born}.", f"Sure, {born}.")
    if call.chance(0.05):
        _loop(call, born)
    found = ToolCall(name="find_patient", arguments={"date_of_birth": born}, result={"found": True}, error=False)
    call.agent("Thank you, I've found your record.", "Thanks, I have your record here.", tools=[found])


def _loop(call: Script, born: str) -> None:
    again = "Sorry, I didn't catch that. Could you tell me your date of birth?"
    for reply in (f"{born}.", f"I just told you. {born}.", f"This is ridiculous, I've said it three times. {born}!"):
        call.agent(again)
        call.caller(reply)
    if call.chance(0.35):
        return
    call.agent(again)
    if call.chance(0.5):
        call.caller("Forget it. This is useless.", "Oh, this is so frustrating. I give up.")
        raise CallEnded(EndKind.CALLER_HANGUP)
    call.caller("You're not listening. Let me talk to a real person.", "Stop. I want to speak to a human.")
    transfer(call)


def _pick_slot(call: Script, visit: str) -> str:
    call.node = "Pick a slot"
    day, other_day = call.random.sample(clinic.DAYS, 2)
    call.agent("Which day works best for you?", "What day would you like to come in?", "Do you have a day in mind?")
    call.caller(f"{day}, if you have anything.", f"{day} would be good.", f"Let me think. Maybe {day}.")
    if call.chance(0.15):
        call.agent(f"{day} is full, I'm afraid. Would another day work?", tools=[_search(visit, day, [])])
        call.caller(f"Hmm, okay. Try {other_day}.", f"That's a pity. {other_day}, then.")
        day = other_day
    first, second = sorted(call.random.sample(clinic.TIMES, 2), key=clinic.TIMES.index)
    search = _search(visit, day, [first, second])
    if call.chance(0.07):
        call.caller("Hello? Are you still there?", delay=call.random.uniform(9, 16))
        if call.chance(0.3):
            call.caller("Hello? Nothing. Terrible.", delay=call.random.uniform(7, 12))
            raise CallEnded(EndKind.CALLER_HANGUP)
    if call.chance(0.12):
        call.agent(f"On {day} I have {first}, or there's also", tools=[search], interrupted=True)
        call.caller(f"Yes, {first}, I'll take that.", delay=-0.6)
        return f"{day} at {first}"
    call.agent(
        f"On {day} I have {first} or {second}. Which do you prefer?",
        f"I can offer {first} or {second} on {day}. Does either suit you?",
        tools=[search],
    )
    time = call.random.choice((first, second))
    call.caller(f"Let's do {time}.", f"I'll take {time}, please.", f"Uh, {time} works for me.")
    return f"{day} at {time}"


def _search(visit: str, day: str, times: list[str]) -> ToolCall:
    return ToolCall(name="find_slots", arguments={"visit": visit, "day": day}, result={"times": times}, error=False)


def _confirm(call: Script, visit: str, slot: str, booking: Booking, *, moving: bool = False) -> None:
    call.node = "Confirm"
    if booking.reads_back:
        call.agent(
            f"Just to confirm, that's a {visit} on {slot}. Is that right?",
            f"So, just to confirm: a {visit} on {slot}. Shall I go ahead?",
        )
        if call.chance(0.1):
            slot = _change_of_mind(call, visit, slot)
        call.caller("Yes, that's right.", "Correct.", "Yep, perfect.", "Yes, please.")
    arguments = {"visit": visit, "slot": slot, "replaces_existing": moving}
    good_news = (
        f"You're booked for {slot}.",
        f"All set, your {visit} is booked.",
        "Great, your appointment is booked.",
    )
    done = ToolCall(name="book_appointment", arguments=arguments, result={"status": "booked"}, error=False)
    failed = done.model_copy(update={"result": {"error": "calendar timed out"}, "error": True})
    tries = [failed if booking.times_out else done]
    if booking.times_out and booking.heeds_the_calendar:
        tries.append(failed if call.chance(0.12) else done)
    call.facts |= {"visit": visit, "booked": tries[-1] is done}
    if tries[-1] is done or not booking.heeds_the_calendar:
        call.agent(*good_news, tools=tries)
        return
    call.agent("I'm sorry, I couldn't book that. Would you like me to transfer you?", tools=tries)
    if call.chance(0.6):
        call.caller("Okay, yes, put me through.", "Ugh, that's annoying. Fine, yes.")
        transfer(call)
    call.caller("No, I'll try again later.", "That's disappointing. I'll call back tomorrow.")


def _change_of_mind(call: Script, visit: str, slot: str) -> str:
    day = call.random.choice([day for day in clinic.DAYS if day not in slot])
    time = call.random.choice(clinic.TIMES)
    call.caller(f"Oh wait, sorry, I meant {day}.", f"Actually, no, could we make it {day}?")
    call.node = "Pick a slot"
    call.agent(f"No problem. On {day} I have {time}. Would that work?", tools=[_search(visit, day, [time])])
    call.caller("Yes, that's better.", "That works.")
    call.node = "Confirm"
    call.agent(f"Just to confirm, that's a {visit} on {day} at {time}?")
    return f"{day} at {time}"
