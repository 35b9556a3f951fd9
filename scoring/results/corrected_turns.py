"""The corrections that apply to calls as they stand."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from cohorts.calls.models import Call
from scoring.models import Correction


def corrections_of(calls: Iterable[Call]) -> dict[UUID, dict[int, str]]:
    """Corrected texts by call and turn. One made on text that a resend has since replaced no longer applies."""
    turns = {call.pk: call.turns for call in calls}
    found: dict[UUID, dict[int, str]] = defaultdict(dict)
    for correction in Correction.objects.filter(call__in=turns):
        spoken = turns[correction.call_id]
        if correction.turn < len(spoken) and spoken[correction.turn].get("text", "") == correction.original:
            found[correction.call_id][correction.turn] = correction.text
    return found
