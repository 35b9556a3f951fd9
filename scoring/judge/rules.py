"""Rule criteria: facts that the transcript, a tool or a CRM already holds, decided in code."""

from cohorts.rubric import FactRule, PhraseRule, Rule, ToolRule
from scoring.judge import phrases
from scoring.judge.evidence import Evidence
from scoring.judge.text import counted, listed, quoted
from scoring.judge.tools import ToolOutcome
from scoring.judge.verdicts import Decision


def decide_rule(rule: Rule, evidence: Evidence) -> Decision:
    if isinstance(rule, PhraseRule):
        check = phrases.says if rule.type == "says" else phrases.never_says
        return check(evidence.speech("agent"), rule.phrases)
    if isinstance(rule, ToolRule):
        return _decide_tool(rule, evidence)
    return _decide_fact(rule, evidence)


def _decide_tool(rule: ToolRule, evidence: Evidence) -> Decision:
    uses = [use for use in evidence.tools if use.call.name.strip().casefold() == rule.tool.casefold()]
    ran = [use for use in uses if use.call.executed]
    turns = tuple(dict.fromkeys(use.turn for use in ran or uses))
    if not uses and not evidence.tools_recorded:
        reason = f"The call has no record of tools, so it does not show whether {rule.tool} was called."
        return Decision(verdict="unsure", reason=reason)
    if not ran:
        reason = f"{rule.tool} was requested but never ran." if uses else f"The agent never called {rule.tool}."
        return Decision(verdict="fail", reason=reason, turns=turns)
    if rule.type == "tool_called":
        return Decision(
            verdict="pass", reason=f"The agent called {rule.tool} {counted(len(ran), 'time')}.", turns=turns
        )
    last = ran[-1]
    which = f"The last of {len(ran)} calls to {rule.tool}" if len(ran) > 1 else f"The call to {rule.tool}"
    if last.failure:
        return Decision(verdict="fail", reason=f"{which} failed ({last.failure.rstrip('.')}).", turns=(last.turn,))
    if last.outcome is ToolOutcome.UNKNOWN:
        return Decision(verdict="unsure", reason=f"{which} has no result that shows how it went.", turns=(last.turn,))
    return Decision(verdict="pass", reason=f"{which} succeeded.", turns=(last.turn,))


def _decide_fact(rule: FactRule, evidence: Evidence) -> Decision:
    known = evidence.call.extracted, evidence.variables
    fact, holds = rule.fact(*known), rule.holds(*known)
    if holds is None and fact is None:
        return Decision(verdict="not_applicable", reason=f"No value for {rule.field} has arrived.")
    found = f"{rule.field} has no value" if fact is None else f"{rule.field} is {quoted(str(fact))}"
    if holds is None:
        return Decision(
            verdict="not_applicable", reason=f"The field {found}, which cannot be compared with {rule.value}."
        )
    return Decision(verdict="pass" if holds else "fail", reason=f"The rule is that {rule}, and {found}.")


def phrase_rule_in_words(rule: PhraseRule) -> str:
    """With no full stop. Every phrase must be said, and any one breaks a ban."""
    whole = (f"“{phrase}”" for phrase in rule.phrases)
    return f"The agent says {listed(whole)}" if rule.type == "says" else f"The agent never says {listed(whole, 'or')}"
