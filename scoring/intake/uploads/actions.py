"""What a person does with an upload: send it, change how it is read, start it or cancel it."""

from collections.abc import Callable, Sequence

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.store import masked_text
from qaproject.celery import wake
from qaproject.workspaces.models import Activity, Actor, Workspace
from scoring.intake.uploads import worker
from scoring.intake.uploads.models import SavedMapping, Stage, Upload
from scoring.intake.uploads.staging import glance_at
from scoring.intake.uploads.stored_file import as_one_file, write_pieces


def add_upload(*, workspace: Workspace, files: Sequence[UploadedFile], time_zone: str, actor: Actor) -> Upload:
    """`time_zone` is that of times which name none, unless the mapping comes to say another."""
    with as_one_file(files) as file, transaction.atomic():
        upload = Upload.objects.create(
            workspace=workspace,
            name=masked_text(workspace, file.name or "")[-255:],
            size=file.size or 0,
            time_zone=time_zone,
            uploaded_by=str(actor),
        )
        write_pieces(upload, file)
        upload.take()
    _read(upload)
    return upload


def change_mapping(*, upload: Upload, change: Callable[[Upload], FileMapping]) -> None:
    """`change` sees the upload locked, so that two quick changes both count."""
    with transaction.atomic():
        if not (upload := _locked(upload)).can_be_mapped:
            return
        upload.mapping = change(upload)
        upload.is_remembered = upload.is_remembered and upload.mapping != FileMapping()
        upload.stage, upload.share_read, upload.tries, upload.error = Stage.READING, 0, 0, ""
        upload.staged_calls.filter(position__lt=0).delete()
        upload.take("mapping_json", "is_remembered", "stage", "share_read", "error")
    _read(upload)


@transaction.atomic
def start_import(*, upload: Upload, revision: str, actor: Actor) -> bool:
    """Returns False if the mapping is no longer the one that the person saw."""
    if (upload := _locked(upload)).revision != revision:
        return False
    if upload.stage == Stage.READY:
        SavedMapping.remember(upload)
        upload.forget_file()
        upload.move_to(Stage.IMPORTING)
        replacing = ", replacing calls that have its ids" if upload.mapping.replace else ""
        Activity.record(workspace=upload.workspace, actor=actor, action=f"Began to import “{upload}”{replacing}")
        wake(worker.TASK)
    return True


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


def _read(upload: Upload) -> None:
    glance_at(upload)
    if upload.stage == Stage.READING:
        wake(worker.TASK)
