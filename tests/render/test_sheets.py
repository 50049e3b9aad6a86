import io
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import polars as pl
from python_calamine import CalamineWorkbook

from engine.render.excel import sheets
from engine.render.excel.sheets import Sheet, write_xlsx
from engine.render.excel.xlsx import package, sheet


def xlsx_bytes(given):
    write_xlsx(given, content := io.BytesIO())
    return content.getvalue()


def book_of(*given):
    return openpyxl.load_workbook(io.BytesIO(xlsx_bytes(given)))


def test_names_are_made_legal_and_unique():
    names = ["a/b:[c]?", "A B C", "History", "'", "x" * 40, "x" * 41, "😀" * 20]
    assert book_of(*(Sheet(name, pl.DataFrame({"n": [1]})) for name in names)).sheetnames == [
        *("a b c", "A B C (2)", "History sheet", "Sheet", "x" * 31, "x" * 27 + " (2)", "😀" * 15)
    ]


def test_rows_past_the_limit_continue_under_the_same_header(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_SHEET_ROWS", 3)
    book = book_of(Sheet("Rows", pl.DataFrame({"n": range(5)})))
    assert {sheet.title: [n for (n,) in sheet.values] for sheet in book} == {
        "Rows": ["n", 0, 1],
        "Rows (2)": ["n", 2, 3],
        "Rows (3)": ["n", 4],
    }


def test_what_excel_would_damage_goes_in_as_text():
    table = pl.DataFrame(
        {
            "amount": [Decimal("1234567890123.45")],
            "wei": [Decimal("1.000000000000000001")],
            "day": [date(2026, 3, 31)],
            "never": [date(1, 1, 1)],
            "long": ["x" * 40_000],
        }
    )
    *cells, long = list(book_of(Sheet("S", table))["S"].values)[1]
    assert cells == [1234567890123.45, "1.000000000000000001", datetime(2026, 3, 31), "0001-01-01"]
    assert 0 < len(long) <= sheets.MAX_CELL_CHARS
    assert book_of(Sheet("S", table, above=["x" * 40_000]))["S"]["A1"].value == long


def test_any_text_comes_back_as_it_went_in():
    texts = ["=1+1", " a ", "<b>&amp;{}", 'x\r\ny\t"', "\x00\x1b", "_x0041_x0042_", "東京😀", "007", "\uffff"]
    name = 'R&D\'s <"1">'
    given = Sheet(name, pl.DataFrame({"text": texts}), {"text": "=<A>"}, above=["=A1 & <co>"])
    read = CalamineWorkbook.from_filelike(io.BytesIO(xlsx_bytes([given]))).get_sheet_by_name(
        name, load_merged_cells=False
    )
    assert [text for (text,) in read.to_python()][:-1] == ["=A1 & <co>", "", "=<A>", *texts[:-1]]
    opened = book_of(given)[name]
    assert {cell.data_type for (cell,) in opened if cell.value} == {"s"}
    assert (opened.print_title_rows, opened.auto_filter.ref) == ("$3:$3", "A3:A12")


def test_blanks_formats_and_totals_keep_their_places_from_block_to_block(monkeypatch):
    monkeypatch.setattr(sheet, "BLOCK_CELLS", 8)
    monkeypatch.setattr(package, "MAX_PLAIN_PART_BYTES", 0)
    table = pl.DataFrame(
        {
            "step": ["Gross", "", None, "Net"],
            "day": [date(1900, 3, 1), None, date(2026, 3, 31), None],
            "share": [0.5, float("nan"), float("inf"), None],
            "amount": [Decimal("-0.05"), Decimal("7.00"), None, Decimal("6.95")],
        }
    )
    book = book_of(Sheet("S", table, above=["Title", "Note"], totals=[3]), Sheet("Empty", table.clear()))
    page = book["S"]
    assert list(page.values)[3:] == [
        tuple(table.columns),
        ("Gross", datetime(1900, 3, 1), 0.5, -0.05),
        (None, None, None, 7),
        (None, datetime(2026, 3, 31), None, None),
        ("Net", None, None, 6.95),
    ]
    assert [(page[at].number_format, page[at].font.b) for at in ("A1", "A4", "B7", "C5", "D8")] == [
        *(("General", True), ("General", True), ("yyyy-mm-dd_W", False), ("0.0_W", False)),
        ("#,##0.00_W", True),
    ]
    assert (page.freeze_panes, str(page.merged_cells), page.auto_filter.ref) == ("A5", "A1:D1 A2:D2", None)
    assert list(book["Empty"].values) == [tuple(table.columns)]
