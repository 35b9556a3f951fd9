"""How a speaker does things without naming them: nobody greets by saying "I greet you"."""

import re
from functools import lru_cache

from scoring.judge.dialogue import Sentence
from scoring.judge.statements import Says
from scoring.judge.vocabulary import term

EMPATHY = re.compile(
    r"\b(?:sorry|apolog\w+|i (?:\w+ )?understand|that (?:must|sounds)|i hear you|i know (?:this|that|how|it)"
    r"|my condolences|(?:appreciate|thanks? (?:you )?for) your patience|frustrating|i reali[sz]e)\b"
)
HOUR = r"(?:\d|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
# A capitalised word, where the transcript has capitals, is a name.
NAME = r"(?-i:[A-Z][a-z]+)"
CUES = {
    "ask": r"\?|\b(?:(?:can|could|may|would|do|did|are|will|have) (?:you|i)|what(?:'?s| is)|which|please|is there"
    r"|i(?:'ll)? need|i(?:'d| would) like|i want|let me (?:speak|talk)|(?:get|give|transfer) me)\b",
    "offer": r"\b(?:would you (?:like|prefer|be interested)|(?:do )?you want|(?:i|we) (?:can|could|have)|how about"
    r"|(?:shall|should|can) i|you (?:can|could)|would \w+ (?:\w+ ){0,4}work|available)\b",
    "greet": r"\b(?:hello|hi|hey|good (?:morning|afternoon|evening)|thanks? (?:you )?for calling)\b",
    "introduce": r"\b(?:my name(?: is|'s)|this is (?!(?:a|an|the|not)\b)|\w+ speaking"
    rf"|i(?:'m| am) (?:(?:\w+,? )?(?:your|the|an?) |{NAME})|(?:it's|speaking with) {NAME})",
    "company": r"\b(?:(?:thanks?|thank you) for calling \w|you(?:'ve| have) reached|welcome to|on behalf of"
    r"|calling from)"
    rf"|\b(?:(?:this is|my name is) \w+|i'm {NAME}),? (?:\w+ ){{0,3}}(?:from|with|at) \w",
    "goodbye": r"\b(?:have a (?:good|great|nice|lovely|wonderful|safe)|take care|see you)\b",
    "promise": r"\b(?:you(?:'ll| will) (?:\w+ )?(?:get|receive|be|have)|definitely|i assure|for sure)\b",
    "confirm": r"\b(?:(?:is that|that's|is this) (?:right|correct)|to be sure|double.check|make sure"
    r"|read (?:that|it) back|so that(?:'s| is)|i have (?:you|that|it))\b",
    "empathy": EMPATHY.pattern,
    "alternative": r"\b(?:another|different|other|how about|what about|or)\b",
    "available": r"\b(?:(?:i|we) have|openings?|free (?:on|at))\b",
    "price": r"[$€£]|\b(?:dollars?|euros?|pounds?|how much|free of charge|no charge)\b",
    "discount": r"(?:%|\bpercent|\bdollars|\d) off\b",
    "time": rf"\d:\d\d|\d ?[ap]\.?m\b|\b(?:[ap]\.?m|o'clock|noon|at {HOUR}\d?)\b",
    "date": r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|january|february|march|april|june|july|august"
    r"|september|october|november|december|\d+(?:st|nd|rd|th)|(?:what|which) day)\b",
    "day": r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|today|\d+(?:st|nd|rd|th))\b",
    "timeframe": r"\b(?:how long|(?:in|within|takes?|about|up to) (?:[\w-]+ ){1,5}(?:minute|hour|day|week|month)s?"
    r"|by (?:\w+day|tomorrow|the end of)|how soon|when (?:are|do|would) you|between \w+ and \w+)\b",
    "hours": r"\b(?:open|opens|close|closes|closed) (?:\w+ ){0,3}(?:at|from|until|till|on|between)\b",
    "followup": r"\b(?:next step|you(?:'ll| will| should) (?:\w+ )?(?:get|receive|hear|see)|should arrive"
    r"|(?:'ll|will) (?:\w+ )?(?:send|call|contact|email|text|arrive|be in touch|follow up|reach out|get back))\b",
    "interested": r"\b(?:sounds (?:good|great)|tell me more|i(?:'d| would) (?:like|love)|let's do|sign me up)\b",
    "callback": r"\b(?:call(?:s|ing)? (?:you |me )?back|(?:return|give you) (?:your|a) call|get back to you)\b",
    "name": r"\b(?:who(?:m)? am i (?:speaking|talking)|who(?:'s| is) calling)\b",
    "phone": r"\b(?:(?:best|good|contact|callback) number|number (?:to|we can|i can) (?:reach|call|text))\b",
    "identity": r"\b(?:date of birth|(?:your|full|last) name|last four|security question|pin|passcode"
    r"|(?:account|member|policy|confirmation|customer|user) (?:number|id|code)"
    r"|(?:may|can|am) i (?:please )?speak(?:ing)? (?:with|to))\b",
    "human": r"\b(?:(?:speak|talk) (?:to|with) (?:an? |the |your )?(?:\w+ )?(?:agent|someone|somebody|manager)"
    r"|colleague)\b",
    "reason": r"\b(?:why|what brings|how (?:can|may) i (?:help|assist)|what can i (?:do|help)"
    r"|calling (?:about|to|because|regarding))\b",
}
PATTERNS = {term(word): re.compile(pattern, re.IGNORECASE) for word, pattern in CUES.items()}
FAILURE = term("fail")


def conveys(sentence: Sentence, wanted: str) -> bool:
    return wanted in sentence.terms or ((wanted in PATTERNS or wanted == FAILURE) and _is_cued(sentence, wanted))


@lru_cache(maxsize=16_384)
def _is_cued(sentence: Sentence, wanted: str) -> bool:
    if wanted == FAILURE:
        return is_refusal(sentence)
    return bool(PATTERNS[wanted].search(sentence.text.replace("\u2019", "'")))


def is_refusal(sentence: Sentence) -> bool:
    return any(statement.says is Says.FAILED for statement in sentence.statements)
