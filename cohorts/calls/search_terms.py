"""Turns a transcript, or something to search for, into the words and terms by which the two are matched.

Stored calls hold the outcome, so a change here needs a migration that works it out for them again.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise
from operator import xor
from struct import unpack
from typing import NamedTuple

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


class WordTerms(NamedTuple):
    exact: int
    # The same as `exact` if the word is its own stem, which keeps most words to one term.
    stem: int
    as_second: int


def terms_of(words: Sequence[str]) -> list[int]:
    """What a call is indexed by: a number for each word, each stem and each pair of neighbours."""
    if not words:
        return []
    exact, stems, as_second = zip(*map(_terms, words), strict=True)
    return list({*exact, *stems, *map(xor, exact, as_second[1:])})


def phrase_terms(words: Sequence[str]) -> list[int]:
    """A call that holds the phrase has all of these."""
    pairs = [_terms(first).exact ^ _terms(second).as_second for first, second in pairwise(words)]
    return pairs or [_terms(words[0]).exact]


def form_terms(word: str) -> list[int]:
    """A call that holds any form of the word has one of these."""
    return list(_hashes(_stem(word))[:2])


@lru_cache(maxsize=50_000)
def _terms(word: str) -> WordTerms:
    (exact, _, as_second), stem = _hashes(word), _stem(word)
    return WordTerms(exact, exact if stem == word else _hashes(stem)[1], as_second)


def _hashes(word: str) -> tuple[int, int, int]:
    """For the word itself, as the stem of another, and as the second of a pair."""
    return unpack("<qqq", blake2b(word.encode(), digest_size=24).digest())


def _stem(word: str) -> str:
    word = word.replace("n't", "nt")
    is_english = len(word) <= LONGEST_STEMMED and word.isascii() and not word.isdecimal()
    return snowballstemmer.stemmer("english").stemWord(word) if is_english else word
