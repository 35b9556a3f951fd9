"""Shared arithmetic of the metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from scoring.judge.evidence import Evidence
from scoring.judge.verdicts import Measurement

BEST_SCORE_WITH_A_FALSE_CLAIM = 40


@dataclass(frozen=True)
class Fault:
    """`severity` is the share of the remaining score that the fault takes away."""

    turn: int
    severity: float
    reason: str


def falling(value: float, *, best: float, worst: float) -> float:
    """100 at `best` or below, 0 at `worst` or above, and a straight line between."""
    return 100 * min(1.0, max(0.0, (worst - value) / (worst - best)))


def compounded(faults: Sequence[Fault]) -> float:
    """For faults that a long call does not excuse."""
    return 100 * prod(1 - fault.severity for fault in faults)


def with_faults(score: float, faults: Sequence[Fault], *, flawless: str) -> Measurement:
    """Names the worst fault. The raw value is the number of turns at fault."""
    turns = tuple(sorted({fault.turn for fault in faults}))
    reason = max(faults, key=lambda fault: fault.severity).reason if faults else flawless
    if len(turns) > 1:
        reason += f" {len(turns)} turns have a fault."
    return Measurement(score=score, value=len(turns), reason=reason, turns=turns)


def with_false_claims(measured: Measurement, evidence: Evidence) -> Measurement:
    if not evidence.disproved_claims:
        return measured
    turns = tuple(sorted({*measured.turns, *(claim.turn for claim in evidence.disproved_claims)}))
    reason = measured.reason
    if len(turns) > len(measured.turns):
        # The judge overlooked a claim, so its reason stands only for the other faults that it found.
        reason = " ".join([evidence.disproved_claims[0].reason, *([reason] if measured.turns else [])])
    return Measurement(
        score=min(100 if measured.score is None else measured.score, BEST_SCORE_WITH_A_FALSE_CLAIM),
        value=len(turns),
        reason=reason,
        turns=turns,
    )
