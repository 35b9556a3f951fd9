"""The stretches of a turn that are compared with examples. In a long sentence, the part that matters is drowned out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from scoring.judge.dialogue import Line, Sentence
from scoring.judge.statements import HEDGE, NEGATED
from scoring.judge.text import spoken_words
from scoring.judge.vocabulary import term

SHORT_SENTENCE = 7
# A model reads only so much at once, so speech with no punctuation is also cut at even steps.
LONG_SENTENCE, WINDOW = 40, 24
ALIGNMENTS, RUN_ON, FEWEST_WORDS = 2, 4, 4
PAUSE = re.compile(r"[,;:\u2014]$")
CAPITALISED = r"(?:(?:Mrs?|Ms|Dr)\. )?(?!I\b)[A-Z][a-z][\w'-]*(?: (?!I\b)[A-Z][\w'-]*)*"
ADDRESSEE = re.compile(rf"(?:,|(?<=^Hi)|(?<=^Hello)) {CAPITALISED}(?=[,.!?]|$)")
NAME = re.compile(rf"(?<=\s)(?<!\ba )(?<!\ban ){CAPITALISED}")


def nameless(text: str) -> str:
    """Without whoever is addressed, and with one name for all others: a new name is most of what the model hears."""
    return NAME.sub("Alex", ADDRESSEE.sub("", text))


class Passages:
    """Each sentence, and the stretches of a longer one that line up with an example's words."""

    def __init__(self, examples: Sequence[str]) -> None:
        self._places: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        for example in examples:
            words = spoken_words(example)
            for place, pair in enumerate(pairwise(map(_key, words))):
                self._places[pair].append((place, len(words)))
        self._of_sentence = lru_cache(512)(lambda sentence: list(self._passages(sentence)))

    def of(self, line: Line) -> list[str]:
        return list(dict.fromkeys(text for each in line.sentences if each.words for text in self._of_sentence(each)))

    def _passages(self, sentence: Sentence) -> Iterator[str]:
        said = sentence.text.split()
        if len(said) <= LONG_SENTENCE:
            yield sentence.text
        else:
            yield from (" ".join(said[at : at + WINDOW]) for at in range(0, len(said) - WINDOW // 2, WINDOW // 2))
        if len(said) > SHORT_SENTENCE:
            for start, end in self._aligned([_key("".join(spoken_words(word)[:1])) for word in said]):
                # A "not" or an "if" earlier in the clause belongs to the stretch.
                pauses = [at + 1 for at in range(start) if PAUSE.search(said[at])]
                opening = max([*pauses, start - SHORT_SENTENCE, 0])
                lead = " ".join(said[opening:start]).lower()
                # A clause that ends soon is read to its end.
                ends = (at + 1 for at in range(end - 1, min(end + RUN_ON, len(said))) if PAUSE.search(said[at]))
                end = next(ends, end if end + RUN_ON < len(said) else len(said))
                words = said[opening if NEGATED.search(lead) or HEDGE.search(lead) else start : end]
                if len(words) >= FEWEST_WORDS:
                    yield " ".join(words).rstrip(",;:")

    def _aligned(self, words: list[str]) -> list[tuple[int, int]]:
        """Where an example would lie if it were laid over the words that it shares with the sentence."""
        votes: Counter[tuple[int, int]] = Counter()
        for at, pair in enumerate(pairwise(words)):
            for place, length in self._places.get(pair, ()):
                votes[max(0, at - place), at - place + length] += 1 + any(map(term, pair))
        return [span for span, count in votes.most_common(ALIGNMENTS) if count > 1]


def _key(word: str) -> str:
    return term(word) or word
