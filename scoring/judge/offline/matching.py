"""Finding the library's check that means the same as a criterion. In doubt there is none."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from scoring.judge.offline.library import Check, checks
from scoring.judge.offline.vectors import SentenceModel
from scoring.judge.offline.wording import AGENT, ANY_NEGATION, CALLER, CONDITION, FRAME, Wording, read_wording
from scoring.judge.text import spoken_words, word_set
from scoring.judge.vocabulary import term

# Asking for a thing and giving it are about the same thing, so their meanings are too close to tell them apart.
ASKING = re.compile(r"(?:ask|request|collect|get|obtain|gather|[ie]nquir|finds? out|captur)(?:e|s|es|ed|ting|ing)?\b")
TELLING = re.compile(
    r"(?:tell|told|say|said|giv|gave|stat|provid|mention|inform|shar|disclos|let|reveal|announc|quot|notif(?:y|i)"
    r"|reads? out)(?:e|s|es|ed|ing)?\b"
)
LISTENER = re.compile(rf"\b(?:(?:to|with|from) )?(?:(?:the |a )?{CALLER}|the {AGENT})(?:'s)?\b(?: know\b)?")
IF_THE_CALLER = re.compile(
    rf"(?i)(?:if|when) (?:the|a) {CALLER} (?P<condition>.{{1,200}}?), (?P<demand>the {AGENT} .+)"
)
AND = re.compile(r",? and |, ")
OWN_VERB = re.compile(r"(?!his |its |this )\w+[^s\W]s \w")
# With these, the parts are alternatives or have an order, so that each being met is not enough.
QUALIFIED = re.compile(r"\b(?:or|then|before|first|between|until)\b")
# They mean little in speech, and much in a criterion.
SMALL_WORDS = word_set("whether when where who why many much else back next again further other another more")
# The mean of how alike two wordings are as sentences and word by word, and its lead over any other check's.
SAME_MEANING, MARGIN, BEYOND_DOUBT = 0.6, 0.03, 0.85
SAME_WORD, UNRELATED_WORD = 0.6, 0.3
MOST_PARTICULARS = 2


@dataclass(frozen=True)
class Match:
    """`particulars` are the stems of words that ask for more than the check knows, as "ticket" does of a price."""

    name: str
    forbids: bool
    particulars: frozenset[str]

    @property
    def check(self) -> Check:
        return checks()[self.name]


@dataclass(frozen=True)
class Gist:
    """A wording without its listener, and with one verb for all asking and one for all telling."""

    verb: str
    text: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class KnownWording:
    name: str
    opposite: bool
    gist: Gist
    meaning: np.ndarray
    words: np.ndarray


@lru_cache(maxsize=4096)
def matching_check(model: SentenceModel, wording: Wording) -> Match | None:
    gist = _gist(wording.behaviour)
    if wording.role != "agent" or not gist.words:
        return None
    meaning, words = model.meanings([gist.text])[0], model.meanings(gist.words)
    fitting = [known for known in _known_wordings(model) if _could_mean(wording, gist, known)]
    likeness = [(_likeness(gist, meaning, words, known), known) for known in fitting]
    ranked = sorted(likeness, key=lambda pair: -pair[0])
    if not ranked or ranked[0][0] < SAME_MEANING:
        return None
    near, best = ranked[0]
    if near < BEYOND_DOUBT and any(known.name != best.name and other > near - MARGIN for other, known in ranked):
        return None
    own = [known for known in _known_wordings(model) if known.name == best.name]
    explained = np.max([_word_likeness(gist, words, known).max(axis=1) for known in own], axis=0)
    left = [word for word, found in zip(gist.words, explained, strict=True) if found < SAME_WORD]
    if left and not _only_narrows(wording, gist, left, _word_likeness(gist, words, best)):
        return None
    return Match(best.name, wording.forbids != best.opposite, frozenset(term(word) or word for word in left))


def parts_of(wording: Wording) -> list[Wording]:
    """The several things that a criterion asks for, all to be met. Empty if it cannot be split so."""
    text = wording.behaviour
    is_plain = not (wording.forbids or wording.phrases or wording.is_conditional or QUALIFIED.search(text))
    if wording.role != "agent" or not is_plain:
        return []
    first, *rest = AND.split(text)
    verb = ASKING.match(first) or TELLING.match(first)
    # "Asks for the name and the address" has one verb for both.
    whole = [part if OWN_VERB.match(part) else f"{verb[0]} {part}" if verb else "" for part in rest]
    return [read_wording(part) for part in (first, *whole)] if rest and all(whole) else []


@lru_cache(maxsize=4096)
def matching_parts(model: SentenceModel, wording: Wording) -> tuple[tuple[Wording, Match], ...]:
    """For a criterion that asks for several things, a check for each. Empty unless every one has its own."""
    parts = parts_of(wording)
    found = [(part, match) for part in parts if (match := matching_check(model, part))]
    return tuple(found) if len({match.name for _, match in found}) == len(parts) else ()


@lru_cache(maxsize=4096)
def matching_condition(model: SentenceModel, wording: Wording) -> tuple[str, Wording] | None:
    """For "If the caller …, the agent …": the check on the caller's speech, and what is then asked of the agent."""
    if not (split := IF_THE_CALLER.match(wording.text)) or ANY_NEGATION.search(split["condition"]):
        return None
    known = {text: name for name, check in checks().items() for text in check.conditions}
    likeness = model.meanings(list(known)) @ model.meanings([split["condition"]])[0]
    if likeness.max() < BEYOND_DOUBT:
        return None
    return list(known.values())[likeness.argmax()], read_wording(split["demand"])


