"""An uploaded file in PostgreSQL, as encrypted pieces that are written and read one at a time."""

import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, BinaryIO

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler

from qaproject.common.leases import LeaseLost
from scoring.intake.uploads.models import Piece, Upload

PIECE_BYTES = 2**20


class NamelessFileHandler(FileUploadHandler):
    """Django's own handler leaves a named file behind if the process dies, and has no size limit."""

    bytes_received = 0

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.file = tempfile.TemporaryFile()  # noqa: SIM115

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        if self.bytes_received < settings.MAX_UPLOAD_BYTES:
            self.file.write(raw_data)
        self.bytes_received += len(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.file.seek(0)
        return UploadedFile(self.file, self.file_name, size=file_size)


@contextmanager
def as_one_file(files: Sequence[UploadedFile]) -> Iterator[UploadedFile]:
    """Several files are one import, as a zip of them would be."""
    if len(files) == 1:
        yield files[0]
        return
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for number, file in enumerate(files):
                name = file.name or "file"
                with archive.open(
                    f"{number}/{name}" if name in archive.namelist() else name, "w", force_zip64=True
                ) as member:
                    shutil.copyfileobj(file, member)
        size = packed.tell()
        packed.seek(0)
        yield UploadedFile(packed, f"{files[0].name} and {len(files) - 1} more", size=size)


def write_pieces(upload: Upload, file: IO[bytes]) -> None:
    for position, content in enumerate(iter(lambda: file.read(PIECE_BYTES), b"")):
        Piece.objects.create(workspace=upload.workspace, upload=upload, position=position, content=content)


def open_pieces(upload: Upload, *, on_piece: Callable[[], None]) -> BinaryIO:
    return io.BufferedReader(_Pieces(upload, on_piece))


class _Pieces(io.RawIOBase):
    def __init__(self, upload: Upload, on_piece: Callable[[], None]) -> None:
        self._upload, self._on_piece, self._offset = upload, on_piece, 0
        self._position, self._content = -1, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += {os.SEEK_SET: 0, os.SEEK_CUR: self._offset, os.SEEK_END: self._upload.size}[whence]
        if offset < 0:
            raise OSError("Cannot seek before the start.")
        self._offset = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        if self._offset >= self._upload.size:
            return 0
        position, start = divmod(self._offset, PIECE_BYTES)
        if position != self._position:
            self._on_piece()
            content = self._upload.pieces.filter(position=position).values_list("content", flat=True).first()
            if content is None:
                raise LeaseLost
            self._position, self._content = position, bytes(content)
        part = self._content[start : start + len(buffer)]
        buffer[: len(part)] = part
        self._offset += len(part)
        return len(part)
