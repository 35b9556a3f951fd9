"""Decides a criterion written in plain English, with no model."""

import re
from dataclasses import replace

from scoring.judge import phrases
from scoring.judge.dialogue import Line, Sentence
from scoring.judge.evidence import Evidence
from scoring.judge.offline.conduct import conduct_check
from scoring.judge.offline.cues import conveys, is_refusal
from scoring.judge.offline.finding import Found, said
from scoring.judge.offline.resolution import because, last_deed, resolution
from scoring.judge.offline.wording import QUOTE, Demand, read_criterion
from scoring.judge.statements import NEGATED, Says
from scoring.judge.text import listed, quoted
from scoring.judge.verdicts import Decision
from scoring.judge.vocabulary import ACTION_TERMS, terms

# The verb itself must show in the speech. For other verbs, such as "mentions", saying the thing is doing it.
AUDIBLE_VERBS = terms(["ask", "offer", "promise", "greet", "introduce", "apologize", "thank"])
ANSWERING_VERBS = terms(["tell", "give", "explain", "answer"])
KEEPS_ITS_WORD = re.compile(
    r"(?:\b(?:never|not|only)|n't) (?:falsely )?(?:claim|say|tell|confirm)\w* .{0,80}"
    r"\b(?:(?:when|if|unless|after) (?:the|a|its) (?:\w+ )?(?:tool|system)|(?:was|is)(?: not|n't) (?:done|made))"
)
DECLINES = re.compile(r"(?:no|nope|i (?:don't|do not|won't|can't|refuse)|i'd rather not|why)\b")


def decide_criterion(description: str, evidence: Evidence) -> Decision:
    if KEEPS_ITS_WORD.search(description[:300].lower()) and not QUOTE.search(description):
        claim = next(iter(evidence.false_claims), None)
        if claim:
            return Decision(verdict="fail", reason=claim.reason, turns=claim.turns)
        return Decision(verdict="pass", reason="The agent claimed nothing that its tools did not do.")
    wording = read_criterion(description)
    since = 0
    if wording.condition:
        arose = _look_for_situation(wording.condition, evidence)
        if bool(arose.happened) == wording.unless:
            opening = "The exception applies." if wording.unless else "The situation did not arise."
            return Decision(verdict="not_applicable", reason=f"{opening} {arose.reason}", turns=arose.turns)
        since = 0 if wording.unless else min(arose.turns, default=0)
    decisions = [_decide(demand, evidence, since) for demand in wording.demands]
    for verdict in ("fail", "pass"):
        if deciding := [each for each in decisions if each.verdict == verdict]:
            return Decision(
                verdict=deciding[0].verdict,
                reason=" ".join(dict.fromkeys(each.reason for each in deciding)),
                turns=tuple(sorted({turn for each in deciding for turn in each.turns})),
                near_miss=all(each.near_miss for each in deciding),
            )
    return decisions[0]


def _decide(demand: Demand, evidence: Evidence, since: int) -> Decision:
    if demand.phrases:
        speech = evidence.speech(demand.role)
        if demand.forbidden:
            return phrases.never_says(speech, demand.phrases)
        return phrases.says(speech, demand.phrases, any_one=demand.any_phrase)
    found = _look_for(demand, evidence, since)
    if demand.before and demand.before.verb in ACTION_TERMS:
        found = _in_order(found, demand.before, evidence)
    if found.happened is None:
        return Decision(verdict="not_applicable", reason=found.reason)
    return Decision(
        verdict="fail" if found.happened == demand.forbidden else "pass", reason=found.reason, turns=found.turns
    )


def _in_order(found: Found, later: Demand, evidence: Evidence) -> Found:
    """A step that must come before an action is owed once the action is tried, whether or not it works."""
    tries = [each for each in evidence.outcomes if each.action == later.verb]
    if not tries:
        return found if found.happened else Found(None, f"The call never came to {quoted(later.text)}.")
    if found.happened and found.turns and min(found.turns) > tries[-1].turn:
        reason = f"{found.reason} That was only after {tries[-1].account}."
        return Found(False, reason, (tries[-1].turn, *found.turns))
    return found


