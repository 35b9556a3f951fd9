"""Whether the service can store a call, and what a request is told when it cannot."""

import errno
import sys

from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseFault
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

DISK_FULL = "the disk is full"
READ_ONLY = "the database is read-only"
UNREACHABLE = "the database is unreachable"
OVERLOADED = "the database is out of resources"
# By SQLSTATE, or by its class.
OUTAGES = {"53100": DISK_FULL, "25006": READ_ONLY, "53": OVERLOADED, "57P": UNREACHABLE, "08": UNREACHABLE}
RETRY_AFTER = "30"
# A small write can fit in a page that a table already has. This spills 140 kB to a new file, and leaves nothing behind.
PROBE = """
    SET LOCAL work_mem = '64kB';
    SELECT current_setting('transaction_read_only')::boolean, count(*) FROM generate_series(1, 10000)
"""


def outage(error: BaseException | None) -> str | None:
    """What is wrong with the machine, or None if the fault is in the code."""
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    if not isinstance(error, DatabaseFault):
        return None
    if state := getattr(error.__cause__, "sqlstate", None):
        return next((cause for start, cause in OUTAGES.items() if state.startswith(start)), None)
    return UNREACHABLE if isinstance(error, OperationalError | InterfaceError) else None


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        # The two statements of one query share a transaction.
        with connection.cursor() as cursor:
            cursor.execute(PROBE)
            cursor.nextset()
            cause = READ_ONLY if cursor.fetchone()[0] else None
    except DatabaseFault as error:
        cause = outage(error) or UNREACHABLE
    return JsonResponse({"status": cause or "ok"}, status=503 if cause else 200)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`. An outage is a 503, which senders retry. Only a browser gets a page."""
    cause = outage(sys.exception())
    status, headers = (503, {"Retry-After": RETRY_AFTER}) if cause else (500, {})
    if "text/html" in request.headers.get("Accept", "") and "Authorization" not in request.headers:
        return HttpResponse(render_to_string("500.html", {"cause": cause}), status=status, headers=headers)
    detail = f"CallQA is unavailable, because {cause}." if cause else "CallQA met an internal error, and has logged it."
    if "HX-Request" in request.headers:
        return HttpResponse(f"{detail} Try again later.", content_type="text/plain", status=status, headers=headers)
    return JsonResponse({"detail": f"{detail} Try again later."}, status=status, headers=headers)
