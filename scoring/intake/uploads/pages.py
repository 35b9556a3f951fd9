from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from cohorts.calls.platforms.sources import OWN_FORMAT, SOURCES
from qaproject.common.spreadsheets import csv_response
from qaproject.common.time_zones import zone_choices
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Workspace
from scoring.intake.uploads import actions
from scoring.intake.uploads.models import OPEN_STAGES, Upload
from scoring.intake.uploads.preview import date_readings, first_calls

MAX_OPEN_UPLOADS = 20
REJECTIONS_SHOWN = 50
SOURCE_CHOICES = [("", "Tell from the file"), (OWN_FORMAT, "CallQA"), *((name, s.label) for name, s in SOURCES.items())]


class UploadForm(forms.Form):
    file = forms.FileField(error_messages={"required": "Choose a file.", "empty": "The file is empty."})
    source = forms.ChoiceField(label="Platform", choices=SOURCE_CHOICES, required=False, help_text="For JSON files.")
    time_zone = forms.ChoiceField(choices=zone_choices, help_text="For times that name none.")

    def __init__(self, data: Any, files: Any, *, workspace: Workspace) -> None:
        super().__init__(data, files, initial={"time_zone": workspace.time_zone})
        self.workspace = workspace
        file, limit = self.fields["file"], settings.MAX_UPLOAD_BYTES
        file.help_text = f"CSV, Excel, JSON or JSON Lines, up to {limit // 2**20:,} MB."
        file.widget.attrs["data-max-bytes"] = limit

    def clean_file(self) -> UploadedFile:
        file = self.cleaned_data["file"]
        if file.size > settings.MAX_UPLOAD_BYTES:
            raise forms.ValidationError("The file is too large. Split it, or use the import_calls command.")
        if self.workspace.upload_set.filter(stage__in=OPEN_STAGES).count() >= MAX_OPEN_UPLOADS:
            raise forms.ValidationError(f"{MAX_OPEN_UPLOADS} uploads are waiting. Import or cancel one first.")
        return file


def _find(request: MemberRequest, upload_id: UUID) -> Upload:
    return get_object_or_404(request.workspace.upload_set, pk=upload_id)


def index(request: MemberRequest) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None, workspace=request.workspace)
    if form.is_valid():
        return redirect(actions.add_upload(workspace=request.workspace, actor=request.user, **form.cleaned_data))
    uploads = Paginator(request.workspace.upload_set.order_by("-pk"), 25).get_page(request.GET.get("page"))
    return render(request, "intake/uploads/index.html", {"form": form, "uploads": uploads})


def detail(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    upload, workspace = _find(request, upload_id), request.workspace
    context = {
        "upload": upload,
        "preview": first_calls(upload),
        "readings": date_readings(upload),
        "rejections": upload.rejected_rows.order_by("pk")[:REJECTIONS_SHOWN],
        "has_cohorts": workspace.cohort_set.filter(enabled=True).exists(),
    }
    return render(request, "intake/uploads/progress.html" if request.htmx else "intake/uploads/detail.html", context)


def rejected_rows(request: MemberRequest, upload_id: UUID) -> StreamingHttpResponse:
    rows = _find(request, upload_id).rejected_rows.order_by("pk").values_list("line", "cause")
    return csv_response("rejected-rows.csv", ["line", "cause"], list(rows))


@require_POST
def answer(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    upload = _find(request, upload_id)
    if (first := request.POST.get("first")) in ("day", "month"):
        actions.answer_dates(upload=upload, day_first=first == "day")
    return redirect(upload)


@require_POST
def start(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    actions.start_import(upload=(upload := _find(request, upload_id)), actor=request.user)
    return redirect(upload)


@require_POST
def cancel(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    actions.cancel_upload(upload=(upload := _find(request, upload_id)))
    return redirect(upload)


@require_POST
def forget(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    actions.forget_upload(upload=_find(request, upload_id))
    return redirect("imports", request.workspace.slug)
