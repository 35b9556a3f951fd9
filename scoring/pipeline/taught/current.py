"""What a cohort's judge has been taught, as it is now."""

from functools import lru_cache
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet

from scoring.judge.offline.features import FEATURES_REVISION
from scoring.judge.taught import UNTAUGHT, Taught
from scoring.pipeline.taught.models import Teaching


def encoder() -> str:
    """Names all that turns a call into the numbers that the offline judge learns from."""
    return f"{FEATURES_REVISION} {settings.EMBEDDING_MODEL}"


def standing_teachings(cohort_id: UUID) -> QuerySet[Teaching]:
    """The first is in use."""
    return Teaching.objects.filter(cohort=cohort_id, undone_at=None).defer("content").order_by("-number")


def taught_now(cohort_id: UUID) -> Taught:
    return taught_by(standing_teachings(cohort_id).first())


def taught_by(teaching: Teaching | None) -> Taught:
    return _loaded(teaching.pk, teaching.edits).encoded_by(encoder()) if teaching else UNTAUGHT


@lru_cache(maxsize=128)
def _loaded(teaching_id: UUID, edits: int) -> Taught:
    """The weights are too large to read for every batch of calls."""
    teaching = Teaching.objects.filter(pk=teaching_id).first()
    return teaching.taught if teaching else UNTAUGHT
