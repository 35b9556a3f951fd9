import datetime

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ConfigDict, Field
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from billing.api import MONTH
from billing.invoices.pages import why_none
from billing.usage import month_or_404
from qaproject.common.api import respond
from qaproject.workspaces.api_views import WorkspaceView


class MonthInvoice(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    number: str
    month: datetime.date
    issued_on: datetime.date
    due_on: datetime.date
    seller: dict[str, str] | None = Field(description="Null until the operator has entered their details.")
    buyer: dict[str, str] | None = Field(description="Null until an admin has entered the workspace's.")
    results: int
    seconds: float
    free_minutes: float
    price_per_minute: float
    total: float


class InvoiceView(WorkspaceView):
    @extend_schema(summary="A closed month's invoice", parameters=[MONTH], responses=MonthInvoice)
    def get(self, request: Request, month: datetime.date) -> Response:
        month_or_404(self.workspace, month)
        if not (invoice := self.workspace.invoice_set.filter(month=month).first()):
            raise ValidationError({"month": [why_none(self.workspace)]})
        return respond(MonthInvoice.model_validate(invoice))
