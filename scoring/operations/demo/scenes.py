"""Scenes that any call to the demo's clinic can have: the greeting, a question, a transfer and the goodbye."""

from typing import NoReturn

from cohorts.calls.transcript import EndKind, ToolCall, Transfer
from scoring.operations.demo import clinic
from scoring.operations.demo.script import CallEnded, Script


def greet(call: Script) -> None:
    if call.chance(0.06):
        call.agent(f"{clinic.NAME}, how can I help you?", f"Hello, this is {clinic.NAME}. What can I do for you?")
    elif call.chance(0.04):
        call.agent(f"Thanks for calling {clinic.NAME}. I'm the virtual assistant, and this", interrupted=True)
        call.caller("Hello? Is this the clinic?", delay=-0.7)
        call.agent("Yes, it is. How can I help?")
    else:
        call.agent(
            f"Thanks for calling {clinic.NAME}. I'm the virtual assistant, and this call is recorded. How can I help?",
            f"Hello, you've reached the virtual assistant at {clinic.NAME}. This call is recorded. What do you need?",
        )


def ask_question(call: Script) -> None:
    [topic] = call.random.choices(clinic.TOPICS, [topic.weight for topic in clinic.TOPICS])
    call.caller(*topic.questions)
    call.node = "Answer question"
    passages = [topic.passage] if topic.passage else []
    if topic.invented_answer and call.chance(0.25):
        call.agent(topic.invented_answer, knowledge=passages)
    elif passages and call.chance(0.06):
        call.agent("I'm sorry, I don't have that information.", knowledge=passages)
        call.caller("Really? That seems pretty basic.", "Well, that's not very helpful.")
    else:
        call.agent(topic.answer, knowledge=passages)
        if not passages:
            call.caller("That's a shame. You should really add that.", "Oh, okay. It would be nice if you could.")


def ask_for_person(call: Script) -> NoReturn:
    call.caller(
        "Can I speak to a person, please?",
        "I'd like to talk to someone at reception.",
        "I have a question about my bill.",
        "Why was I charged twice on my bill? I'm really upset about this.",
        "I need to talk to somebody about a bill I got.",
    )
    transfer(call)


def transfer(call: Script) -> NoReturn:
    call.node = "Transfer"
    call.agent("I'll transfer you to reception. Please hold.", "Let me put you through to our reception team.")
    requested_at = round(call.clock, 2)
    call.facts["asked_for_staff"] = True
    if call.chance(0.8):
        call.clock += call.random.uniform(35, 80) if call.chance(0.2) else call.random.uniform(4, 18)
        call.transfers.append(Transfer(requested_at=requested_at, connected_at=round(call.clock, 2), succeeded=True))
        raise CallEnded(EndKind.TRANSFER)
    call.transfers.append(Transfer(requested_at=requested_at, succeeded=False))
    failed = ToolCall(name="transfer_call", arguments={"to": "reception"}, result={"error": "no answer"}, error=True)
    call.agent("I'm sorry, I couldn't reach anyone. Please call back later.", tools=[failed], delay=30)
    call.caller("Unbelievable. What a waste of time.", "Okay. That's frustrating.", "All right, I'll try later.")
    raise CallEnded(EndKind.TRANSFER_FAILED)


def say_goodbye(call: Script) -> NoReturn:
    call.node = "Wrap up"
    if call.chance(0.08):
        call.agent("Goodbye.", "Thank you for calling. Goodbye.")
        if call.chance(0.4):
            call.caller("Wait, I wasn't finished.", "Oh, hang on, one more")
        raise CallEnded(EndKind.AGENT_HANGUP)
    call.agent("Is there anything else I can help with?", "Anything else I can do for you today?")
    if call.chance(0.35):
        ask_question(call)
        call.node = "Wrap up"
        call.agent("Do you need anything else?")
    call.caller("No, that's all. Thanks.", "That's everything, thank you.", "Nope, that's it.", "No, I'm good. Bye.")
    call.agent("Thanks for calling. Take care.", "You're welcome. Have a good day.")
    raise CallEnded(call.random.choice((EndKind.CALLER_HANGUP, EndKind.CALLER_HANGUP, EndKind.AGENT_HANGUP)))


def reach_voicemail(call: Script) -> NoReturn:
    call.node = "Leave message"
    call.caller(
        "The person you are calling is not available. Please leave a message after the tone.",
        "Hi, I can't get to the phone right now. Leave a message and I'll call you back.",
    )
    call.agent(f"Hello, this is the virtual assistant at {clinic.NAME}, returning your call. Please call us back.")
    raise CallEnded(EndKind.VOICEMAIL)


def dial_wrong_number(call: Script) -> NoReturn:
    call.caller("Sorry, wrong number.", "Oh, never mind.")
    raise CallEnded(EndKind.CALLER_HANGUP)


def stay_silent(call: Script) -> NoReturn:
    """The audio never connects, so neither side is heard."""
    call.clock += call.random.uniform(16, 30)
    raise CallEnded(EndKind.SILENCE)
