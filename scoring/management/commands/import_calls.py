import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.reader import FileReading, read_files
from cohorts.calls.files.rows import Row
from cohorts.calls.transcript import storable
from qaproject import celery
from qaproject.workspaces.models import Workspace
from scoring.intake.file_import import WorkspaceCalls, batches, import_batch, within_retention
from scoring.intake.import_options import add_mapping_options, mapping_from
from scoring.intake.ingest import Receipt, finish_history

PROGRESS_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"
# The share of the work that comes before anything is stored.
READING = 0.3


class Command(BaseCommand):
    help = (
        "Imports calls from tables, JSON, transcripts, captions or zips of them. Where it is unsure how to read them, "
        "it stores nothing and names the option to add. Importing a file again stores nothing twice."
    )
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--workspace", required=True, metavar="SLUG")
        add_mapping_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        workspace = Workspace.objects.filter(slug=options["workspace"]).first()
        if workspace is None:
            slugs = ", ".join(Workspace.objects.order_by("slug").values_list("slug", flat=True)[:20]) or "none yet"
            raise CommandError(f"There is no workspace {options['workspace']!r}. Workspaces: {slugs}.")
        files, mapping = {storable(str(path)): path for path in options["files"]}, mapping_from(options)
        self._bar = bar = tqdm(total=1.0, bar_format=PROGRESS_FORMAT, leave=False, disable=None)
        with (
            bar,
            read_files(
                list(files.items()),
                mapping,
                default_zone=workspace.zone,
                stored=WorkspaceCalls(workspace),
                on_progress=lambda share: bar.update(READING * share - bar.n),
            ) as reading,
        ):
            if reading.survey.questions:
                for question in reading.survey.questions:
                    self._warn(f"{question.text}\n  {question.options}")
                raise CommandError("Nothing was imported. Answer with the options above.")
            with self._one_note_of_no_worker():
                rejected = self._import(workspace, reading, mapping, files)
        if rejected:
            raise CommandError("Not everything was imported. Mend the causes above and import again.")

    def _warn(self, text: str) -> None:
        with self._bar.external_write_mode():
            self.stderr.write(text)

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

    def _import(self, workspace: Workspace, reading: FileReading, mapping: FileMapping, names: Iterable[str]) -> int:
        """Returns how many rows were rejected."""
        receipts, rejections = {name: Receipt() for name in names}, dict.fromkeys(names, 0)

        def reject(row: Row) -> None:
            rejections[row.file] += 1
            place = ":".join(filter(None, [row.file, row.member, str(row.line or "")]))
            self._warn(f"{place}: {row.error}")

        try:
            for name, rows in groupby(within_retention(workspace, reading.rows()), key=lambda row: row.file):
                for batch in batches(rows):
                    for row in filter(lambda row: row.error, batch):
                        reject(row)
                    stored = import_batch(
                        workspace=workspace, rows=batch, replacing=mapping.replace, on_rejected=reject
                    )
                    receipts[name].add(stored)
                    receipts[name].ignored += sum(row.ignored for row in batch)
                    self._bar.update((1 - READING) * len(batch) / reading.size)
        finally:
            finish_history(workspace=workspace)
        self._bar.close()
        for note in reading.survey.notes:
            self._warn(note)
        if reading.survey.undated and not mapping.date:
            self._warn(
                f"Calls with no date are dated at their import: {reading.survey.undated:,}. --date gives them another."
            )
        for name, receipt in receipts.items():
            self.stdout.write(
                f"{name}: {receipt.created} created, {receipt.updated} updated, {receipt.unchanged} unchanged, "
                f"{receipt.ignored} ignored, {rejections[name]} rejected"
            )
        return sum(rejections.values())
