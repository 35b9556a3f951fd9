"""How often the two sides speak at once."""

from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.timing import overlaps, timed_speech
from scoring.judge.verdicts import Measurement

# A caller may cut in for reasons of their own, but an agent that keeps talking shares the blame.
CALLER_CUTS_IN = 0.5


def overlapping_speech(evidence: Evidence) -> Measurement:
    roles = [line.turn.role for _, _, line in timed_speech(evidence)]
    if len(set(roles)) < 2:
        return Measurement(reason="The call has no start and end times for both sides' speech.")
    found = overlaps(evidence)
    by_agent = sum(each.turn.role == "agent" for each in found)
    by_caller = len(found) - by_agent
    reason = (
        f"Overlaps begun by the agent: {by_agent}; by the caller: {by_caller}. Backchannels and noise are left out."
    )
    return Measurement(
        score=100 * (1 - (by_agent + CALLER_CUTS_IN * by_caller) / roles.count("agent")),
        value=len(found),
        reason=reason if found else "Nobody spoke over the other, apart from backchannels and noise.",
        turns=tuple(sorted(each.number for each in found)),
    )


METRIC = Metric(measure=overlapping_speech)
