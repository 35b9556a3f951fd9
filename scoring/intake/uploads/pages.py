from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import reswap, retarget

from cohorts.calls.files.mapping import FileMapping
from qaproject.common.spreadsheets import csv_response
from qaproject.common.time_zones import zone_choices
from qaproject.workspaces.access import MemberRequest
from qaproject.workspaces.models import Workspace
from scoring.intake.uploads import actions
from scoring.intake.uploads.mapping_form import MappingForm
from scoring.intake.uploads.models import OPEN_STAGES, Stage, Upload
from scoring.intake.uploads.preview import first_calls

MAX_OPEN_UPLOADS = 20
REJECTIONS_SHOWN = 50


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        """Among several files, an empty one is reported with the rejected rows."""
        return list(data) if len(data or ()) > 1 else [super().clean(data[0] if data else None)]


class UploadForm(forms.Form):
    file = FilesField(error_messages={"required": "Choose a file.", "empty": "The file is empty."})
    time_zone = forms.ChoiceField(choices=zone_choices, help_text="For times that name none.")

    def __init__(self, data: Any, files: Any, *, workspace: Workspace) -> None:
        super().__init__(data, files, initial={"time_zone": timezone.get_current_timezone_name()})
        self.workspace = workspace
        file, limit, most = self.fields["file"], settings.MAX_UPLOAD_BYTES, settings.DATA_UPLOAD_MAX_NUMBER_FILES
        file.help_text = (
            f"CSV, Excel, JSON, text, Markdown, WebVTT or SRT. Choose up to {most} files, or a zip; "
            f"{limit // 2**20:,} MB in all."
        )
        file.widget.attrs |= {"data-max-bytes": limit, "data-max-files": most}

    def clean_file(self) -> list[UploadedFile]:
        files = self.cleaned_data["file"]
        if sum(file.size for file in files) > settings.MAX_UPLOAD_BYTES:
            raise forms.ValidationError("The upload is too large. Split it, or use the import_calls command.")
        if self.workspace.upload_set.filter(stage__in=OPEN_STAGES).count() >= MAX_OPEN_UPLOADS:
            raise forms.ValidationError(f"{MAX_OPEN_UPLOADS} uploads are waiting. Import or cancel one first.")
        return files


def _find(request: MemberRequest, upload_id: UUID) -> Upload:
    return get_object_or_404(request.workspace.upload_set, pk=upload_id)


def index(request: MemberRequest) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None, workspace=request.workspace)
    if form.is_valid():
        files, zone = form.cleaned_data["file"], form.cleaned_data["time_zone"]
        return redirect(
            actions.add_upload(workspace=request.workspace, files=files, time_zone=zone, actor=request.user)
        )
    uploads = Paginator(request.workspace.upload_set.defer("survey_json").order_by("-pk"), 25).get_page(
        request.GET.get("page")
    )
    return render(request, "intake/uploads/index.html", {"form": form, "uploads": uploads})


def detail(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    upload = _find(request, upload_id)
    if not request.htmx:
        return render(request, "intake/uploads/detail.html", _context(request, upload))
    # While the whole file is checked, only the progress is redrawn, so that the form can be used meanwhile.
    if upload.stage == Stage.READING and request.GET.get("form"):
        progress = render(request, "intake/uploads/progress.html", {"upload": upload, "form": True})
        return reswap(retarget(progress, "this"), "outerHTML")
    return render(request, "intake/uploads/upload.html", _context(request, upload) | {"keeps_form": True})


def _context(request: MemberRequest, upload: Upload) -> dict[str, Any]:
    survey = upload.survey
    return {
        "upload": upload,
        "survey": survey,
        "notes": [upload.masked(note) for note in survey.notes] if survey else [],
        "form": MappingForm(upload=upload) if upload.can_be_mapped and request.membership.is_admin else None,
        "preview": first_calls(upload),
        "rejections": upload.rejected_rows.order_by("pk")[: 0 if upload.stage == Stage.READING else REJECTIONS_SHOWN],
        "has_cohorts": request.workspace.cohort_set.filter(enabled=True).exists(),
    }


def rejected_rows(request: MemberRequest, upload_id: UUID) -> StreamingHttpResponse:
    rows = _find(request, upload_id).rejected_rows.order_by("pk").values_list("line", "cause")
    return csv_response("rejected-rows.csv", ["line", "cause"], list(rows))


@require_POST
def change_mapping(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    def change(upload: Upload) -> FileMapping:
        return FileMapping() if "reset" in request.POST else MappingForm(request.POST, upload=upload).changed_mapping()

    actions.change_mapping(upload=_find(request, upload_id), change=change)
    upload = _find(request, upload_id)
    return (
        render(request, "intake/uploads/upload.html", _context(request, upload)) if request.htmx else redirect(upload)
    )


@require_POST
def start(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    upload = _find(request, upload_id)
    started = actions.start_import(upload=upload, revision=request.POST.get("revision", ""), actor=request.user)
    if not started and upload.is_open:
        messages.warning(request, "The mapping was changed on another page. Check the preview, then import.")
    return redirect(upload)


@require_POST
def cancel(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    actions.cancel_upload(upload=(upload := _find(request, upload_id)))
    return redirect(upload)


@require_POST
def forget(request: MemberRequest, upload_id: UUID) -> HttpResponse:
    actions.forget_upload(upload=_find(request, upload_id))
    return redirect("imports", request.workspace.slug)
