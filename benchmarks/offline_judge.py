"""The offline judge as one function, with no database."""

from cohorts.calls.transcript import Transcript
from cohorts.rubric import Rubric
from scoring.judge import assessment
from scoring.judge.evidence import Evidence
from scoring.judge.offline.opinion import offline_opinion
from scoring.judge.verdicts import Judgement


def assess(call: Transcript, rubric: Rubric) -> Judgement:
    evidence = Evidence(call)
    return assessment.assess(evidence, rubric, offline_opinion(evidence, rubric))
