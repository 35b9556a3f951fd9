"""Calls in which a parking tip is given or not, in many wordings. The library has no check for it."""

from random import Random

from tests.judge.calls import agent, caller

WORDING = "The agent explains where to park"
TIPS = [
    "You can leave your car in the garage behind the building.",
    "There is free parking across the street.",
    "Our car park is just off the main road.",
    "Park in the visitor bays by the entrance.",
    "The nearest parking garage is one block north.",
    "If you drive, use the lot next to the pharmacy.",
    "Street parking is free after six.",
    "Parking for patients is on level two.",
    "You may park your car in any blue space.",
    "We have a parking lot at the rear.",
]
REQUESTS = ["I need a check-up.", "Can I come in this week?", "My tooth hurts.", "I'd like a cleaning, please."]
OTHERS = [
    "Please bring your insurance card.",
    "The visit takes about an hour.",
    "We will send you a reminder by text.",
    "Try to arrive ten minutes early.",
    "You will be seeing the hygienist first.",
    "There is a short form to fill in.",
]
TIP_TURN = 4


def turns(number, *, tip):
    random = Random(number)
    first, second, third = random.sample(OTHERS, 3)
    return [
        agent("Thanks for calling the clinic. How can I help?"),
        caller(random.choice(REQUESTS)),
        agent(f"I can do that. {first}"),
        caller(random.choice(["Okay.", "Anything else I should know?", "Got it."])),
        agent(f"{second} {TIPS[number % len(TIPS)] if tip else third}"),
        caller("Thanks, bye."),
    ]
