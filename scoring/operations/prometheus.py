"""The service's status as Prometheus metrics. They come from the database, so any web process gives the same."""

from collections.abc import Iterator

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, SummaryMetricFamily
from prometheus_client.registry import Collector

from scoring.operations.status import ServiceStatus

JUDGE_LABELS = ["judge", "workspace", "model"]


class StatusCollector(Collector):
    def __init__(self, status: ServiceStatus) -> None:
        self.status = status

    def collect(self) -> Iterator[Metric]:
        yield from self._queue()
        yield from self._processes()
        yield from self._judges()

    def _queue(self) -> Iterator[Metric]:
        depth = GaugeMetricFamily("callqa_queue_jobs", "Results that need judging", labels=["lane", "state"])
        age = GaugeMetricFamily(
            "callqa_queue_oldest_seconds", "How long the oldest due job has waited", labels=["lane"]
        )
        for lane in self.status.lanes:
            age.add_metric([lane.name], lane.oldest_seconds)
            for state in ("waiting", "running", "retrying"):
                depth.add_metric([lane.name, state], getattr(lane, state))
        yield from (depth, age)
        yield GaugeMetricFamily("callqa_backfills", "Cohorts still checking existing calls", self.status.backfills)
        yield GaugeMetricFamily("callqa_deliveries_pending", "Messages yet to be delivered", self.status.deliveries)

    def _processes(self) -> Iterator[Metric]:
        beat = self.status.beat
        yield GaugeMetricFamily("callqa_workers_alive", "Workers with a recent heartbeat", self.status.workers_alive)
        yield GaugeMetricFamily("callqa_beat_alive", "1 while sweeps arrive on time", bool(beat and beat.alive))
        ages = GaugeMetricFamily("callqa_heartbeat_age_seconds", "Time since a sign of life", labels=["process"])
        for process in filter(None, [beat, *self.status.workers]):
            ages.add_metric([process.name], process.age_seconds)
        yield ages

    def _judges(self) -> Iterator[Metric]:
        latency = SummaryMetricFamily("callqa_judge_request_seconds", "LLM requests", labels=JUDGE_LABELS)
        failures = CounterMetricFamily("callqa_judge_failures", "Failed LLM requests", labels=JUDGE_LABELS)
        paused = GaugeMetricFamily("callqa_judge_paused", "1 after a rejected key or spent quota", labels=JUDGE_LABELS)
        for judge in self.status.judges:
            labels = [judge.key[:8], judge.workspace.slug if judge.workspace else "", judge.model]
            latency.add_metric(labels, judge.requests, judge.seconds)
            failures.add_metric(labels, judge.failures)
            paused.add_metric(labels, judge.paused)
        yield from (latency, failures, paused)


def exposition(status: ServiceStatus) -> bytes:
    return generate_latest(StatusCollector(status))
