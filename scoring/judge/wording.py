"""The form in which two askings of one request are the same text."""

import re

from scoring.judge.text import spoken_words

COURTESY = re.compile(
    r"\b(?:please|pls|kindly|thank you(?: (?:so|very) much)?|thanks|um+|uh+|erm?|por favor|bitte|s'il vous plaît)\b"
    r"|^(?:(?:hi|hello|hey|yes|yeah|ok|okay|oh|so|well)(?: there)? )+"
)
CONTRACTIONS = {
    "i'd": "i would", "i'm": "i am", "im": "i am", "what's": "what is", "whats": "what is",
    "where's": "where is", "when's": "when is", "can't": "cannot", "cant": "cannot", "don't": "do not",
    "dont": "do not", "wanna": "want to",
}  # fmt: skip


def plain_wording(question: str) -> str:
    """Without the case, punctuation and courtesies in which two askings of one request differ."""
    said = " ".join(CONTRACTIONS.get(word, word) for word in spoken_words(question))
    return " ".join(COURTESY.sub("", COURTESY.sub("", said).strip()).split()) or said or question
