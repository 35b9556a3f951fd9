"""Tells a call that is not in English, which the offline judge cannot read."""

from itertools import islice

from scoring.judge.dialogue import Dialogue
from scoring.judge.text import word_set

ENGLISH_ONLY = "The offline judge reads English only, and this call is in another language."
# Frequent in any English conversation, and rare as words of other languages.
MARKS_OF_ENGLISH = word_set(
    """the you your and that this with what have can how not are it it's i'm that's my please thank thanks yes would
    like need about from they there which when he she his her were been but by of to for"""
)
FEWEST_WORDS, WORDS_READ = 15, 400
LEAST_SHARE = 0.04


def is_foreign(dialogue: Dialogue) -> bool:
    """A call too short to tell is taken as English."""
    words = list(islice((word for line in dialogue.lines for word in line.words if not word.isdigit()), WORDS_READ))
    return len(words) >= FEWEST_WORDS and sum(word in MARKS_OF_ENGLISH for word in words) < LEAST_SHARE * len(words)
