"""One sheet as XML: its titles, its header and its table, and how it is shown and printed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

import polars as pl

from engine.ingest.grid import letter
from engine.render.excel.xlsx.cells import CellBlock, Formula
from engine.render.excel.xlsx.styles import CellStyle, Styles, listed

BLOCK_CELLS = 400_000
_DIGIT_PIXELS, _PADDING_PIXELS = 7, 5  # of a column, in Calibri 11
_MARGINS = '<pageMargins left="0.7" right="0.7" top="0.75" bottom="0.75" header="0.3" footer="0.3"/>'


@dataclass(frozen=True)
class SheetLayout:
    """Rows count from 1, and a column's style beats a row's. It is printed in landscape, under its header."""

    widths: Sequence[float]  # in characters
    heights: Mapping[int, float]  # in points
    row_styles: Mapping[int, CellStyle]
    column_styles: Mapping[str, CellStyle] = field(default_factory=dict)
    is_frozen: bool = False  # down to the header
    has_filter: bool = False
    pages_tall: int | None = None  # It is shrunk to one page's width, and to so many pages unless that is 0.
    footer: str = ""


@dataclass(frozen=True, eq=False)
class SheetContent:
    """Each of the lines `above` is as wide as the table, and a blank row parts them from its header."""

    name: str
    table: pl.DataFrame
    above: Sequence[str]
    formulas: Sequence[Formula]
    layout: SheetLayout

    @property
    def header_row(self) -> int:
        return header_row(self.above)

    @property
    def last_row(self) -> int:
        return self.header_row + self.table.height

    @property
    def last_column(self) -> str:
        return letter(self.table.width - 1)


def header_row(above: Sequence[str]) -> int:
    return len(above) + 2 if above else 1


def sheet_xml(sheet: SheetContent, styles: Styles, is_first: bool) -> Iterator[bytes]:
    """What is inside the `worksheet` element, in the order that the standard lays down."""
    fitted = '<sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>' * (sheet.layout.pages_tall is not None)
    yield (
        f'{fitted}<dimension ref="A1:{sheet.last_column}{sheet.last_row}"/>{_view(sheet, is_first)}'
        f'<sheetFormatPr defaultRowHeight="15"/><cols>{"".join(_columns(sheet, styles))}</cols><sheetData>'
    ).encode()
    yield from (block.xml() for block in _blocks(sheet, styles))
    yield f"</sheetData>{_ranges(sheet)}{_paper(sheet.layout)}{_texts_left_alone(sheet)}".encode()


def _view(sheet: SheetContent, is_first: bool) -> str:
    pane = (
        f'<pane ySplit="{sheet.header_row}" topLeftCell="A{sheet.header_row + 1}" activePane="bottomLeft" '
        'state="frozen"/><selection pane="bottomLeft"/>'
    )
    return (
        f'<sheetViews><sheetView showGridLines="{not sheet.above:d}" tabSelected="{is_first:d}" '
        f'workbookViewId="0">{pane * sheet.layout.is_frozen}</sheetView></sheetViews>'
    )


def _columns(sheet: SheetContent, styles: Styles) -> Iterator[str]:
    for number, (name, chars) in enumerate(zip(sheet.table.columns, sheet.layout.widths, strict=True), 1):
        width = (round(chars * _DIGIT_PIXELS) + _PADDING_PIXELS) / _DIGIT_PIXELS
        style = styles.attribute(sheet.layout.column_styles.get(name), "style")
        yield f'<col min="{number}" max="{number}" width="{width:.4f}"{style} customWidth="1"/>'


def _blocks(sheet: SheetContent, styles: Styles) -> Iterator[CellBlock]:
    table, layout, top = sheet.table, sheet.layout, sheet.header_row
    by_row = {row: styles.attribute(style) for row, style in layout.row_styles.items()}
    heights = {row: f' ht="{points}" customHeight="1"' for row, points in layout.heights.items()}
    yield CellBlock(pl.Series(sheet.above, dtype=pl.String).to_frame(), 1, [""], by_row, heights)
    yield CellBlock(pl.DataFrame([table.columns], orient="row"), top, [""] * table.width, by_row, heights)
    by_column = [styles.attribute(layout.column_styles.get(name)) for name in table.columns]
    by_row = {row: style for row, style in by_row.items() if row > top}
    whole_rows = {row: f'{style} customFormat="1"' for row, style in by_row.items()}
    rows = max(BLOCK_CELLS // table.width, 1)
    for start in range(0, table.height, rows):
        yield CellBlock(
            table.slice(start, rows), top + 1 + start, by_column, by_row, whole_rows, sheet.formulas
        )


def _ranges(sheet: SheetContent) -> str:
    last = sheet.last_column
    filtered = f'<autoFilter ref="A{sheet.header_row}:{last}{sheet.last_row}"/>' * sheet.layout.has_filter
    merged = [f'<mergeCell ref="A{row}:{last}{row}"/>' for row in range(1, len(sheet.above) + 1)]
    return filtered + listed("mergeCells", merged if sheet.table.width > 1 else [])


def _paper(layout: SheetLayout) -> str:
    fitted = "" if layout.pages_tall is None else f' fitToHeight="{layout.pages_tall}"'
    footer = f"<headerFooter><oddFooter>{escape(layout.footer)}</oddFooter></headerFooter>"
    return f'{_MARGINS}<pageSetup{fitted} orientation="landscape"/>{footer}'


def _texts_left_alone(sheet: SheetContent) -> str:
    """Excel would flag every reference that is all digits as a number stored as text."""
    columns = (letter(place) for place, dtype in enumerate(sheet.table.dtypes) if dtype == pl.String)
    ranges = " ".join(f"{each}{sheet.header_row + 1}:{each}{sheet.last_row}" for each in columns)
    ignored = f'<ignoredErrors><ignoredError sqref="{ranges}" numberStoredAsText="1"/></ignoredErrors>'
    return ignored if ranges and sheet.table.height else ""
