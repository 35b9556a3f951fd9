"""Reads one clause of a criterion: who must do what, or must not."""

import re
from dataclasses import dataclass, replace

from scoring.judge.text import WORD, word_set
from scoring.judge.vocabulary import ACTION_TERMS, term, terms

CALLER = r"(?:caller|customer|user|client|patient|guest|member|prospect|lead|candidate|borrower|tenant)s?"
ABOUT_CALLER = re.compile(
    rf"(?:(?:did|does|do|was|is|has) )?(?:the |a )?(?:{CALLER}|they)\b"
    r"(?!'| (?:name|id|identity|details|verification|hears?|gets?|got|receive[sd]?"
    r"|(?:\w+ ){0,2}(?:is |was |be |been )?(?:told|given|asked (?:for their|if|whether)|greeted|informed|offered"
    r"|thanked|transferred|reminded|verified|authenticated|warned|booked|refunded|charged))\b"
    r"| (?:is|was|must be|should be) (?:never |not )?asked)"
)
THE_CALLER = re.compile(rf"\bthe {CALLER}\b(?! (?:id|number|portal))(?:'s?)?|\b{CALLER}(?:'s?|(?= identity))")
AGENT = re.compile(r"\b(?:agent|assistant|bot|ai|rep|receptionist)\b")
FORBIDS = re.compile(r"\b(?:never|not|cannot|avoid\w*|refrain\w*|no|nothing)\b|n't\b")
TRIES = re.compile(r"\b(?:tr(?:y|ies|ied)|attempt\w*) to\b")
SPEECH_VERBS = terms(
    word_set(
        """ask offer tell give explain confirm collect promise greet introduce apologize thank answer read repeat
        acknowledge summarize summarise quote discuss use show express warn agree accept reveal identify check end
        claim admit report understand understood"""
    )
)
# These say no more than that the agent saw to a thing.
DOING_VERBS = terms(word_set("handle resolve solve fix complete finish fulfill fulfil open host guide"))
VERBS = ACTION_TERMS | SPEECH_VERBS | DOING_VERBS | {"find"}
# In "takes a payment" and "completes the booking", the noun names the action.
LIGHT_VERBS = terms(word_set("process complete finish finalize finalise secure receive confirm end result new"))
DETERMINERS = word_set("a an the their your his her its any this that of for")
ENDS_THE_CORE = word_set("to for with from about on in at by of into during that which who")
# Words for the speakers, or for doing a thing well, which a transcript has no reason to contain.
UNSPOKEN = terms(
    word_set(
        """agent assistant bot ai caller customer user client call conversation successful correct correctly proper
        properly clear clearly suitable appropriate appropriately accurate accurately relevant right good necessary
        needed able manage make made sure ensure try attempt least start beginning politely explicitly promptly
        never avoid refrain pass true take took two three several tell give warmly briefly specific exact expected
        preferred desired want explicit"""
    )
)
# Last in a phrase, these only classify it: an agent explains "the cancellation policy" without saying "policy".
CLASSIFIERS = word_set(
    """policy policies details information info options process procedure notice statement question questions terms
    steps instructions requirements talk speak"""
)
ACTION_NOUNS = {each: each for each in ACTION_TERMS} | {"appointment": "book"}


@dataclass(frozen=True)
class Demand:
    """One thing that must happen, or must not."""

    text: str
    role: str = "agent"
    forbidden: bool = False
    phrases: tuple[str, ...] = ()
    any_phrase: bool = False
    verb: str = ""
    # Each term with the criterion's own word for it, those before any preposition first.
    topic: tuple[tuple[str, str], ...] = ()
    core_size: int = 0
    trying_is_enough: bool = False
    before: "Demand | None" = None

    @property
    def terms(self) -> frozenset[str]:
        return frozenset(each for each, _ in self.topic)


def role_of(text: str) -> str:
    return "caller" if ABOUT_CALLER.match(text) else "agent"


def read_clause(text: str, role: str) -> Demand:
    """A demand, and what it must come before."""
    first, joiner, second = [*re.split(r" (before|without|until) ", text, maxsplit=1), "", ""][:3]
    demand = read_demand(first, role)
    if not joiner:
        return demand
    other = read_demand(second, role)
    if demand.forbidden:
        # "Never books without confirming" is "confirms before booking", on calls that book.
        return replace(other, before=replace(demand, forbidden=False))
    return replace(demand, before=other) if joiner == "before" else demand


def read_demand(text: str, role: str) -> Demand:
    words = WORD.findall(THE_CALLER.sub("the caller", text))
    position = _verb_position(words)
    lead, verb, rest = words[:5], "", words
    if position is not None:
        lead, verb = words[:position], term(words[position])
        has_subject = AGENT.search(" ".join(lead)) or role == "caller" or words[0] in ("did", "does")
        rest = words[position + 1 :] if has_subject else lead + words[position + 1 :]
    topic, core_size = _topic([word for word in rest if not verb or term(word) != verb])
    # A booking's details are confirmed by reading them back, not by making it.
    if role == "agent" and CLASSIFIERS.isdisjoint(words) and (noun := _action_noun(verb, list(topic)[:core_size])):
        verb = ACTION_NOUNS[noun]
        topic, core_size = _topic([word for word in rest if term(word) != noun and term(word) not in LIGHT_VERBS])
    verb = "handle" if verb in DOING_VERBS else verb
    return Demand(
        text,
        role,
        forbidden=bool(FORBIDS.search(" ".join(lead))),
        verb=verb,
        topic=tuple(topic.items()),
        core_size=core_size,
        trying_is_enough=bool(TRIES.search(text)),
    )


def _topic(words: list[str]) -> tuple[dict[str, str], int]:
    topic: dict[str, str] = {}
    core_size = 0
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in ENDS_THE_CORE and topic:
            core_size = core_size or len(topic)
        elif word in CLASSIFIERS and topic and not term(following):
            continue
        elif term(word) and term(word) not in UNSPOKEN and not word.endswith("fully"):
            topic.setdefault(term(word), word)
    return topic, core_size or len(topic)


def _action_noun(verb: str, core: list[str]) -> str:
    """The last word of "completes the room booking", but none of "confirms the booking time"."""
    named = [each for each in core if each not in LIGHT_VERBS]
    return named[-1] if named and named[-1] in ACTION_NOUNS and (not verb or verb in LIGHT_VERBS) else ""


def is_verb(word: str) -> bool:
    return term(word) in VERBS and (word.startswith("mention") or not re.search(r"(?:tion|ment)s?$", word))


def _verb_position(words: list[str]) -> int | None:
    """The first known verb that is not used as a noun; in "booking confirmed", the participle."""
    candidates = [
        position
        for position, word in enumerate(words)
        if is_verb(word)
        and not (position and (words[position - 1] in DETERMINERS or words[position - 1].endswith("'s")))
    ]
    if len(candidates) > 1 and not words[candidates[0]].endswith(("s", "ed")):
        first, second = candidates[:2]
        is_participle = words[second].endswith(("ed", "given", "sent")) and DETERMINERS.isdisjoint(words[first:second])
        if is_participle and not AGENT.search(" ".join(words[:first])):
            return second
    return candidates[0] if candidates else None
