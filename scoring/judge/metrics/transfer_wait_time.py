"""How long callers wait for a transfer."""

from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.metrics.scale import falling
from scoring.judge.metrics.transfers import transfer_turns
from scoring.judge.verdicts import Measurement


def transfer_wait_time(evidence: Evidence) -> Measurement:
    waits = [
        each.connected_at - each.requested_at
        for each in evidence.call.transfers
        if each.connected_at is not None and each.requested_at is not None and each.connected_at >= each.requested_at
    ]
    if not waits:
        return Measurement(reason="No transfer has both the time of its request and of its connection.")
    wait = sum(waits) / len(waits)
    over = f" on average over {len(waits)} transfers" if len(waits) > 1 else ""
    return Measurement(
        score=falling(wait, best=15, worst=65),
        value=round(wait, 3),
        reason=f"The caller waited {wait:.1f} s to be connected{over}.",
        turns=transfer_turns(evidence),
    )


METRIC = Metric(measure=transfer_wait_time, unit="{:.0f} s wait")
