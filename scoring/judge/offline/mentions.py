"""Looks for a thing that one side had to say."""

import re
from dataclasses import replace

from scoring.judge.dialogue import Line, Sentence
from scoring.judge.evidence import Evidence
from scoring.judge.offline.cues import conveys, is_refusal
from scoring.judge.offline.demands import ACTION_NOUNS, Demand
from scoring.judge.offline.finding import Found, said
from scoring.judge.statements import NEGATED
from scoring.judge.text import listed, quoted
from scoring.judge.vocabulary import terms

# The verb itself must show in the speech. For other verbs, such as "mentions", saying the thing is doing it.
AUDIBLE_VERBS = terms(["ask", "offer", "promise", "greet", "introduce", "apologize", "thank"])
AGREEING_VERBS = terms(["confirm", "agree", "accept"])
READING_VERBS = terms(["confirm", "read", "repeat"])
READS_BACK = re.compile(r"\bback\b")
# Said as a value, whose subject is understood: "That's ninety dollars" gives the price of what was asked about.
VALUES = terms(["time", "date", "day", "price", "timeframe", "reason"])
# A "technician visit" or a "train ticket" is known by its first word.
UNITS_OF_SERVICE = terms(["visit", "stay", "session", "ticket", "seat", "room", "trip", "spot"])
DECLINES = re.compile(r"(?:no|nope|not|i (?:don't|do not|won't|can't|refuse)|i'd rather not|why)\b")
AGREES = re.compile(r"(?:\w+,? )?(?:yes|yeah|yep|sure|ok|okay|correct|right|fine|perfect|great|works|please|sounds)\b")
DISOWNS = re.compile(r"\b(?:i(?:'?m| am)|we(?:'re| are)) (?:not|no longer)\b|n't (?:want|need)\b|^not\b")


def look_for_words(demand: Demand, lines: list[Line], evidence: Evidence) -> Found:
    """Looks for one turn that holds most of the criterion's terms."""
    topic = dict(demand.topic)
    needs_verb = demand.verb in AUDIBLE_VERBS or not topic
    needs_verb |= demand.verb in READING_VERBS and bool(READS_BACK.search(demand.text))
    if demand.verb == "introduce":
        topic.pop("name", None)
    audible = "confirm" if demand.verb in READING_VERBS else demand.verb
    wants_a_denial = bool(NEGATED.search(demand.text)) and not demand.forbidden
    has_choices = " or " in demand.text
    values = VALUES.intersection(topic)
    errands = _errands(evidence) if values else frozenset()
    for line in lines:
        clauses = [each for each in line.clauses if wants_a_denial or not _denies(each, demand)]
        present = {each for each in topic if any(conveys(clause, each) for clause in clauses)}
        if values and values <= present:
            present |= topic.keys() & (errands | evidence.prompt_terms(line))
        is_enough = _enough(len(present), len(topic)) or (has_choices and 3 * len(present) >= len(topic))
        if clauses and is_enough and (not needs_verb or any(conveys(clause, audible) for clause in clauses)):
            best = max(line.sentences, key=lambda sentence: sum(conveys(sentence, t) for t in (*topic, demand.verb)))
            return said(line, best.text)
    if not topic:
        return Found(False, f"No turn of the {demand.role}'s matches {quoted(demand.text)}.")
    sought = listed(map(quoted, topic.values()), "or" if has_choices else "and")
    verb = {"ask": "ask about", "offer": "offer", "promise": "promise"}.get(demand.verb, "mention")
    return Found(False, f"In no turn did the {demand.role} {verb} {sought}.")


def look_for_reply(demand: Demand, evidence: Evidence) -> Found | None:
    """A caller gives their date of birth, or agrees to a visit, by answering the question and not by naming it."""
    if demand.verb in AUDIBLE_VERBS or not demand.topic:
        return None
    agreeing = demand.verb in AGREEING_VERBS
    question = replace(demand, role="agent", verb="ask")
    asked = look_for_words(question, evidence.agent, evidence)
    if agreeing and not asked.happened and demand.terms <= _errands(evidence):
        asked = look_for_words(replace(question, verb="confirm", topic=()), evidence.agent, evidence)
    reply = next((line for line in evidence.caller if asked.turns and line.number > asked.turns[0]), None)
    if reply is None:
        return None
    complied = not DECLINES.match(reply.plain) and (not agreeing or bool(AGREES.match(reply.plain)))
    reason = f"{asked.reason} The caller replied {quoted(reply.turn.text)}."
    return Found(complied, reason, (*asked.turns, reply.number))


def absent_words(demand: Demand, known: frozenset[str]) -> list[str]:
    """The criterion's words that the call lacks, if it lacks too many of them."""
    core = demand.topic[: demand.core_size]
    core = core[:-1] if len(core) > 1 and core[-1][0] in UNITS_OF_SERVICE else core
    present = sum(each in known for each, _ in core)
    if _enough(present, len(core)) or (present and " or " in demand.text):
        return []
    return [word for each, word in core if each not in known]


def _enough(present: int, wanted: int) -> bool:
    """One word of two is not enough: a "gift card" is not any card."""
    return present == wanted if wanted <= 2 else 2 * present >= wanted and present >= 2


def _errands(evidence: Evidence) -> frozenset[str]:
    """The nouns for what the call did or tried to do."""
    actions = {each.action for each in evidence.outcomes}
    return frozenset(noun for noun, action in ACTION_NOUNS.items() if action in actions)


def _denies(clause: Sentence, demand: Demand) -> bool:
    """To say "I can't offer a discount" is not to offer one, but a refusal can explain a policy or hold an apology."""
    if demand.role == "caller":
        return bool(DISOWNS.search(clause.plain))
    if demand.verb in ("apologize", "explain", "tell") and not demand.forbidden:
        return False
    return is_refusal(clause) or (demand.forbidden and bool(NEGATED.search(clause.plain)))
