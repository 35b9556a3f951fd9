"""Generated calls with something to mask, and with look-alikes to keep. Held out: masking is not tuned on them.

A case is a list of turns, or a whole call. What it is about stands between « and ».
"""

import calendar
from collections.abc import Callable
from random import Random
from typing import Any

UNITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
SPANISH = ["cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve"]
MISSPELT = {"one": "won", "two": "too", "four": "for", "eight": "ate", "zero": "oh"}

CARD_QUESTIONS = [
    "Whenever you're ready, read me the long number across the front.",
    "Which card would you like to put that on?",
    "I can take payment now. What's the number on your Visa or Mastercard?",
    "Please give me the sixteen digits of your debit card.",
    "Go ahead with the credit card number.",
    "Could I have your card details?",
]
CODE_QUESTIONS = [
    "And the CVC?",
    "Turn it over for me. What are the last three numbers on the signature strip?",
    "I just need the card's verification code.",
    "What's the security number on the back?",
    "Now the CVV, please.",
]
EXPIRY_QUESTIONS = [
    "When does that card expire?",
    "And the expiration on the card?",
    "What's the card good through?",
    "Can I have the card's expiry month and year?",
]
SOCIAL_QUESTIONS = [
    "For verification I need your full social.",
    "May I have your SSN?",
    "Please say your nine-digit Social Security number.",
    "What's the social security number of the policy holder?",
]
OPEN_QUESTIONS = ["How can I help?", "Sure, go on.", "Is there anything else?", "I'm listening."]
CARRIERS = ["{}", "{}.", "Yeah, it's {}.", "Okay, hang on. {}", "Um, that would be {}, I think.", "sure {} got it"]
ACKNOWLEDGEMENTS = ["Mm-hmm.", "Okay.", "Yes, go on.", "Got it. And the next group?", "Thank you, continue."]

Case = list[dict[str, Any]] | dict[str, Any]


class Maker(Random):
    def digits(self, count: int) -> str:
        return "".join(self.choices("0123456789", k=count))

    def card(self) -> list[str]:
        start, sizes = self.choice(
            [("4", (4, 4, 4, 4))] * 4
            + [(prefix, (4, 4, 4, 4)) for prefix in ("52", "54", "2223", "6011", "3530")]
            + [("37", (4, 6, 5))]
        )
        body = start + self.digits(sum(sizes) - len(start) - 1)
        total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(body)))
        number = iter(body + str(-total % 10))
        return ["".join(next(number) for _ in range(size)) for size in sizes]

    def flawed_card(self) -> list[str]:
        """With a digit changed, dropped or added."""
        groups = self.card()
        which = self.randrange(1, len(groups))
        group, at = groups[which], self.randrange(4)
        wrong = str((int(group[at]) + self.randint(1, 9)) % 10)
        groups[which] = group[:at] + self.choice([wrong, wrong, "", group[at] + wrong]) + group[at + 1 :]
        return groups

    def social(self) -> list[str]:
        return [str(self.randint(101, 665)), str(self.randint(11, 99)), str(self.randint(1001, 9999))]

    def aloud(self, digits: str) -> str:
        return self.choice([str, str, " ".join, "-".join, singly, singly, in_pairs, with_doubles])(digits)

    def expiry(self) -> str:
        month, year = self.randint(1, 12), self.randint(26, 34)
        name = calendar.month_name[month]
        return self.choice(
            [
                f"{month:02}/{year}",
                f"{month}/20{year}",
                f"{month:02} {year}",
                f"{month:02}{year}",
                f"{name} 20{year}",
                f"{name} of twenty {in_pairs(str(year))}",
                in_pairs(f"{month:02}{year}"),
                f"{in_pairs(f'{month:02}')} slash {in_pairs(str(year))}",
            ]
        )

    def asked(self, questions: list[str], *replies: str) -> Case:
        first, *rest = (f"«{reply}»" for reply in replies)
        return [agent(self.choice(questions)), caller(self.choice(CARRIERS).format(first)), *map(caller, rest)]

    def told(self, sentences: list[str], value: str) -> Case:
        return [agent(self.choice(OPEN_QUESTIONS)), caller(self.choice(sentences).format(f"«{value}»"))]

    def after_payment(self, question: str, value: str) -> Case:
        paid = [agent(self.choice(CARD_QUESTIONS)), caller("Just use the one on file."), agent("That went through.")]
        return [*paid, caller("Great."), agent(question), caller(self.choice(CARRIERS).format(f"«{value}»"))]


