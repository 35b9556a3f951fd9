import pytest

from cohorts.calls.files.reader import read_file


@pytest.fixture
def read(tmp_path):
    """Saves text or bytes as a file and returns its rows."""

    def save_and_read(content, name="calls.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_file(path, **options))

    return save_and_read
