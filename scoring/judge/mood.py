"""The tone of each caller turn, from VADER's lexicon and from the phrases of an annoyed caller."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from scoring.judge.dialogue import Dialogue
from scoring.judge.text import word_set
from scoring.judge.verdicts import Sentiment

# On a service call these name the errand or answer a question, whatever they convey elsewhere.
BUSINESS_WORDS = word_set(
    """no yes yeah ok okay sure please help like want cancel cancels cancelled cancelling cancellation credit credits
    number pay paying charge charged charges lost lose miss missed missing delay delayed stop block blocked leave drop
    low lower free interest care support security safe save share benefit benefits emergency
    accident damage damaged pain sick ill fraud stolen debt forgot problem problems sorry worry worries well
    flu illness illnesses injury injured ache aches aching pains cancer infected dizzy fatigue numb
    gift friend friends pretty kind hope matter value special original join clear fine alright"""
)
ANNOYED = re.compile(
    r"\b(?:(?:already|just) (?:told|gave) you|i (?:already|just) said|how many times|(?:not|n't|never) listening"
    r"|(?:this|that|it)(?: is|'?s) (?:\w+ )?(?:ridiculous|absurd|unacceptable|outrageous|a joke|insane|nonsense)"
    r"|(?<!not )frustrat(?:ed|ing)|(?<!not )annoy(?:ed|ing)|fed up"
    r"|(?:sick|tired) of|wast(?:e|ing) (?:of )?(?:my )?time"
    r"|are you (?:kidding|serious|deaf|stupid|even)|you(?:'re| are) (?:not helping|no help)|useless|unhelpful"
    r"|for the (?:\w+d|last|fourth) time|what(?: is|'s) wrong with you|hurry up|forget it|thanks for nothing"
    r"|i(?:'m| am) (?:\w+ )?(?:angry|furious|upset|unhappy|not happy)|taking (?:so long|too long|forever)"
    r"|(?:you|you're|this|that's) (?:\w+ ){0,3}(?:stupid|idiot|dumb)"
    r"|(?:stupid|dumb) (?:computer|machine|\w*bot|system|thing)"
    r"|(?:you|this|that) sucks?|wtf|fuck\w*|bullshit|damn it|dammit|shut up)\b"
)
# VADER would read "no thank you" as thanks denied.
DECLINING = re.compile(r"^(?:no|nope)\b,?(?= thank| that| i\b| it\b)", re.IGNORECASE)
ANNOYED_TONE = -0.6
NEUTRAL_BAND = 0.2
LONGEST_READ = 50


@dataclass(frozen=True)
class Mood:
    turn: int
    tone: float
    annoyed_words: str


def caller_moods(dialogue: Dialogue) -> list[Mood]:
    """Tone runs from -1 to 1."""
    moods = []
    for line in dialogue.caller:
        if not line.words:
            continue
        read = [(_tone(sentence.text), ANNOYED.search(sentence.plain), sentence.text) for sentence in line.sentences]
        tone = max(-1.0, min(1.0, sum(tone for tone, _, _ in read)))
        annoyed = next((text for _, match, text in read if match), "")
        moods.append(Mood(line.number, min(tone, ANNOYED_TONE) if annoyed else tone, annoyed))
    return moods


def overall_tone(moods: list[Mood]) -> float:
    """The mean, pulled down by the worst turn: one outburst matters however long the call is."""
    tones = [mood.tone for mood in moods]
    return max(-1.0, sum(tones) / len(tones) + min(0.0, *tones) / 2) if tones else 0.0


def sentiment_of(moods: list[Mood]) -> Sentiment:
    tone = overall_tone(moods)
    return "negative" if tone < -NEUTRAL_BAND else "positive" if tone > NEUTRAL_BAND else "neutral"


@cache
def _analyzer() -> SentimentIntensityAnalyzer:
    analyzer = SentimentIntensityAnalyzer()
    analyzer.lexicon = {word: value for word, value in analyzer.lexicon.items() if word not in BUSINESS_WORDS}
    return analyzer


@lru_cache(maxsize=4096)
def _tone(sentence: str) -> float:
    # VADER's time grows with the square of a text's length.
    words = DECLINING.sub("", sentence.replace("\u2019", "'")).split()
    pieces = (" ".join(words[start : start + LONGEST_READ]) for start in range(0, len(words), LONGEST_READ))
    return sum(_analyzer().polarity_scores(piece)["compound"] for piece in pieces)