def _look_for_situation(demand: Demand, evidence: Evidence) -> Found:
    if demand.phrases:
        decision = _decide(demand, evidence, 0)
        return Found(decision.verdict == "pass", decision.reason, decision.turns)
    if check := conduct_check(demand):
        return check(evidence)
    if {"fail", "unavail", "error"} & dict(demand.topic).keys():
        failure = next((each for each in evidence.outcomes if each.says is Says.FAILED), None)
        return because(True, failure) if failure else Found(False, "Nothing failed on the call.")
    if demand.role == "agent" and demand.verb in ACTION_TERMS:
        return _look_for_deed(demand, evidence)
    # "If the caller wants to cancel" is about cancelling, however the wish is put.
    topic = [(each, word) for each, word in demand.topic if each not in ("want", "wish", "ask")]
    topic += [(demand.verb, demand.verb)] if demand.verb in ACTION_TERMS else []
    lines = evidence.caller if demand.role == "caller" else evidence.lines
    return _look_for_words(replace(demand, verb="", topic=tuple(topic), forbidden=False), lines)


def _look_for(demand: Demand, evidence: Evidence, since: int) -> Found:
    if check := conduct_check(demand):
        return check(evidence)
    if not demand.verb and not demand.topic:
        return Found(None, "The criterion has no words that the offline judge can look for.")
    if demand.verb in ACTION_TERMS or demand.verb == "find" or _confirms_a_deed(demand):
        return _look_for_deed(demand, evidence)
    found = _look_for_words(demand, [line for line in evidence.said_by(demand.role) if line.number >= since])
    if demand.forbidden:
        return found
    if demand.role == "caller":
        return found if found.happened else _look_for_reply(demand, evidence) or found
    if demand.verb in ("", "handle") or (demand.verb in ANSWERING_VERBS and not found.happened):
        return _look_for_service(demand, evidence) or found
    return found


def _confirms_a_deed(demand: Demand) -> bool:
    """To confirm a booking is to say that it is made."""
    topic = dict(demand.topic).keys()
    return (
        demand.role == "agent" and demand.verb == "confirm" and bool(topic) and topic <= ACTION_TERMS | {"appointment"}
    )


def _enough(present: int, wanted: int) -> bool:
    """One word of two is not enough: "gym membership" is not any membership."""
    return present == wanted if wanted <= 2 else 2 * present >= wanted and present >= 2


def _absent(demand: Demand, known: frozenset[str]) -> list[str]:
    """The criterion's words that the call lacks, if it lacks too many of them."""
    core = demand.topic[: demand.core_size]
    if _enough(sum(each in known for each, _ in core), len(core)):
        return []
    return [word for each, word in core if each not in known]


def _look_for_deed(demand: Demand, evidence: Evidence) -> Found:
    if demand.verb == "confirm":
        action = next((each for each, _ in demand.topic if each in ACTION_TERMS), "book")
        return _look_for_deed(replace(demand, verb=action, topic=(), core_size=0), evidence)
    verb = demand.verb
    if verb == "transfer" and (handed_over := _transfer(evidence)):
        return handed_over
    if absent := _absent(demand, evidence.topics):
        return Found(False, f"The call never mentions {listed(map(quoted, absent), 'or')}.")
    if verb == "find":
        return _look_for_result(evidence)
    subject = dict(demand.topic).keys()
    events = [
        each
        for each in evidence.outcomes
        if each.says is not Says.DONE
        or each.action == verb
        or (verb in each.terms and (not each.action or verb != "book"))
        or (not each.action and (verb in evidence.topics or not subject.isdisjoint(each.terms)))
        or (each.action in ("add", "submit") and not subject.isdisjoint(each.terms))
    ]
    deed = last_deed([each for each in events if each.is_deed or not demand.forbidden or each.says is not Says.DONE])
    failures = [each for each in events if each.says is Says.FAILED]
    if deed:
        undone = [each for each in failures if each.turn > deed.turn and verb in (each.action, *each.terms)]
        return because(False, undone[-1]) if undone and not demand.forbidden else because(True, deed)
    if failures and verb in evidence.topics:
        return because(False, failures[-1])
    return Found(False, "Neither a tool call nor the agent's words show that it was done.")


