"""The tags that a call's text supports. Each needs plain evidence, since a false alarm costs more than a miss."""

import re
from collections.abc import Iterator
from itertools import pairwise

from cohorts.tags import SAID_NOT_DONE
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.naturalness import LEAKED_CODE
from scoring.judge.repetition import LOOP_LENGTH
from scoring.judge.text import quoted
from scoring.judge.verdicts import Tag

CANNOT_HEAR = re.compile(
    r"\b(?:(?:can'?t|cannot|couldn'?t|can barely|trouble) hear(?:ing)?|can you hear me|(?:breaking|broke) up"
    r"|(?:you|you're|keep) cut(?:ting)? out|speak up|bad (?:line|connection)"
    r"|did(?:n'?t| not) (?:quite )?(?:hear|catch) (?:that|you|what))\b|^hello\? hello\b"
)
CONFUSED = re.compile(
    r"\b(?:what do you mean|what does that mean|i (?:still )?(?:don'?t|do not) (?:understand|follow|get it)(?! why)"
    r"|i(?:'?m| am) (?:\w+ ){0,2}confused|not sure what you(?: mean|'re asking)"
    r"|(?:makes no|doesn'?t make) sense)\b|^huh\b"
)
DETECTS_AI = re.compile(
    r"\b(?:(?:are you|is this|am i (?:talking|speaking) (?:to|with)|you(?:'re| are| sound like)) (?:just |even )?"
    r"(?:an? )?(?:real person|real human|human|robot|bot|machine|computer|recording|ai|automated)"
    r"|(?:stupid|dumb) (?:robot|bot|machine))\b"
)
MISHEARD = re.compile(
    r"\b(?:not what i (?:said|asked|meant)|i did(?:n'?t| not) (?:say|ask)|you misunderstood|no,? i said)\b"
)
AGENT_LOST = re.compile(
    r"\b(?:i (?:do|did)(?:n'?t| not) (?:quite )?(?:understand|get that)|not sure what you mean|rephrase)\b"
)
OUT_OF_SCOPE = re.compile(
    r"\b(?:(?:can'?t|cannot|unable to|not able to) (?:help|assist) (?:you )?with|(?:can|able to) only (?:help|assist)"
    r"|only able to|(?:don'?t|do not) have (?:the ability|a way|the capability)|not something i can"
    r"|(?:outside|beyond) (?:of )?(?:my|what i)|we (?:don'?t|do not) (?:currently )?(?:offer|support))\b"
)
DISTRESS = re.compile(
    r"\b(?:passed away|(?:father|mother|dad|mom|husband|wife|son|daughter) (?:just )?died|funeral|lost my job"
    r"|in (?:a lot of|so much|terrible) pain|i(?:'m| am) (?:\w+ )?(?:scared|terrified|desperate|stranded))\b"
)
RUDE = re.compile(
    r"\b(?:shut up|stupid|idiot|not my (?:problem|job|fault)|i don't care|calm down|deal with it|you(?:'re| are) wrong"
    r"|(?:i already|like i) (?:told you|said)|listen to me|pay attention|figure it out|damn|fuck\w*|shit)\b"
)
EMPATHY = re.compile(
    r"\b(?:sorry|apolog\w+|i (?:\w+ )?understand|that (?:must|sounds)|i hear you|i know (?:this|that|how|it)"
    r"|my condolences|(?:appreciate|thanks? (?:you )?for) your patience|frustrating|i reali[sz]e)\b"
)
SPOKEN_TAGS = [
    ("HEARING_ISSUES", ("caller", "agent"), CANNOT_HEAR),
    ("USER_NOT_UNDERSTANDING", ("caller",), CONFUSED),
    ("USER_DETECTS_AI", ("caller",), DETECTS_AI),
    ("UNCLEAR_CONVERSATION", ("caller",), MISHEARD),
    ("ASSISTANT_REPLY_IMPROPER", ("agent",), RUDE),
]


def spoken_tags(evidence: Evidence) -> Iterator[Tag]:
    """Each belongs to the step of its last turn."""
    for line in evidence.lines:
        for name, roles, pattern in SPOKEN_TAGS:
            if line.turn.role in roles and (words := line.find(pattern)):
                yield Tag(tag=name, reason=f"The {line.turn.role} said {quoted(words)}.", turns=(line.number,))
    for claim in evidence.false_claims:
        yield Tag(tag=SAID_NOT_DONE, reason=claim.reason, turns=claim.turns)
    for mood in evidence.moods:
        if mood.annoyed_words:
            yield Tag(
                tag="USER_FRUSTRATED", reason=f"The caller said {quoted(mood.annoyed_words)}.", turns=(mood.turn,)
            )
    for repeat in evidence.repeats:
        if repeat.times >= LOOP_LENGTH:
            reason = f"The agent said {quoted(repeat.line.turn.text)} at least {LOOP_LENGTH} times."
            yield Tag(tag="ASSISTANT_IN_LOOP", reason=reason, turns=(repeat.previous_turn, repeat.line.number))
    yield from _agent_tags(evidence)
    yield from _reply_tags(evidence)


def _agent_tags(evidence: Evidence) -> Iterator[Tag]:
    lost = []
    for line in evidence.agent:
        if code := LEAKED_CODE.search(line.turn.text):
            reason = f"The agent spoke code or a placeholder: {quoted(code[0])}."
            yield Tag(tag="ASSISTANT_REPLY_IMPROPER", reason=reason, turns=(line.number,))
        if AGENT_LOST.search(line.plain):
            lost.append(line.number)
    for turns in pairwise(lost):
        yield Tag(tag="UNCLEAR_CONVERSATION", reason="The agent failed to understand more than once.", turns=turns)


def _reply_tags(evidence: Evidence) -> Iterator[Tag]:
    annoyed = {mood.turn: mood.annoyed_words for mood in evidence.moods}
    consoled = {evidence.exchange_of[line.number] for line in evidence.agent if EMPATHY.search(line.plain)}
    for prompt, reply in pairwise(line for line in evidence.lines if line.is_speech):
        if (prompt.turn.role, reply.turn.role) != ("caller", "agent"):
            continue
        turns = prompt.number, reply.number
        if (refusal := reply.find(OUT_OF_SCOPE)) and not AGENT_LOST.search(reply.plain):
            reason = f"The caller wanted something that the agent cannot do: it said {quoted(refusal)}."
            yield Tag(tag="USER_REQUESTING_FEATURE", reason=reason, turns=turns)
        upset = annoyed.get(prompt.number) or prompt.find(DISTRESS)
        if upset and evidence.exchange_of[reply.number] not in consoled:
            reason = f"The caller said {quoted(upset)}, and the reply did not acknowledge it."
            yield Tag(tag="ASSISTANT_LACKS_EMPATHY", reason=reason, turns=turns)
