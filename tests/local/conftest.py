import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def folder(monkeypatch):
    """A data folder with a space in its path, outside pytest's own, which PostgreSQL's user cannot enter."""
    parent = Path(tempfile.mkdtemp(prefix="callqa test ", dir="/tmp"))
    parent.chmod(0o711)
    monkeypatch.setenv("CALLQA_DATA_DIR", str(parent / "data"))
    yield parent
    shutil.rmtree(parent)
