"""How a speaker does things without naming them: nobody greets by saying "I greet you"."""

import re
from functools import lru_cache

from scoring.judge.dialogue import Sentence
from scoring.judge.statements import Says
from scoring.judge.vocabulary import term

EMPATHY = re.compile(
    r"\b(?:sorry|apolog\w+|i (?:\w+ )?understand|that (?:must|sounds)|i hear you|i know (?:this|that|how|it)|my condolences"
    r"|(?:appreciate|thanks? (?:you )?for) your patience|frustrating|i realize|i realise)\b"
)
CUES = {
    "ask": r"\?|\b(?:(?:can|could|may|would|do|did|are|will) (?:you|i)|what(?:'?s| is)|which|please|i(?:'ll)? need|is there"
    r"|i(?:'d| would) like|i want|let me (?:speak|talk)|(?:get|give|transfer) me)\b",
    "offer": r"\b(?:would you (?:like|prefer)|(?:do )?you want|(?:i|we) (?:can|could|have)|(?:shall|should|can) i|how about"
    r"|you (?:can|could)|would \w+ (?:\w+ ){0,4}work|available)\b",
    "greet": r"\b(?:hello|hi|hey|good (?:morning|afternoon|evening)|thanks? (?:you )?for calling)\b",
    "introduce": r"\b(?:my name is|this is (?!a |an |the |not )|\w+ speaking|i(?:'m| am) (?:\w+, )?(?:your|the|an?) )",
    "goodbye": r"\b(?:have a (?:good|great|nice|lovely|wonderful|safe)|take care|see you)\b",
    "promise": r"\b(?:you(?:'ll| will) (?:\w+ )?(?:get|receive|be|have)|definitely|i assure|for sure)\b",
    "confirm": r"\b(?:(?:is that|that's|is this) (?:right|correct)|to be sure|double.check|make sure|read (?:that|it) back"
    r"|so that(?:'s| is)|i have (?:you|that|it))\b",
    "empathy": EMPATHY.pattern,
    "alternative": r"\b(?:another|different|other|how about|what about|or)\b",
    "available": r"\b(?:(?:i|we) have|openings?|free (?:on|at))\b",
    "price": r"[$€£]|\b(?:dollars?|euros?|pounds?|how much)\b",
    "time": r"\d:\d\d|\d ?[ap]\.?m\b|\b(?:[ap]\.?m|o'clock|noon|at (?:\d|two|three|four|five|six|seven|eight|nine|ten|eleven))\b",
    "date": r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|january|february|march|april|june|july|august"
    r"|september|october|november|december|\d+(?:st|nd|rd|th))\b",
    "name": r"\b(?:who(?:m)? am i (?:speaking|talking)|who(?:'s| is) calling)\b",
    "identity": r"\b(?:date of birth|(?:your|full|last) name|(?:account|member|policy|confirmation|customer|user) "
    r"(?:number|id|code)|last four|security question|pin|passcode)\b",
    "human": r"\b(?:(?:speak|talk) (?:to|with) (?:an? |the |your )?(?:\w+ )?(?:agent|someone|somebody|manager)|colleague)\b",
    "reason": r"\b(?:why|what brings|how (?:can|may) i (?:help|assist))\b",
}
PATTERNS = {term(word): re.compile(pattern) for word, pattern in CUES.items()}
FAILURE = term("fail")


def conveys(sentence: Sentence, wanted: str) -> bool:
    return wanted in sentence.terms or ((wanted in PATTERNS or wanted == FAILURE) and _is_cued(sentence, wanted))


@lru_cache(maxsize=16_384)
def _is_cued(sentence: Sentence, wanted: str) -> bool:
    if wanted == FAILURE:
        return is_refusal(sentence)
    return bool(PATTERNS[wanted].search(sentence.plain))


def is_refusal(sentence: Sentence) -> bool:
    return any(statement.says is Says.FAILED for statement in sentence.statements)
