"""Fixed-window rate limits, counted in PostgreSQL so that they hold across machines."""

import math

from django.db import connection
from django.db.models.functions import Now

from qaproject.common.models import RateWindow

SPEND = """
    INSERT INTO workspaces_ratewindow AS rate (name, ends_at, used)
    VALUES (%(name)s, statement_timestamp() + make_interval(secs => %(seconds)s), %(amount)s)
    ON CONFLICT (name) DO UPDATE SET
        used = excluded.used + CASE WHEN rate.ends_at > statement_timestamp() THEN rate.used ELSE 0 END,
        ends_at = CASE WHEN rate.ends_at > statement_timestamp() THEN rate.ends_at ELSE excluded.ends_at END
    RETURNING used, extract(epoch FROM ends_at - statement_timestamp())
"""


def spend(name: str, *, limit: int, amount: int = 1, seconds: int = 60) -> int:
    """Counts `amount` against the limit. Returns 0 if it is allowed, or the seconds to wait. A limit of 0 is none."""
    if not limit:
        return 0
    with connection.cursor() as cursor:
        cursor.execute(SPEND, {"name": name, "seconds": seconds, "amount": amount})
        used, remaining = cursor.fetchone()
    # A window's first request always passes, or one larger than the limit could never be sent.
    return 0 if used <= max(limit, amount) else max(1, math.ceil(remaining))


def forget_ended() -> None:
    RateWindow.objects.filter(ends_at__lt=Now()).delete()
