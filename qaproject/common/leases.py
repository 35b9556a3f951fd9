"""Background work as rows. A claim moves `due_at` to the end of a lease, so lost work falls due again by itself."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from datetime import timedelta
from typing import ClassVar, Self, TypeVar
from uuid import uuid4

from django.conf import settings
from django.db import models, transaction
from django.db.models import F, Q
from django.utils import timezone

from qaproject.celery import stopping
from qaproject.common.backoff import Backoff

CUT_SHORT = "The work was cut short every time."
logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The row was deleted, reset or claimed again, so this worker's work no longer counts."""


class Setback(Exception):
    """A failure that the work foresaw, in words for users. A `final` one is not tried again."""

    def __init__(self, message: str, *, retry_after: float = 0, final: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.final = retry_after, final


class Leased(models.Model):
    """List it first among a model's bases, or inherit its `Meta`, to get the index."""

    backoff: ClassVar[Backoff] = Backoff.doubling(30, 600, max_tries=3)

    due_at = models.DateTimeField(null=True, default=timezone.now, help_text="When a worker next takes it, if ever.")
    lease = models.UUIDField(null=True)
    tries = models.IntegerField(default=0, help_text="Claims since it last succeeded.")

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="%(class)s_due")]

    def lease_time(self) -> timedelta:
        return timedelta(seconds=settings.LEASE_SECONDS)

    def hold_parents(self) -> None:
        """Takes the locks that come before the row's own."""

    def take(self, *changed: str) -> None:
        """Call with the row locked. The `changed` fields are saved with the lease."""
        self.lease, self.due_at, self.tries = uuid4(), timezone.now() + self.lease_time(), self.tries + 1
        self.save(update_fields=["lease", "due_at", "tries", *changed])

    def if_held(self) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(pk=self.pk, lease=self.lease)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A transaction that opens only while the lease stands. Raises `LeaseLost`."""
        with transaction.atomic():
            self.hold_parents()
            if not self.if_held().select_for_update().exists():
                raise LeaseLost
            yield

    def renew(self) -> None:
        """Work that may outlast its lease calls this as it goes, outside `holding`. Raises `LeaseLost`."""
        self.hand_back_if_stopping()
        self.due_at = timezone.now() + self.lease_time()
        if not self.if_held().update(due_at=self.due_at):
            raise LeaseLost

    def hand_back_if_stopping(self) -> None:
        """A worker that is shutting down leaves the row to another, at no cost in tries. Call outside `holding`."""
        if stopping.is_set():
            self.if_held().update(lease=None, due_at=timezone.now(), tries=F("tries") - 1)
            raise LeaseLost

    def release(self, *, due_in: timedelta | None = None) -> None:
        """Saves the whole row as a success. Without `due_in` it is never taken again."""
        self.lease, self.tries = None, 0
        self.due_at = None if due_in is None else timezone.now() + due_in
        self.save()

    def put_off(self, setback: Setback) -> None:
        """Ends a failed try. `due_at` becomes None when no try is left."""
        wait = None if setback.final else self.backoff.wait(self.tries, at_least=setback.retry_after)
        self.lease, self.due_at = None, None if wait is None else timezone.now() + wait
        self.save(update_fields=["lease", "due_at"])


Row = TypeVar("Row", bound=Leased)


def lock_due(rows: models.QuerySet[Row], limit: int) -> list[Row]:
    """Those that have waited longest, passing over any that another worker has locked."""
    due = rows.filter(due_at__lte=timezone.now()).order_by("due_at")
    return list(due.select_for_update(skip_locked=True, of=["self"])[:limit])


@transaction.atomic
def claim(rows: models.QuerySet[Row]) -> Row | None:
    for row in lock_due(rows, 1):
        row.take()
        return row
    return None


def store_error(row: Leased, setback: Setback) -> None:
    """For a model with an `error` column."""
    type(row)._default_manager.filter(pk=row.pk).update(error=str(setback))  # type: ignore[misc]


def work_on_next(
    rows: models.QuerySet[Row], work: Callable[[Row], None], *, on_failure: Callable[[Row, Setback], None] = store_error
) -> bool:
    """Claims one row and works on it, as a step for `work_through`. Returns whether any was due.

    `work` ends by releasing or deleting the row inside `holding()`. If it raises, the row is put off and
    `on_failure` runs in the same transaction, where a `due_at` of None means that it was given up.
    """
    row = claim(rows)
    if row is None:
        return False
    with suppress(LeaseLost):
        # The work gets a copy, since what it changes in memory outlives a rollback.
        if setback := _attempt(copy(row), work):
            with row.holding():
                failed = rows.filter(pk=row.pk).first() or row
                failed.put_off(setback)
                on_failure(failed, setback)
    return True


def _attempt(row: Row, work: Callable[[Row], None]) -> Setback | None:
    if row.backoff.is_spent(row.tries - 1):
        return Setback(CUT_SHORT, final=True)
    try:
        work(row)
    except LeaseLost:
        raise
    except Setback as setback:
        return setback
    except Exception as error:
        logger.exception("Work on %s %s failed.", row._meta.verbose_name, row.pk)
        return Setback(f"CallQA met an internal error ({type(error).__name__}). The operator's log has its trace.")
    return None
