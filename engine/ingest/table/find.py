"""The table in a file: the right sheet, its headers, and the lines under them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.formats.detect import read_grids
from engine.ingest.grid import WIDTH, CellGrid, letter
from engine.ingest.questions import OpenQuestionError
from engine.ingest.table.header_line import HEAD_LINES, header_lines
from engine.ingest.table.reports import ACCOUNT, LedgerReport, report_in
from engine.ingest.values.headers import folded, tidied
from engine.ingest.values.shapes import shape_of
from engine.model.input_file import InputFile
from engine.rules.document import did_you_mean
from engine.rules.template import Field, Layout

END_LINES = 250
ACCOUNT_HEADER = "Ledger account"

_LISTED_HEADERS = 60


class MissingColumnError(UnreadableFileError):
    code = "MISSING_COLUMN"


@dataclass(frozen=True)
class FileColumn:
    key: str  # in the table's frames
    name: str  # its header, made unique, or its letter where it has none
    headers: tuple[str, ...]  # one from each line of the header that has any


@dataclass(frozen=True)
class Whole:
    """What a block of a table must know about the rest of it."""

    top: pl.DataFrame
    bottom: pl.DataFrame
    styles: Mapping[str, str | None]  # by field, its decimal mark or its order of day and month
    # Only for the block with the last amount: the sum and the count of the amounts on all lines before it.
    amounts_before: tuple[Decimal, int] | None = None


@dataclass(frozen=True)
class Table:
    file: str
    grid: CellGrid
    columns: tuple[FileColumn, ...]
    titles: pl.DataFrame  # the lines above the header
    header: pl.DataFrame
    body: pl.DataFrame
    warnings: tuple[str, ...] = ()
    whole: Whole | None = None  # where `body` is only a block
    report: LedgerReport | None = None

    @property
    def is_proved_by_account(self) -> bool:
        return self.report is not None and self.report.is_proved_by_account

    @property
    def top(self) -> pl.DataFrame:
        """The first lines under the header."""
        return self.whole.top if self.whole else self.body.head(END_LINES)

    @property
    def bottom(self) -> pl.DataFrame:
        return self.whole.bottom if self.whole else self.body.tail(END_LINES)

    def column(self, aliases: Iterable[str]) -> FileColumn | None:
        """The column of the first alias that the table has."""
        for alias in aliases:
            if found := self._by_name.get(alias) or self._by_name.get(folded(alias)):
                return found
        return None

    @cached_property
    def _by_name(self) -> dict[str, FileColumn]:
        backwards = self.columns[::-1]  # Of two alike, the first wins.
        names = {folded(header): column for column in backwards for header in column.headers}
        names |= {folded(column.name): column for column in backwards}
        return names | {column.name: column for column in backwards}


def find_table(file: InputFile, layout: Layout, fields: Mapping[str, Field]) -> Table:
    table = table_among(file.name, read_grids(file, layout), layout, fields)
    if not fields or not all(map(table.column, wanted_columns(fields))):
        from engine.ingest.table.lookalikes import check_is_a_table

        check_is_a_table(file.name, table.grid)
    return table


def table_among(name: str, grids: list[CellGrid], layout: Layout, fields: Mapping[str, Field]) -> Table:
    filled = [grid for grid in _named(name, grids, layout.sheet) if grid.keys or grid.headers is not None]
    tables = [_table(name, grid, layout, fields) for grid in filled]
    if not tables:
        raise UnreadableFileError(f"{name} is empty.")
    return tables[0] if len(tables) == 1 else _likeliest(tables, fields)


def wanted_columns(fields: Mapping[str, Field]) -> list[tuple[str, ...]]:
    """The aliases of each column that a file must have."""
    required = [field for field in fields.values() if not field.optional]
    return [f.columns for f in required if f.columns] + [(f.sign.column,) for f in required if f.sign]


def check_columns(table: Table, fields: Mapping[str, Field]) -> None:
    names = [column.name for column in table.columns]
    if not names and table.body.is_empty():
        return  # An empty list of records has no headers to show.
    if missing := [aliases for aliases in wanted_columns(fields) if not table.column(aliases)]:
        wanted = ", and no column ".join(" or ".join(map(repr, aliases)) for aliases in missing)
        listed = ", ".join(repr(name[:_LISTED_HEADERS]) for name in names[:_LISTED_HEADERS])
        raise MissingColumnError(f"{table.file} has no column {wanted}. Its headers are: {listed}.")


def _named(name: str, grids: list[CellGrid], sheet: str | int | None) -> list[CellGrid]:
    """A file saved again as CSV has no sheets, and is read as it is."""
    if sheet is None or not any(grid.sheet for grid in grids):
        return grids
    for number, grid in enumerate(grids, 1):
        if sheet == number or str(sheet).strip().lower() == grid.sheet.strip().lower():
            return [grid]
    raise UnreadableFileError(
        f"{name} has no sheet {sheet!r}. {did_you_mean(str(sheet), (g.sheet for g in grids))}"
    )


def _likeliest(tables: list[Table], fields: Mapping[str, Field]) -> Table:
    """A sheet of rows beats a cover or a summary. Sheets that are alike could each be meant."""
    ranks = [_rank(table, fields) for table in tables]
    best = [table for table, rank in zip(tables, ranks, strict=True) if rank == max(ranks)]
    chosen = max(best, key=lambda table: table.body.height)
    alike = [
        t
        for t in best
        if fields or _folded_headers(t) == _folded_headers(chosen) or t.body.height == chosen.body.height
    ]
    if len(alike) > 1 and chosen.body.height and all(map(chosen.column, wanted_columns(fields))):
        sheets = [table.grid.sheet for table in alike]
        raise OpenQuestionError(chosen.file, None, "sheet", sheets, "Several sheets could hold the rows.")
    others = ", ".join(repr(table.grid.sheet) for table in best if table is not chosen)
    warning = f"{chosen.file}: read the sheet {chosen.grid.sheet!r}, and not {others}."
    return replace(chosen, warnings=(warning,)) if others and chosen.body.height else chosen


def _folded_headers(table: Table) -> set[str]:
    return {folded(column.name) for column in table.columns}


def _rank(table: Table, fields: Mapping[str, Field]) -> tuple[int, ...]:
    found = sum(table.column(aliases) is not None for aliases in wanted_columns(fields))
    sample = table.body.select(column.key for column in table.columns).head(20)
    shapes = {shape_of(cell) for column in sample for cell in column}
    values = 0 if fields else len(shapes & {"date", "number"})
    return found, not table.grid.is_hidden, bool(shapes - {"blank"}), values


def _table(name: str, grid: CellGrid, layout: Layout, fields: Mapping[str, Field]) -> Table:
    cells = grid.cells
    if grid.headers is not None:
        return Table(
            name, grid, tuple(_columns(grid, [grid.headers], cells)), cells.clear(), cells.clear(), cells
        )
    start, count = _header_place(name, grid, layout, fields)
    table = _parted(name, grid, start, count)
    for height in range(count, 0, -1):  # What seems the header's second line may be the first heading.
        if report := report_in(name, grid, start, height):
            return _with_accounts(table, _parted(name, grid, start, height), report)
    return table


def _parted(name: str, grid: CellGrid, start: int, height: int) -> Table:
    header, body = grid.cells.slice(start, height), grid.cells.slice(start + height)
    columns = tuple(_columns(grid, header.select(grid.keys).rows(), body))
    return Table(name, grid, columns, grid.cells.head(start), header, body)


def _with_accounts(as_first_seen: Table, table: Table, report: LedgerReport) -> Table:
    """The table with a column of its headings. A template may know a header joined to the first of them."""
    joined = {column.key: column.name for column in as_first_seen.columns}
    columns = [
        replace(c, headers=(*c.headers, joined[c.key])) if c.headers and joined[c.key] != c.name else c
        for c in table.columns
    ]
    name = f"{ACCOUNT_HEADER} (heading)" if table.column([ACCOUNT_HEADER]) else ACCOUNT_HEADER
    blank = [pl.lit(None, pl.String).alias(key) for key in report.lines.columns]
    return replace(
        table,
        columns=(*columns, FileColumn(ACCOUNT, name, (name,))),
        titles=table.titles.with_columns(blank),
        header=table.header.with_columns(blank),
        body=table.body.hstack(report.lines),
        report=report,
    )


def with_block(table: Table, block: pl.DataFrame, whole: Whole) -> Table:
    """The table with other lines for its body. They may have more columns than any line before, or fewer."""
    frames = (table.titles, table.header, whole.top, whole.bottom, block)
    empty = pl.concat([frame.clear() for frame in frames], how="diagonal")
    titles, header, top, bottom, body = (pl.concat([empty, frame], how="diagonal") for frame in frames)
    grid = replace(table.grid, cells=empty, may_have_loose_accents=True)
    known = {column.key for column in table.columns}
    columns = tuple(_columns(grid, header.select(grid.keys).rows(), body, known))
    return Table(
        table.file, grid, columns, titles, header, body, whole=replace(whole, top=top, bottom=bottom)
    )


def _header_place(name: str, grid: CellGrid, layout: Layout, fields: Mapping[str, Field]) -> tuple[int, int]:
    """The position of the header among the grid's lines, and how many lines it takes."""
    if layout.header_row == 0:
        return layout.skip_rows, 0
    if layout.header_row:
        if layout.header_row > grid.cells.height and not grid.sheet:
            raise UnreadableFileError(
                f"{name} ends before line {layout.header_row}, where its header should be."
            )
        return layout.header_row - 1, 1
    head = grid.cells.slice(layout.skip_rows, HEAD_LINES).select(grid.keys).rows()
    start, count = header_lines(head, [field.columns for field in fields.values()])
    return layout.skip_rows + start, count


