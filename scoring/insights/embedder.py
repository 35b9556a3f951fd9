"""The model by which workers group questions and failures. Why it cannot be loaded is kept for the pages to say."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from qaproject.common.turns import release_database
from scoring.insights.models import GroupingFault
from scoring.judge.embedding import Embed, ModelUnavailable, load_embedder
from scoring.models import ResultQuerySet

RETRY_LOADING_AFTER = timedelta(minutes=1)


def embedder() -> Embed | None:
    faults = GroupingFault.objects.filter(embedding_model=settings.EMBEDDING_MODEL)
    if faults.filter(at__gt=timezone.now() - RETRY_LOADING_AFTER).exists():
        return None
    release_database()  # The first load is a download.
    try:
        embed = load_embedder(settings.EMBEDDING_MODEL, settings.CACHE_DIR / "models")
    except ModelUnavailable as error:
        fault = {"cause": str(error), "at": timezone.now()}
        GroupingFault.objects.update_or_create(embedding_model=settings.EMBEDDING_MODEL, defaults=fault)
        return None
    faults.delete()
    return embed


def grouping_fault() -> GroupingFault | None:
    return GroupingFault.objects.filter(embedding_model=settings.EMBEDDING_MODEL).first()


def why_ungrouped(waiting: ResultQuerySet, usual_reason: str) -> str | None:
    """None when no result is waiting."""
    if not waiting.exists():
        return None
    return fault.cause if (fault := grouping_fault()) else usual_reason
