"""A taught criterion: what was learned comes first, with the untaught judge behind it where people bore that out."""

from collections.abc import Mapping

from cohorts.rubric import CriterionSpec
from scoring.judge.evidence import Evidence
from scoring.judge.offline.criteria import decide_criterion, if_it_arose
from scoring.judge.offline.learned import EncodedCall, Learned, decide_as_taught
from scoring.judge.offline.learner import Learner, Marked
from scoring.judge.offline.matching import matching_check, matching_condition, parts_of
from scoring.judge.offline.records import RECORDS
from scoring.judge.offline.vectors import SentenceModel
from scoring.judge.offline.wording import Wording, read_wording
from scoring.judge.text import quoted, spoken_words
from scoring.judge.verdicts import Decision
from scoring.judge.vocabulary import terms

SELDOM = 0.15


def learn(learner: Learner, calls: Mapping[Marked, Evidence]) -> Learned | None:
    """None while the verdicts are too few, or tell too little."""
    if learner.learned is None:
        return None
    said = [(each, decide_criterion(learner.criterion, calls[each], lambda: learner.model)) for each in learner.marked]
    agreed = [
        each.agrees(decision.verdict)
        for each, decision in said
        # That some turns do not show it contradicts only a verdict that rests on them.
        if decision.verdict != "unsure" and not (each.denied and set(decision.turns).isdisjoint(each.turns))
    ]
    return learner.learned.model_copy(update={"defers": agreed.count(False) <= SELDOM * len(agreed)})


def decide_taught(criterion: CriterionSpec, learned: Learned, call: EncodedCall) -> Decision:
    """Unless people contradicted it, the untaught judge still fills a doubt, and still reads what words cannot show."""
    evidence, wording = call.evidence, read_wording(criterion.wording)
    if evidence.is_foreign:
        return decide_criterion(criterion, evidence, call.load)
    is_open = learned.otherwise == "unsure" and [sign.verdict for sign in learned.signs] == ["pass"]
    if is_open and _situation(wording, call.load()):
        # The library tells which of the calls without the behaviour needed it.
        learned = learned.model_copy(update={"otherwise": "fail"})
    taught = _unless_disproved(decide_as_taught(learned, call), evidence)
    taught = _if_it_applies(_if_whole(taught, wording, learned, call), wording, learned, call)
    if not learned.defers:
        return taught
    match = None if wording.is_exact else matching_check(call.load(), wording)
    has_facts = wording.is_exact or (match and (match.check.when or RECORDS[match.check.record](evidence)))
    if taught.verdict != "unsure" and not has_facts:
        return taught
    untaught = decide_criterion(criterion, evidence, call.load)
    # A paraphrase of the quoted words counts only because people said so.
    is_paraphrase = wording.is_exact and not untaught.turns and taught.turns and taught.verdict != "unsure"
    return taught if untaught.verdict == "unsure" or is_paraphrase else untaught


def _unless_disproved(taught: Decision, evidence: Evidence) -> Decision:
    """Words that a failed tool belies earn no pass. The criterion may ask only for the words, so it is no failure."""
    belied = [each for each in evidence.disproved_claims if each.turn in taught.turns]
    if taught.verdict != "pass" or len({each.turn for each in belied}) < max(1, len(taught.turns)):
        return taught
    return Decision(verdict="unsure", reason=f"{taught.reason} {belied[-1].reason}", turns=taught.turns)


def _if_it_applies(taught: Decision, wording: Wording, learned: Learned, call: EncodedCall) -> Decision:
    """People mostly correct the calls to which a condition applies, so their verdicts say nothing of the others."""
    if taught.verdict != "fail" or taught.turns or not wording.callers_condition:
        return taught
    model, evidence = call.load(), call.evidence
    if situation := _situation(wording, model):
        checked = if_it_arose(situation, taught, evidence, model)
        if checked.verdict == "fail" or learned.defers:
            return checked
    if any(sign.verdict == "not_applicable" for sign in learned.signs):
        return taught
    named = read_wording(wording.callers_condition).significant.keys()
    if not situation and any(2 * len(named & line.terms) >= max(len(named), 1) for line in evidence.caller):
        return taught
    reason = f"{taught.reason} The judge has not learned whether the criterion applies to such a call."
    return Decision(verdict="unsure", reason=reason)


def _situation(wording: Wording, model: SentenceModel) -> str | None:
    """The library's check for what the caller must do or be, if it has one."""
    if not wording.callers_condition:
        return None
    split, match = matching_condition(model, wording), matching_check(model, wording)
    return split[0] if split else match.check.when if match else None


def _if_whole(taught: Decision, wording: Wording, learned: Learned, call: EncodedCall) -> Decision:
    """A call scores as its best sentence, which may show only one of several things that are asked for."""
    if taught.verdict != "pass" or not taught.turns:
        return taught
    split = matching_condition(call.load(), wording)
    if not (parts := parts_of(split[1] if split else wording)):
        return taught
    model, sign = call.load(), next(each for each in learned.signs if each.verdict == "pass")
    places, scores = sign.ranked(call.features)
    alike = (call.pieces[place].text for place in places[scores >= sign.shown_from])
    shown = {part for sentence in alike for part in _parts_in(sentence, parts, model)}
    for part in (each for each in parts if each not in shown):
        if decide_criterion(CriterionSpec(name=part.text), call.evidence, call.load).verdict != "pass":
            reason = f"{taught.reason} Nothing shows the part {quoted(part.text)}."
            return Decision(verdict="unsure", reason=reason, turns=taught.turns)
    return taught


def _parts_in(sentence: str, parts: list[Wording], model: SentenceModel) -> list[Wording]:
    """Those with a word of their own in it, or else the one that is nearest in meaning."""
    said = terms(spoken_words(sentence))
    named = [
        part
        for part in parts
        if said.difference(*(other.significant for other in parts if other != part)) & part.significant.keys()
    ]
    likeness = model.meanings([part.text for part in parts]) @ model.meanings([sentence])[0]
    return named or [parts[likeness.argmax()]]
