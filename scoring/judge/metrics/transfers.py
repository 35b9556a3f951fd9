"""Where in a call its transfers are."""

from scoring.judge.evidence import Evidence


def transfer_turns(evidence: Evidence) -> tuple[int, ...]:
    """The transfer tool's turns, or else the last turn before the first request."""
    if by_tool := sorted({tool.turn for tool in evidence.tools if tool.hands_over}):
        return tuple(by_tool)
    asked = min((each.requested_at for each in evidence.call.transfers if each.requested_at is not None), default=-1)
    return tuple(
        [line.number for line in evidence.agent if line.turn.start is not None and line.turn.start <= asked][-1:]
    )
