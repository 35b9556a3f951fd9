"""Collects what a caller asked or requested, with or without punctuation."""

import re
from itertools import groupby

from scoring.judge.dialogue import Dialogue, Line, Sentence
from scoring.judge.text import MARKER, shortened, spoken_words, word_set
from scoring.judge.verdicts import Question
from scoring.judge.vocabulary import terms

MAX_QUESTIONS = 20
QUESTION_LENGTH = 300

# Greetings and exclamations, however they are drawn out. They ask for nothing.
SMALL_TALK = (
    r"hi+(?:ya)?|h[aeu]ll?o+|he+y+a?|(?:a?y)o+|oi+|howdy|greetings|g'?day|ahoy|aloha|hola|ciao|bonjour|salut|namaste"
    r"|shalom|salaam|buen[oa]s?(?: d[ií]as| tardes| noches)?|guten (?:tag|morgen|abend)|(?:wh?a[sz]+|s)up"
    r"|good (?:morning|afternoon|evening|day)|ye+s+|y[ae]+h*|y[eu]p|no+|nope|nah|o+k+(?:ay|ey)?|o+h+|a+h+a?|u+[hm]+|hm+"
    r"|e+[hr]+m?|w[oh]+(?:w|ah?)|(?:wh)?oo+ps|ugh+|argh+|gosh|geez|jeez|damn|shit|fuck|(?:h[ae]){2,}h?|h[ae]h|lol|cheers"
)
ADDRESS = r"dude|man|bro|mate|buddy|guys|folks|sir|ma'?am|madam"
IS_SMALL_TALK = re.compile(f"{SMALL_TALK}|{ADDRESS}")
PREAMBLE = re.compile(
    rf"(?:(?:(?:{SMALL_TALK})(?![\w'-])|(?:{ADDRESS})(?=[,.!]|$| (?:i|can)\b)|well|so|and"
    r"|but|also|actually|alright|all right|great|perfect|sure|sorry|thanks|thank you|excuse me)(?: there)?"
    r"\b[\s,.!:;\u2014-]*"
    r"|(?:my name(?: is|'s)?|this is) \w+(?: \w+)??(?: here| speaking)?"
    r"(?:[,.!] *|$| (?=(?:and|i|can|could|how|what)\b))"
    r"|i(?:'m| am) (?-i:[A-Z])\w+(?: (?-i:[A-Z])\w+)?(?:, *| (?=and )))+",
    re.IGNORECASE,
)
ASKS = re.compile(
    r"^(?:what|when|where|which|who|whose|why|how)(?:'?s)?\b(?! (?:i|we|a) )"
    r"|^(?:can|could|would|will|do|does|did|is|are|am|was|were|should|may|have|has) "
    r"(?:i|you|we|it|there|my|the|this|that|they|your|a|an|any\w*|some\w*)\b"
    r"|\b(?:(?:can|could|would|will) you|(?:can|could|may) (?:i|we)|how (?:do|can|much|many|long)|is there|do you)\b"
)
WANTS = re.compile(
    r"\b(?:(?:i|we)(?:'?d| would|'?m| am|'re| are| was| were|'ll| will)? (?:(?:also|just|really|still|actually|only) )?"
    r"(?:like|love|need(?:ed|ing)?|want(?:ed|ing)?|wanna|wish|have to|require|looking|trying|hoping|wondering|calling"
    r"|interested)|calling (?:about|to|because|regarding)|help me|tell me|let me (?:know|speak|talk))\b"
)
COMMANDS = re.compile(
    r"^(?:please |just |kindly )?(?:book|reserve|schedule|reschedule|cancel|change|update|move|add|remove|send|give|get"
    r"|find|check|show|transfer|connect|put|make|set|reset|pay|order|refund|open|close|call|help|explain|look|need"
    r"|speak|talk|switch|upgrade|search|unlock) \w"
)
NO_REQUEST = re.compile(
    r"\b(?:that(?:'?s| is| will be|'ll be| was) (?:all|it|everything)\b"
    r"|(?:that'?s|that is) (?:just |exactly )?what i|(?:all|everything) i (?:needed|wanted)"
    r"|never ?mind\W*$|how are you|(?:can|do) you hear|are you (?:still )?there|repeat that|say that again"
    r"|what do you mean|what(?:'?s| is) (?:up|good)\W*$|how(?:'?s| is) (?:it going|your day|everything)|how you doing"
    r"|any(?:one|body) (?:there|here|home)|is this (?:thing )?(?:on|working)\W*$|^\W*(?:test(?:ing)?\W*)+[\d\W]*$"
    r"|are you (?:kidding|serious)|have a (?:good|great|nice) (?:day|one|night|evening|weekend)"
    r"|(?:want|wanted|like) to (?:thank|say thank))"
)
EMPTY_TERMS = terms(
    word_set(
        """hi hello hey good morning afternoon evening day today thanks thank bye goodbye great perfect fine sure right
        alright correct nope yep sorry help need want wanted wanna like love question ask call calling know tell hoping
        wondering possible proceed ahead confirm mean think sounds work pardon huh hmm moment second wait able way
        look try make see use take give check"""
    )
)
OPEN_INVITATION = re.compile(
    r"\b(?:(?:how|what) (?:\w+ )?(?:can|may|could) (?:i|we)|anything else|what brings|calling about"
    r"|help you with|what(?:'s| is| seems to be) (?:going on|the (?:problem|issue|trouble|matter)))\b"
)
INTRODUCES = re.compile(r"\bmy (?:\w+ ){0,2}(?:name|number|id|code|email) is\b|^(?:this is|it'?s|i(?:'?m| am)) \w+\W*$")
PLEASANTRY = re.compile(r"\b(?:thanks?|bye|goodbye|(?:nice|good) to|wrong number)\b")
OPEN_QUESTION = re.compile(r"\b(?:what|when|where|which|who|why|how)\b")
POINTS_BACK = re.compile(
    r"\b(?:it|them|those|one\W*$|(?:that|this)(?! (?:\w+day|week|month|morning|afternoon|evening)))(?!\w)"
)
NEW_SUBJECT = re.compile(r"\b(?:also|instead|speak|talk|another thing|as well)\b")


