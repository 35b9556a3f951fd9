"""Whether the flow moves between its nodes at the right time."""

from collections import Counter
from itertools import pairwise

from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.metrics.scale import Fault, with_faults
from scoring.judge.repetition import LOOP_LENGTH
from scoring.judge.text import counted, quoted
from scoring.judge.verdicts import Measurement


def transition_accuracy(evidence: Evidence) -> Measurement:
    moves = list(pairwise(evidence.steps))
    if not moves:
        return Measurement(reason="The call has no move from one node to another.")
    repeats = {repeat.line.number: repeat for repeat in evidence.repeats}
    disproved = {claim.turn for claim in evidence.false_claims if claim.failed_tool}
    taken: Counter[tuple[str, str]] = Counter()
    faults = []
    for left, entered in moves:
        taken[left.node_name, entered.node_name] += 1
        move = f"The flow moved from {quoted(left.node_name)} to {quoted(entered.node_name)}"
        if taken[left.node_name, entered.node_name] >= LOOP_LENGTH:
            faults.append(Fault(entered.first_turn, 1, f"{move} for at least the third time."))
        elif any(turn in repeats and repeats[turn].previous_turn < left.first_turn for turn in entered.turns):
            faults.append(Fault(entered.first_turn, 1, f"{move} and repeated what it had already covered."))
        elif not disproved.isdisjoint(entered.turns):
            faults.append(Fault(entered.first_turn, 1, f"{move} as if a failed tool call had worked."))
    flawless = f"Of {counted(len(moves), 'transition')}, none went in a circle or past a failed tool call."
    return with_faults(100 * (1 - len(faults) / len(moves)), faults, flawless=flawless)


def _amend(measured: Measurement, evidence: Evidence) -> Measurement:
    return measured if len(evidence.steps) > 1 else transition_accuracy(evidence)


METRIC = Metric(
    measure=transition_accuracy,
    question="Did each change of `node` come at the right time and lead to the right node?",
    amend=_amend,
)
