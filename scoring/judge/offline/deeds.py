"""Looks for a thing that the agent had to do, in what its tools returned and what it announced."""

from scoring.judge.evidence import Evidence
from scoring.judge.offline.demands import Demand
from scoring.judge.offline.finding import Found
from scoring.judge.offline.mentions import absent_words
from scoring.judge.offline.resolution import because, last_deed
from scoring.judge.outcomes import Event
from scoring.judge.statements import Says
from scoring.judge.text import listed, quoted
from scoring.judge.tools import TRANSFERRED_THINGS
from scoring.judge.vocabulary import ACTION_TERMS


def look_for_deed(demand: Demand, evidence: Evidence) -> Found:
    verb = demand.verb
    if verb == "transfer" and evidence.call.transfers and TRANSFERRED_THINGS.isdisjoint(demand.text.split()):
        connected = evidence.call.transfers[-1].succeeded is not False
        return Found(connected, "The call was transferred." if connected else "The transfer did not connect.")
    handovers = [tool for tool in evidence.tools if tool.hands_over]
    if verb == "transfer" and handovers and not absent_words(demand, evidence.topics | {"human"}):
        last = handovers[-1]
        return Found(
            not last.failure, f"The tool {last.call.name} {'failed' if last.failure else 'ran'}.", (last.turn,)
        )
    if absent := absent_words(demand, evidence.topics):
        return Found(False, f"The call never mentions {listed(map(quoted, absent), 'or')}.")
    if verb == "find":
        return _look_for_result(evidence)
    events = [each for each in evidence.outcomes if each.says is not Says.DONE or _does(each, demand, evidence)]
    deed = last_deed([each for each in events if each.is_deed or not demand.forbidden or each.says is not Says.DONE])
    failures = [each for each in events if each.says is Says.FAILED]
    if deed:
        undone = [each for each in failures if each.turn > deed.turn and verb in (each.action, *each.terms)]
        return because(False, undone[-1]) if undone and not demand.forbidden else because(True, deed)
    if failures and verb in evidence.topics:
        return because(False, failures[-1])
    return Found(False, "Neither a tool call nor the agent's words show that it was done.")


def look_for_attempt(demand: Demand, evidence: Evidence) -> Found | None:
    tries = (each for each in evidence.outcomes if demand.verb in (each.action, *each.terms))
    attempt = None if absent_words(demand, evidence.topics) else next(tries, None)
    return because(True, attempt) if attempt else None


def _does(success: Event, demand: Demand, evidence: Evidence) -> bool:
    """Whether a success is the one demanded. Cancelling "the booking" is not booking."""
    if success.action == demand.verb or (
        demand.verb in success.terms and (not success.action or demand.verb != "book")
    ):
        return True
    on_the_subject = not demand.terms.isdisjoint(success.terms)
    if not success.action:
        return on_the_subject or demand.verb in evidence.topics
    return on_the_subject and success.action in ("add", "submit")


def _look_for_result(evidence: Evidence) -> Found:
    """The last search or booking decides. A refusal of something else, such as a cancellation, does not."""
    for outcome in reversed(evidence.outcomes):
        if outcome.says in (Says.FOUND, Says.DONE):
            return because(True, outcome)
        if outcome.says is Says.FAILED and outcome.terms.isdisjoint(ACTION_TERMS - {"book", "change"}):
            return because(False, outcome)
    return Found(False, "Neither a tool call nor the agent's words show that anything was found.")
