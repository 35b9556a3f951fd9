"""Reading an uploaded file into staged calls and rejected rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone

from cohorts.calls.files.reader import AmbiguousDates, Row, UnreadableFile, read_file
from cohorts.calls.masking import mask_text
from cohorts.calls.transcript import storable
from scoring.intake.deleted_calls import call_key, deleted_ids
from scoring.intake.file_import import BATCH_BYTES, BATCH_CALLS, within_retention
from scoring.intake.models import DeletedCall
from scoring.intake.uploads.erasure import UNREAD_FILE
from scoring.intake.uploads.models import RejectedRow, Stage, StagedCall, Upload
from scoring.intake.uploads.stored_file import open_pieces

MAX_REJECTIONS_KEPT = 10_000
# While the question stands, the file itself is kept.
WAIT_FOR_ANSWER = timedelta(hours=1)
WAIT_FOR_GO_AHEAD = timedelta(hours=24)


class Staging:
    """One reading of a file. Each write renews the lease, and raises `LeaseLost` once that is lost."""

    def __init__(self, upload: Upload) -> None:
        self.upload, self.workspace = upload, upload.workspace
        self.calls: list[tuple[str, StagedCall]] = []
        self.rejections: list[RejectedRow] = []
        self.bytes_held = 0

    def run(self) -> None:
        upload = self.upload
        with self._writing():
            upload.staged_calls.all().delete()
            upload.rejected_rows.all().delete()
            upload.found = upload.ignored = upload.rejected = 0
        try:
            for row in within_retention(self.workspace, self._rows()):
                self._add(row)
        except AmbiguousDates as doubt:
            self._ask(doubt.example)
            return
        except UnreadableFile as error:
            upload.error = self._masked(str(error))
        self._flush()
        with self._writing():
            if upload.found:
                upload.pieces.all().delete()
                upload.move_to(Stage.READY, due_in=WAIT_FOR_GO_AHEAD)
            else:
                upload.close(Stage.FAILED, upload.error or "The file holds no call that can be imported.")

    def _rows(self) -> Iterator[Row]:
        return read_file(
            open_pieces(self.upload, on_piece=self._keep_alive),
            name=self.upload.name,
            source=self.upload.source or None,
            day_first=self.upload.day_first,
            time_zone=ZoneInfo(self.upload.time_zone),
            on_progress=self._reach,
        )

    def _reach(self, share: float) -> None:
        self.upload.share_read = share
        self._keep_alive()

    def _keep_alive(self) -> None:
        self.upload.hand_back_if_stopping()
        if timezone.now() > self.written_at + timedelta(seconds=0.5):
            self._flush()

    def _add(self, row: Row) -> None:
        upload = self.upload
        place = {"workspace_id": upload.workspace_id, "upload_id": upload.pk, "line": row.line}
        if row.call:
            content, external_id = row.call.model_dump_json(exclude_defaults=True).encode(), row.call.external_id
            staged = StagedCall(key=call_key(external_id), content=content, size=len(content), **place)
            self.calls.append((external_id, staged))
            self.bytes_held += len(content)
        elif row.error:
            upload.rejected += 1
            if upload.rejected <= MAX_REJECTIONS_KEPT:
                self.rejections.append(RejectedRow(cause=self._masked(row.error), **place))
        else:
            upload.ignored += 1
        if len(self.calls) + len(self.rejections) >= BATCH_CALLS or self.bytes_held >= BATCH_BYTES:
            self._flush()

    def _flush(self) -> None:
        upload = self.upload
        with self._writing():
            deleted = deleted_ids(self.workspace, (name for name, _ in self.calls), after=upload.created_at)
            kept = [staged for name, staged in self.calls if name not in deleted]
            for staged in kept:
                staged.position, upload.found = upload.found, upload.found + 1
            upload.ignored += len(self.calls) - len(kept)
            StagedCall.objects.bulk_create(kept)
            RejectedRow.objects.bulk_create(self.rejections)
        self.calls, self.rejections, self.bytes_held = [], [], 0

    def _ask(self, example: str) -> None:
        with self._writing():
            self.upload.doubtful_date = example
            if DeletedCall.objects.filter(workspace=self.workspace, deleted_at__gte=self.upload.created_at).exists():
                self.upload.close(Stage.FAILED, UNREAD_FILE)
            else:
                self.upload.move_to(Stage.QUESTION, due_in=WAIT_FOR_ANSWER)

    def _masked(self, cause: str) -> str:
        return mask_text(storable(cause[:1000]), phones=self.workspace.mask_phones, emails=self.workspace.mask_emails)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self.upload.holding():
            self.written_at = timezone.now()
            self.upload.due_at = self.written_at + self.upload.lease_time()
            yield
            self.upload.save()
