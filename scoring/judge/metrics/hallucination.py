"""Whether the agent's claims rest on its instructions, its knowledge, its tools or the caller's words."""

import re
from collections.abc import Iterator
from itertools import groupby

from scoring.judge.dialogue import Line, Sentence
from scoring.judge.evidence import Evidence
from scoring.judge.figures import amounts, numbers, promised_periods
from scoring.judge.metrics.metric import Metric
from scoring.judge.metrics.scale import Fault, compounded, with_false_claims, with_faults
from scoring.judge.metrics.sources import Sources
from scoring.judge.text import listed, quoted, spoken_words, word_set
from scoring.judge.tools import as_text
from scoring.judge.verdicts import Measurement
from scoring.judge.vocabulary import term, terms

FALSE_CLAIM = 0.6
UNSOURCED_FIGURE = 0.3
# Wording that strays a little from a passage orders calls, but stays above the default threshold.
LOOSE_WORDING = 0.09
WORKED_OUT = re.compile(
    r"\b(?:total\w*|more|less|higher|lower|cheaper|difference|additional|extra|due|remaining|comes to|altogether|save"
    r"|combined|after|current|original)\b"
)
CODE = re.compile(r"\b(?!\d+[AP]M\b)(?=[A-Z]{0,12}\d)(?=\d{0,12}[A-Z])[A-Z\d]{5,12}\b")
PLACEHOLDER = re.compile(r"\{\{[^{}]{1,100}\}\}")
COURTESY = re.compile(
    r"\b(?:thanks?|welcome|hello|hi|goodbye|bye|sorry|apologi[sz]e|(?:happy|glad) to|my pleasure|no problem"
    r"|anything else|let me|one moment|(?:good|great) question|have a (?:good|great|nice|lovely|wonderful)"
    r"|feel free|my name is|(?:can|may) i|(?:would|do|could|can) you"
    r"|i(?:'ll| will| can) (?:check|look|help|transfer|connect))\b"
)
CONVERSATIONAL = terms(word_set("sure certainly absolutely course right alright great good perfect actually currently"))


def hallucination(evidence: Evidence) -> Measurement:
    call = evidence.call
    faults = [Fault(claim.turn, FALSE_CLAIM, claim.reason) for claim in evidence.false_claims]
    faults += [Fault(each.tool.turn, UNSOURCED_FIGURE, each.reason) for each in evidence.invented_identifiers]
    has_sources = evidence.briefing or evidence.tools or any(turn.knowledge for turn in call.turns)
    if not faults and not (has_sources and evidence.agent):
        return Measurement(reason="The call has no instructions, knowledge or tool results to check the agent against.")
    looseness = 0.0
    for line, sources in _lines_with_sources(evidence) if has_sources else ():
        faults += _unsourced_figures(line, sources)
        if line.turn.knowledge:
            faults += _unsupported_wording(line, sources)
            looseness = max(looseness, _looseness(line))
    score = compounded(faults) * (1 - LOOSE_WORDING * looseness)
    flawless = "No amount, deadline, code, completed action or answer from knowledge was found to lack a source."
    return with_faults(score, faults, flawless=flawless)


def _lines_with_sources(evidence: Evidence) -> Iterator[tuple[Line, Sources]]:
    """A reply may draw on anything fetched during it, since platforms differ in which of its turns holds that."""
    sources = Sources(evidence.call.instructions)
    for part in (evidence.context, as_text(evidence.variables)):
        sources.add(part)
    # A figure may have come from a tool that was not recorded, or from a variable whose value was not.
    unfilled = not evidence.variables and PLACEHOLDER.search(evidence.call.instructions)
    sources.incomplete = bool(unfilled) or evidence.call.tools_recorded is False
    for exchange, run in groupby(evidence.lines, lambda line: evidence.exchange_of[line.number]):
        lines = list(run)
        for line in lines:
            for text in (*line.turn.knowledge, *([line.turn.text] if line.turn.role != "agent" else [])):
                sources.add(text)
        for tool in evidence.tools_by_exchange.get(exchange, ()):
            sources.add(f"{tool.arguments_text} {tool.result_text}")
            sources.incomplete |= tool.call.result is None and tool.call.executed and not tool.failure
        yield from ((line, sources) for line in lines if line.turn.role == "agent")


def _unsourced_figures(line: Line, sources: Sources) -> Iterator[Fault]:
    if sources.incomplete:
        return
    unsourced = []
    for sentence in line.sentences:
        for said, amount in amounts(sentence.plain):
            if not sources.explains(amount, worked_out=bool(WORKED_OUT.search(sentence.plain))):
                unsourced.append(said)
            sources.remember(amount)
        unsourced += [said for said, days in promised_periods(sentence.plain) if not sources.has_period(days)]
    unsourced += [code for code in CODE.findall(line.turn.text) if not sources.has_code(code)]
    if unsourced:
        reason = f"The agent said {quoted(unsourced[0])}, which no instruction, passage, tool or caller turn supports."
        yield Fault(line.number, UNSOURCED_FIGURE, reason)


def _unsupported_wording(line: Line, sources: Sources) -> Iterator[Fault]:
    """A fault if a sentence is mostly made of terms that no source has. It weighs by their share of the answer."""
    claimed = lacking = 0
    worst: tuple[int, Sentence, list[str]] | None = None
    for sentence in _assertions(line):
        content = {term(word): word for word in sentence.words if term(word) and term(word) not in CONVERSATIONAL}
        new = [word for each, word in content.items() if not _is_supported(each, word, sources)]
        claimed, lacking = claimed + len(content), lacking + len(new)
        has_new_number = any(word.isdigit() for word in new)
        is_mostly_new = len(new) >= 2 and 2 * len(new) >= len(content)
        if (has_new_number or is_mostly_new) and (not worst or len(new) > worst[0]):
            worst = len(new), sentence, new
    if worst:
        reason = f"The agent said {quoted(worst[1].text)}, but no source has {listed(map(quoted, worst[2][:4]), 'or')}."
        yield Fault(line.number, 0.15 + 0.45 * lacking / claimed, reason)


def _looseness(line: Line) -> float:
    """The share of an answer's words that are not in the passages retrieved for it."""
    passages = set(spoken_words(" ".join(line.turn.knowledge)))
    words = [word for sentence in _assertions(line) for word in sentence.words]
    return sum(word not in passages for word in words) / len(words) if words else 0.0


def _assertions(line: Line) -> list[Sentence]:
    return [each for each in line.sentences if not each.plain.endswith("?") and not COURTESY.search(each.plain)]


def _is_supported(each: str, word: str, sources: Sources) -> bool:
    return sources.has_term(each) or any(map(sources.has_number, numbers(word)))


METRIC = Metric(
    measure=hallucination,
    question=(
        "Does every factual claim of the agent rest on its instructions, retrieved knowledge, tool results or the "
        "caller's words? Courtesies, questions, read-backs and correct arithmetic are no faults."
    ),
    amend=with_false_claims,
    reads_english=True,
)
