"""Where a workspace's admins create and edit its cohorts."""

from typing import Any, cast

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, QuerySet
from django.dispatch import Signal
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from cohorts.admin.cohort_form import CohortForm
from cohorts.admin.rubric_forms import CriterionForm, CriterionRows, MetricForm, MetricRows, shown_rule
from cohorts.models import Cohort, Criterion, MetricSetting
from cohorts.save import hold_cohorts, save_cohort
from cohorts.starters import STARTERS, Starter
from qaproject.workspaces.access import MemberRequest, enter
from qaproject.workspaces.admin_sites import admin_memberships, workspace_site
from qaproject.workspaces.frame import Frame

# Sent with `request` and `cohort` once a form has replaced a rubric. Scoring tells the admin what follows.
rubric_replaced = Signal()


class ScopedByQueryset:
    """The site admits only admins, and `get_queryset` holds only their cohorts, so no model permission is asked."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    has_view_permission = has_change_permission = has_delete_permission = has_module_permission = has_add_permission


class CriterionInline(ScopedByQueryset, admin.StackedInline[Criterion, Cohort]):
    model, form, formset = Criterion, CriterionForm, CriterionRows


class MetricInline(ScopedByQueryset, admin.TabularInline[MetricSetting, Cohort]):
    model, form, formset = MetricSetting, MetricForm, MetricRows


def chosen_starter(request: HttpRequest) -> Starter | None:
    return STARTERS.get(request.GET.get("starter", "")) if request.method == "GET" else None


@admin.register(Cohort, site=workspace_site)
class CohortAdmin(ScopedByQueryset, admin.ModelAdmin[Cohort]):
    form = CohortForm
    inlines = [CriterionInline, MetricInline]
    actions = None
    ordering = ["workspace__name", "name"]
    search_fields = ["name"]
    list_per_page = 50

    def get_queryset(self, request: HttpRequest) -> QuerySet[Cohort]:
        own = super().get_queryset(request).filter(workspace__in=admin_memberships(request).values("workspace"))
        return own.select_related("workspace").annotate(criteria_count=Count("criteria"))

    def lookup_allowed(self, lookup: str, value: Any, request: HttpRequest | None = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        """The address names the workspace, so forms open in two tabs cannot cross."""
        if "workspace" not in request.GET and request.method == "GET":
            current = Frame(request).membership
            default = current if current and current.is_admin else admin_memberships(request).earliest("pk")
            query = request.GET.copy()
            query["workspace"] = default.workspace.slug
            return redirect(f"{request.path}?{query.urlencode()}")
        return super().add_view(request, form_url, extra_context)

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        context = {"starters": STARTERS, "starter": chosen_starter(request)}
        workspace = self._enter(request, object_id).workspace
        with transaction.atomic():
            # Before validation, so that two saves of one name cannot both find it free.
            if request.method == "POST":
                hold_cohorts(workspace, changing=True)
            return super().changeform_view(request, object_id, form_url, context)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """The Rubric tab shows every version and what it changed."""
        return redirect("cohort-rubric", workspace=self._enter(request, object_id).workspace.slug, cohort_id=object_id)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """Django's own page would load every result in order to list it."""
        return redirect("cohort-delete", workspace=self._enter(request, object_id).workspace.slug, cohort_id=object_id)

    def _enter(self, request: HttpRequest, object_id: str | None) -> MemberRequest:
        if object_id is None:
            slug = request.GET.get("workspace")
        elif cohort := self.get_object(request, object_id):
            slug = cohort.workspace.slug
        else:
            raise Http404
        member = cast(MemberRequest, request)
        enter(member, get_object_or_404(admin_memberships(request), workspace__slug=slug))
        return member

    def get_form(self, request: HttpRequest, obj: Cohort | None = None, change: bool = False, **kwargs: Any) -> Any:
        workspace = cast(MemberRequest, request).workspace

        class PinnedForm(CohortForm):
            def __init__(self, *args: Any, instance: Cohort | None = None, **options: Any) -> None:
                super().__init__(*args, instance=instance or Cohort(workspace=workspace), **options)

        return PinnedForm

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        starter = chosen_starter(request)
        return {"name": starter.name, "pass_threshold": starter.pass_threshold} if starter else {}

    def get_formset_kwargs(self, request: HttpRequest, obj: Cohort, inline: Any, prefix: str) -> dict[str, Any]:
        options = super().get_formset_kwargs(request, obj, inline, prefix)
        if obj._state.adding and (starter := chosen_starter(request)):
            criteria = [row | shown_rule(row["rule"]) for row in (each.model_dump() for each in starter.criteria)]
            options["initial"] = criteria if inline.model is Criterion else [{"name": name} for name in starter.metrics]
        return options

    def save_model(self, request: HttpRequest, obj: Cohort, form: Any, change: bool) -> None:
        """The cohort is saved with its rows, in `save_related`."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        criteria, metrics = formsets
        changes = form.changes() | {"criteria": criteria.changes(), "metrics": metrics.changes()}
        cohort, before = form.instance, form.instance.rubric_version
        save_cohort(cohort=cohort, changes=changes, actor=cast(MemberRequest, request).user)
        if change and cohort.rubric_version != before:
            rubric_replaced.send(Cohort, request=request, cohort=cohort)
        else:
            messages.success(request, f"Saved “{cohort}”.")

    def construct_change_message(self, request: HttpRequest, form: Any, formsets: Any, add: bool = False) -> Any:
        """The workspace's activity log says what changed."""
        return super().construct_change_message(request, form, [], add)

    def response_change(self, request: HttpRequest, obj: Cohort) -> HttpResponse:
        return redirect("cohort", workspace=obj.workspace.slug, cohort_id=obj.pk)

    def response_add(self, request: HttpRequest, obj: Cohort, post_url_continue: str | None = None) -> HttpResponse:
        return self.response_change(request, obj)
