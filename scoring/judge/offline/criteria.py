"""Decides a criterion from quoted phrases or from example sentences. Whatever is left is unsure."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from cohorts.rubric import CriterionSpec
from scoring.judge import phrases
from scoring.judge.dialogue import Line
from scoring.judge.evidence import Evidence
from scoring.judge.language import ENGLISH_ONLY
from scoring.judge.offline.examples import LIKELIEST, detector, look_for
from scoring.judge.offline.finding import Found
from scoring.judge.offline.library import checks
from scoring.judge.offline.matching import Match, matching_check, matching_condition, matching_parts
from scoring.judge.offline.records import RECORDS
from scoring.judge.offline.vectors import SentenceModel
from scoring.judge.offline.wording import Wording, read_wording
from scoring.judge.statements import Says
from scoring.judge.text import listed, quoted, spoken_words
from scoring.judge.verdicts import Decision
from scoring.judge.vocabulary import ACTION_TERMS, term

# Called only when a criterion needs the model, which is slow to load.
LoadModel = Callable[[], SentenceModel]
BEFORE_A_DEED = re.compile(r"\bbefore (?!end|clos|hang|finish|say|wrap|the (?:call|end))")
BEFORE_A_REQUEST = {"", "to", "please", "you", "i", "we", "and", "just", "wanna", "gotta"}
NOT_UNDERSTOOD = "The offline judge has no check like this one. It needs teaching, examples or an LLM."


def decide_criterion(criterion: CriterionSpec, evidence: Evidence, load: LoadModel) -> Decision:
    wording = read_wording(criterion.wording)
    if wording.is_conditional and not wording.phrases and (split := matching_condition(load(), wording)):
        situation, demand = split
        return if_it_arose(situation, _decide(criterion, demand, evidence, load), evidence, load())
    return _decide(criterion, wording, evidence, load)


def _decide(criterion: CriterionSpec, wording: Wording, evidence: Evidence, load: LoadModel) -> Decision:
    decision = _by_phrases(wording, evidence) if wording.is_exact else None
    if decision and not (criterion.examples and not decision.turns):
        return decision
    if evidence.is_foreign:
        return decision or Decision(verdict="unsure", reason=ENGLISH_ONLY)
    match = None if wording.is_exact else matching_check(load(), wording)
    found = _by_examples(criterion, wording, evidence, load(), alone=not match) if criterion.examples else None
    if match and not found:
        found = _by_check(match, wording, evidence, load())
    if not found and (parts := matching_parts(load(), wording)):
        found = _all_of([_by_check(match, part, evidence, load()) for part, match in parts])
    if found and found.verdict != "unsure":
        return found
    return decision or unsure(wording, evidence, found or Decision(verdict="unsure", reason=NOT_UNDERSTOOD))


def method_of(criterion: CriterionSpec, load: LoadModel) -> str | None:
    """How the criterion will be read, in words for its author. None if every verdict would be unsure."""
    wording = read_wording(criterion.wording)
    if wording.is_exact:
        words = listed(map(quoted, wording.phrases), "or" if _any_will_do(wording) else "and")
        return f"By its exact words: the {wording.role} {'never says' if wording.forbids else 'says'} {words}."
    if split := matching_condition(load(), wording):
        method = method_of(criterion.model_copy(update={"description": split[1].text}), load)
        return method and f"{method} It applies if t{checks()[split[0]].title[1:]}."
    own = "By your examples" if criterion.examples else ""
    if (match := matching_check(load(), wording)) is None:
        titles = [f"“{each.check.title}”" for _, each in matching_parts(load(), wording)]
        return f"{own}." if own else f"By the built-in checks {listed(titles)}, all to be met." if titles else None
    check = f"the built-in check “{match.check.title}”{', which must not happen' if match.forbids else ''}."
    return f"{own}, then by {check}" if own else f"By {check}"


def unsure(wording: Wording, evidence: Evidence, decision: Decision) -> Decision:
    """Adds the likeliest turns and a suggestion, by the plain rule that half of the significant words appear."""
    wanted, lines = wording.significant.keys(), evidence.said_by(wording.role)
    said = wanted & frozenset().union(*(line.terms for line in lines), *(tool.terms for tool in evidence.tools))
    sharing = sorted((line for line in lines if wanted & line.terms), key=lambda line: -len(wanted & line.terms))
    suggestion = "pass" if (2 * len(said) >= len(wanted)) != wording.forbids else "fail"
    turns = decision.turns or tuple(sorted(line.number for line in sharing[:LIKELIEST]))
    return decision.model_copy(update={"turns": turns, "suggestion": suggestion if wanted else None})


def _any_will_do(wording: Wording) -> bool:
    return wording.forbids or bool(re.search(r"\b(?:or|either|one of|any of)\b", wording.unquoted))


def _by_phrases(wording: Wording, evidence: Evidence) -> Decision | None:
    """Under a condition, only words that were asked for and said decide anything."""
    speech = evidence.speech(wording.role)
    if wording.forbids:
        decision = phrases.never_says(speech, wording.phrases)
    else:
        decision = phrases.says(speech, wording.phrases, any_one=_any_will_do(wording))
    if wording.is_conditional and (decision.verdict == "fail" or len(wording.phrases) > 1):
        reason = f"{decision.reason} The offline judge cannot tell whether the condition held."
        return unsure(wording, evidence, Decision(verdict="unsure", reason=reason, turns=decision.turns))
    return decision


def _by_examples(
    criterion: CriterionSpec, wording: Wording, evidence: Evidence, model: SentenceModel, *, alone: bool
) -> Decision | None:
    """Unless they are `alone`, examples that nothing resembles leave the verdict to the library."""
    met, broken, lines = criterion.examples.met, criterion.examples.broken, evidence.said_by(wording.role)
    nothing = Found(False, "")
    shown = detector(model, met, broken, wording.role).look(lines) if met else nothing
    breach = detector(model, broken, met, wording.role).look(lines) if broken else nothing
    # A sentence that shows it met may well resemble one that shows it broken.
    if breach.happened or (breach.happened is None and not (shown.happened and {*breach.turns} <= {*shown.turns})):
        return _decision(breach, forbids=True)
    if shown.happened:
        return _decision(shown, forbids=False)
    if not alone:
        return None
    if wording.forbids and broken:
        return Decision(verdict="pass", reason="Nothing like the examples of a failure was said.")
    if shown.happened is None:
        return _decision(shown, forbids=False)
    decides = met and not wording.forbids and not wording.is_conditional
    return Decision(verdict="fail" if decides else "unsure", reason="Nothing like the examples was said.")


def _by_check(match: Match, wording: Wording, evidence: Evidence, model: SentenceModel) -> Decision:
    check, lines, situation = match.check, evidence.agent, None
    if check.when:
        situation = look_for(model, check.when, evidence.caller)
        if not situation.happened:
            is_absent = situation.happened is False and not _mentions(match, evidence.caller)
            return _not_shown(check.when, situation, is_absent=is_absent)
        lines = [line for line in lines if line.number > situation.turns[0]]
    found = RECORDS[check.record](evidence) or look_for(model, match.name, lines)
    if check.record == "resolution_or_transfer" and found.happened is False:
        found = RECORDS["resolution"](evidence) or found
    if doubt := _doubt(found, match, wording, evidence):
        found = Found(None, f"{found.reason} {doubt}", found.turns)
    if situation:
        found = Found(found.happened, f"{situation.reason} {found.reason}", (situation.turns[0], *found.turns))
    elif found.happened is False and not found.turns:
        found = Found(False, f"Looked for “{check.title}”. {found.reason}")
    return _decision(found, forbids=match.forbids)


def if_it_arose(name: str, decision: Decision, evidence: Evidence, model: SentenceModel) -> Decision:
    """What the agent did stands. What it left out is a failure only where the caller's words show the situation."""
    if decision.verdict == "pass" or (decision.verdict == "fail" and decision.turns) or evidence.is_foreign:
        return decision
    situation = look_for(model, name, evidence.caller)
    # A sentence that is near the examples settles it if it also has the very verb.
    verbs = ACTION_TERMS.intersection(read_wording(" ".join(checks()[name].conditions)).significant)
    # So does a tool that tried to do that very thing.
    if any(not tool.only_reads and tool.action in verbs for tool in evidence.tools):
        return decision
    if situation.happened or any(verbs & _asked_for(evidence.lines[turn]) for turn in situation.turns):
        return decision
    return _not_shown(name, situation, is_absent=situation.happened is False)


