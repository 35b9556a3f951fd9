"""Requests to a connection's platform, through the guard on outbound addresses."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from cohorts.calls.platforms.api import Outage, PlatformApi, PullError, RateLimited
from qaproject.common.leases import Setback
from qaproject.common.outbound import RefusedAddress, guarded_client
from qaproject.common.turns import release_database
from scoring.intake.connections.models import MAX_PAGE_SECONDS, Connection


@contextmanager
def platform_api(connection: Connection) -> Iterator[PlatformApi]:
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
        with guarded_client(base_url=base_url, event_hooks=hooks) as client:
            yield PlatformApi(client, headers)
    except Outage as error:
        if isinstance(error.__cause__, RefusedAddress):
            raise PullError(str(error.__cause__)) from None
        raise


@contextmanager
def as_setbacks() -> Iterator[None]:
    """A failed request puts leased work off, for no less than the platform asked."""
    try:
        yield
    except PullError as error:
        asked = error.retry_after if isinstance(error, RateLimited) else None
        raise Setback(str(error), retry_after=asked or 0) from error


def is_down(setback: Setback) -> bool:
    return isinstance(setback.__cause__, Outage | RateLimited)