def _columns(
    grid: CellGrid, header: Sequence[Sequence[str | None]], body: pl.DataFrame, known: Collection[str] = ()
) -> Iterator[FileColumn]:
    taken: Counter[str] = Counter()
    for position, key in enumerate(grid.keys):
        headers = tuple(dict.fromkeys(filter(None, (tidied(line[position]) for line in header))))
        if headers or key in known or body[key].null_count() < body.height:
            name = base = " ".join(headers) or letter(position)
            while taken[name]:
                taken[base] += 1
                name = f"{base} ({taken[base]})"
            taken[name] += 1
            yield FileColumn(key, name, headers)


def overlong(table: Table) -> pl.Expr | None:
    """Lines with more cells than the header. A stray delimiter has moved their values to other columns."""
    if WIDTH not in table.body.columns or table.body.is_empty():
        return None
    widths, keys = table.top[WIDTH].drop_nulls(), table.grid.keys
    usual = min(widths.filter(widths > 1).mode(), default=1)
    named = table.header[WIDTH].fill_null(usual).top_k(1).sum() or max(usual, 1)
    if named >= len(keys):
        return None
    beyond = [pl.col(key).str.strip_chars() != "" for key in keys[int(named) :]]
    return pl.any_horizontal(pl.col(WIDTH) > max(named, usual), *beyond).fill_null(False)
