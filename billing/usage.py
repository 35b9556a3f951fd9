"""What a workspace has used this month."""

from pydantic import BaseModel

from billing.ledger import seconds_this_month
from billing.models import Plan
from billing.pricing import rounded
from qaproject.workspaces.models import Workspace


class Usage(BaseModel):
    minutes_this_month: float
    free_minutes_remaining: float
    cost_this_month: float
    price_per_minute: float


def usage_of(workspace: Workspace) -> Usage:
    price, seconds = Plan.of(workspace).price, seconds_this_month(workspace)
    return Usage(
        minutes_this_month=float(rounded(seconds / 60)),
        free_minutes_remaining=float(price.free_minutes_left(seconds)),
        cost_this_month=float(price.cost(seconds)),
        price_per_minute=float(price.per_minute),
    )
