"""Turning a file's bytes into text."""

from typing import BinaryIO

import chardet

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8 with a byte-order mark",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, little-endian",
    "utf-16-be": "UTF-16, big-endian",
    "utf-32": "UTF-32",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
}
BYTES_READ = 2**20


def detect_encoding(file: BinaryIO) -> str | None:
    """None for a file that is no text."""
    found = chardet.detect(
        file.read(BYTES_READ),
        max_bytes=BYTES_READ,
        include_encodings=["ascii", *ENCODINGS],
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    # An accent may come later in the file. If it is not UTF-8, decoding fails and the user is asked.
    return "utf-8" if found == "ascii" else found
