"""How long the agent takes to answer."""

from statistics import quantiles

from scoring.judge.evidence import Evidence
from scoring.judge.metrics.metric import Metric
from scoring.judge.metrics.scale import falling
from scoring.judge.text import counted
from scoring.judge.timing import response_times
from scoring.judge.verdicts import Measurement

SLOW_SECONDS = 2.0


def latency(evidence: Evidence) -> Measurement:
    times = response_times(evidence)
    if not times:
        return Measurement(reason="The call has no response times, and no turn timings to work them out from.")
    waits = list(times.values())
    twentieths = quantiles(waits, n=20, method="inclusive") if len(waits) > 1 else waits * 19
    median, p95 = twentieths[9], twentieths[18]
    return Measurement(
        score=min(falling(median, best=0.8, worst=3.2), falling(p95, best=1.5, worst=6.5)),
        value=round(median, 3),
        reason=f"Over {counted(len(times), 'response')} the median wait was {median:.2f} s and the p95 {p95:.2f} s.",
        turns=tuple(sorted(turn for turn, seconds in times.items() if seconds > SLOW_SECONDS)),
    )


METRIC = Metric(measure=latency, unit="{:.2f} s median")
