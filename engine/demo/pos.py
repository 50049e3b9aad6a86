"""The POS workbook: a printed report with a title above its rows and a total below them."""

from datetime import date
from io import BytesIO
from xml.etree.ElementTree import canonicalize
from zipfile import ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.worksheet import Worksheet

from engine.demo.business import GST, to_cents
from engine.demo.faults import Fault
from engine.demo.months import BUSINESS_GROUP
from engine.demo.trade import Sale

MONEY = "#,##0.00;-#,##0.00"
# Header, width and number format.
COLUMNS = (
    ("Date", 12, "dd/mm/yyyy"),
    ("Time", 8, "hh:mm"),
    ("Store", 11, "@"),
    ("Register", 10, "0"),
    ("Receipt No", 13, "@"),
    ("Type", 9, "@"),
    ("Tender", 12, "@"),
    ("Auth Code", 12, "@"),
    ("Items", 8, "#,##0"),
    ("GST", 11, MONEY),
    ("Total", 13, MONEY),
)
SUMMED_COLUMNS = 3
HEADER_ROW = 5
UNIX = 3
UNSTEADY_TAGS = ("{http://purl.org/dc/terms/}created", "{http://purl.org/dc/terms/}modified")


def report_workbook(sales: list[Sale], last_day: date) -> bytes:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Sales"
    for line in _lines(sales, last_day):
        sheet.append(line)
    _format_columns(sheet)
    _format_headings(sheet)
    saved = BytesIO()
    book.save(saved)
    return _repeatable(saved)


def _lines(sales: list[Sale], last_day: date) -> list[list[object]]:
    rows = [_cells(sale) for sale in sales]
    totals = [sum(column) for column in [*zip(*rows, strict=True)][-SUMMED_COLUMNS:]]
    return [
        [BUSINESS_GROUP],
        ["Sales by receipt, all stores"],
        [f"Period: 1 to {last_day.day} {last_day:%B %Y}"],
        [],
        [header for header, _, _ in COLUMNS],
        *rows,
        ["Total", *[None] * (len(COLUMNS) - SUMMED_COLUMNS - 1), *totals],
    ]


def _cells(sale: Sale) -> list[object]:
    # The till learns an approval code only from a terminal that it drives, for one card.
    has_code = sale.card and not {Fault.SPLIT_TENDER, Fault.KEYED_BY_HAND} & {*sale.faults}
    return [
        sale.day,
        sale.at.time().replace(second=0),
        sale.store.name,
        sale.store.terminals.index(sale.terminal) + 1,
        sale.id,
        sale.kind,
        "Card" if sale.card else "Cash",
        sale.approval_code if has_code else None,
        sale.items,
        to_cents(sale.amount * GST / (1 + GST)),
        sale.amount,
    ]


def _format_columns(sheet: Worksheet) -> None:
    for cells, (_, width, number_format) in zip(sheet.iter_cols(min_row=HEADER_ROW), COLUMNS, strict=True):
        sheet.column_dimensions[cells[0].coordinate[0]].width = width
        alignment = Alignment(horizontal="right" if "#" in number_format else "left")
        for cell in cells:
            cell.number_format, cell.alignment = number_format, alignment


def _format_headings(sheet: Worksheet) -> None:
    sheet["A1"].font = Font(name="Calibri", bold=True, size=14)
    for cell in (*sheet[HEADER_ROW], *sheet[sheet.max_row]):
        cell.font = Font(name="Calibri", bold=True, size=11)
        cell.fill = PatternFill("solid", fgColor="DDE5DA")
    sheet.freeze_panes = f"A{HEADER_ROW + 1}"


def _repeatable(saved: BytesIO) -> bytes:
    """The same workbook with no trace of the clock, the platform, the XML writer or the compressor."""
    packed = BytesIO()
    with ZipFile(saved) as parts, ZipFile(packed, "w") as archive:
        for name in parts.namelist():
            entry = ZipInfo(name)
            entry.create_system = UNIX
            archive.writestr(entry, canonicalize(parts.read(name), exclude_tags=UNSTEADY_TAGS))
    return packed.getvalue()
