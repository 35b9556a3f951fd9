"""Reads the name of a field as the question that its value answers."""

import re
from functools import lru_cache
from typing import Any

from cohorts.calls.masking.cues import SECRETS, Topic, read_cues
from cohorts.calls.masking.numbers import Line
from cohorts.calls.masking.words import word_set

NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+|\d+")
SHORT_FORMS = {"cc": "card", "pan": "card number", "num": "number", "no": "number", "nr": "number", "mm": "month"}
SHORT_FORMS |= {"yy": "year", "yyyy": "year"}
# These say nothing by themselves, and take their meaning from the field around them.
GENERIC = word_set("value answer input digits dtmf text number code date day month year last first full four 2 4")
STAMPS = word_set("id ids uuid ref reference at time ts")
LABELS = ("name", "key", "field", "label", "question")
LONGEST_NAME = 200
NO_SECRET = "reference number?"


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    return " ".join(SHORT_FORMS.get(word, word) for word in map(str.lower, NAME_WORD.findall(name[:LONGEST_NAME])))


def full_name(key: str, around: str, siblings: dict[str, Any]) -> str:
    """`{"card": {"number": ...}}` and `{"name": "card", "value": ...}` both name a card."""
    name = words_of(key[:LONGEST_NAME])
    if not GENERIC.issuperset(name.split()):
        return name
    label = next((siblings[each] for each in LABELS if isinstance(siblings.get(each), str)), "")
    around = words_of(label[:LONGEST_NAME]) if label and name in ("value", "answer") else around
    return f"{around} {name}"[-LONGEST_NAME:].strip()


@lru_cache(maxsize=4096)
def names_a_card(name: str) -> bool:
    """Whether the fields beside this one, and inside it, describe a card."""
    topics = {cue.topic for cue in read_cues(Line(0, "", name), subject=None, taking_card=False) if cue.is_sure}
    return bool(topics & {Topic.CARD, Topic.CODE}) or (Topic.PAYMENT in topics and "card" in name)


@lru_cache(maxsize=4096)
def question_for(name: str, *, of_card: bool) -> str:
    """Empty if the name says nothing about the value."""
    if of_card and name.endswith("number") and not list(read_cues(Line(0, "", name), subject=None, taking_card=False)):
        name = "card number" if GENERIC.issuperset(name.split()[-2:]) or name == "account number" else name
    cues = list(read_cues(Line(0, "", name), subject=Topic.PAYMENT if of_card else None, taking_card=False))
    # `cvv_attempts` and `expires_at` are about a secret, and do not hold it.
    secrets = [cue for cue in cues if cue.topic in SECRETS and GENERIC.issuperset(name[cue.end :].split())]
    if secrets:
        return f"{'card: ' if of_card and secrets[-1].topic is Topic.EXPIRY else ''}{name}?"
    is_stamp = name.rpartition(" ")[2] in STAMPS
    if any(cue.topic in (Topic.CARD, Topic.PAYMENT) for cue in cues):
        return "" if is_stamp else "card?"
    return NO_SECRET if cues or is_stamp else ""
