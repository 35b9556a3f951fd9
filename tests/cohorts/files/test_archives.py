import io
import zipfile

import pytest

from cohorts.calls.files import archives
from tests.cohorts.files.conftest import read_all
from tests.cohorts.files.test_excel import HEADER, call, workbook


def packed(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def test_a_zip_holds_any_of_the_formats_and_a_bad_member_costs_only_itself(read):
    files = {
        "march/a.txt": "Call ID: a\n\nAgent: Hello.\nUser: Hi.",
        "march/a.wav": b"RIFF",
        "__MACOSX/march/._a.txt": b"\0\5",
        "b.csv": "id,transcript\nb,Agent: Hello\n",
        "c.xlsx": workbook([HEADER, call("c")]),
        "d.zip": packed({"d.json": '{"external_id": "d", "turns": []}'}),
        "e.pdf": "%PDF-1.7",
        "index.csv": "file,verdict\na.txt,went well\n",
    }
    rows = read(packed(files), "calls.zip")
    assert sorted(row.call.external_id for row in rows if row.call) == ["a", "b", "c", "d"]
    assert [row.cause[:22] for row in rows if row.error] == ["e.pdf: This is a PDF. ", "index.csv: No column h"]


def test_transcripts_in_one_import_share_their_speakers_and_the_order_of_their_dates():
    files = {
        f"{day}.txt": f"Date: {day}/03/2026\n\nMaya: Hello.\n{name}: Hi." for day, name in ((2, "Tom"), (14, "Ann"))
    }
    rows, survey = read_all(files, speakers={"Maya": "agent"})
    assert (survey.questions, [row.call.started_at.month for row in rows]) == ([], [3, 3])


def test_tables_in_one_import_may_name_a_field_differently_and_keep_their_own_order_of_dates():
    files = {
        "a.csv": "Ref,date,transcript\nr1,14/03/2026,User: Hi\n",
        "b.csv": "Ticket,date,transcript\nt1,02/03/2026,User: Hello\n",
    }
    rows, survey = read_all(files, columns={"call_id": ["Ref", "Ticket"]})
    assert [row.call.external_id for row in rows] == ["r1", "t1"]
    assert [question.topic for question in survey.questions] == ["day_first"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: packed({"a.txt": " " * 21 * 2**20}), "unpacks to"),
        (lambda: packed({f"{n}.zip": packed({"a.txt": "\n" * 11 * 2**20}) for n in range(2)}), "unpacks to"),
        (lambda: packed({f"{n}.txt": "" for n in range(4)}), "holds more than"),
        (lambda: packed({"a.zip": packed({"b.zip": packed({"c.txt": "Agent: Hi"})})}), "2 deep"),
        (lambda: packed({"a.txt": "Agent: Hi"}, zipfile.ZIP_BZIP2), "unusual compression"),
        (lambda: packed({"a.txt": "Agent: Hi"})[:-30], "damaged"),
        (lambda: packed({"[Content_Types].xml": "", "word/document.xml": ""}), "office document"),
        (lambda: packed({"a.mp3": "sound"}), "no transcripts"),
    ],
)
def test_a_zip_past_the_limits_is_refused(read, monkeypatch, make, cause):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 4 if cause != "holds more than" else 3)
    assert cause in read(make(), "calls.zip")[-1].error
