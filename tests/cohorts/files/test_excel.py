import io
import zipfile
from datetime import UTC, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

HEADER = ["Call ID", "Date", "Duration", "Voicemail", "Transcript"]


def workbook(*sheets, duration_format=None):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        if duration_format:
            sheet["C2"].number_format = duration_format
    book.save(saved)
    return saved.getvalue()


def call(call_id=1042, duration=84, transcript="Agent: Hello_x000D_\nUser: Hi"):
    return [call_id, datetime.fromisoformat("2026-03-02 09:15"), duration, False, transcript]


def test_typed_cells_are_read_from_whichever_sheet_has_calls(read):
    [row] = read(workbook([["About this export"]], [["March"], [], HEADER, call()]), "upload")
    assert (row.line, row.call.external_id, row.call.voicemail) == (4, "1042", False)
    assert row.call.started_at == datetime(2026, 3, 2, 9, 15, tzinfo=UTC)
    assert [turn.text for turn in row.call.turns] == ["Hello", "Hi"]


@pytest.mark.parametrize(
    ("value", "shown_as"), [(time(0, 1, 24), "mm:ss"), (timedelta(seconds=84), "[h]:mm:ss"), (time(1, 24), "h:mm")]
)
def test_a_duration_is_read_as_excel_shows_it(read, value, shown_as):
    [row] = read(workbook([HEADER, call(duration=value)], duration_format=shown_as), "calls.xlsx")
    assert row.call.duration_seconds == 84


def test_an_error_names_its_sheet_and_a_cut_off_transcript_is_refused(read):
    good, bad = read(workbook([HEADER, call(1)], [HEADER, call(2, transcript="Agent: " + "a" * 32_760)]), "calls.xlsx")
    assert good.call.external_id == "1"
    assert bad.cause.startswith('Sheet "Sheet2"')
    assert "cut off" in bad.error


def repacked(content, name, change):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if name in part else old.read(part))
    return saved.getvalue()


@pytest.mark.parametrize(
    ("change", "cause"), [(lambda xml: xml + b" " * 30 * 2**20, "unpacks to"), (lambda xml: xml[:-150], "damaged")]
)
def test_a_zip_bomb_or_a_damaged_sheet_is_refused(fault, change, cause):
    assert cause in fault(repacked(workbook([HEADER, call()]), "sheet2.xml", change), "calls.xlsx")


def test_an_endless_row_is_refused_before_it_is_parsed(fault):
    content = repacked(workbook([HEADER, call()]), "sheet2.xml", lambda xml: xml.replace(b"Hello", b"a" * 22 * 2**20))
    with zipfile.ZipFile(saved := io.BytesIO(content), "a") as archive:
        archive.writestr("xl/media/logo.png", bytes(2**20))
    assert "row of the workbook is longer" in fault(saved.getvalue(), "calls.xlsx")


def test_shared_strings_are_read_as_excel_saves_them(read):
    strings = "<si><t>transcript</t></si><si><r><t>Agent: </t></r><r><t>Grüezi</t></r><rPh><t>phonetic</t></rPh></si>"
    rows = "".join(f'<row r="{line}"><c r="A{line}" t="s"><v>{line - 1}</v></c></row>' for line in (1, 2))
    sheet = f'<worksheet xmlns="{SHEET_MAIN_NS}"><dimension ref="A1"/><sheetData>{rows}</sheetData></worksheet>'
    content = repacked(workbook([]), "sheet2.xml", lambda _: sheet)
    declared = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'.encode()
    content = repacked(content, "Content_Types", lambda xml: xml.replace(b"</Types>", declared))
    with zipfile.ZipFile(saved := io.BytesIO(content), "a") as archive:
        archive.writestr("xl/sharedStrings.xml", f'<sst xmlns="{SHEET_MAIN_NS}">{strings}</sst>')
    assert read(saved.getvalue(), "calls.xlsx")[0].call.turns[0].text == "Grüezi"
