"""Facts that arrive after their call."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from cohorts.calls.models import Call
from cohorts.calls.store import masked
from cohorts.calls.transcript import read_call
from cohorts.eligibility import CallFacts
from scoring.intake.ingest import cohorts_to_match, locked
from scoring.pipeline.admission import Admission
from scoring.pipeline.reassessment import reassess_call
from scoring.results.locks import lock_call


def add_facts(*, call: Call, extracted: Mapping[str, Any]) -> None:
    """Merges late facts into the call, then updates its verdicts and matching without asking an LLM."""
    workspace = call.workspace
    late = masked(workspace, read_call({"external_id": call.external_id, "turns": [], "extracted": extracted}))
    with transaction.atomic():
        call = lock_call(call)
        call.extracted |= late.extracted
        call.save(update_fields=["extracted"])
        reassess_call(call)
    # Apart, so that other calls do not wait at the cohorts' locks while this one is judged.
    with transaction.atomic():
        facts = CallFacts.of(lock_call(call))
        admission = Admission(locked(cohorts_to_match(workspace).exclude(extraction_filters=[])), arriving=True)
        admission.admit([facts])
        admission.fill_weeks()
