from billing.invoices.issuing import issue_due
from billing.ledger import review_warnings
from billing.rollups import roll_up
from qaproject.celery import app
from qaproject.common.faults import contained
from qaproject.workspaces.models import Workspace


@app.task
def roll_up_months() -> None:
    for workspace in Workspace.objects.all():
        with contained("Billing", workspace):
            roll_up(workspace)
            issue_due(workspace)
            review_warnings(workspace)
