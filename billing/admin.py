"""Workspaces on the operator site, each with its price and free allowance, and all LLM usage."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest

from billing.ledger import review_warnings
from billing.llm_usage import TOKENS
from billing.models import LlmTally, Plan
from qaproject.workspaces.admin_sites import ReadOnlyAdmin, operator_site
from qaproject.workspaces.models import Activity, Operator, Workspace


class PlanInline(admin.StackedInline[Plan, Workspace]):
    model = Plan
    fields = ["price_per_minute", "free_minutes", "spend_limit"]
    readonly_fields = ["spend_limit"]
    can_delete = False


@admin.register(Workspace, site=operator_site)
class WorkspaceAdmin(admin.ModelAdmin[Workspace]):
    fields = ["name", "slug", "time_zone"]
    inlines = [PlanInline]
    list_display = ["name", "slug", "members", "price", "is_demo", "created_at"]
    search_fields = ["name", "slug"]
    ordering = ["name"]
    view_on_site = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Workspace]:
        return super().get_queryset(request).select_related("plan").annotate(member_count=Count("membership"))

    @admin.display(ordering="member_count")
    def members(self, workspace: Any) -> int:
        return workspace.member_count

    def price(self, workspace: Workspace) -> str:
        price = getattr(workspace, "plan", Plan()).price
        return f"{price.free_minutes.normalize():,f} minutes free, then ${price.per_minute.normalize():f} a minute"

    def get_readonly_fields(self, request: HttpRequest, obj: Workspace | None = None) -> list[str]:
        """Links hold the slug, and a new zone needs the backfills that the workspace's own Settings page starts."""
        return ["slug", "time_zone"] if obj else []

    def get_prepopulated_fields(self, request: HttpRequest, obj: Workspace | None = None) -> dict[str, Any]:
        return {} if obj else {"slug": ["name"]}

    def has_delete_permission(self, request: HttpRequest, obj: Workspace | None = None) -> bool:
        return False

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for plan in formset.save():
            action = f"Set the terms to {self.price(plan.workspace)}"
            Activity.record(workspace=plan.workspace, actor=Operator(request.user), action=action)
            review_warnings(plan.workspace)


@admin.register(LlmTally, site=operator_site)
class LlmTallyAdmin(ReadOnlyAdmin):
    list_display = ["month", "workspace", "purpose", "fate", "model", "own_key", "flex", "requests", *TOKENS]
    list_display_links = None
    list_filter = ["own_key", "purpose", "fate"]
    list_select_related = ["workspace"]
    ordering = ["-month", "-prompt_tokens"]
    search_fields = ["workspace__name", "model"]
