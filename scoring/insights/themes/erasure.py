"""A deleted call takes its occurrences with it. Its cohorts' themes are then counted again."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef
from django.dispatch import receiver

from cohorts.calls.models import Call
from cohorts.models import Cohort
from scoring.results.signals import calls_deleting
from scoring.results.themes.models import DueReview, Occurrence, Variant


@receiver(calls_deleting)
def forget_calls(calls: Sequence[Call], **_: Any) -> None:
    """A vector of nothing but deleted words goes too, unless a person's choice rests on it."""
    going = Occurrence.objects.filter(result__call__in=calls)
    staying = Occurrence.objects.filter(variant=OuterRef("pk")).exclude(result__call__in=calls)
    variants = Variant.objects.filter(pk__in=going.values("variant"), theme__edited_at=None).exclude(embedding_model="")
    variants.filter(~Exists(staying)).update(vector_sum=b"", embedding_model="", size=0)
    for cohort in Cohort.objects.filter(pk__in=going.values("theme__cohort")):
        DueReview.ask_for(cohort)
