"""Words, sentences and quotations, the same for every part of the judge."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
MARKER = re.compile(r"\[[^\[\]]{0,60}\]|<[^<>]{0,60}>")
SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\bDr\.)(?<!\bMr\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\bSt\.)(?<!\b[A-Z]\.)\s+|\n+")
APOSTROPHES = re.compile("[\u2018\u2019\u02bc`]")
# Scripts that are written without spaces, in which each character is taken as a word.
UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff])")
LONGEST_SENTENCE = 600
QUOTE_LENGTH = 140


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


BACKCHANNELS = word_set(
    "ah aha alright cool er erm got gotcha great hm hmm huh i it m mhm mm mmhmm oh ok okay right see sure uh uhhuh um "
    "wow yeah yep yes yup"
)


def folded(text: str) -> str:
    """Lower case, with one kind of apostrophe."""
    if text.isascii():
        return text.lower()
    return UNSPACED.sub(r" \1 ", APOSTROPHES.sub("'", unicodedata.normalize("NFKC", text).casefold()))


def spoken_words(text: str) -> list[str]:
    """Without markers such as [noise]."""
    return WORD.findall(MARKER.sub(" ", folded(text)))


def is_backchannel(words: list[str]) -> bool:
    """Noise, or a few words that only show that someone is listening."""
    return len(words) <= 3 and BACKCHANNELS.issuperset(words)


def sentences(text: str) -> Iterator[str]:
    """None is longer than LONGEST_SENTENCE, which bounds the work of every pattern that reads one."""
    for sentence in SENTENCE_BREAK.split(text):
        start = 0
        while len(sentence) - start > LONGEST_SENTENCE:
            space = sentence.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE)
            end = space if space > 0 else start + LONGEST_SENTENCE
            yield sentence[start:end].strip()
            start = end
        if rest := sentence[start:].strip():
            yield rest


def shortened(text: str, length: int = QUOTE_LENGTH) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + "…"


def quoted(text: str) -> str:
    return f"“{shortened(text).rstrip('.,;:')}”"


def listed(items: Iterable[str], joiner: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {joiner} {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def word_runs(words: Sequence[str], length: int) -> set[tuple[str, ...]]:
    """Every stretch of so many words. Two texts that share one are taken to quote each other."""
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}