def _could_mean(wording: Wording, gist: Gist, known: KnownWording) -> bool:
    check = checks()[known.name]
    if check.other_sense and re.search(check.other_sense, gist.text):
        return False
    if check.harmful and wording.forbids == known.opposite:
        return False
    if bool(ANY_NEGATION.search(wording.behaviour)) != bool(ANY_NEGATION.search(known.gist.text)):
        return False
    if CONDITION.search(known.gist.text) and not (wording.is_conditional or CONDITION.search(gist.text)):
        return False
    if gist.verb == "asks" and known.gist.verb != "asks":
        return False
    return (gist.verb, known.gist.verb) != ("tells", "asks") and ("whether" in gist.words) <= (
        "whether" in known.gist.words
    )


def _only_narrows(wording: Wording, gist: Gist, left: list[str], alike: np.ndarray) -> bool:
    """Whether the words left over add a detail to all that the known wording says, and are no other demand."""
    has_all_of_it = alike.max(axis=0).min() >= SAME_WORD
    # "Ticket price" is a price, and "questions at a time" is no time.
    other_subject = gist.words[0] in left and not (gist.verb and " ".join(gist.words[:2]) in gist.text)
    joined = re.search(r"\b(?:or|and)\b", wording.behaviour)
    return bool(has_all_of_it and len(left) <= MOST_PARTICULARS and not other_subject and not joined)


def _likeness(gist: Gist, meaning: np.ndarray, words: np.ndarray, known: KnownWording) -> float:
    alike = np.clip((_word_likeness(gist, words, known) - UNRELATED_WORD) / (1 - UNRELATED_WORD), 0, 1)
    by_words = (alike.max(axis=0).mean() + alike.max(axis=1).mean()) / 2
    return float(meaning @ known.meaning + by_words) / 2


def _word_likeness(gist: Gist, words: np.ndarray, known: KnownWording) -> np.ndarray:
    same_stem = np.array([[term(word) == term(other) != "" for other in known.gist.words] for word in gist.words])
    return np.maximum(words @ known.words.T, same_stem)


def _gist(behaviour: str) -> Gist:
    text = " ".join(
        LISTENER.sub(" ", re.sub(r"^((?:ask|check)\w*(?: \w+){0,2}) if\b", r"\1 whether", behaviour)).split()
    )
    verb = "asks" if (said := ASKING.match(text)) else "tells" if (said := TELLING.match(text)) else ""
    rest = text[said.end() :] if said else text
    words = [word for word in spoken_words(rest) if (term(word) and term(word) not in FRAME) or word in SMALL_WORDS]
    return Gist(verb, verb + rest, tuple(dict.fromkeys(words)))


@lru_cache(maxsize=2)
def _known_wordings(model: SentenceModel) -> list[KnownWording]:
    rows = [
        (name, text in check.opposites, _gist(read_wording(text).behaviour))
        for name, check in checks().items()
        for text in (*check.wordings, *check.opposites)
    ]
    texts = list(dict.fromkeys(text for *_, gist in rows for text in (gist.text, *gist.words)))
    meanings = dict(zip(texts, model.stored_meanings(texts), strict=True))
    return [
        KnownWording(name, opposite, gist, meanings[gist.text], np.array([meanings[word] for word in gist.words]))
        for name, opposite, gist in rows
        if gist.words
    ]