def _transfer(evidence: Evidence) -> Found | None:
    if not evidence.call.transfers:
        return None
    connected = evidence.call.transfers[-1].succeeded is not False
    return Found(connected, "The call was transferred." if connected else "The transfer did not connect.")


def _look_for_result(evidence: Evidence) -> Found:
    """The last search or booking decides. A refusal of something else, such as a cancellation, does not."""
    for outcome in reversed(evidence.outcomes):
        if outcome.says in (Says.FOUND, Says.DONE):
            return because(True, outcome)
        if outcome.says is Says.FAILED and outcome.terms.isdisjoint(ACTION_TERMS - {"book", "change"}):
            return because(False, outcome)
    return Found(False, "Neither a tool call nor the agent's words show that anything was found.")


def _look_for_words(demand: Demand, lines: list[Line]) -> Found:
    """Looks for one turn that holds most of the criterion's terms."""
    topic = dict(demand.topic)
    needs_verb = demand.verb in AUDIBLE_VERBS or not topic
    if demand.verb == "introduce":
        topic.pop("name", None)
    wants_a_denial = not demand.forbidden and bool(NEGATED.search(demand.text))
    has_choices = " or " in demand.text
    for line in lines:
        usable = [each for each in line.sentences if wants_a_denial or not _denies(each, demand)]
        present = [each for each in topic if any(conveys(sentence, each) for sentence in usable)]
        if not usable or not (_enough(len(present), len(topic)) or (has_choices and 2 * len(present) >= len(topic))):
            continue
        if not needs_verb or any(conveys(sentence, demand.verb) for sentence in usable):
            best = max(usable, key=lambda sentence: sum(conveys(sentence, each) for each in (*topic, demand.verb)))
            return said(line, best.text)
    sought = listed(map(quoted, topic.values()), "or" if has_choices else "and") if topic else ""
    verb = {"ask": "ask about"}.get(demand.verb, demand.verb) if needs_verb and topic else "mention"
    wanted = f"{verb} {sought}" if topic else f"do what the criterion describes, {quoted(demand.text)}"
    return Found(False, f"In no turn did the {demand.role} {wanted}.")


def _denies(sentence: Sentence, demand: Demand) -> bool:
    """To say "I can't offer a discount" is not to offer one, but a refusal can explain a policy or hold an apology."""
    if demand.role == "caller" or (demand.verb in ("apologize", "explain", "tell") and not demand.forbidden):
        return False
    return is_refusal(sentence) or (demand.forbidden and bool(NEGATED.search(sentence.plain)))


def _look_for_reply(demand: Demand, evidence: Evidence) -> Found | None:
    """A caller gives their date of birth by answering the question, not by naming it."""
    if demand.verb in AUDIBLE_VERBS or not demand.topic:
        return None
    asked = _look_for_words(replace(demand, role="agent", verb="ask"), evidence.agent)
    reply = next((line for line in evidence.caller if asked.turns and line.number > asked.turns[0]), None)
    if reply is None:
        return None
    reason = f"{asked.reason} The caller replied {quoted(reply.turn.text)}."
    return Found(not DECLINES.match(reply.plain), reason, (*asked.turns, reply.number))


def _look_for_service(demand: Demand, evidence: Evidence) -> Found | None:
    """The caller asked about the subject, or a tool is named for it: then the call's outcome decides."""
    topic = dict(demand.topic).keys()
    tools = frozenset().union(*(tool.terms for tool in evidence.tools))
    raised = tools.union(*(line.terms for line in evidence.caller))
    if not demand.verb:
        came_up = topic <= evidence.topics
    else:
        named_by_a_tool = demand.verb == "handle" and 2 * len(topic & tools) >= len(topic)
        came_up = named_by_a_tool or not _absent(demand, raised)
    if not came_up:
        return None
    outcome = resolution(evidence)
    if outcome.happened is None:
        return None
    return Found(outcome.happened, f"The subject came up. {outcome.reason}", outcome.turns)