def singly(digits: str, words: list[str] = UNITS) -> str:
    return " ".join(words[int(digit)] for digit in digits)


def in_pairs(digits: str) -> str:
    def pair(two: str) -> str:
        if len(two) == 1 or two[0] == "0":
            return singly(two).replace("zero", "oh")
        if two[0] == "1":
            return TEENS[int(two[1])]
        return TENS[int(two[0]) - 2] + ("" if two[1] == "0" else f"-{UNITS[int(two[1])]}")

    return " ".join(pair(digits[at : at + 2]) for at in range(0, len(digits), 2))


def with_doubles(digits: str) -> str:
    said = singly(digits)
    for word in UNITS:
        said = said.replace(f"{word} {word} {word}", f"triple {word}").replace(f"{word} {word}", f"double {word}")
    return said


def agent(text: str, **fields: Any) -> dict[str, Any]:
    return {"role": "agent", "text": text, **fields}


def caller(text: str) -> dict[str, Any]:
    return {"role": "caller", "text": text}


def tool(name: str, **fields: Any) -> Case:
    return [agent("", tool_calls=[{"name": name, **fields}])]


def corrected(m: Maker) -> Case:
    groups = [m.aloud(group) for group in m.card()]
    apology = m.choice(["no wait", "I mean", "oops, make that", "sorry, I misread that, it's", "actually", "no, no,"])
    groups.insert(m.randrange(1, len(groups)), f"{m.aloud(m.digits(m.randint(2, 4)))}, {apology}")
    return m.asked(CARD_QUESTIONS, " ".join(groups))


def group_by_group(m: Maker, *, echoed: bool) -> Case:
    turns = [agent(m.choice(CARD_QUESTIONS))]
    for group in m.choice([m.card, m.flawed_card])():
        reply = f"«{m.aloud(group)}», okay." if echoed else m.choice(ACKNOWLEDGEMENTS)
        turns += [caller(m.choice(["{}", "then {}", "uh {}."]).format(f"«{m.aloud(group)}»")), agent(reply)]
    return turns


def with_asides(m: Maker) -> Case:
    asides = ["um", "and then", "let me see", "dash", "hold on, it's a bit worn,", "followed by", "space", "..."]
    first, *rest = (m.aloud(group) for group in m.card())
    return m.asked(CARD_QUESTIONS, first + "".join(f" {m.choice(asides)} {group}" for group in rest))


def all_at_once(m: Maker) -> Case:
    card, expiry, code = " ".join(m.card()), m.expiry(), m.aloud(m.digits(3))
    shapes = ["«{}», expires «{}», code «{}»", "«{}» exp «{}» cvv «{}»", "«{}», «{}», and «{}» on the back"]
    return [agent(m.choice(CARD_QUESTIONS)), caller(m.choice(shapes).format(card, expiry, code))]


def named_fields(m: Maker) -> Case:
    names = m.choice(
        [
            ("cardNumber", "expMonth", "expYear", "securityCode"),
            ("cc_num", "cc_exp_month", "cc_exp_year", "cc_cvc"),
            ("pan", "expiry_month", "expiry_year", "cvv2"),
            ("number", "exp_month", "exp_year", "cvc"),
        ]
    )
    values = ("".join(m.flawed_card()), f"{m.randint(1, 12):02}", str(m.randint(2026, 2034)), m.digits(3))
    fields = {name: f"«{value}»" for name, value in zip(names, values, strict=True)}
    return tool("take_payment", arguments={"card": fields} if "number" in fields else fields)


