from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from qaproject.local.backups import back_up


class Command(BaseCommand):
    help = "Writes the private database and its keys to one file. CallQA may be running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="overwrite the file if it exists")

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        back_up(file=file, replace=replace)
        self.stdout.write(f"Wrote {file}. It holds your transcripts and keys: keep it private.")
