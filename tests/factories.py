"""Calls and cohorts made through the product's own functions."""

from cohorts.calls.transcript import read_call
from cohorts.models import Cohort
from cohorts.save import save_cohort
from scoring.intake.ingest import receive_calls
from scoring.models import Result
from scoring.pipeline import backfills
from scoring.pipeline.claims import claim
from scoring.pipeline.completion import finish
from scoring.pipeline.work import ask, conclude


def a_call(external_id="c1", agent_says="Hello, how can I help?", **fields):
    turns = [{"role": "agent", "text": agent_says}, {"role": "caller", "text": "When do you open?"}]
    return {"external_id": str(external_id), "agent": "desk", "duration_seconds": 60, "turns": turns, **fields}


def says(phrase, **fields):
    return {"name": phrase, "rule": {"type": "says", "phrases": [phrase]}, **fields}


def add_calls(workspace, *calls):
    """Returns the calls that were created."""
    return receive_calls(workspace=workspace, transcripts=[read_call(call) for call in calls]).created


def add_cohort(workspace, name="Bookings", **fields):
    """By default a call passes when the agent says hello."""
    fields = {"name": name, "criteria": [says("hello")], **fields}
    return save_cohort(cohort=Cohort(workspace=workspace), changes=fields, actor="Test")


def change_cohort(cohort, **fields):
    return save_cohort(cohort=cohort, changes=fields, actor="Test")


def backfill():
    while backfills.advance_all():
        pass


def settle():
    """Does what the worker would: finishes the backfills and scores all that is due."""
    backfill()
    while (batch := claim(64)) is not None:
        for work in batch:
            ask(work)
            conclude(work)
        finish(batch)


def result_of(cohort, external_id="c1"):
    return Result.objects.get(cohort=cohort, call__external_id=str(external_id))
