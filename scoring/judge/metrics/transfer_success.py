"""Whether transfers connect."""

from cohorts.calls.transcript import EndKind, Transfer
from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.metrics.transfers import transfer_turns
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
    return Measurement(score=100 * share, value=round(share, 4), reason=reason, turns=transfer_turns(evidence))


def _connected(transfer: Transfer) -> bool | None:
    if transfer.succeeded is None and transfer.connected_at is not None:
        return True
    return transfer.succeeded


METRIC = Metric(measure=transfer_success)
