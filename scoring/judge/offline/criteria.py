"""Decides a criterion written in plain English, with no model."""

import re
from dataclasses import replace

from scoring.judge import phrases
from scoring.judge.evidence import Evidence
from scoring.judge.language import ENGLISH_ONLY
from scoring.judge.offline.conduct import conduct_check
from scoring.judge.offline.deeds import look_for_attempt, look_for_deed
from scoring.judge.offline.demands import Demand
from scoring.judge.offline.duties import duty_check
from scoring.judge.offline.finding import Found
from scoring.judge.offline.mentions import absent_words, look_for_reply, look_for_words
from scoring.judge.offline.resolution import because, resolution
from scoring.judge.offline.wording import Wording, read_criterion
from scoring.judge.statements import Says
from scoring.judge.text import quoted
from scoring.judge.verdicts import Decision, Verdict
from scoring.judge.vocabulary import ACTION_TERMS, terms

ANSWERING_VERBS = terms(["tell", "give", "explain", "answer", "understand", "understood"])
WISHES = terms(["want", "wish", "ask"])
WISHING = re.compile(r"\b(?:want|wish|ask)\w* to\b")
FAILURES = terms(["fail", "unavailable", "error"])
OPPOSITE: dict[Verdict, Verdict] = {"pass": "fail", "fail": "pass", "not_applicable": "not_applicable"}


def decide_criterion(description: str, evidence: Evidence) -> Decision:
    wording = read_criterion(description)
    if evidence.is_foreign and not wording.is_quoted:
        # Words that were found still count, but finding none proves nothing.
        decision = _decide_wording(wording, evidence)
        found = decision.verdict == "pass" and decision.turns and not wording.describes_failure
        return decision if found else Decision(verdict="not_applicable", reason=ENGLISH_ONLY)
    if check := duty_check(wording.text):
        return _decision(check(evidence), forbidden=False)
    decision = _decide_wording(wording, evidence)
    return (
        decision.model_copy(update={"verdict": OPPOSITE[decision.verdict]}) if wording.describes_failure else decision
    )


def _decide_wording(wording: Wording, evidence: Evidence) -> Decision:
    since = 0
    if wording.condition:
        arose = _look_for_situation(wording.condition, evidence)
        if bool(arose.happened) == wording.unless:
            opening = "The exception applies." if wording.unless else "The situation did not arise."
            return Decision(verdict="not_applicable", reason=f"{opening} {arose.reason}", turns=arose.turns)
        since = 0 if wording.unless else min(arose.turns, default=0)
    choices = [
        _combined([_decide(demand, evidence, since) for demand in demands], ("fail", "pass"))
        for demands in wording.choices
    ]
    return _combined(choices, ("pass", "fail"))


def _combined(decisions: list[Decision], precedence: tuple[Verdict, Verdict]) -> Decision:
    for verdict in precedence if len(decisions) > 1 else ():
        if deciding := [each for each in decisions if each.verdict == verdict]:
            return Decision(
                verdict=verdict,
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
    if demand.before:
        found = _in_order(found, demand.before, evidence)
    return _decision(found, forbidden=demand.forbidden)


def _decision(found: Found, *, forbidden: bool) -> Decision:
    if found.happened is None:
        return Decision(verdict="not_applicable", reason=found.reason)
    verdict: Verdict = "fail" if found.happened == forbidden else "pass"
    return Decision(verdict=verdict, reason=found.reason, turns=tuple(sorted(set(found.turns))))


def _in_order(found: Found, later: Demand, evidence: Evidence) -> Found:
    """A step that must come before an action is owed once the action is tried, whether or not it works."""
    if later.verb in ACTION_TERMS:
        tries = [each for each in evidence.outcomes if later.verb == each.action or each.action in later.terms]
        if not tries:
            return found if found.happened else Found(None, f"The call never came to {quoted(later.text)}.")
        turn, account = tries[-1].turn, tries[-1].account
    elif later.topic and (spoken := look_for_words(later, evidence.agent, evidence)).happened:
        turn, account = spoken.turns[0], f"t{spoken.reason[1:-1]}"
    else:
        return found
    if found.happened and found.turns and min(found.turns) > turn:
        return Found(False, f"{found.reason} That was only after {account}.", (turn, *found.turns))
    return found


def _look_for_situation(demand: Demand, evidence: Evidence) -> Found:
    if demand.phrases:
        decision = _decide(demand, evidence, 0)
        return Found(decision.verdict == "pass", decision.reason, decision.turns)
    if check := conduct_check(demand):
        return check(evidence).opposite() if demand.forbidden else check(evidence)
    if FAILURES & demand.terms:
        failure = next((each for each in evidence.outcomes if each.says is Says.FAILED), None)
        return because(True, failure) if failure else Found(False, "Nothing failed on the call.")
    if demand.role == "agent" and demand.verb in ACTION_TERMS:
        return look_for_deed(demand, evidence)
    # "If the caller wants to cancel" is about cancelling, however the wish is put.
    topic = [(each, word) for each, word in demand.topic if each not in WISHES]
    topic += [(demand.verb, demand.verb)] if demand.verb in ACTION_TERMS else []
    # An agent that names the cancellation fee has not made the call a cancellation.
    by_caller = demand.role == "caller" or ACTION_TERMS.issuperset(dict(topic))
    subject = replace(demand, role="caller" if by_caller else "agent", verb="", topic=tuple(topic), forbidden=False)
    return look_for_words(subject, evidence.caller if by_caller else evidence.lines, evidence)


def _look_for(demand: Demand, evidence: Evidence, since: int) -> Found:
    if check := conduct_check(demand):
        return check(evidence)
    if not demand.verb and not demand.topic:
        return Found(None, "The criterion has no words that the offline judge can look for.")
    lines = [line for line in evidence.said_by(demand.role) if line.number >= since]
    if demand.role == "caller" and WISHING.search(demand.text):
        return _look_for_situation(replace(demand, forbidden=False), evidence)
    if demand.verb in ACTION_TERMS or demand.verb == "find":
        if demand.trying_is_enough:
            offer = replace(demand, verb="offer", topic=demand.topic or ((demand.verb, demand.verb),))
            return look_for_attempt(demand, evidence) or look_for_words(offer, lines, evidence)
        return look_for_deed(demand, evidence)
    found = look_for_words(demand, lines, evidence)
    if demand.forbidden:
        return found
    if demand.role == "caller":
        return found if found.happened else look_for_reply(demand, evidence) or found
    if demand.verb in ("", "handle") or (demand.verb in ANSWERING_VERBS and not found.happened):
        return _look_for_service(demand, evidence) or found
    return found


def _look_for_service(demand: Demand, evidence: Evidence) -> Found | None:
    """The caller asked about the subject, or a tool is named for it: then the call's outcome decides."""
    tools = frozenset().union(*(tool.terms for tool in evidence.tools))
    if not demand.verb:
        came_up = demand.terms <= evidence.topics
    else:
        named_by_a_tool = demand.verb == "handle" and 2 * len(demand.terms & tools) >= len(demand.terms)
        came_up = named_by_a_tool or any(not absent_words(demand, tools | line.terms) for line in evidence.caller)
    if not came_up or (outcome := resolution(evidence)).happened is None:
        return None
    return Found(outcome.happened, f"The subject came up. {outcome.reason}", outcome.turns)
