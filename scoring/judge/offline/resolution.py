"""Whether the caller got what they called for, and the call in one sentence."""

import re

from cohorts.calls.transcript import EndKind
from scoring.judge.dialogue import sentence
from scoring.judge.evidence import Evidence
from scoring.judge.language import ENGLISH_ONLY
from scoring.judge.offline.finding import Found
from scoring.judge.outcomes import Event
from scoring.judge.repetition import LOOP_LENGTH
from scoring.judge.statements import Says
from scoring.judge.text import quoted
from scoring.judge.tools import ToolOutcome
from scoring.judge.vocabulary import ACTION_TERMS

WANTS_A_PERSON = re.compile(
    r"\b(?:human|person|representative|operator|supervisor|manager|transfer|(?:an|live) agent)\b"
)
GAVE_UP = re.compile(
    r"\b(?:never ?mind|forget (?:it|about it)|(?:don't|do not|no longer) (?:need|want) (?:\w+ ){0,3}any ?more"
    r"|(?:go|try|look|call) (?:somewhere else|elsewhere|someone else)|(?:call|try) (?:back|again) later)\b"
)
REFUSES_A_PITCH = re.compile(
    r"\b(?:not interested|(?:stop|quit) calling|(?:don'?t|do not|never) call (?:me|us|here|again|this)"
    r"|(?:take|remove) (?:me|us|my number) (?:off|from))\b"
)
ASKS_A_FACT = re.compile(r"(?:what|when|where|which|who|how|is|are|do|does)\b(?! (?:do|should|can) i\b)")
PUTS_OFF = re.compile(
    r"\b(?:transfer\w*|connect\w*|through to|(?:call|get) (?:you )?back|representative|colleague"
    r"|not sure|don'?t know)\b"
)
THANKS = re.compile(r"\b(?:thanks?|great|perfect|got it|that(?:'?s| is) (?:all|it|everything))\b")
BROKE_OFF = {EndKind.ERROR, EndKind.TIME_LIMIT, EndKind.TRANSFER_FAILED}


def resolution(evidence: Evidence) -> Found:
    if not any(line.is_speech for line in evidence.caller):
        return Found(None, "The caller made no request.")
    if evidence.is_foreign:
        return Found(None, ENGLISH_ONLY)
    events = evidence.outcomes
    deed = last_deed(events)
    if evidence.false_claims:
        claim = evidence.false_claims[-1]
        if not deed or deed.turn <= claim.turn:
            return Found(False, claim.reason, claim.turns)
    if handover := _handover(evidence):
        return handover
    last = next((each for each in reversed(events) if each.says is not Says.OFFER), None)
    if deed and not (last and last.says is Says.FAILED and _undoes(last, deed, events)):
        return _because(True, deed)
    if last and last.says is Says.FAILED:
        return _because(False, last)
    return _by_ending(evidence)


def _because(happened: bool, outcome: Event) -> Found:
    account = outcome.account
    return Found(happened, f"{'The tool ' + account if outcome.from_tool else 'T' + account[1:]}.", (outcome.turn,))


def last_deed(events: list[Event]) -> Event | None:
    """A tool that succeeded has done nothing yet if the agent goes on to ask whether to go ahead, or says it failed."""
    # Where another tool failed in the same turn, that is the failure which the agent reports.
    explained = {each.turn for each in events if each.says is Says.FAILED and each.from_tool}
    only_tried = {each.turn for each in events if each.says in (Says.OFFER, Says.FAILED) and not each.from_tool}
    only_tried -= explained
    done = [each for each in events if each.says is Says.DONE and not (each.from_tool and each.turn in only_tried)]
    # Handing over, sending a note or running a tool of unknown purpose does not get the caller what they asked for.
    done = [each for each in done if each.action not in ("transfer", "send") and (each.action or not each.from_tool)]
    latest = [each for each in done if each.turn == done[-1].turn]
    # The agent's first announcement tells a reader more than a tool's name or a later detail.
    return next((each for each in latest if not each.from_tool), latest[-1] if latest else None)


