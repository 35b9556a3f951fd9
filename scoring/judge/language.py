"""Tells a call that is not in English, which the offline judge cannot read."""

from collections.abc import Sequence
from itertools import islice

from scoring.judge.dialogue import Dialogue, Line, said_in
from scoring.judge.text import word_set

ENGLISH_ONLY = "The offline judge reads English only, and this call is in another language."
# Frequent in any English conversation, and rare as words of other languages.
MARKS_OF_ENGLISH = word_set(
    """the you your and that this with what have can how not are it it's i'm that's my please thank thanks yes would
    like need about from they there which when he she his her were been but by of to for"""
)
SHORT_MARKS = word_set("i is we at on our will be me one good great okay sorry i'll we'll you're let where who got")
SHORTEST_TURN = 5
FEWEST_WORDS, WORDS_READ = 15, 400
LEAST_SHARE = 0.04


def is_english(line: Line) -> bool:
    """One turn. A few words in Latin letters are too few to tell, and are taken as English."""
    words = [word for word in line.words if word.isalpha() or "'" in word]
    if 2 * sum(map(str.isascii, words)) < len(words):
        return False
    return len(words) < SHORTEST_TURN or not (MARKS_OF_ENGLISH.isdisjoint(words) and SHORT_MARKS.isdisjoint(words))


def is_mostly_english(lines: Sequence[Line]) -> bool:
    """Speech in another language hides whether anything is absent."""
    return 4 * said_in(filter(is_english, lines)) >= 3 * said_in(lines)


def is_foreign(dialogue: Dialogue) -> bool:
    words = list(islice((word for line in dialogue.lines for word in line.words if not word.isdigit()), WORDS_READ))
    if len(words) < FEWEST_WORDS:
        return 2 * sum(map(str.isascii, words)) < len(words)
    return sum(word in MARKS_OF_ENGLISH for word in words) < LEAST_SHARE * len(words)
