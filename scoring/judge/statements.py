"""What one sentence of the agent's says about an outcome: that a thing is done, found, on offer or impossible."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from scoring.judge.text import WORD, word_set
from scoring.judge.vocabulary import ACTION_TERMS, term


class Says(Enum):
    DONE = auto()
    FOUND = auto()
    FAILED = auto()
    OFFER = auto()


@dataclass(frozen=True)
class Statement:
    says: Says
    action: str = ""
    # "I've booked it" tells of a deed; "it is booked" may only describe a record.
    is_deed: bool = False
    by_agent: bool = False


DONE = (
    r"(?P<verb>booked|rebooked|reserved|scheduled|rescheduled|arranged|cancell?ed|voided|changed|updated|modified|moved"
    r"|switched|upgraded|downgraded|exchanged|refunded|reimbursed|credited|paid|charged|sent|resent|emailed|texted"
    r"|dispatched|shipped|transferred|escalated|forwarded|submitted|filed|registered|enrolled|created|placed|ordered"
    r"|purchased|added|assigned|applied|issued|removed|deleted|waived|unlocked|unblocked|blocked|locked|frozen"
    r"|suspended|deactivated|activated|reactivated|renewed|reset|replaced|confirmed|processed|completed?|finali[sz]ed"
    r"|done|made|set up|signed up)\b"
)
ADVERBS = r"(?:(?:now|just|already|also|all|both|successfully|officially|gone ahead and|went ahead and) ){0,3}"
AGENT_DID = re.compile(rf"\b(?:i|we)(?:'?ve| have)? {ADVERBS}(?:got you |have you )?{DONE}")
HAS_BEEN_DONE = re.compile(rf"(?:\bhas|\bhave|'s|'ve) {ADVERBS}been {ADVERBS}{DONE}")
IS_DONE = re.compile(rf"(?:\bis|\bare|'s|'re|\byoure|\bthats|\bwas|\bwere|\bhave you) {ADVERBS}{DONE}")
BARE_DONE = re.compile(rf"^(?:\w+ ){{0,4}}?{ADVERBS}{DONE}(?: successfully| for you)?\W*$|^successfully (?=\w+ed\b)")
BOOKED_IN_OTHER_WORDS = re.compile(
    r"(?:^booked|\b(?:you're|youre|you are) all set|\b(?:have|got|put) you down) (?:for|on|at) "
    r"(?:\w+day|tomorrow|next|the \d|\d)"
)
SUCCEEDED = re.compile(r"\b(?:(?:was|is|been) successful|went through|(?:you're|youre|you are) all set)\b")
FAILED = re.compile(
    r"\b(?:unfortunately|unable|unsuccessful|unavailable|impossible|fail(?:ed|s)|declined|denied|rejected|sold out"
    r"|fully booked|(?:already|all) (?:booked up|taken)|went wrong|an error|i'm afraid|can ?not|can'?t|could ?n[o']?t"
    r"|(?:not|n't|no longer) (?:be |been |currently )?(?:able|available|possible|allowed|permitted|eligible"
    r"|authori[sz]ed|successful|work|go through|find|found|booked|confirmed|an option|have (?:any|that|access))"
    r"|no (?:\w+ ){0,3}(?:available|availability|match\w*|results?|found|left|openings?)"
    r"|there (?:is|are) no|nothing (?:\w+ ){0,2}(?:available|found|match\w*))\b"
    r"|n't (?:be |been )?(?:able|available|possible|allowed|eligible|work|go through|find|an option"
    r"|have (?:any|access))\b"
)
NO_OUTCOME = re.compile(
    r"\b(?:understand|hear|catch|wait to|thank you enough|no (?:more|further)"
    r"|no (?:\w+ ){0,2}(?:fees?|charges?|costs?|penalty|need|problem))\b"
)
FOUND = re.compile(
    r"\b(?:found|located|(?:is|are) (?:\w+ )?available|(?:i|we) (?:do )?have (?:an?|some|two|three|\d+)"
    r"|there(?: is| are|'s) (?:an?|some|several|two|three|\d+)|here (?:is|are))\b"
)
OFFER = re.compile(
    r"\b(?:(?:should|shall|can|may) i (?:go ahead|proceed|book|reserve|schedule|cancel|change|submit|place|confirm)"
    r"|(?:like|want) (?:me )?to (?:go ahead|proceed|book|reserve|schedule|cancel|change|submit|place|confirm))\b"
)
HEDGE = re.compile(
    r"\b(?:if|once|when|after|before|until|unless|whether|as soon as|make sure|ensure|in case|so that|assuming)\b"
)
FUTURE = re.compile(r"\b(?:will|would|be)\b|'ll")
NEGATED = re.compile(r"\b(?:not|no|nothing|never|none|neither)\b|n't\b")
REPORTED = re.compile(
    r"\b(?:since|because|as|that \w+|which|see|shows?|showing|looks like|seems|appears"
    r"|said|mentioned|sorry|understand|hear|our|we|current\w*|right now|still)\b"
)
QUESTION_OPENING = re.compile(r"(?:and |so )?(?:is|are|was|were|has|have|do|does|did|what|which|who|how|why|where)\b")
CLAUSE_BREAK = re.compile(
    r"\b(?:but|however|although)\b|[;\u2014]|, (?=(?:is|would|do|can|should|shall|any\w+|so|sorry) )"
)
ACTION_OF = {"emailed": "send", "texted": "send", "resent": "send", "credited": "refund", "signed up": "submit"}
ANNOUNCED_AS_A_STATE = ("booked", "rebooked", "reserved", "rescheduled", "confirmed", "cancelled", "canceled")
BOOKINGS = word_set("appointment table meeting visit slot")
FIGURE_OF_SPEECH = re.compile(
    r"made (?:a mistake|an error|sure|a note)|moved on|changed my mind|placed (?:\w+ )?on hold"
    r"|booked (?:up|solid|out)"
    r"|(?:added|created|placed) (?:a note|up)|locked out"
    r"|confirmed (?:that|your (?!booking|reservation|appointment|order))"
    r"|(?:updated|changed) (?:my|our) |moved (?:to|from) (?!\w+day|\d|the \d|tomorrow)"
)
BY_SOMEONE_ELSE = re.compile(
    r" (?:to (?:depart|arrive|leave|land)|by (?:the|someone|another)|due to|because of|based)\b"
)
UNSPECIFIC = ("confirmed", "processed", "complete", "completed", "finalized", "finalised", "done", "made", "set up")


def read_statements(sentence: str) -> tuple[Statement, ...]:
    """`sentence` is in lower case."""
    found = (_read_clause(clause.strip(" ,*")) for clause in CLAUSE_BREAK.split(sentence))
    return tuple(statement for statement in found if statement)


def _read_clause(clause: str) -> Statement | None:
    if clause.endswith("?") or QUESTION_OPENING.match(clause):
        return Statement(Says.OFFER) if OFFER.search(clause) else None
    failed = FAILED.search(clause)
    if failed and not NO_OUTCOME.search(clause) and not HEDGE.search(clause, 0, failed.start()):
        return Statement(Says.FAILED)
    if done := _read_done(clause):
        return done
    if OFFER.search(clause):
        return Statement(Says.OFFER)
    found = FOUND.search(clause)
    return Statement(Says.FOUND) if found and _is_asserted(clause, found.start()) else None


def _read_done(clause: str) -> Statement | None:
    for pattern in (AGENT_DID, HAS_BEEN_DONE, IS_DONE):
        match = pattern.search(clause)
        if match and _is_asserted(clause, match.start()) and (statement := _read_claim(clause, match)):
            return statement
    if (match := BOOKED_IN_OTHER_WORDS.search(clause)) and _is_asserted(clause, match.start()):
        # Agents also say these while they read a booking back, before they make it.
        return Statement(Says.DONE, "book", is_deed="down" not in match[0])
    if (match := SUCCEEDED.search(clause) or BARE_DONE.search(clause)) and _is_asserted(clause, match.end()):
        verb = match.groupdict().get("verb") or "done"
        return Statement(Says.DONE, _action(verb, clause[: match.end()]))
    return None


def _read_claim(clause: str, match: re.Match[str]) -> Statement | None:
    verb, before, after = match["verb"], clause[: match.start()], clause[match.end() :]
    if FIGURE_OF_SPEECH.match(verb + after):
        return None
    if match.re is AGENT_DID:
        action = _action(verb, " ".join(after.split()[:4]))
        # An agent can confirm a name, or be done asking, just by talking.
        return Statement(Says.DONE, action, is_deed=True, by_agent=True) if action or verb == "processed" else None
    stressed = "successfully" in clause or " now " in match[0]
    if not stressed and (match[0].startswith(("was", "were")) or BY_SOMEONE_ELSE.match(after)):
        return None
    is_news = "already" not in match[0] and not REPORTED.search(before)
    if match.re is IS_DONE:
        is_news = is_news and verb in ANNOUNCED_AS_A_STATE
    return Statement(Says.DONE, _action(verb, before), is_deed=stressed or is_news)


def _is_asserted(clause: str, position: int) -> bool:
    before = re.sub(r"\bno (?:problem|worries)\b", "", clause[:position])
    return not HEDGE.search(before) and not NEGATED.search(before) and not FUTURE.search(before)


def _action(verb: str, subject: str) -> str:
    """In "your refund has been processed", the subject names the action."""
    if verb not in UNSPECIFIC:
        return ACTION_OF.get(verb) or term(verb)
    words = WORD.findall(subject)[-6:]
    named = [term(word) for word in words if term(word) in ACTION_TERMS]
    return named[-1] if named else "book" if BOOKINGS.intersection(words) else ""
