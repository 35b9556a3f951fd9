"""What a person does with an upload: send it, answer its question, start it or cancel it."""

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from cohorts.calls.masking import mask_text
from cohorts.calls.transcript import storable
from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Actor, Workspace
from scoring.intake.uploads import worker
from scoring.intake.uploads.models import Stage, Upload
from scoring.intake.uploads.stored_file import write_pieces


@transaction.atomic
def add_upload(*, workspace: Workspace, file: UploadedFile, source: str, time_zone: str, actor: Actor) -> Upload:
    upload = Upload.objects.create(
        workspace=workspace,
        name=mask_text(storable(file.name or ""))[-255:],
        size=file.size or 0,
        source=source,
        time_zone=time_zone,
        uploaded_by=str(actor),
    )
    write_pieces(upload, file)
    wake(worker.TASK)
    return upload


@transaction.atomic
def answer_dates(*, upload: Upload, day_first: bool) -> None:
    if (upload := _locked(upload)).stage == Stage.QUESTION:
        upload.day_first, upload.share_read = day_first, 0
        upload.move_to(Stage.READING)
        wake(worker.TASK)


@transaction.atomic
def start_import(*, upload: Upload, actor: Actor) -> None:
    if (upload := _locked(upload)).stage == Stage.READY:
        upload.move_to(Stage.IMPORTING)
        Activity.record(workspace=upload.workspace, actor=actor, action=f"Began to import “{upload}”")
        wake(worker.TASK)


@transaction.atomic
def cancel_upload(*, upload: Upload) -> None:
    """Calls that are already imported stay."""
    if (upload := _locked(upload)).is_open:
        worker.stop(upload, Stage.CANCELLED)


@transaction.atomic
def forget_upload(*, upload: Upload) -> None:
    if not (upload := _locked(upload)).is_open:
        upload.delete()


def _locked(upload: Upload) -> Upload:
    upload.hold_parents()
    return Upload.objects.select_for_update().get(pk=upload.pk)
