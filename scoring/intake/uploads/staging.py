"""Reading an uploaded file into its survey, its staged calls and its rejected rows."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from django.utils import timezone

from cohorts.calls.files.reader import FileReading, read_files
from cohorts.calls.files.rows import Row
from qaproject.common.leases import LeaseLost
from scoring.intake.deleted_calls import call_key, deleted_ids
from scoring.intake.file_import import WorkspaceCalls, batches, within_retention
from scoring.intake.models import DeletedCall
from scoring.intake.uploads.erasure import drop_file
from scoring.intake.uploads.models import CALLS_SHOWN, SavedMapping, Stage, StagedCall, Upload
from scoring.intake.uploads.stored_file import open_pieces

WAIT_FOR_GO_AHEAD = timedelta(hours=24)
GLANCE_ROWS = 400
GLANCE_TIME = timedelta(seconds=2)
RENEW_EVERY = timedelta(seconds=0.5)
# The share of the work that comes before the calls are staged.
READING = 0.6
logger = logging.getLogger(__name__)


class TooSlow(Exception):
    pass


def glance_at(upload: Upload) -> None:
    """Reads the file's first rows while its page waits, and leaves the rest to a worker. Call with the lease taken."""
    with suppress(LeaseLost):
        try:
            if Staging(upload, deadline=timezone.now() + GLANCE_TIME).glance():
                return
        except TooSlow:
            pass
        except LeaseLost:
            raise
        except Exception:
            # The worker's tries end in a message for the user.
            logger.exception("Upload %s could not be previewed.", upload.pk)
        with upload.holding():
            upload.refresh_from_db()
            upload.move_to(Stage.READING)


class Staging:
    """One reading of a file. Each write renews the lease, and raises `LeaseLost` once that is lost."""

    def __init__(self, upload: Upload, *, deadline: datetime | None = None) -> None:
        self.upload, self.workspace, self._deadline = upload, upload.workspace, deadline
        self._written_at = timezone.now()

    def run(self) -> None:
        if not self.upload.survey and self.glance():
            return
        with self._reading() as reading:
            self._stage(reading)

    def glance(self) -> bool:
        """Returns whether the first rows were all of the file. The first glance may find a remembered mapping."""
        upload = self.upload
        with self._reading(GLANCE_ROWS) as reading:
            if not upload.mapping_json and (saved := SavedMapping.find(self.workspace, reading.survey)):
                upload.mapping, upload.is_remembered = saved, True
                return self.glance()
            if reading.is_whole:
                self._stage(reading)
                return True
            first = islice((row for row in within_retention(self.workspace, reading.rows()) if row.call), CALLS_SHOWN)
            with self._writing():
                upload.survey = reading.survey
                upload.staged_calls.filter(position__lt=0).delete()
                self._keep(list(first), -CALLS_SHOWN)
        return False

    def _reading(self, first_rows: int | None = None) -> AbstractContextManager[FileReading]:
        upload = self.upload
        return read_files(
            [(upload.name, open_pieces(upload, on_piece=self._keep_alive))],
            upload.mapping,
            default_zone=ZoneInfo(upload.time_zone),
            stored=WorkspaceCalls(self.workspace),
            first_rows=first_rows,
            on_progress=lambda share: self._keep_alive(0 if first_rows else READING * share),
        )

    def _keep_alive(self, share: float = 0) -> None:
        self.upload.hand_back_if_stopping()
        self.upload.share_read = max(share, self.upload.share_read)
        now = timezone.now()
        if self._deadline and now > self._deadline:
            raise TooSlow
        if now > self._written_at + RENEW_EVERY:
            with self._writing():
                pass

    def _stage(self, reading: FileReading) -> None:
        upload, survey = self.upload, reading.survey
        with self._writing():
            upload.staged_calls.filter(position__gte=0).delete()
            upload.rejected_rows.all().delete()
            upload.found = upload.ignored = upload.rejected = 0
            upload.error = ""
        done = 0
        for batch in batches(within_retention(self.workspace, reading.rows())):
            calls = [row for row in batch if row.call]
            with self._writing():
                # Guesses are only previewed.
                wanted = calls[: max(CALLS_SHOWN - upload.found, 0)] if survey.questions else calls
                deleted = len(wanted) - self._keep(wanted, upload.found)
                upload.found += len(calls) - deleted
                upload.ignored += deleted + sum(row.ignored for row in batch)
                upload.reject([row for row in batch if row.error])
            done += len(batch)
            upload.share_read = READING + (1 - READING) * done / reading.size
            upload.hand_back_if_stopping()
        with self._writing():
            upload.survey = survey
            upload.staged_calls.filter(position__lt=0).delete()
            self._conclude()

    def _conclude(self) -> None:
        upload, survey = self.upload, self.upload.survey
        assert survey is not None
        if not upload.found and not survey.questions:
            upload.error = upload.error or "The file holds no call that can be imported."
            # With columns to show or choices to undo, another mapping may still read it.
            if not survey.column_sets and not upload.mapping_json:
                upload.close(Stage.FAILED)
                return
        upload.move_to(
            Stage.READY if upload.found and not survey.questions else Stage.QUESTION, due_in=WAIT_FOR_GO_AHEAD
        )
        if DeletedCall.objects.filter(workspace=self.workspace, deleted_at__gte=upload.created_at).exists():
            drop_file(upload)

    def _keep(self, rows: Iterable[Row], position: int) -> int:
        """Stages the calls that have not been deleted since the upload, and returns how many those are."""
        upload, calls = self.upload, [(row, row.call) for row in rows if row.call]
        deleted = deleted_ids(self.workspace, (call.external_id for _, call in calls), after=upload.created_at)
        staged: list[StagedCall] = []
        for row, call in calls:
            if call.external_id not in deleted:
                content = call.model_dump_json(exclude_defaults=True).encode()
                fields = {"line": row.line, "key": call_key(call.external_id), "size": len(content), "content": content}
                fields["aliases"] = " ".join(row.aliases)
                staged.append(
                    StagedCall(workspace=self.workspace, upload=upload, position=position + len(staged), **fields)
                )
        return len(StagedCall.objects.bulk_create(staged))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self.upload.holding():
            self._written_at = timezone.now()
            self.upload.due_at = self._written_at + self.upload.lease_time()
            yield
            self.upload.save()
