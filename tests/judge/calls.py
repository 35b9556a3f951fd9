"""Short ways to write a call and to judge it."""

from cohorts.calls.transcript import read_call
from cohorts.rubric import METRICS, CriterionSpec, MetricSpec, Rubric
from scoring.judge import assessment
from scoring.judge.evidence import Evidence
from scoring.judge.offline.opinion import offline_opinion
from scoring.pipeline.judges import sentence_model


def agent(text, *tools, **fields):
    return {"role": "agent", "text": text, "tool_calls": list(tools), **fields}


def caller(text, **fields):
    return {"role": "caller", "text": text, **fields}


def tool(name, result=None, **fields):
    return {"name": name, "result": result, **fields}


def call(*turns, **fields):
    return read_call({"external_id": "c1", "turns": list(turns), **fields})


def rubric(*criteria, metrics=(), **fields):
    """A criterion is its wording, or a rule."""
    return Rubric(
        criteria=tuple(
            CriterionSpec(name=f"C{number}", **{"description" if isinstance(each, str) else "rule": each})
            for number, each in enumerate(criteria)
        ),
        metrics=tuple(MetricSpec(name=name, threshold=METRICS[name].default_threshold) for name in metrics),
        **fields,
    )


def assess(transcript, asked, *, opinion=None, corrections=None):
    """By the offline judge, unless an opinion is given."""
    evidence = Evidence(transcript, corrections, context=asked.context)
    return assessment.assess(evidence, asked, opinion or offline_opinion(evidence, asked, sentence_model))


def decide(criterion, transcript):
    return assess(transcript, rubric(criterion)).criteria[0]


def measure(name, transcript, **options):
    return assess(transcript, rubric(metrics=[name]), **options).metrics[0]


def review(*turns, **fields):
    return assess(call(*turns, **fields), rubric())
