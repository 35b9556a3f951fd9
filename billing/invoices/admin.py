"""On the operator site: every invoice, those of deleted workspaces included, and the operator's own details."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from billing.invoices.issuing import correct_details, save_seller
from billing.invoices.models import Invoice, Seller
from billing.invoices.pages import paper_context
from qaproject.workspaces.admin_sites import ReadOnlyAdmin, operator_site
from qaproject.workspaces.models import Operator


@admin.register(Seller, site=operator_site)
class SellerAdmin(admin.ModelAdmin[Seller]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return not Seller.objects.exists()

    def has_delete_permission(self, request: HttpRequest, obj: Seller | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Seller, form: Any, change: bool) -> None:
        save_seller(obj)


@admin.register(Invoice, site=operator_site)
class InvoiceAdmin(ReadOnlyAdmin):
    list_display = ["number", "workspace_name", "month", "issued_on", "due_on", "total"]
    date_hierarchy = "month"
    search_fields = ["number", "workspace_name"]
    ordering = ["-serial"]
    actions = ["take_present_details"]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not (invoice := self.get_object(request, object_id)):
            raise Http404
        return render(request, "billing/invoice.html", paper_context(invoice))

    @admin.action(description="Correct the names and addresses to the present ones")
    def take_present_details(self, request: HttpRequest, invoices: QuerySet[Invoice]) -> None:
        for invoice in invoices:
            correct_details(invoice=invoice, actor=Operator(request.user))
            self.log_change(request, invoice, "Corrected the names and addresses.")
        self.message_user(request, "They now show the present names and addresses.")
