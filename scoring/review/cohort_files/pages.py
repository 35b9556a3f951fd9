"""Exporting a cohort, importing one, and copying one to any workspace that the user is an admin of."""

from typing import Any, cast
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from cohorts.calls.models import AgentVersion
from qaproject.workspaces.access import MemberRequest, memberships_of, roles
from qaproject.workspaces.models import Role, Workspace
from scoring.review.cohort.frame import find_cohort
from scoring.review.cohort.pages import page_with_a_form
from scoring.review.cohort_files import definition

OFF = "It is off. See which calls it matches and what they cost, then turn it on."


class PlacingForm(forms.Form):
    name = forms.CharField(max_length=255, required=False, help_text="Leave empty to keep the name.")
    replace = forms.BooleanField(
        label="Replace the definition of a cohort that has this name",
        required=False,
        help_text="Its results stay, and a changed rubric re-scores recent calls as any edit does.",
    )


class ImportForm(PlacingForm):
    file = forms.FileField(label="Cohort file", widget=forms.FileInput({"accept": ".json,application/json"}))
    field_order = ["file"]

    def clean_file(self) -> dict[str, Any]:
        return definition.parse(self.cleaned_data["file"].read(definition.MAX_BYTES + 1))


class CopyForm(PlacingForm):
    to = forms.ModelChoiceField(
        Workspace.objects.none(),
        label="Copy to",
        empty_label="Choose a workspace",
        help_text="Those in which you are an admin.",
    )
    field_order = ["to"]


@require_safe
def export(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    return definition.file_response(find_cohort(request, cohort_id))


@roles(read=Role.ADMIN)
@page_with_a_form
def import_page(request: MemberRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid() and (placed := _place(request, form, request.workspace, form.cleaned_data["file"])):
        return placed
    return render(request, "review/cohort_import.html", {"form": form})


@roles(read=Role.ADMIN)
@page_with_a_form
def copy_page(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    cohort, form = find_cohort(request, cohort_id), CopyForm(request.POST if request.method == "POST" else None)
    administered = memberships_of(request).filter(role=Role.ADMIN).values("workspace")
    choice = cast("forms.ModelChoiceField[Workspace]", form.fields["to"])
    choice.queryset = Workspace.objects.filter(pk__in=administered).order_by("name")
    if form.is_valid():
        given, target = definition.definition_of(cohort), form.cleaned_data["to"]
        if target != request.workspace:
            # It names a model of this workspace's own judge.
            twin = target.cohort_set.filter(name=form.cleaned_data["name"] or cohort.name).first()
            given["judge_model"] = twin.judge_model if twin else ""
        if placed := _place(request, form, target, given):
            return placed
    return render(request, "review/cohort_copy.html", {"form": form, "cohort": cohort})


def _place(request: MemberRequest, form: PlacingForm, target: Workspace, given: dict[str, Any]) -> HttpResponse | None:
    """A new cohort would score and charge for every stored call, so it arrives turned off, with its form open."""
    if name := form.cleaned_data["name"]:
        given = given | {"name": name}
    try:
        changes = definition.validated({field: value for field, value in given.items() if field != "enabled"})
        imported = definition.import_cohort(
            workspace=target, given=changes, replace=form.cleaned_data["replace"], start=False, actor=request.user
        )
    except ValidationError as error:
        form.add_error(None, error.messages)
        return None
    cohort = imported.cohort
    heard = AgentVersion.objects.filter(workspace=target, agent__in=cohort.agents)
    if cohort.agents and not heard.exists():
        messages.warning(request, f"{target} has had no call from the agents that the cohort is limited to.")
    if imported.created:
        messages.success(request, f"Added “{cohort}” to {target}. {OFF}")
        return redirect("admin:cohorts_cohort_change", cohort.pk)
    changed = f"Changed: {', '.join(imported.changed)}." if imported.changed else "Nothing differed."
    messages.success(request, f"Replaced the definition of “{cohort}” in {target}. {changed}")
    return redirect("cohort", target.slug, cohort.pk)