def _asked_for(line: Line) -> set[str]:
    """The stems of words that stand as a verb: "to change it" asks for a change, and "my booking" for none."""
    pairs = (pair for sentence in line.sentences for pair in pairwise(["", *spoken_words(sentence.text)]))
    return {term(word) for before, word in pairs if before in BEFORE_A_REQUEST}


def _not_shown(name: str, situation: Found, *, is_absent: bool) -> Decision:
    """The verdict on a criterion whose situation the caller's words do not show."""
    if is_absent:
        return Decision(verdict="not_applicable", reason=f"Nothing shows that t{checks()[name].title[1:]}.")
    return Decision(verdict="unsure", reason=f"It may not apply. {situation.reason}", turns=situation.turns)


def _all_of(parts: list[Decision]) -> Decision:
    verdict = min((part.verdict for part in parts), key=("fail", "unsure", "pass", "not_applicable").index)
    deciding = [part for part in parts if part.verdict == verdict]
    turns = tuple(sorted({turn for part in deciding for turn in part.turns}))
    return Decision(verdict=verdict, reason=" ".join(dict.fromkeys(part.reason for part in deciding)), turns=turns)


def _doubt(found: Found, match: Match, wording: Wording, evidence: Evidence) -> str:
    """What the criterion asks beyond its check, where that could change the verdict."""
    if found.happened is None:
        return ""
    if match.particulars:
        near = [evidence.lines[turn] for shown in found.turns for turn in (max(0, shown - 1), shown)]
        named = match.particulars <= frozenset().union(*(line.terms for line in near))
        if not named if found.happened else _mentions(match, evidence.agent):
            words = (wording.significant.get(stem, stem) for stem in sorted(match.particulars))
            return f"The offline judge cannot tell whether that settles {listed(map(quoted, words))}."
    if found.happened and match.check.record in ("deed", "true_claim"):
        wanted, done = (
            ACTION_TERMS.intersection(wording.significant),
            {each.action for each in evidence.outcomes} - {""},
        )
        if wanted and done and wanted.isdisjoint(done):
            return "That may be another action than the criterion asks for."
    if found.happened == match.forbids and wording.is_conditional and not match.check.when:
        return "The offline judge cannot tell whether the condition held."
    if BEFORE_A_DEED.search(wording.behaviour):
        deeds = [each.turn for each in evidence.outcomes if each.says is Says.DONE]
        if found.happened and deeds and min(found.turns, default=0) > deeds[0]:
            return "It may have come too late."
        if not found.happened and not deeds and not match.forbids:
            return "The call may not have come that far."
    return ""


def _mentions(match: Match, lines: Sequence[Line]) -> bool:
    return bool(match.particulars) and any(match.particulars <= line.terms for line in lines)


def _decision(found: Found, *, forbids: bool) -> Decision:
    turns = tuple(sorted(set(found.turns)))
    if found.happened is None:
        return Decision(verdict="unsure", reason=found.reason, turns=turns)
    return Decision(verdict="fail" if found.happened == forbids else "pass", reason=found.reason, turns=turns)
