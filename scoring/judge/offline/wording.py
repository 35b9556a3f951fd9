"""Reads a criterion's wording: whom it is about, what it requires or forbids, and when it applies."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from scoring.judge.text import WORD, folded, sentences, word_set
from scoring.judge.vocabulary import ACTION_TERMS, term, terms

QUOTE = re.compile(
    r"\"([^\"]{1,500})\"|[“„]([^“”]{1,500})[”“\"]|«([^»]{1,500})»"
    r"|(?<![\w'\u2019])['\u2018]((?:[^'\u2018\u2019]|(?<=\w)['\u2019](?=\w)){1,500})['\u2019](?!\w)"
)
PLACEHOLDER = re.compile(r"\bqqq(\d+)\b")
CALLER = r"(?:caller|customer|user|client|patient|guest|member|prospect|lead)s?"
ABOUT_CALLER = re.compile(
    rf"(?:(?:did|does|do|was|is|has) )?(?:the |a )?(?:{CALLER}|they)\b(?!'| (?:name|id|identity|details|hears?|gets?|got"
    r"|receives?|(?:\w+ ){0,2}(?:is |was |be |been )?(?:told|given|asked (?:for their|if|whether)|greeted|informed|offered"
    r"|thanked|transferred|reminded|verified|warned))\b| (?:is|was|must be|should be) (?:never |not )?asked)"
)
AGENT = re.compile(r"\b(?:agent|assistant|bot|ai|rep|receptionist)\b")
FORBIDS = re.compile(r"\b(?:never|not|cannot|avoid\w*|refrain\w*|no|nothing)\b|n't\b")
FORBIDS_NEXT_PHRASE = re.compile(FORBIDS.pattern + r"|\b(?:without|instead of|rather than)\b")
OPENS_A_CLAUSE = re.compile(r"(?:never|avoids|\w+ not|\w+n't|is|the agent)\b")
LONGEST_ITEM = 5
LONGEST_CLAUSE = 600
LEADING_CONDITION = re.compile(
    r"(if|when|whenever|in case|unless|once) (.+?)(?:, (?:then )?| then | (?=the (?:agent|assistant|bot) ))(.+)"
)
TRAILING_CONDITION = re.compile(r"(.+?),? (if|when|whenever|in case|unless) (.+)")
# In "asks if there is anything else", what follows is the question, not a condition.
TAKES_A_QUESTION = re.compile(
    r"\b(?:ask|check|confirm|verif|see|tell|told|explain|say|said|state|determin|know|inform|find out|clarif)\w*"
    rf"(?: (?:with )?(?:the )?(?:{CALLER}|them))?$|^(?:pass|true|yes)(?:es)?$"
)
SPEECH_VERBS = terms(
    word_set(
        """ask offer tell give explain confirm collect promise greet introduce apologize thank answer read repeat
        acknowledge summarize summarise quote discuss use show express warn agree accept reveal identify check end"""
    )
)
VERBS = ACTION_TERMS | SPEECH_VERBS | {"find", "handle"}
DETERMINERS = word_set("a an the their your his her its any this that of for")
PREPOSITIONS = word_set("to for with from about on in at by of into during")
# Words for the speakers, or for doing a thing well, which a transcript has no reason to contain.
UNSPOKEN = terms(
    word_set(
        """agent assistant bot ai caller customer user client call conversation successfully correct correctly proper
        properly clear clearly suitable appropriate appropriately accurate accurately relevant right good necessary
        needed able manage make made sure ensure try attempt least start beginning politely explicitly promptly full
        never avoid refrain pass true take took two three several"""
    )
)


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
    before: "Demand | None" = None


@dataclass(frozen=True)
class Wording:
    demands: tuple[Demand, ...]
    condition: Demand | None = None
    unless: bool = False


@lru_cache(maxsize=2048)
def read_criterion(description: str) -> Wording:
    quotes: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        phrase = next(group for group in match.groups() if group)
        if not WORD.search(phrase):
            return " "
        quotes.append(phrase)
        return f" qqq{len(quotes) - 1} "

    parts = [" ".join(folded(each).split()).strip(" .?!") for each in sentences(QUOTE.sub(set_aside, description))]
    # Later sentences elaborate on the first, unless they quote a phrase.
    text = "; ".join([part for part in parts if PLACEHOLDER.search(part)] or parts[:1])
    word, condition = "", ""
    if leading := LEADING_CONDITION.fullmatch(text):
        word, condition, text = leading.groups()
    elif trailing := TRAILING_CONDITION.fullmatch(text):
        if re.fullmatch(r"(?:pass|true|yes)(?:es)?", trailing[1]):
            text = trailing[3]
        elif not TAKES_A_QUESTION.search(trailing[1]) and (not quotes or PLACEHOLDER.search(trailing[1])):
            text, word, condition = trailing.groups()
    demands = _quoted_demands(text, quotes) or _plain_demands(text)
    return Wording(demands, _condition(condition, quotes) if condition else None, unless=word == "unless")


def _condition(text: str, quotes: list[str]) -> Demand | None:
    demand = (_quoted_demands(text, quotes) or (_demand(text, _role(text)),))[0]
    if demand.forbidden and not demand.phrases:
        # "If no slot is available" waits for a failure; it does not hold merely because slots never came up.
        return Demand(text, topic=(("fail", "failure"),), core_size=1)
    return demand if demand.phrases or demand.topic or demand.verb in ACTION_TERMS else None


def _role(text: str) -> str:
    return "caller" if ABOUT_CALLER.match(text) else "agent"


def _quoted_demands(text: str, quotes: list[str]) -> tuple[Demand, ...]:
    pieces = PLACEHOLDER.split(text)
    demands: list[Demand] = []
    role = _role(text)
    for lead, index in zip(pieces[:-1:2], pieces[1::2], strict=True):
        if int(index) >= len(quotes):
            continue
        joiners, phrase = set(WORD.findall(lead)), quotes[int(index)]
        if (
            demands
            and joiners <= {"and", "or", "nor", "either", "says", "say"}
            and not ("says" in joiners and demands[-1].forbidden and "or" not in joiners)
        ):
            last = demands[-1]
            demands[-1] = replace(last, phrases=(*last.phrases, phrase), any_phrase=last.any_phrase or "or" in joiners)
            continue
        clause = re.split(r"\b(?:and|but)\b|;", lead)[-1].strip()
        role = "caller" if ABOUT_CALLER.match(clause) else "agent" if AGENT.search(clause) else role
        forbidden = bool(FORBIDS_NEXT_PHRASE.search(clause)) and not re.search(r"\b(?:forget|fail|omit|skip)", clause)
        # "Never ends a call without saying ..." requires the phrase.
        forbidden = forbidden and not ("without" in clause and FORBIDS.search(clause))
        any_phrase = bool(re.search(r"\b(?:(?:one|any) of|such as|for example|e\.g)", clause))
        demands.append(Demand(text, role, forbidden, (phrase,), any_phrase))
    return tuple(demands)


def _plain_demands(text: str) -> tuple[Demand, ...]:
    """Each clause is a demand, and so is each item in "asks for the name, the date and the time"."""
    role = _role(text)
    demands: list[Demand] = []
    for piece in re.split(r",? (?:and|but) (?:then )?|, (?:then )?|; ", text):
        demand = _ordered_demand(piece, role)
        words = WORD.findall(piece)
        is_clause = len(words) > 1 and (term(words[0]) in VERBS or OPENS_A_CLAUSE.match(piece))
        if not demands or is_clause:
            demands.append(demand)
        elif demands[-1].verb in SPEECH_VERBS and demands[-1].topic and demand.topic and len(words) <= LONGEST_ITEM:
            demands.append(replace(demand, verb=demands[-1].verb, forbidden=demands[-1].forbidden))
        else:
            demands[-1] = _ordered_demand(f"{demands[-1].text} and {piece}"[:LONGEST_CLAUSE], role)
    return tuple(demands)


def _ordered_demand(text: str, role: str) -> Demand:
    first, joiner, second = [*re.split(r" (before|without|until) ", text, maxsplit=1), "", ""][:3]
    demand = _demand(first, role)
    if joiner and demand.forbidden:
        # "Never books without confirming" is "confirms before booking", on calls that book.
        return replace(_demand(second, role), before=replace(demand, forbidden=False), text=second)
    return replace(demand, before=_demand(second, role)) if joiner == "before" else demand


def _demand(text: str, role: str) -> Demand:
    words = WORD.findall(text)
    position = _verb_position(words)
    lead = words[:position] if position is not None else words[:5]
    verb = term(words[position]) if position is not None else ""
    rest = words
    if position is not None:
        has_subject = AGENT.search(" ".join(lead)) or role == "caller" or words[0] in ("did", "does")
        rest = words[position + 1 :] if has_subject else lead + words[position + 1 :]
    topic: dict[str, str] = {}
    core_size = 0
    for word in rest:
        if word in PREPOSITIONS and topic:
            core_size = core_size or len(topic)
        elif term(word) and term(word) not in UNSPOKEN and not word.endswith("fully"):
            topic.setdefault(term(word), word)
    forbidden = bool(FORBIDS.search(" ".join(lead)))
    return Demand(text, role, forbidden, verb=verb, topic=tuple(topic.items()), core_size=core_size or len(topic))


def _verb_position(words: list[str]) -> int | None:
    """The first known verb that is not used as a noun; in "booking confirmed", the participle."""
    candidates = [
        position
        for position, word in enumerate(words)
        if term(word) in VERBS
        and not word.endswith(("tion", "ment", "tions", "ments"))
        and not (position and (words[position - 1] in DETERMINERS or words[position - 1].endswith("'s")))
    ]
    if (
        len(candidates) > 1
        and candidates[0] == 0
        and words[candidates[1]].endswith("ed")
        and not words[0].endswith("s")
    ):
        return candidates[1]
    return candidates[0] if candidates else None