def caller_questions(dialogue: Dialogue) -> tuple[Question, ...]:
    """In order of asking, at most one for a turn, so that a request and its rewording count once."""
    found: dict[frozenset[str], Question] = {}
    prompt: Line | None = None
    for role, run in groupby((line for line in dialogue.lines if line.is_speech), key=lambda line: line.turn.role):
        lines = list(run)
        if role == "agent":
            prompt = lines[-1]
        elif role == "caller":
            for line, request in _requests(lines, prompt, is_first=not found):
                text = shortened(" ".join(_without_preamble(each.text) for each in request), QUESTION_LENGTH)
                found.setdefault(frozenset().union(*map(_meaning, request)), Question(text=text, turn=line.number))
        if len(found) >= MAX_QUESTIONS:
            break
    return tuple(found.values())[:MAX_QUESTIONS]


def _requests(lines: list[Line], prompt: Line | None, *, is_first: bool) -> list[tuple[Line, list[Sentence]]]:
    """`lines` is all that the caller said before the agent spoke again."""
    invited = prompt is None or bool(OPEN_INVITATION.search(prompt.plain))
    answering = not invited and prompt is not None and ("?" in prompt.plain or bool(ASKS.search(prompt.plain)))
    requests: list[tuple[Line, list[Sentence]]] = []
    remarks = []
    for line in lines:
        usable = [each for each in line.sentences if not NO_REQUEST.search(each.plain)]
        asked = [each for each in usable if _is_request(each, answering=answering, is_first=is_first)][:2]
        stated = [each for each in usable if each not in asked and _is_remark(each)][:2]
        if asked and is_first and not requests and sum(len(_meaning(each)) for each in asked) <= 1:
            # "I lost my card. What do I do?" needs both sentences.
            asked = [each for each in usable if each in asked or each in stated[:1]]
        requests += [(line, asked)] if asked else []
        remarks += [(line, stated)] if stated else []
    # What a caller first says to "How can I help?" is their request, however it is put.
    return requests or (remarks[-1:] if invited and is_first else [])


def _is_request(sentence: Sentence, *, answering: bool, is_first: bool) -> bool:
    core = _without_preamble(sentence.plain)
    asks = core.endswith("?") or bool(ASKS.search(core))
    if not asks and not WANTS.search(core) and not COMMANDS.search(core):
        return False
    meaning = _meaning(sentence)
    if is_first:
        return bool(meaning) or (not answering and len(sentence.words) > 2 and bool(OPEN_QUESTION.search(core)))
    # "Can you check that again?" means nothing away from its call.
    if len(meaning) < (3 if POINTS_BACK.search(core) else 1):
        return False
    # "I'd like the ten o'clock" answers the agent's question; "I also need a receipt" does not.
    return asks or not answering or bool(NEW_SUBJECT.search(sentence.plain))


def _is_remark(sentence: Sentence) -> bool:
    core = _without_preamble(sentence.plain)
    is_pleasantry = PLEASANTRY.search(sentence.plain) and len(sentence.words) <= 8
    is_introduction = INTRODUCES.search(core) and len(sentence.words) <= 8
    return bool(_meaning(sentence)) and not is_pleasantry and not is_introduction


def _meaning(sentence: Sentence) -> frozenset[str]:
    words = spoken_words(_without_preamble(sentence.plain))
    return terms(word for word in words if word[:2].isalpha() and not IS_SMALL_TALK.fullmatch(word)) - EMPTY_TERMS


def _without_preamble(text: str) -> str:
    text = MARKER.sub(" ", text).strip()
    preamble = PREAMBLE.match(text)
    return text[preamble.end() :] if preamble else text
