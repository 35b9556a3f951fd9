"""Tells a voicemail greeting from a person, for the calls that no platform flagged."""

import re
from collections.abc import Sequence

from cohorts.calls.transcript import Turn

MOST_WORDS = 120
# A greeting has words of its own, such as "Hi, this is Tom", but nobody answers the agent after it.
MOST_WORDS_BESIDE = 14
MOST_WORDS_AFTER = 3
# The parts of a greeting. A person may say any one of them, but a recording says several.
PARTS = {
    "whose it is": (
        r"you(?:'ve| have)? reached|(?:voice ?mail|mailbox|answer ?phone|answering machine) (?:of|for|service)"
        r"|(?:to|is) (?:the |my |an? |\w+'s )(?:\w+ ){0,2}(?:voice ?mail|mailbox)|forwarded to"
        r"|(?:person|party|number|subscriber|customer) (?:that )?you(?:'re| are| have|'ve)? (?:call|dial|trying)"
        r"|buzón de voz|contestador|mailbox von|anrufbeantworter|verbunden mit|sur (?:la messagerie|le répondeur)"
        r"|caixa postal|segreteria telefonica|voicemail van"
    ),
    "nobody is there": (
        r"(?:can't|cannot|can not|unable to|not able to) (?:come to|get to|take|answer) (?:the|your|my) (?:phone|call)"
        r"|(?:not|n't) (?:\w+ )?(?:available|here|home|in the office)|unavailable|missed your call|away from (?:my|the)"
        r"|(?:office is|we are|we're) (?:\w+ )?closed|no (?:está|estoy) disponible|no pued[eo] (?:atender|contestar)"
        r"|nicht erreichbar|pas (?:disponible|joignable)|não (?:está disponível|posso atender)"
        r"|non è (?:\w+ ){0,2}(?:raggiungibile|disponibile)|niet bereikbaar"
    ),
    "leave a message": (
        r"(?<!\bi )(?<!\bi'll )(?<!\bto )(?<!\byou )(?<!\bjust )(?<!\bwe )(?<!n't )(?<!\bme )"
        r"(?:leave|record) (?:(?:me|us) )?(?:a|your) (?:\w+ )?(?:message|name)|dej[ae] (?:su|tu|un) mensaje"
        r"|hinterlass\w+ (?:\w+ ){0,6}nachricht|laisse[rz](?:-moi)? (?:un|votre) message"
        r"|deixe (?:a )?(?:sua|seu|uma) (?:mensagem|recado)|lascia\w* un messaggio|spreek (?:een|uw|je) bericht"
    ),
    "the tone": (
        r"(?:after|at|following) the (?:sound of the )?(?:tone|beep)|después de(?:l| la| oír la) (?:tono|señal)"
        r"|nach dem (?:signal|piep)?ton|après le (?:bip|signal)|após o sinal|dopo il (?:segnale|bip)"
        r"|na de (?:piep|toon)"
    ),
    "what comes next": (
        r"(?:i|we)(?:'ll| will) (?:get back to you|call you (?:right )?back|return your call)"
        r"|finished recording|re-?record|you may hang up|try (?:your call )?again later|satisfied with (?:the|your)"
    ),
    "a carrier's own words": (
        r"your call (?:has been|is being|was) forwarded to|please (?:leave|record) your message|reached the voice ?mail"
    ),
    "no room": r"(?:mailbox|voice ?mail(?: ?box)?) (?:that )?(?:is full|has not been set ?up)",
    "no messages": r"(?:cannot|can't) accept (?:any |new )?messages",
}
# Without one of these, "She's not here, I'll call you back" would be a greeting.
SAID_BY_RECORDINGS = {"whose it is", "leave a message", "the tone", "no room"}
PATTERNS = {part: re.compile(rf"\b(?:{pattern})") for part, pattern in PARTS.items()}


def reached_voicemail(turns: Sequence[Turn]) -> bool:
    """Whether all that the far end said is a recorded greeting."""
    heard = [turn.text.lower().replace("\u2019", "'") for turn in turns if turn.role != "agent" and turn.text]
    lengths = [len(words.split()) for words in heard]
    whole = " ".join(heard)
    if sum(lengths) > MOST_WORDS or "?" in whole.removeprefix("hello?"):
        return False
    parts = {part for part, pattern in PATTERNS.items() if pattern.search(whole)}
    if len(parts) < 2 or not parts & SAID_BY_RECORDINGS:
        return False
    recorded = [any(PATTERNS[part].search(words) for part in parts) for words in heard]
    last = max((index for index, is_part in enumerate(recorded) if is_part), default=len(heard))
    beside = sum(length for length, is_part in zip(lengths, recorded, strict=True) if not is_part)
    return beside <= MOST_WORDS_BESIDE and sum(lengths[last + 1 :]) <= MOST_WORDS_AFTER
