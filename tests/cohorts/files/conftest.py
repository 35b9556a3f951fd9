import io
from datetime import UTC

import pytest

from cohorts.calls.files.mapping import FileMapping
from cohorts.calls.files.reader import read_files


def read_all(files, *, zone=UTC, **choices):
    """The rows and the survey of one import. `files` has text or bytes by name."""
    opened = [(name, io.BytesIO(each if isinstance(each, bytes) else each.encode())) for name, each in files.items()]
    with read_files(opened, FileMapping(**choices), default_zone=zone) as reading:
        return list(reading.rows()), reading.survey


@pytest.fixture
def read():
    """The rows of a file that raises no question."""

    def rows_of(content, name="calls.csv", **options):
        rows, survey = read_all({name: content}, **options)
        assert survey.questions == []
        return rows

    return rows_of


@pytest.fixture
def asked():
    """The topic and subject of each question that a file raises."""

    def questions_of(content, name="calls.csv", **options):
        return [" ".join(question.key).strip() for question in read_all({name: content}, **options)[1].questions]

    return questions_of


@pytest.fixture
def fault(read):
    """Why a whole file is refused."""

    def cause_of(content, name="calls.csv"):
        [error] = [row.error for row in read(content, name) if row.line == 0]
        return error

    return cause_of
