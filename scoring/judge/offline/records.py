"""What a call's tools, transfers and timings show of a check. None leaves the matter to its speech."""

from collections.abc import Callable

from scoring.judge.evidence import Evidence
from scoring.judge.offline.finding import Found
from scoring.judge.offline.library import Record
from scoring.judge.offline.resolution import last_deed, recorded_transfer, resolution
from scoring.judge.timing import dead_air, gaps, overlaps, response_times, timed_speech
from scoring.judge.tools import ToolOutcome

NOTHING_DONE = "No tool that changes anything was called."


def _true_claim(evidence: Evidence) -> Found | None:
    if claims := evidence.false_claims:
        return Found(False, claims[-1].reason, claims[-1].turns)
    return None


def _deed(evidence: Evidence) -> Found | None:
    """With no record of tools, the agent's word is all there is."""
    if not evidence.tools_recorded:
        return None
    deed = last_deed(evidence.outcomes)
    tries = [tool for tool in evidence.tools if not (tool.only_reads or tool.hands_over)]
    if evidence.false_claims and not (deed and deed.turn > evidence.false_claims[-1].turn):
        return _true_claim(evidence)
    if deed and any(tool.outcome is ToolOutcome.SUCCEEDED for tool in tries):
        return resolved if (resolved := resolution(evidence)).happened else Found(None, resolved.reason, resolved.turns)
    if tries and all(tool.failure for tool in tries):
        return Found(False, f"{tries[-1].how_it_failed}.", (tries[-1].turn,))
    if not tries and not deed:
        return Found(False, NOTHING_DONE)
    return Found(None, "No tool's result shows that it was done.", tuple(tool.turn for tool in tries[-1:]))


def _resolution_or_transfer(evidence: Evidence) -> Found | None:
    resolved = resolution(evidence)
    return resolved if resolved.happened else recorded_transfer(evidence)


def _dead_air(evidence: Evidence) -> Found:
    if silences := dead_air(evidence):
        return Found(True, f"The caller heard nothing for {max(silences.values()):.1f} s.", tuple(sorted(silences)))
    if response_times(evidence) or any(gaps(evidence)):
        return Found(False, "The timings show no long silence.")
    return Found(None, "The call has no timings.")


def _overlap(evidence: Evidence) -> Found:
    if turns := tuple(each.number for each in overlaps(evidence) if each.turn.role == "agent"):
        return Found(True, "The agent began to speak while the caller was speaking.", turns)
    if len({line.turn.role for _, _, line in timed_speech(evidence)}) > 1:
        return Found(False, "The timings show no overlap that the agent began.")
    return Found(None, "The call has no timings.")


RECORDS: dict[Record, Callable[[Evidence], Found | None]] = {
    "": lambda _: None,
    "deed": _deed,
    "true_claim": _true_claim,
    "transfer": recorded_transfer,
    "resolution": resolution,
    "resolution_or_transfer": _resolution_or_transfer,
    "dead_air": _dead_air,
    "overlap": _overlap,
}
