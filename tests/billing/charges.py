import csv
import io
from decimal import Decimal
from uuid import UUID, uuid4

from django.db import transaction

from billing import ledger
from billing.models import Plan, UsageEntry


def charge(workspace, *seconds, **fields):
    """Returns how many were refused."""
    fields = {"cohort_id": UUID(int=1), "cohort_name": "Bookings", "call_external_id": "c1", **fields}
    entries = [UsageEntry(result_id=uuid4(), seconds=Decimal(each), estimated=False, **fields) for each in seconds]
    with transaction.atomic():
        return len(ledger.charge(workspace=workspace, entries=entries))


def set_terms(workspace, price, free=0):
    terms = {"price_per_minute": Decimal(price), "free_minutes": Decimal(free)}
    Plan.objects.update_or_create(workspace=workspace, defaults=terms)


def statement(api, month="2031-03"):
    reply = api.get(f"/qa/usage/months/{month}/statement")
    return list(csv.DictReader(io.StringIO(b"".join(reply.streaming_content).decode("utf-8-sig"))))
