import gzip
import io
import struct
import zipfile
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from uuid import UUID

import openpyxl
import pandas as pd
import polars as pl
import pytest

from engine.errors import LimitError, UnreadableFileError, UsageError
from engine.ingest.formats import package
from engine.ingest.formats.detect import read_grids
from engine.ingest.read import frame_file, read_source
from engine.pipeline.reconcile import input_file
from engine.rules.template import Layout
from tests.reading import LEDGER, column, file_of, gaps, inspected, read, saved, template_of, workbook, zipped

CSV = b"Date,Amount\n2026-03-02,1.125\n2026-03-03,-20.5\n"


def ods(rows):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    return zipped({
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{rows}</table:table></office:spreadsheet></office:body>'
        "</office:document-content>",
    })  # fmt: skip


def ods_row(*cells, repeated=1):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    inner = "".join(map(cell.format, cells))
    return f'<table:table-row table:number-rows-repeated="{repeated}">{inner}</table:table-row>'


def excel_2003(*rows):
    cell = '<Cell><Data ss:Type="{}">{}</Data></Cell>'.format
    lines = "".join(
        f"<Row>{''.join(cell('String' if isinstance(v, str) else 'Number', v) for v in row)}</Row>"
        for row in rows
    )
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    sheet = f"<Worksheet><Table>{lines}</Table></Worksheet>"
    return f'<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}">{sheet}</Workbook>'


