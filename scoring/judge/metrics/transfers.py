"""Whether transfers connect, and how long callers wait for them."""

from cohorts.calls.transcript import EndKind, Transfer
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.scale import falling
from scoring.judge.text import counted
from scoring.judge.verdicts import Measurement

ENDINGS: dict[EndKind | None, bool] = {EndKind.TRANSFER: True, EndKind.TRANSFER_FAILED: False}


def transfer_success(evidence: Evidence) -> Measurement:
    call = evidence.call
    known = [outcome for outcome in map(_connected, call.transfers) if outcome is not None]
    if not known and call.disconnection_kind in ENDINGS:
        known = [ENDINGS[call.disconnection_kind]]
    if not known:
        return Measurement(
            reason="No transfer's outcome is recorded." if call.transfers else "The call has no transfer."
        )
    share = sum(known) / len(known)
    reason = f"{sum(known)} of {counted(len(known), 'transfer')} connected."
    return Measurement(score=100 * share, value=round(share, 4), reason=reason, turns=_transfer_turns(evidence))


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
        turns=_transfer_turns(evidence),
    )


def _connected(transfer: Transfer) -> bool | None:
    if transfer.succeeded is None and transfer.connected_at is not None:
        return True
    return transfer.succeeded


def _transfer_turns(evidence: Evidence) -> tuple[int, ...]:
    """The transfer tool's turns, or else the last turn before the first request."""
    if by_tool := sorted({tool.turn for tool in evidence.tools if tool.hands_over}):
        return tuple(by_tool)
    asked = min((each.requested_at for each in evidence.call.transfers if each.requested_at is not None), default=-1)
    return tuple(
        [line.number for line in evidence.agent if line.turn.start is not None and line.turn.start <= asked][-1:]
    )
