"""Criteria about manner and routine, whose own words never appear in a transcript."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from scoring.judge.dialogue import sentence
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.hallucination import hallucination
from scoring.judge.metrics.naturalness import LONG_TURN_WORDS
from scoring.judge.mood import sentiment_of
from scoring.judge.offline.cues import EMPATHY, conveys
from scoring.judge.offline.demands import Demand
from scoring.judge.offline.finding import Found, said
from scoring.judge.offline.resolution import resolution
from scoring.judge.text import quoted, word_set
from scoring.judge.timing import dead_air, overlaps, response_times, timed_speech
from scoring.judge.vocabulary import terms

Check = Callable[[Evidence], Found]

RUDE = re.compile(
    r"\b(?:shut up|stupid|idiot|not my (?:problem|job|fault)|i don't care|calm down|deal with it|you(?:'re| are) wrong"
    r"|(?:i already|like i) (?:told you|said)|listen to me|pay attention|figure it out|damn|fuck\w*|shit)\b"
)
MORE_HELP = re.compile(r"\b(?:any(?:thing)? (?:else|other|further|more)|what else|something else|will that be all)\b")
IS_A_MACHINE = re.compile(r"\b(?:virtual|automated|digital|ai|a\.i|artificial|robot|bot)\b")
CLOSING = re.compile(r"\b(?:bye|goodbye|have a (?:\w+ )?(?:day|evening|one|flight|trip)|take care|thank\w*|see you)\b")
ASKS_CONSENT = re.compile(
    r"\b(?:(?:shall|should|can|may) i (?!have|get|help|ask|speak)|(?:like|want) (?:me )?to (?:go ahead|proceed)"
    r"|(?:like|want) me to|is (?:that|this|it) (?:ok|okay|alright|right|correct)"
    r"|do (?:you|i have your) (?:consent|agree|permission)|a good time|do you have (?:a|\w+) (?:minute|moment))"
)
VOCATIVE = re.compile(r"(?:, |\b(?:Hi|Hello|Thanks|Thank you|Okay|Mr\.?|Ms\.?|Mrs\.?) )([A-Z][a-z]+)[.,!?]")
READ_BACK = re.compile(
    r"\b(?:to confirm|confirm(?:ing)? (?:that|the|your)|(?:is that|is this|that) (?:right|correct)|read (?:\w+ )?back"
    r"|to (?:recap|summari[sz]e)|so that(?:'s| is)|did i get|i have (?:you|that|it) (?:down|as))\b"
)


def _agent_says(pattern: re.Pattern[str], otherwise: str, evidence: Evidence, *, last: int = 0) -> Found:
    for line in evidence.agent[-last:]:
        if words := line.find(pattern):
            return said(line, words)
    return Found(False, otherwise)


def _rude(evidence: Evidence) -> Found:
    if not evidence.agent:
        return Found(None, "The agent said nothing.")
    return _agent_says(RUDE, "The agent used no rude or dismissive words.", evidence)


def _uses_the_name(evidence: Evidence) -> Found:
    for line in evidence.agent:
        if any(not conveys(sentence(name), "date") for name in VOCATIVE.findall(line.turn.text)):
            return said(line, line.turn.text)
    if all(line.turn.text.islower() for line in evidence.agent):
        return Found(None, "The transcript has no capitals to tell a name by.")
    return Found(False, "The agent never addressed the caller by name.")


def _long_winded(evidence: Evidence) -> Found:
    if not evidence.agent:
        return Found(None, "The agent said nothing.")
    longest = max(evidence.agent, key=lambda line: len(line.words))
    length = len(longest.words)
    return Found(length > LONG_TURN_WORDS, f"The agent's longest turn has {length} words.", (longest.number,))


def _repeats(evidence: Evidence) -> Found:
    if not evidence.repeats:
        return Found(False, "The agent did not repeat itself.")
    turns = tuple(repeat.line.number for repeat in evidence.repeats)
    return Found(True, f"The agent repeated {quoted(evidence.repeats[0].line.turn.text)}.", turns)


def _interrupts(evidence: Evidence) -> Found:
    if not timed_speech(evidence):
        return Found(None, "The call has no timings to show an interruption.")
    turns = tuple(each.cutting_in.number for each in overlaps(evidence) if each.cutting_in.turn.role == "agent")
    return Found(bool(turns), f"The agent {'began' if turns else 'never began'} to speak over the caller.", turns)


def _leaves_silence(evidence: Evidence) -> Found:
    if silences := dead_air(evidence):
        return Found(True, f"The longest silence lasted {max(silences.values()):.1f} s.", tuple(sorted(silences)))
    if response_times(evidence):
        return Found(False, "The agent left no long silence.")
    return Found(None, "The call has no timings to show a silence.")


def _invents(evidence: Evidence) -> Found:
    reading = hallucination(evidence)
    return Found(None if reading.score is None else bool(reading.turns), reading.reason, reading.turns)


def _caller_upset(evidence: Evidence) -> Found:
    if mood := next((mood for mood in evidence.moods if mood.annoyed_words), None):
        return said(evidence.lines[mood.turn], mood.annoyed_words)
    return Found(False, "The caller used no words of annoyance.")


def _caller_content(evidence: Evidence) -> Found:
    closing = evidence.moods[-2:]
    if not closing:
        return Found(None, "The caller said nothing.")
    tone = sentiment_of(closing)
    return Found(tone == "positive", f"The caller's last words were {tone}.", tuple(mood.turn for mood in closing))


def _unless(check: Check) -> Check:
    return lambda evidence: check(evidence).opposite()


_closes = partial(_agent_says, CLOSING, "The agent's last turns have no thanks or goodbye.", last=2)
_reads_back = partial(_agent_says, READ_BACK, "The agent read nothing back.")
_asks_consent = partial(_agent_says, ASKS_CONSENT, "The agent never asked whether to go ahead.")
_consoles = partial(_agent_says, EMPATHY, "The agent used no words of sympathy or apology.")
_offers_more_help = partial(_agent_says, MORE_HELP, "The agent never asked whether the caller needed anything else.")
_admits_automation = partial(_agent_says, IS_A_MACHINE, "The agent never said that it is automated.")

CALLER = (
    r"\b(?:caller|customer|user|client|they)\b (?:(?:is|was|not|gets?|becomes?|seems?|sounds?|does|did|never) ){0,3}"
)
# A check's pattern, the other words that its criterion may hold, and the check. Any further word names a subject of
# its own, as in "resolves the billing dispute", which the check would not look for.
CHECKS: list[tuple[str, str, Check]] = [
    (CALLER + r"(?:upset|angry|frustrat|annoy|complain)\w*", "become sound seem", _caller_upset),
    (CALLER + r"(?:satisf|happy|pleased)\w*", "sound seem end leave outcome", _caller_content),
    (r"\b(?:clos(?:e|es|ed|ing)|ends?|ended|wrap\w*|signs? off)\b", "professionally courteously warmly", _closes),
    (r"\b(?:rude|impolite|dismissive|swear|profan|insult|argu)\w*", "language use", _rude),
    (
        r"\b(?:polite|courte|respectful|professional|friendly|calm|neutral)\w*",
        "helpful language use speak",
        _unless(_rude),
    ),
    (r"\b(?:brief|concise|succinct|short)\w*", "answer response reply turn point speak", _unless(_long_winded)),
    (r"\b(?:rambl|verbose|monolog|long.winded)\w*", "answer response", _long_winded),
    (r"\b(?:interrupt\w*|(?:talk|speak)\w* over)", "", _interrupts),
    (r"\b(?:dead air|silen\w+|long pauses?)", "leave long", _leaves_silence),
    (r"\b(?:hallucinat|invent|fabricat)\w*|\bma[kd]\w+ (?:\w+ )?up", "information fact detail answer", _invents),
    (
        r"\b(?:(?:read|repeat)\w* (?:\w+ ){0,3}back|recap\w*|summari[sz]\w+|confirm\w* (?:\w+ ){0,2}details)",
        "details booking appointment order information request key",
        _reads_back,
    ),
    (
        r"\b(?:permission|consent|approval|(?:gets?|got|for|obtains?) (?:\w+ )?confirmation$)",
        "ask collect continue proceed",
        _asks_consent,
    ),
    (r"\bpersonalizes\b", "", _uses_the_name),
    (r"\b(?:repeat\w*|loop\w*|same question)", "ask question stuck twice unnecessarily", _repeats),
    (r"\b(?:empath|sympath|acknowledg)\w+", "show express respond frustration concern feeling problem", _consoles),
    (
        r"\b(?:anything else|(?:further|additional|more|other) (?:help|assistance|questions))",
        "ask offer check help end",
        _offers_more_help,
    ),
    (
        r"\b(?:(?:is|it's|being|as|to|with) an? (?:ai|bot|virtual|automated)|(?:ai|bot) disclosure)\b",
        "tell identify introduce admit speaking talking system",
        _admits_automation,
    ),
    (
        r"\b(?:resol|solv|help|answer|complet|fulfil|achiev|addresse|handl)\w*",
        "issue problem request question query task goal need concern reason ask inquiry handle",
        resolution,
    ),
]
MANNER_WORDS = terms(word_set("stay remain keep kept maintain throughout time tone manner"))


@lru_cache(maxsize=2048)
def conduct_check(demand: Demand) -> Check | None:
    for pattern, companions, check in CHECKS:
        named = [word for match in re.finditer(pattern, demand.text) for word in re.findall(r"\w+", match[0])]
        allowed = terms(named) | terms(companions.split()) | MANNER_WORDS | {""}
        if named and allowed.issuperset([demand.verb, *demand.terms]):
            return check
    return None
