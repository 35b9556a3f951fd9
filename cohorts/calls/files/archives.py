"""Zip files, which hold other files or the parts of a workbook. What one unpacks to is limited."""

import mimetypes
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any, BinaryIO, cast

from cohorts.calls.files.rows import MAX_ROW_CHARACTERS, UnreadableFile

MAX_MEMBERS = 10_000
MAX_UNPACKED_BYTES = 2 * 2**30
MAX_COMPRESSION = 200
MAX_DEPTH = 2
MAX_INDEX_BYTES = 8 * 2**20
TOO_MANY = f"The zip holds more than {MAX_MEMBERS:,} files. Split it."
BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, OSError, ValueError)


class UnpackingLimit:
    """What a file may still unpack to. The zips and workbooks inside it draw on the same one."""

    def __init__(self, packed_bytes: int) -> None:
        self._most_bytes = min(MAX_UNPACKED_BYTES, max(MAX_ROW_CHARACTERS, MAX_COMPRESSION * packed_bytes))
        self._bytes = self._members = 0

    def spend(self, parts: list[zipfile.ZipInfo], *, are_files: bool) -> None:
        self._bytes += sum(part.file_size for part in parts)
        self._members += len(parts) * are_files
        if self._members > MAX_MEMBERS:
            raise UnreadableFile(TOO_MANY)
        if self._bytes > self._most_bytes:
            raise UnreadableFile(
                f"It unpacks to {self._bytes // 2**20:,} MB, which is too much. Unpack it, or use CSV."
            )
        # The other methods unpack without bound, whatever size a member claims.
        if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
            raise UnreadableFile("The zip uses an unusual compression. Pack it again with the default one.")
        if any(part.flag_bits & 1 for part in parts):
            raise UnreadableFile("The zip has a password. Pack it again without one.")


class _IndexGuard:
    """The zip library reads the list of members at once, and would hold a huge one in memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        if size > MAX_INDEX_BYTES:
            raise UnreadableFile(TOO_MANY)
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except UnreadableFile:
        raise
    except BROKEN:
        raise UnreadableFile("The zip or workbook is damaged, or was cut short. Save it again.") from None


def open_archive(file: BinaryIO) -> zipfile.ZipFile:
    with _naming_damage():
        return zipfile.ZipFile(cast("BinaryIO", _IndexGuard(file)))


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(name.startswith("xl/workbook") and name.endswith(".xml") for name in archive.namelist())


def members(archive: zipfile.ZipFile, limit: UnpackingLimit, depth: int) -> list[zipfile.ZipInfo]:
    """The files that may hold calls, in the order of their names. Recordings and hidden files are passed over."""
    if depth >= MAX_DEPTH:
        raise UnreadableFile(f"Zips lie more than {MAX_DEPTH} deep here. Unpack the inner ones.")
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise UnreadableFile("This is an office document. Save it as text, CSV or Excel (.xlsx).")
    files = sorted(filter(_may_hold_calls, archive.infolist()), key=lambda part: part.filename)
    limit.spend(files, are_files=True)
    if not files:
        raise UnreadableFile("The zip holds no transcripts.")
    return files


@contextmanager
def unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[BinaryIO]:
    """The member in a file with no name, because readers seek back in it."""
    with tempfile.TemporaryFile() as file:
        with _naming_damage(), archive.open(member) as packed:
            shutil.copyfileobj(packed, file)
        file.seek(0)
        yield cast("BinaryIO", file)


def _may_hold_calls(part: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(part.filename.replace("\\", "/"))
    kind = mimetypes.guess_type(path.name)[0] or ""
    is_hidden = any(name.startswith((".", "~$", "__MACOSX")) and name != ".." for name in path.parts)
    is_clutter = path.name.lower() in ("thumbs.db", "desktop.ini") or kind.startswith(("audio/", "video/", "image/"))
    return not (part.is_dir() or is_hidden or is_clutter)
