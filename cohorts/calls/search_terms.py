"""Turns a transcript, or something to search for, into the words and terms by which the two are matched.

Stored calls hold the outcome, so a change here needs a migration that works it out for them again.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from operator import xor
from struct import unpack

import snowballstemmer

TURN_BREAK = "|"
APOSTROPHES = "'\u2018\u2019\u02bc`"
# Thai, Lao, Tibetan, Burmese, Khmer, kana and Chinese characters have no spaces, and Korean joins endings to a word.
# Each of their characters is taken as a word, so that a longer stretch is a phrase.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
# Accents, and the vowel points of Hebrew and Arabic, which people often leave out.
OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
# Quotation marks, and the article in "l'hôtel". The one in "can't" stays.
LOOSE_APOSTROPHE = re.compile(r"'(?:(?!\w)|(?<!\w')|(?<=\b[cdjlmnst]')|(?<=qu')|(?<=ll'))")
LONGEST_STEMMED = 30


class Characters(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in APOSTROPHES:
            plain = "'"
        elif category[0] in "LMN":
            plain = f" {character} " if UNSPACED.match(character) else character
        else:
            plain = "" if category == "Cf" and character != "\u200b" else " "
        self[code] = plain
        return plain


CHARACTERS = Characters({0: TURN_BREAK})


def words_in(texts: Iterable[str]) -> list[str]:
    """Without case, accents or punctuation. `TURN_BREAK` stands between two texts, so no phrase spans them."""
    text = " \0 ".join(texts)
    if not text.isascii():
        text = unicodedata.normalize("NFC", OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text)))
    return LOOSE_APOSTROPHE.sub(" ", text.casefold().translate(CHARACTERS)).split()


def spaced(words: Sequence[str]) -> str:
    """A phrase is in a transcript exactly when this form of the one is part of this form of the other."""
    return f" {' '.join(words)} "


def terms_of(words: Sequence[str]) -> list[int]:
    """A number for each word's stem, and for each pair of neighbours. With the pairs, the index finds a phrase."""
    if not words:
        return []
    stems, as_first, as_second = zip(*map(_numbers, words), strict=True)
    return list({*stems, *map(xor, as_first, as_second[1:])})


@lru_cache(maxsize=50_000)
def _numbers(word: str) -> tuple[int, int, int]:
    stem = word.replace("n't", "nt")
    if len(stem) <= LONGEST_STEMMED and stem.isascii() and not stem.isdecimal():
        stem = snowballstemmer.stemmer("english").stemWord(stem)
    (for_stem,) = unpack("<q", blake2b(stem.encode(), digest_size=8).digest())
    return for_stem, *unpack("<qq", blake2b(word.encode(), digest_size=16).digest())
