"""For work that goes through many tenants, so that one's broken data holds up no other."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Model

logger = logging.getLogger(__name__)


@contextmanager
def contained(work: str, row: Model) -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("%s failed for %s %s.", work, row._meta.verbose_name, row.pk)
