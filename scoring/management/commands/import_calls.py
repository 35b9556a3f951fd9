import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from cohorts.calls.files.reader import AmbiguousDates, Row, UnreadableFile, read_file
from cohorts.calls.platforms.sources import OWN_FORMAT, SOURCES
from qaproject import celery
from qaproject.common.time_zones import zone_names
from qaproject.workspaces.models import Workspace
from scoring.intake.file_import import import_rows
from scoring.intake.ingest import Receipt

PROGRESS_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"


class Command(BaseCommand):
    help = "Imports calls from JSON, JSON Lines, CSV or Excel files. Importing a file again stores nothing twice."
    # The checks load every page, and with them the judge's libraries: 80 MB that an import never uses.
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--workspace", required=True, metavar="SLUG")
        parser.add_argument(
            "--source", choices=[OWN_FORMAT, *SOURCES], help="the platform (default: told from the file)"
        )
        parser.add_argument("--time-zone", metavar="ZONE", help="of times that name none (default: the workspace's)")
        order = parser.add_mutually_exclusive_group()
        order.add_argument(
            "--day-first", dest="day_first", action="store_const", const=True, help="01/02 is 1 February"
        )
        order.add_argument(
            "--month-first", dest="day_first", action="store_const", const=False, help="01/02 is 2 January"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        workspace = Workspace.objects.filter(slug=options["workspace"]).first()
        if workspace is None:
            slugs = ", ".join(Workspace.objects.order_by("slug").values_list("slug", flat=True)[:20]) or "none yet"
            raise CommandError(f"There is no workspace {options['workspace']!r}. Workspaces: {slugs}.")
        zone = options["time_zone"] or workspace.time_zone
        if zone not in zone_names():
            raise CommandError(f"Unknown time zone {zone!r}. Use an IANA name such as Europe/Berlin.")
        read = partial(read_file, source=options["source"], day_first=options["day_first"], time_zone=ZoneInfo(zone))
        with self._one_note_of_no_worker():
            clean = [self._import(path, workspace, read) for path in options["files"]]
        if not all(clean):
            raise CommandError("Not everything was imported. Mend the causes above and import again.")

    @contextmanager
    def _one_note_of_no_worker(self) -> Iterator[None]:
        """With the service stopped, every batch would warn that it could not wake a worker."""
        unreachable = False

        def note(record: logging.LogRecord) -> bool:
            nonlocal unreachable
            unreachable = True
            return False

        celery.logger.addFilter(note)
        try:
            yield
        finally:
            celery.logger.removeFilter(note)
        if unreachable:
            self.stderr.write("No worker could be reached. The calls are scored once CallQA is running.")

    def _import(self, path: Path, workspace: Workspace, read: Callable[..., Iterable[Row]]) -> bool:
        receipt, rejected, fault = Receipt(), 0, ""
        with tqdm(total=1.0, desc=path.name, bar_format=PROGRESS_FORMAT, leave=False, disable=None) as bar:

            def report(row: Row) -> None:
                nonlocal rejected
                rejected += 1
                with bar.external_write_mode():
                    self.stderr.write(f"{path}:{row.line}: {row.error}")

            def advance(share: float) -> None:
                bar.update(share - bar.n)

            try:
                rows = read(path, on_progress=advance)
                import_rows(workspace=workspace, rows=rows, on_rejected=report, receipt=receipt)
            except AmbiguousDates as error:
                fault = f"{error} Add --day-first or --month-first."
            except UnreadableFile as error:
                fault = str(error)
            except OSError as error:
                fault = error.strerror or str(error)
        if fault:
            self.stderr.write(f"{path}: {fault}")
        self.stdout.write(
            f"{path}: {receipt.created} created, {receipt.updated} updated, {receipt.unchanged} unchanged, "
            f"{receipt.ignored} ignored, {rejected} rejected"
        )
        return not fault and not rejected
