"""Requests to a connection's platform, through the guard on outbound addresses."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import httpx2
from django.conf import settings

from cohorts.calls.platforms.history import Outage, PullError, RateLimited
from qaproject.common.outbound import RefusedAddress, guarded_client, release_database
from scoring.intake.connections.models import Connection

MAX_PAGE_SECONDS = 180
FIRST_WAIT = timedelta(seconds=15)
LONGEST_WAIT = timedelta(minutes=30)


@contextmanager
def platform_client(connection: Connection) -> Iterator[httpx2.Client]:
    """Good for one page. Raises `PullError`."""
    deadline = time.monotonic() + MAX_PAGE_SECONDS

    def before_request(request: httpx2.Request) -> None:
        release_database()
        if time.monotonic() > deadline:
            raise Outage("The platform is answering too slowly.")

    # Read as one pair, or a key saved just now could go to the address that it replaces.
    stored = Connection.objects.filter(pk=connection.pk).values_list("base_url", "api_key").first()
    base_url, key = stored or ("", "")
    headers, hooks = connection.api.headers(key), {"request": [before_request]}
    try:
        with guarded_client(base_url=base_url, headers=headers, event_hooks=hooks) as client:
            yield client
    except Outage as error:
        if isinstance(error.__cause__, RefusedAddress):
            raise PullError(str(error.__cause__)) from None
        raise


def lease_time() -> timedelta:
    return timedelta(seconds=settings.LEASE_SECONDS)


def wait_after(error: Exception, failures: int) -> timedelta:
    """Doubles with each failure in a row, and is never less than the platform asked for."""
    asked = error.retry_after if isinstance(error, RateLimited) else None
    return max(min(FIRST_WAIT * 2 ** min(failures - 1, 10), LONGEST_WAIT), timedelta(seconds=asked or 0))


def internal_error(error: Exception) -> str:
    return f"CallQA met an internal error ({type(error).__name__}). The operator's log has its trace."
