"""The phrases that say what a number is: in a question, beside the number, or as the name of a field."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from cohorts.calls.masking.numbers import LONGEST_LINK, Line
from cohorts.calls.masking.words import other_words


class Topic(Enum):
    """A secret's value is its marker. Where two claim the same digits, the earlier one names them."""

    CARD = "[card number]"
    SOCIAL = "[social security number]"
    EXPIRY = "[expiry date]"
    CODE = "[security code]"
    BIRTH = "[date of birth]"
    PAYMENT = "talk of a card, which does not ask for its number"
    IDENTIFIER = "a number that is no secret"
    DOCUMENT = "another thing that has a number or expires"
    AMOUNT = "a sum of money"


SECRETS = (Topic.CARD, Topic.SOCIAL, Topic.EXPIRY, Topic.CODE, Topic.BIRTH)
OTHER_NUMBERS = (Topic.IDENTIFIER, Topic.DOCUMENT)

NUMBERED = (
    "order|tracking|reference|confirmation|booking|reservation|ticket|case|claim|invoice|receipt|transaction|parcel"
    "|package|shipment|customer|client|patient|employee|user|routing|flight|room|item|product|part|model|meter|device"
    "|contact|callback|fax|cell|house|unit|suite|apartment|area|postal|post|promo|discount|error|status|sort|gate|door"
    "|turn"
)
NUMBER = "(?:number|num|no|id|code|ref|#)s?"
# A new phrase for a secret needs a stem in `screen.py`.
PHRASES = {
    "marker": r"\[(?:card number|social security number|expiry date|security code|date of birth)\]",
    "document": (
        r"(?:insurance|member(?:ship)?|loyalty|rewards?|library|id|identity|sim|health|medicare|green|key) ?cards?"
        r"|passports?|licen[cs]es?|polic(?:y|ies)|leases?|warrant(?:y|ies)|subscriptions?|contracts?|vouchers?|coupons?"
        r"|member(?:ship)?s?|prescriptions?|permits?|certificates?|offers?|tokens?|passwords?|links?|points|loyalty"
    ),
    "identifier": (
        rf"(?:{NUMBERED})(?: ?{NUMBER}|s?(?=(?: is| was)?[ :#]{{1,3}}\d))|(?:tele)?phones?|mobile|zip(?: ?code)?|iban"
        r"|imei|iccid|bar ?codes?|ean|upc|isbn|sku|serial|vin|address|timestamp|coordinates"
        r"|(?:call|text|reach|ring) (?:me|you|us)"
    ),
    "code": (
        r"cv[vcn]|cv(?=2)|csc|card (?:security|verification) (?:code|value|number)|signature (?:strip|panel)"
        r"|c v [vc]|c[oó]digo de seguridad|cryptogramme|(?:karten)?prüf(?:nummer|ziffer)|sicherheitscode"
    ),
    "any_code": r"security ?(?:code|number|digits)",
    "card_code": (
        r"verification (?:code|value|number)|(?:three|3)[ -](?:digit|number)s?|(?:on|from) the (?:back|reverse)"
    ),
    "bare_code": r"code",
    "social": (
        r"ssn|s s n|social(?: ?(?:security|insurance)(?: card)?)?(?! (?:security )?(?:benefit|income|check|pay|office"
        r"|disability|admin|media|work|event|network|club|security))(?: ?number)?|seguro social"
    ),
    "expiry": (
        r"expir(?:y|es?|ed|ing|ation)(?: ?(?:date|month|year))?|exp(?: ?(?:date|month|year))?"
        r"|(?:valid|good) ?(?:until|till?|through|thru|to(?= ?\d))|date on (?:it|(?:the|that|your) (?=card|front))"
        r"|vencimiento|caducidad|vence|ablaufdatum|gültig bis"
    ),
    "birth": r"date ?of ?birth|birth ?(?:date|day)|dob|d\.o\.b|born|fecha de nacimiento|geburtsdatum|date de naissance",
    "card": r"long number|(?:sixteen|16)[ -]digits?|(?:card|cc) ?(?:number|num|no(?=\W*\d))s?|(?:kredit)?kartennummer",
    "payment": (
        r"(?:credit|debit|master)? ?cards?|visa|amex|american express|debit|payments?|pa(?:y|id|ying)"
        r"|charge (?:it|that)|tarjeta|(?:kredit)?karte|carte"
    ),
    "amount": r"total|amount|balance|prices?|costs?|fees?|charged|owe",
}
CUE = re.compile(
    r"(?<![^\W\d_])(?=[^\W\d_]|\[)(?:{})(?![^\W\d_])".format(
        "|".join(f"(?P<{name}>{pattern})" for name, pattern in PHRASES.items())
    )
)

