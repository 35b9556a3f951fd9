"""Collects what a caller asked or requested, with or without punctuation."""

import re

from scoring.judge.dialogue import Dialogue, Line, Sentence
from scoring.judge.text import MARKER, shortened, word_set
from scoring.judge.verdicts import Question
from scoring.judge.vocabulary import terms

MAX_QUESTIONS = 20
QUESTION_LENGTH = 300

PREAMBLE = re.compile(
    r"(?:(?:hi|hello|hey|good (?:morning|afternoon|evening|day)|yes|yeah|yep|no|nope|ok|okay|oh|um+|uh+|er|well|so|and"
    r"|but|also|actually|alright|all right|great|perfect|sure|sorry|thanks|thank you|excuse me)(?: there)?\b[\s,.!:;\u2014-]*"
    r"|(?:my name is|my name's|this is) \w+(?: \w+)?(?:[,.!] *| (?=(?:and|i|can|could|how|what)\b)))+",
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
    r"\b(?:that(?:'?s| is| will be|'ll be| was) (?:all|it|everything)|(?:all|everything|what) i (?:need|want)"
    r"|how are you|(?:can|do) you hear|(?:are )?you (?:still )?there|repeat that|say that again|what do you mean"
    r"|are you (?:kidding|serious)|have a (?:good|great|nice)|(?:want|wanted|like) to (?:thank|say thank))"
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
    r"\b(?:(?:how|what) (?:\w+ )?(?:can|may|could) (?:i|we)|anything else|what brings|calling about|help you with)\b"
)
INTRODUCES = re.compile(r"(?:my (?:\w+ ){0,2}(?:name|number|id|code|email) is|this is|it'?s|i(?:'?m| am) \w+\W*$)")


def caller_questions(dialogue: Dialogue) -> tuple[Question, ...]:
    """In order of asking, at most one for a turn, so that a request and its rewording count once."""
    found: dict[frozenset[str], Question] = {}
    prompt: Line | None = None
    for line in dialogue.lines:
        if line.turn.role == "agent" and line.is_speech:
            prompt = line
        elif line.turn.role == "caller" and (request := _request(line, prompt, is_first=not found)):
            text = " ".join(_without_preamble(each.text) for each in request)
            meaning = frozenset().union(*(each.terms for each in request)) - EMPTY_TERMS
            found.setdefault(meaning, Question(text=shortened(text, QUESTION_LENGTH), turn=line.number))
            if len(found) == MAX_QUESTIONS:
                break
    return tuple(found.values())


def _request(line: Line, prompt: Line | None, *, is_first: bool) -> list[Sentence]:
    invited = prompt is None or bool(OPEN_INVITATION.search(prompt.plain))
    answering = not invited and prompt is not None and ("?" in prompt.plain or bool(ASKS.search(prompt.plain)))
    requests, remarks = [], []
    for sentence in line.sentences:
        core = _without_preamble(sentence.plain)
        if NO_REQUEST.search(core) or not terms(re.findall(r"[^\W\d_]{2,}", core)) - EMPTY_TERMS:
            continue
        asks = core.endswith("?") or ASKS.search(core)
        wants = WANTS.search(core) or COMMANDS.search(core)
        # "I'd like the ten o'clock" answers the agent's question; "I also need a receipt" does not.
        if asks or (
            wants and (is_first or not answering or re.search(r"\b(?:also|instead|speak|talk)\b", sentence.plain))
        ):
            requests.append(sentence)
        elif not INTRODUCES.match(core) or len(sentence.words) > 8:
            remarks.append(sentence)
    if requests:
        return requests[:2]
    # What a caller first says to "How can I help?" is their request, however it is put.
    return remarks[:2] if invited and is_first else []


def _without_preamble(text: str) -> str:
    text = MARKER.sub(" ", text).strip()
    preamble = PREAMBLE.match(text)
    return text[preamble.end() :] if preamble else text