def _undoes(failure: Event, deed: Event, events: list[Event]) -> bool:
    """A refusal in passing leaves an earlier success standing. A later attempt that failed does not."""
    tried_again = any(each.from_tool and each.says is Says.FAILED and each.turn > deed.turn for each in events)
    return failure.turn > deed.turn and (tried_again or not deed.is_deed or deed.action in failure.terms)


def recorded_transfer(evidence: Evidence) -> Found | None:
    """None for a call with no transfer. Whether one that did not connect counts as a transfer is left open."""
    call, tools = evidence.call, [tool for tool in evidence.tools if tool.hands_over]
    turns = tuple(tool.turn for tool in tools[-1:])
    failed = call.transfers[-1].succeeded is False if call.transfers else bool(tools and tools[-1].failure)
    if failed or call.disconnection_kind is EndKind.TRANSFER_FAILED:
        return Found(None, "A transfer was tried and did not connect.", turns)
    if tools or call.transfers or call.disconnection_kind is EndKind.TRANSFER:
        return Found(True, "The call records a transfer.", turns)
    return None


def _handover(evidence: Evidence) -> Found | None:
    if (transfer := recorded_transfer(evidence)) is None:
        return None
    if not transfer.happened:
        return Found(False, "The transfer did not connect.", transfer.turns)
    if not (evidence.questions and WANTS_A_PERSON.search(evidence.questions[0].text.lower())):
        return Found(False, "The call was handed over to someone else.", transfer.turns)
    if _is_known_to_connect(evidence):
        return Found(True, "The call was transferred, as the caller asked.", transfer.turns)
    return Found(None, "A transfer was tried, and the call does not show whether it connected.", transfer.turns)


def _is_known_to_connect(evidence: Evidence) -> bool:
    outcomes = [tool.outcome for tool in evidence.tools if tool.hands_over]
    return (
        any(each.succeeded or each.connected_at for each in evidence.call.transfers)
        or evidence.call.disconnection_kind is EndKind.TRANSFER
        or ToolOutcome.SUCCEEDED in outcomes[-1:]
    )


def _by_ending(evidence: Evidence) -> Found:
    closing = evidence.caller[-3:]
    if line := next((line for line in closing if GAVE_UP.search(line.plain)), None):
        return Found(False, f"The caller gave up, saying {quoted(line.turn.text)}.", (line.number,))
    if line := next((line for line in closing if REFUSES_A_PITCH.search(line.plain)), None):
        return Found(None, f"The caller declined, saying {quoted(line.turn.text)}.", (line.number,))
    if mood := next((mood for mood in evidence.moods[-1:] if mood.annoyed_words), None):
        return Found(False, f"The caller's last words were {quoted(mood.annoyed_words)}.", (mood.turn,))
    if evidence.call.disconnection_kind in BROKE_OFF:
        return Found(False, "The call broke off before anything was done.")
    if evidence.repeats and evidence.repeats[-1].times >= LOOP_LENGTH:
        return Found(False, "The agent kept repeating itself.", (evidence.repeats[-1].line.number,))
    return _answered(evidence) or Found(None, "Nothing in the call shows that it was done.")


def _answered(evidence: Evidence) -> Found | None:
    """Only a question is settled by words alone. Thanks after a request show good manners and no more."""
    asked = [sentence(question.text) for question in evidence.questions]
    if not asked or not all(ASKS_A_FACT.match(each.plain) and each.terms.isdisjoint(ACTION_TERMS) for each in asked):
        return None
    replies = [line for line in evidence.agent if line.number > (evidence.questions[-1].turn or 0)]
    if not replies or any(PUTS_OFF.search(line.plain) for line in replies):
        return None
    thanks = next(
        (line for line in evidence.caller if line.number > replies[0].number and THANKS.search(line.plain)), None
    )
    if thanks is None:
        return None
    return Found(True, f"The agent answered, and the caller said {quoted(thanks.turn.text)}.", (thanks.number,))


def summary(evidence: Evidence, resolved: Found) -> str:
    if not evidence.questions or evidence.is_foreign:
        return resolved.reason
    first = evidence.questions[0]
    # An outcome does not answer what was asked after it.
    if resolved.turns and (first.turn or 0) > max(resolved.turns):
        return resolved.reason
    return f"The caller asked {quoted(first.text)}; {resolved.reason[0].lower()}{resolved.reason[1:]}"
