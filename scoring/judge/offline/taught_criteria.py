"""A taught criterion: what was learned comes first, with the untaught judge behind it where people bore that out."""

from collections.abc import Mapping

from cohorts.rubric import CriterionSpec
from scoring.judge.evidence import Evidence
from scoring.judge.offline.criteria import decide_criterion
from scoring.judge.offline.learned import EncodedCall, Learned, decide_as_taught
from scoring.judge.offline.learner import Learner, Marked
from scoring.judge.offline.matching import matching_check
from scoring.judge.offline.records import RECORDS
from scoring.judge.offline.wording import read_wording
from scoring.judge.verdicts import Decision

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
    taught = _unless_disproved(decide_as_taught(learned, call), evidence)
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
