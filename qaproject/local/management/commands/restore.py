from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from qaproject.local.backups import restore


class Command(BaseCommand):
    help = "Loads a file written by `callqa backup`. CallQA must be stopped."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard the data that is there now")

    def handle(self, *, file: Path, replace: bool, **options: Any) -> None:
        restore(file=file, replace=replace)
        self.stdout.write(f"Restored {file}. Start CallQA with `callqa up`.")