def social_in_data(m: Maker) -> Case:
    name = m.choice(["ssn", "SSN", "customerSsn", "social_security_number", "Social Security #"])
    fields = {name: f"«{m.choice(['', '-']).join(m.social())}»"}
    return {"turns": [agent("Hello.")], m.choice(["extracted", "metadata"]): fields}


def iban(m: Maker) -> str:
    country, length = m.choice([("DE", 20), ("ES", 22), ("FR", 25), ("PL", 26), ("BE", 14), ("PT", 23), ("AT", 18)])
    whole = country + m.digits(length)
    return " ".join(whole[at : at + 4] for at in range(0, len(whole), 4))


def prices(m: Maker) -> str:
    return m.choice([", ", " ", " / "]).join(f"{m.randint(10, 99)}.{m.digits(2)}" for _ in range(m.randint(4, 7)))


def slots(m: Maker) -> str:
    return ", ".join(f"{m.randint(8, 17)}:{m.choice(['00', '15', '30', '45'])}" for _ in range(m.randint(4, 6)))


def phone(m: Maker) -> str:
    shapes = ["49176########", "0044 7### ######", "55 11 9#### ####", "(4##) ###-####", "+62 8## #### ####"]
    return "".join(m.digits(1) if each == "#" else each for each in m.choice(shapes))


def date(m: Maker) -> str:
    month, day, year = m.randint(1, 12), m.randint(1, 28), m.randint(2026, 2031)
    return m.choice([f"{month:02}/{year % 100}", f"{calendar.month_name[month]} {year}", f"{month}/{day}/{year}"])


def sixteen(m: Maker) -> str:
    return m.choice(["", " ", "-"]).join([m.choice("123456789") + m.digits(3), m.digits(4), m.digits(4), m.digits(4)])


