"""Reads a criterion's wording: what it requires or forbids, which choices it leaves, and when it applies."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from scoring.judge.offline.demands import (
    ABOUT_CALLER,
    AGENT,
    CALLER,
    FORBIDS,
    SPEECH_VERBS,
    Demand,
    is_verb,
    read_clause,
    read_demand,
    role_of,
)
from scoring.judge.text import WORD, folded, sentences
from scoring.judge.vocabulary import ACTION_TERMS

QUOTE = re.compile(
    r"\"([^\"]{1,500})\"|[“„]([^“”]{1,500})[”“\"]|«([^»]{1,500})»"
    r"|(?<![\w'\u2019])['\u2018]((?:[^'\u2018\u2019]|(?<=\w)['\u2019](?=\w)){1,500})['\u2019](?!\w)"
)
PLACEHOLDER = re.compile(r"\bqqq(\d+)\b")
# Words that are addressed to a grader, as in "Mark as failed if ..." and "Check whether ...".
TO_THE_GRADER = re.compile(
    r"(?:please )?(?:(?:(?:mark|score|rate|count|return|answer|this|the call|the criterion)(?: \w+){0,3} )?"
    r"(?:pass(?:es|ed)?|true|yes|met|success(?:ful)?|(?P<fails>fail(?:s|ed|ure)?|false|unsuccessful))"
    r" (?:only )?(?:if|when)"
    r"|(?:evaluate|determine|assess|judge)s? (?:whether|if|that)"
    r"|(?:check|verify|confirm|see)s? (?:whether|if|that)(?= (?:the )?(?:agent|assistant|bot|ai)\b)"
    r"|(?:ensure|make sure)(?: that)?|whether) "
)
# Stock phrases of rubrics, each as the one word that the vocabulary and the cues know it by.
BUSINESS = r"(?:company|business|practice|clinic|brand|store|firm|bank|restaurant|organi[sz]ation)"
IDIOMS = {
    rf"{BUSINESS}(?:'s)? name|name of the {BUSINESS}": "company",
    r"(?:its|(?:its|their|his|her) own|the agent's) name": "introduction",
    r"(?<=self) by name|(?<=selves) by name|for (?:the|any) inconvenience|for (?:calling|their time)": "",
    r"how long|time frame|timeline|wait(?:ing)? time": "timeframe",
    r"eta|arrival window|estimated (?:time of )?arrival(?: time)?": "timeframe",
    r"next steps?|what happens next|what to expect": "followup",
    r"(?:opening|business|office|store|operating) (?:hours|times)|hours of operation": "hours",
    r"call[ -]back(?! number)": "callback",
    r"(?:phone|contact|call[ -]?back) number": "phone",
    r"e-?mail address": "email",
    r"date of birth": "birthdate",
    r"time slots?": "times",
    r"(?:reason|purpose) (?:for|of) (?:the|their) call|reason for calling|call's purpose": "reason",
    r"(?<=ask )why|(?<=asks )why": "reason",
    r"(?:they are |it is )?(?:speaking|talking) (?:to|with) the (?:right|correct) (?:person|party)": "identity",
    rf"authenticate[sd]? the \w+|identif(?:y|ies|ied) the {CALLER}(?!')": "verifies identity",
    r"(?:look|pull)(?:s|ed)? up": "finds",
    r"hand(?:s|ed)? (?:off|over)": "transfers",
    r"sets? up(?= (?:an?|the) (?:\w+ )?(?:appointment|meeting|demo|call|callback|visit|consultation))": "schedules",
    r"(?:ends?|ended) up with": "gets",
    r"prior to": "before",
    r"at the (?:very )?(?:end|start|beginning)(?: of the (?:call|conversation))?$": "",
    r"(?:address(?:es|ed)?|calls?) the \w+ by (?:their )?name|uses? the \w+'s name": "personalizes",
    r"\w+ (?:got|gets?) what they (?:wanted|needed|called for|asked for)": "problem was resolved",
    r"(?<=finds )available|(?<=for )available": "",
    r"lets? the \w+ know": "tells",
    r"identif(?:y|ies|ied) (?:itself|themselves|himself|herself)": "introduces itself",
    r"(?:opens?|starts?|begins?) (?:the call )?with a greeting": "greets",
    r"(?:performs?|completes?|does) (?:\w+ )?verification": "verifies identity",
    r"(?:is|was) authenticated": "identity verified",
    r"qualif(?:y|ies|ied)(?: the \w+)? on|screens? for|checks? for": "asks about",
    r"(?<=it is )not (?:a )?(?:human|(?:real )?person)": "an ai",
    r"either|follow-up(?= \w)": "",
    # "Books what the caller asked for" names no subject that the call must mention.
    rf"(?:what|whatever|that|which|as) (?:the {CALLER}|they) (?:ask|request|want|need|call)\w*(?: for| about)?$": "",
}
FORBIDS_NEXT_PHRASE = re.compile(FORBIDS.pattern + r"|\b(?:without|instead of|rather than)\b")
OPENS_A_CLAUSE = re.compile(r"(?:never|avoids|\w+ not|\w+n't|is|the agent)\b")
LONGEST_ITEM = 5
LONGEST_CLAUSE = 600
LEADING_CONDITION = re.compile(
    r"(if|when|whenever|in case|unless|once|for(?! (?:every|each|all) call)) (.+?)"
    r"(?:, (?:then )?| then | (?=the (?:agent|assistant|bot) ))(.+)"
)
TRAILING_CONDITION = re.compile(r"(.+?),? (if|when|whenever|in case|unless) (.+)")
# In "asks if there is anything else", what follows is the question, not a condition.
TAKES_A_QUESTION = re.compile(
    r"\b(?:ask|check|confirm|verif|see|tell|told|explain|say|said|state|determin|know|inform|find out|clarif)\w*"
    rf"(?: (?:with )?(?:the )?(?:{CALLER}|them))?$"
)
VERBS_SHARING_AN_OBJECT = re.compile(r"\b((?:\w+, ){0,4}\w+),? or (\w+)\b")


@dataclass(frozen=True)
class Wording:
    """It is met when every demand of any one choice is."""

    text: str
    choices: tuple[tuple[Demand, ...], ...]
    condition: Demand | None = None
    unless: bool = False
    describes_failure: bool = False

    @property
    def is_quoted(self) -> bool:
        return bool(self.choices[0][0].phrases)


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
    whole = "; ".join([part for part in parts if PLACEHOLDER.search(part)] or parts[:1])
    framing = TO_THE_GRADER.match(whole)
    whole = whole[framing.end() :] if framing else whole
    word, condition, text = _split_condition(_without_idioms(whole), has_quotes=bool(quotes))
    quoted = _quoted_demands(text, quotes)
    return Wording(
        text="" if quoted else whole,
        choices=(quoted,) if quoted else _choices(text),
        condition=_condition(condition, quotes) if condition else None,
        unless=word == "unless",
        describes_failure=bool(framing and framing["fails"]),
    )


def _without_idioms(text: str) -> str:
    for idiom, word in IDIOMS.items():
        text = re.sub(rf"\b(?:{idiom})\b", word, text)
    return " ".join(text.split())


def _split_condition(text: str, *, has_quotes: bool) -> tuple[str, str, str]:
    """The conjunction, the condition and the rest."""
    if leading := LEADING_CONDITION.fullmatch(text):
        return leading[1], leading[2], leading[3]
    trailing = TRAILING_CONDITION.fullmatch(text)
    if trailing and not TAKES_A_QUESTION.search(trailing[1]) and (not has_quotes or PLACEHOLDER.search(trailing[1])):
        return trailing[2], trailing[3], trailing[1]
    return "", "", text


def _condition(text: str, quotes: list[str]) -> Demand | None:
    demand = (_quoted_demands(text, quotes) or (read_demand(text, role_of(text)),))[0]
    if demand.forbidden and not demand.phrases and demand.role == "agent":
        # "If no slot is available" waits for a failure; it does not hold merely because slots never came up.
        return Demand(text, topic=(("fail", "failure"),), core_size=1)
    return demand if demand.phrases or demand.topic or demand.verb in ACTION_TERMS else None


def _quoted_demands(text: str, quotes: list[str]) -> tuple[Demand, ...]:
    pieces = PLACEHOLDER.split(text)
    demands: list[Demand] = []
    role = role_of(text)
    for lead, index in zip(pieces[:-1:2], pieces[1::2], strict=True):
        if int(index) >= len(quotes):
            continue
        joiners, phrase = set(WORD.findall(lead)), quotes[int(index)]
        if (
            demands
            and joiners <= {"and", "or", "nor", "says", "say"}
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


def _choices(text: str) -> tuple[tuple[Demand, ...], ...]:
    role = role_of(text)
    choices = [_demands(each, role) for each in _alternatives(text)]
    if choices[0][0].forbidden and len(choices) > 1:
        # "Never quotes a price or offers a discount" forbids both.
        return ((*choices[0], *(replace(each, forbidden=True) for choice in choices[1:] for each in choice)),)
    return tuple(choices)


def _alternatives(text: str) -> list[str]:
    """Both "books or cancels the visit" and "books the visit or offers a callback" give two clauses."""
    for match in VERBS_SHARING_AN_OBJECT.finditer(text):
        verbs = [*match[1].split(", "), match[2]]
        opening = text[: match.start()]
        if all(map(is_verb, verbs)) and not read_demand(opening, "agent").verb and not opening.endswith(("a ", "the ")):
            return [f"{opening}{verb}{text[match.end() :]}" for verb in verbs]
    clauses: list[str] = []
    for piece in re.split(r",? or ", text):
        if clauses and not _starts_with_a_verb(piece):
            clauses[-1] += f" or {piece}"
        else:
            clauses.append(piece)
    return clauses


def _starts_with_a_verb(piece: str) -> bool:
    """Not "order number", where a word that could be a verb is a noun."""
    words = WORD.findall(piece)
    if len(words) < 2 or not is_verb(words[0]):
        return False
    return words[0].endswith(("s", "ed")) or words[1] not in ("number", "id", "code", "date", "status", "method")


def _demands(text: str, role: str) -> tuple[Demand, ...]:
    """Each clause is a demand, and so is each item in "asks for the name, the date and the time"."""
    demands: list[Demand] = []
    is_a_choice = " or " in text and " and " not in text
    for piece in [text] if is_a_choice else re.split(r",? (?:and|but) (?:then )?|, (?:then )?|; ", text):
        demand = read_clause(piece, role)
        last = demands[-1] if demands else None
        if last is None or _starts_with_a_verb(piece) or OPENS_A_CLAUSE.match(piece):
            demands.append(demand)
        elif last.verb in SPEECH_VERBS and last.topic and demand.topic and len(piece.split()) <= LONGEST_ITEM:
            item = read_clause(f"agent asks {piece}", role)
            demands.append(replace(item, text=piece, verb=last.verb, forbidden=last.forbidden))
        else:
            demands[-1] = read_clause(f"{last.text} and {piece}"[:LONGEST_CLAUSE], role)
    return tuple(demands)