SENTENCE_REACH = 160
SENTENCE_END = re.compile(r"[.?!](?=\s|$)|\n")
ASKS = re.compile(
    r"\?|\b(?:what|which|when|where|how|please|need|give|provide|enter|read|tell|say|confirm"
    r"|(?:can|could|may) (?:i|you)|go ahead)\b|^\W*(?:and|now|next)\b"
)
WANTS_NUMBER = re.compile(
    r"\b(?:numbers?|digits|details|information|read|(?:which|what) \w* ?card|n[uú]m[eé]ro|nummer)\b"
)
LAST_FOUR = re.compile(r"\b(?:last|final) ?(?:four|4)|\bend(?:ing|s) (?:in|with)\b")
EXPIRY_OWNER = re.compile(
    r"\b(?:the|your|my|our) (\w+(?: \w+)?)(?:'s)? (?:expire|(?:is )?(?:valid|good) |(?<='s )expir)"
    r"|expir\w+ (?:date )?(?:of|on|for) (?:the|your|my|our) (\w+)"
)
SHORT_LEAD = re.compile(
    r"\b(?:what|when|does|do|can|could|may|get|give|tell|need|provide|confirm|enter|great|perfect)\b"
)


class Cue(NamedTuple):
    topic: Topic
    start: int
    end: int
    sentence: str = ""
    # A marker stands where a secret was, and a sure cue can mean nothing but its secret.
    is_marker: bool = False
    is_sure: bool = True

    @property
    def asks(self) -> bool:
        return ASKS.search(self.sentence) is not None


def read_cues(line: Line, *, subject: Topic | None, taking_card: bool) -> Iterator[Cue]:
    """`subject` is the card or document that was last spoken of, to which "it" and "the expiry date" refer."""
    text = line.lower.replace("_", " ")
    matches = list(CUE.finditer(text))
    if not matches:
        return
    names, starts = [found.lastgroup or "" for found in matches], [found.start() for found in matches]
    stops = [0, *(stop.end() for stop in SENTENCE_END.finditer(text)), len(text)]
    for name, found in zip(names, matches, strict=True):
        start, end = found.span()
        first = max(stops[bisect_right(stops, start) - 1], start - SENTENCE_REACH)
        after = min(stops[bisect_left(stops, end)], end + SENTENCE_REACH)
        sentence, beside = text[first:after], set(names[bisect_left(starts, first) : bisect_left(starts, after)])
        if name == "marker":
            if found[0] == Topic.CARD.value:
                subject, taking_card = Topic.PAYMENT, True
            yield Cue(Topic(found[0]), start, end, is_marker=True)
            continue
        if name in ("identifier", "document", "amount"):
            subject = Topic.DOCUMENT if name == "document" else subject
            yield Cue(Topic[name.upper()], start, end, sentence)
            continue
        if name in ("card", "payment", "code"):
            subject = Topic.PAYMENT
        names_card = any(word in sentence for word in ("card", "visa", "amex")) and "payment" in beside
        of_card = names_card or (subject is Topic.PAYMENT and "document" not in beside)
        match name:
            case "card" | "payment":
                wants = name == "card" or (beside == {"payment"} and _wants_number(sentence, found[0]))
                is_request = wants and not LAST_FOUR.search(sentence)
                yield Cue(Topic.CARD if is_request else Topic.PAYMENT, start, end, sentence)
            case "code" | "social" | "birth":
                yield Cue(Topic[name.upper()], start, end, sentence)
            case "any_code":
                yield Cue(Topic.CODE, start, end, sentence, is_sure=names_card)
            case "card_code" if of_card:
                yield Cue(Topic.CODE, start, end, sentence, is_sure=False)
            case "bare_code" if taking_card or names_card:
                yield Cue(Topic.CODE, start, end, sentence, is_sure=False)
            case "expiry" if "code" in beside and "document" not in beside:
                yield Cue(Topic.EXPIRY, start, end, sentence)
            case "expiry" if not names_card and _is_of_another_thing(sentence):
                continue
            case "expiry" if of_card or (subject is None and _is_bare(sentence, found[0])):
                taking_card = True
                yield Cue(Topic.EXPIRY, start, end, sentence, is_sure=of_card)
        taking_card = taking_card or name == "card"


def _wants_number(sentence: str, phrase: str) -> bool:
    """Whether talk of a card, such as "the digits on your Visa", is about its number."""
    if phrase.startswith(("pa", "charge")):
        return "payment details" in sentence or "payment information" in sentence
    place = sentence.find(phrase)
    return WANTS_NUMBER.search(sentence, max(0, place - 40), place + len(phrase) + 20) is not None


def _is_of_another_thing(sentence: str) -> bool:
    owner = EXPIRY_OWNER.search(sentence)
    return owner is not None and other_words(owner[1] or owner[2]) > 0


def _is_bare(sentence: str, phrase: str) -> bool:
    """Whether nothing is named that could expire, as in "And the expiry date?"."""
    return len(sentence) <= LONGEST_LINK and other_words(SHORT_LEAD.sub("", sentence.replace(phrase, ""))) == 0
