"""The offline judge as one function, with no database."""

import os

from cohorts.calls.transcript import Transcript
from cohorts.rubric import Rubric
from qaproject.local.environment import cache_dir
from scoring.judge import assessment
from scoring.judge.embedding import DEFAULT_MODEL
from scoring.judge.evidence import Evidence
from scoring.judge.offline.opinion import offline_opinion
from scoring.judge.offline.vectors import SentenceModel, load_model
from scoring.judge.verdicts import Judgement


def model() -> SentenceModel:
    return load_model(os.environ.get("CALLQA_EMBEDDING_MODEL") or DEFAULT_MODEL, cache_dir() / "models")


def assess(call: Transcript, rubric: Rubric) -> Judgement:
    evidence = Evidence(call)
    return assessment.assess(evidence, rubric, offline_opinion(evidence, rubric, model))