def xlsm(content):
    """The workbook with a macro project, under the content type that Excel then gives it."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    plain = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    types = parts["[Content_Types].xml"].replace(
        plain, b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
    )
    return zipped(
        parts | {"[Content_Types].xml": types, "xl/vbaProject.bin": b"\xd0\xcf\x11\xe0" + bytes(508)}
    )


def record(kind, body=b""):
    """A record of a binary workbook: its kind and its length, seven bits to a byte, and its body."""
    sizes = (bytes([n] if n < 128 else [n & 127 | 128, n >> 7]) for n in (kind, len(body)))
    return b"".join(sizes) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb_cell(at, value):
    if isinstance(value, date):
        return record(5, struct.pack("<IId", at, 1, (value - date(1899, 12, 30)).days))
    if value == "#N/A":
        return record(3, struct.pack("<IIB", at, 0, 0x2A))
    place = struct.pack("<II", at, 0)
    return (
        record(6, place + wide(value))
        if isinstance(value, str)
        else record(5, place + struct.pack("<d", value))
    )


def xlsb(*rows):
    lines = b"".join(
        record(0, struct.pack("<I", n) + bytes(13)) + b"".join(map(xlsb_cell, range(len(row)), row))
        for n, row in enumerate(rows)
    )
    extent = record(148, struct.pack("<4I", 0, len(rows) - 1, 0, max(map(len, rows)) - 1))
    sheets = record(143) + record(156, struct.pack("<II", 0, 1) + wide("r1") + wide("S")) + record(144)
    general_and_date = b"".join(record(47, struct.pack("<HH", 0, number) + bytes(12)) for number in (0, 14))
    link = '<Relationships><Relationship Id="r1" Type="{}" Target="{}"/></Relationships>'.format
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    return zipped({
        "_rels/.rels": link(f"{kinds}/officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": record(131) + sheets + record(157, bytes(26)) + record(132),
        "xl/_rels/workbook.bin.rels": link(f"{kinds}/worksheet", "worksheets/sheet1.bin"),
        "xl/styles.bin": record(617, struct.pack("<I", 2)) + general_and_date + record(618),
        "xl/worksheets/sheet1.bin": record(129) + extent + record(145) + lines + record(146) + record(130),
    })  # fmt: skip


CELLS = [["Date", "Amount"], [date(2026, 3, 2), 1.125], [date(2026, 3, 3), -20.5]]

SAME_TABLE = {
    "xlsm": xlsm(workbook(S=CELLS)),
    "xlsb": xlsb(*CELLS),
    "utf-16": CSV.decode().encode("utf-16"),
    "gzip": gzip.compress(CSV),
    "zip": zipped({"a/b.csv": CSV, "__MACOSX/a/._b.csv": b"\0\5", ".DS_Store": b"\0"}),
    "xlsx": workbook(S=[["Date", "Amount"], [date(2026, 3, 2), 1.125], [datetime(2026, 3, 3, 9), "-20,5"]]),
    "ods": ods("".join(ods_row(*line.split(",")) for line in CSV.decode().split())),
    "xml": excel_2003(["Date", "Amount"], ["2026-03-02T00:00:00.000", 1.125], ["2026-03-03", -20.5]),
    "html": "<table><tr><td><table><tr><th>Bank<th>Date<th>Amount<tr><td rowspan=2>x<td>2026-03-02"
    "<td><b>1</b>.125<tr><td>2026-03-03<td>&minus;20.5&nbsp;</table></table>",
    "json": '{"data": [{"date": "2026-03-02", "amount": 1.125}, {"amount": -2.05e1, "date": "2026-03-03"}]}',
    "arrays": '[["Date", "Amount"], ["2026-03-02", 1.125], ["2026-03-03", -20.5]]',
    "ndjson": '{"date": "2026-03-02", "amount": 1.125}\n\n{"date": "2026-03-03", "amount": "-20,5"}\n',
    "frame": frame_file(
        "f", pd.DataFrame({"Date": pd.date_range("2026-03-02", periods=2), "Amount": [1.125, -20.5]})
    ),
}


@pytest.mark.parametrize("kind", SAME_TABLE)
def test_every_format_gives_the_same_rows_whatever_its_name(kind):
    for reading in (read(SAME_TABLE[kind]), inspected(SAME_TABLE[kind])):
        assert column(reading) == ["1.125", "-20.500"]
        assert column(reading, "txn_date") == ["2026-03-02", "2026-03-03"]


def test_several_files_are_read_end_to_end_on_one_scale():
    files = [
        file_of(zipped({"b.csv": "Amount;Date\n7;2026-03-04", "a.csv": CSV}), "m.zip"),
        file_of("Date,Amount\n2026-03-05,x"),
    ]
    reading = read_source(template_of(), files)
    assert [proof.name for proof in reading.proofs] == ["m.zip/a.csv", "m.zip/b.csv", "bank.csv"]
    assert column(reading) == ["1.125", "-20.500", "7.000", None]


def test_an_ods_formula_with_no_saved_value_is_unreadable():
    formula = '<table:table-cell table:formula="of:=2+2"/></table:table-row>'
    row = ods_row("2026-03-03", "5").replace("</table:table-row>", formula)
    content = ods(ods_row("Date", "Credit", "Debit") + ods_row("2026-03-02", "", "1") + row)
    assert column(inspected(content)) == ["-1", None]


def test_a_statement_needs_no_template():
    text = ":20:1\n:25:A\n:28C:1\n:60F:C260301EUR5,00\n:61:260302D1,250NTRFR1\n:62F:C260302EUR3,75\n-"
    (proof,) = inspected(text).proofs
    assert (proof.format, proof.totals, proof.controls[0].gap) == ("mt940", {"EUR": Decimal("-1.25")}, 0)


def test_a_workbook_is_read_as_it_shows():
    book = openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    day = date(2026, 3, 2)
    for row in [
        ["Date", "Id", "Amount"],
        [day, 58120447, 0.1 + 0.2],
        [44621, 1.2345678901234567e17, "#N/A"],
        [day, 3, "=C2*2"],
    ]:
        book.active.append(row)
    reading = read(saved(book), LEDGER | {"id": {}})
    assert column(reading, "txn_date") == ["2026-03-02"] * 3
    assert column(reading) == ["0.3", None, None]
    assert reading.rows[":problem:amount"].count() == 2
    assert column(reading, "id")[0] == "58120447"
    assert "lost digits" in reading.rows[":problem:id"][1]


def test_a_sheet_reads_the_same_however_it_is_cut_up(monkeypatch):
    monkeypatch.setattr("engine.ingest.values.cells.BLOCK_ROWS", 2)
    monkeypatch.setattr(package, "_PIECE_BYTES", 1)
    rows = [["Day", "Sum"], [date(2026, 3, 2), "1,5"], [None, 2.25], ["x", 3], [None, None, "=1+1"]]
    (grid,) = read_grids(file_of(workbook(S=[[], *([None, *row] for row in rows)])), Layout())
    assert grid.keys == [":A", ":B", ":C", ":D"]
    assert grid.cells.select(":line", ":A", ":B", ":C", ":C#", ":D").rows() == [
        (1, None, None, None, False, None),
        (2, None, "Day", "Sum", False, None),
        (3, None, "2026-03-02", "1,5", False, None),
        (4, None, None, "2.25", True, None),
        (5, None, "x", "3", True, None),
        (6, None, None, None, False, "#FORMULA (no saved value)"),
    ]


@pytest.mark.parametrize(
    "save", [lambda rows: xlsb(*rows), lambda rows: xlsm(workbook(S=rows))], ids=["xlsb", "xlsm"]
)
def test_binary_and_macro_workbooks_have_titles_errors_and_totals_too(save):
    day = date(2026, 3, 2)
    rows = [["Takings"], ["Paid", "Amount"], [day, 0.1 + 0.2], [day, "#N/A"], [day, 4.35], ["Total", 5.65]]
    reading = inspected(save(rows))
    assert column(reading) == ["0.30", None, "4.35"]
    assert column(reading, "txn_date") == ["2026-03-02"] * 3
    assert gaps(reading) == [1]


def test_a_frame_reads_back_exactly():
    frame = pd.DataFrame({
        "id": [2**62, 7], "code": ["007", 8], "amount": [Decimal("1.005"), None],
        "fee": [0.1 + 0.2, float("nan")],
        "at": pd.to_datetime(["2026-03-01 23:30", None]).tz_localize("America/New_York"),
    }).set_index("id")  # fmt: skip
    fields = {
        "id": {},
        "code": {},
        "amount": {},
        "fee": {"type": "money"},
        "at": {"type": "date", "timezone": "UTC"},
    }
    first = read(frame_file("f", frame), fields).rows.select(*fields, ":line").row(0)
    assert first == (str(2**62), "007", Decimal("1.005"), Decimal("0.3"), date(2026, 3, 2), 2)


def test_a_polars_frame_is_a_source_too():
    frame = pl.DataFrame({"id": ["007"], "amount": [0.1 + 0.2], "at": [date(2026, 3, 1)]})
    fields = {"id": {}, "amount": {"type": "money"}, "at": {"type": "date"}}
    first = read(input_file(frame, "f"), fields).rows.select(*fields).row(0)
    assert first == ("007", Decimal("0.3"), date(2026, 3, 1))
    with pytest.raises(UsageError, match="is a Table"):
        input_file(frame.to_arrow(), "f")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_uuids_bytes_and_huge_numbers_read_as_their_text(kind):
    key = "0f8fad5b-d9cb-469f-a165-70867728950e"
    columns = {"id": [UUID(key), None], "code": ["É1".encode(), None], "raw": [b"\xff\x01", None]}
    frame = kind(columns | {"big": [10**20, 1]})
    first = read(frame_file("f", frame), {name: {} for name in frame.columns}).rows.row(0)
    assert first[:4] == (key, "É1", "ff01", str(10**20))


def encrypted_zip():
    content = bytearray(zipped({"a.csv": CSV}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


REFUSED = {
    "empty": b" \n",
    "lined up with spaces": b"Date        Amount\n2026-03-02    5.00\n",
    "a PDF": b"%PDF-1.7\n",
    "encrypted workbook": b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
    "encrypted zip": encrypted_zip(),
    "damaged or cut off": SAME_TABLE["xlsx"][:900],
    "notes.pdf is a PDF": zipped({"a.csv": CSV, "notes.pdf": b"%PDF-1.7"}),
    "line 2, column 9: not valid JSON": b'[{"a": 1},\n {"a": 2',
    "line 1, column 1: not valid JSON": b'// export\n[{"a": 1}]',
    "given twice": b'[{"amount": 1, "amount": 2}]',
    "no table": b"<html><body>Your session has expired</body></html>",
    "XML entities": b'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><Workbook>&b;</Workbook>',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_by_its_cause(cause):
    with pytest.raises(UnreadableFileError, match=cause):
        read(REFUSED[cause])


@pytest.mark.parametrize("field", ["CRC", "file_size"])
def test_a_sheet_that_is_not_what_its_zip_declares_is_refused(field):
    content = workbook(S=CELLS)
    entry = zipfile.ZipFile(io.BytesIO(content)).getinfo("xl/worksheets/sheet1.xml")
    declared = {name: getattr(entry, name) for name in ("CRC", "compress_size", "file_size")}
    true, untrue = (struct.pack("<3I", *each.values()) for each in (declared, declared | {field: 100}))
    with pytest.raises(UnreadableFileError, match="damaged"):
        read(content.replace(true, untrue))


def far_cell(place, value=1):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[place] = "Date", value
    return saved(book)


def xlsb_with_a_far_cell():
    with zipfile.ZipFile(io.BytesIO(xlsb(["Date"]))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    far = record(0, struct.pack("<I", 10**6) + bytes(13)) + xlsb_cell(999, 1.0)
    sheet = parts["xl/worksheets/sheet1.bin"].replace(record(146), far + record(146))
    return zipped(parts | {"xl/worksheets/sheet1.bin": sheet})


def declared_huge():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", CSV)
        archive.infolist()[0].file_size = 2**31 - 1
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (declared_huge, "bytes once unpacked"),
        (lambda: gzip.compress(bytes(2**20)) * 100, "once unpacked"),
        (lambda: zipped({"a": zipped({"b": zipped({"c": zipped({"d": CSV})})})}), "nested"),
        *((partial(far_cell, place), "cells") for place in ("ZZ1048576", "YA999999", "ALZ99999")),
        (partial(far_cell, "ZZ1048576", "=A1"), "cells"),
        (xlsb_with_a_far_cell, "cells"),
        (lambda: ods(ods_row("a", "b", repeated=10**9)), "rows"),
        (lambda: b"a," * 3000, "columns"),
        (lambda: b"a," * 1900 + b"\n" * 10_000, "cells"),
        (lambda: b"Date,Amount\n2026-03-02," + b"9" * 200_000, "line 2, column B"),
        (lambda: b"[" * 100_000, "nested"),
        (lambda: b'[{"a":' + b'{"a":' * 99 + b"1" + b"}" * 100 + b"]", "nested"),
        (lambda: b"<table><tr><td colspan=999999999>a<td>b", "columns"),
    ],
)
def test_a_file_past_a_limit_is_refused(content, limit):
    with pytest.raises(LimitError, match=limit):
        read(content())