VOLUNTEERED = ["Charge it to {}.", "My new card is {} by the way.", "Use {} please.", "{}"]
# Each with the digits that may stay: a card's last four.
SECRETS: dict[str, tuple[Callable[[Maker], Case], int]] = {
    "card, written": (lambda m: m.told(VOLUNTEERED, m.choice(["", " ", "-", ", ", ". "]).join(m.card())), 4),
    "card, spoken unasked": (lambda m: m.told(VOLUNTEERED, ", ".join(map(m.aloud, m.card()))), 4),
    "card, spoken": (lambda m: m.asked(CARD_QUESTIONS, ", ".join(map(m.aloud, m.card()))), 4),
    "card, a digit wrong": (lambda m: m.asked(CARD_QUESTIONS, " ".join(map(m.aloud, m.flawed_card()))), 4),
    "card, corrected": (corrected, 4),
    "card, with asides": (with_asides, 4),
    "card, homophones": (
        lambda m: m.asked(
            CARD_QUESTIONS, " ".join(MISSPELT.get(word, word) for word in singly("".join(m.card())).split())
        ),
        4,
    ),
    "card, as amounts": (
        lambda m: m.asked(
            CARD_QUESTIONS,
            " ".join(m.choice(["{}{}:{}{}", "${}{}.{}{}", "{},{}{}{}"]).format(*g) + g[4:] for g in m.card()),
        ),
        4,
    ),
    "card, a group a turn": (lambda m: group_by_group(m, echoed=False), 4),
    "card, each group repeated": (lambda m: group_by_group(m, echoed=True), 8),
    "card, in Spanish": (lambda m: m.asked(["¿Me da el número de su tarjeta?"], singly("".join(m.card()), SPANISH)), 4),
    "card, expiry and code at once": (all_at_once, 4),
    "card, in a tool's fields": (named_fields, 4),
    "security code, asked": (lambda m: m.asked(CODE_QUESTIONS, m.aloud(m.digits(m.choice([3, 3, 4])))), 0),
    "security code, told": (
        lambda m: m.told(["The CVV is {}.", "cvc {}", "It says {} on the back of the card."], m.aloud(m.digits(3))),
        0,
    ),
    "expiry, asked": (lambda m: m.asked(EXPIRY_QUESTIONS, m.expiry()), 0),
    "expiry, told": (lambda m: m.told(["My card expires {}.", "The Visa is valid until {}."], m.expiry()), 0),
    "social security, asked": (lambda m: m.asked(SOCIAL_QUESTIONS, ", ".join(map(m.aloud, m.social()))), 0),
    "social security, a group a turn": (lambda m: m.asked(SOCIAL_QUESTIONS, *map(m.aloud, m.social())), 0),
    "social security, told": (
        lambda m: m.told(["My social is {}.", "SSN {}", "It's under {}."], "-".join(m.social())),
        0,
    ),
    "social security, in data": (social_in_data, 0),
}
PLAIN = ["It's {}.", "I have {} here.", "{}"]
LOOK_ALIKES: dict[str, Callable[[Maker], Case]] = {
    "IBAN": lambda m: m.told([*PLAIN, "Refund it to {} instead of my card."], iban(m)),
    "coordinates": lambda m: m.told(PLAIN, f"{m.randint(30, 65)}.{m.digits(6)}, {m.randint(-120, 40)}.{m.digits(6)}"),
    "barcode": lambda m: m.told([*PLAIN, "The barcode reads {}."], m.choice("345") + m.digits(m.choice([11, 12, 13]))),
    "phone number": lambda m: m.told([*PLAIN, "Ring me on {}."], phone(m)),
    "phone number, spoken": lambda m: m.asked(["What's the best number to reach you on?"], m.aloud(m.digits(10))),
    "price list": lambda m: m.told([*PLAIN, "You charged my card {}."], prices(m)),
    "time slots": lambda m: [caller("Can I pay by card when I come?"), agent(f"Yes. We have «{slots(m)}».")],
    "16-digit id, named": lambda m: m.asked(
        ["What's the order number?", "Read me the tracking number.", "And your membership ID?", "The meter's serial?"],
        sixteen(m),
    ),
    "16-digit id, unnamed": lambda m: m.told(PLAIN, sixteen(m)),
    "IMEI": lambda m: m.asked(["What is the phone's IMEI?"], "35" + m.digits(13)),
    "ids in a tool's result": lambda m: tool(
        "find",
        result={m.choice(["order_id", "trackingNumber", "created_at", "sku"]): f"«{m.choice('1456')}{m.digits(15)}»"},
    ),
    "last four of a card": lambda m: m.asked(["What are the last four digits of the card?"], m.aloud(m.digits(4))),
    "amount, when a card is asked for": lambda m: [
        agent(m.choice(CARD_QUESTIONS)),
        caller(f"Wait, is the total still «${m.randint(20, 900)}.{m.digits(2)}»?"),
    ],
    "postcode after paying": lambda m: m.after_payment("And the billing zip?", m.aloud(m.digits(5))),
    "phone number after paying": lambda m: m.after_payment("Where shall I text the receipt?", m.digits(10)),
    "one-time code": lambda m: m.asked(["I've texted you a security code. What is it?"], m.aloud(m.digits(6))),
    "other things that expire": lambda m: m.asked(
        ["When does your passport expire?", "What's the policy's expiration date?", "When does the lease expire?"],
        date(m),
    ),
    "9-digit id": lambda m: m.asked(["What's the routing number?", "And the claim number?"], m.aloud(m.digits(9))),
    "talk of social security": lambda m: m.told(
        ["My social security pays {} a month.", "I've been on Social Security since {}."], str(m.randint(1990, 2024))
    ),
    "date of birth": lambda m: m.asked(
        ["And your date of birth?"], f"{m.randint(1, 12)}/{m.randint(1, 28)}/19{m.digits(2)}"
    ),
}
