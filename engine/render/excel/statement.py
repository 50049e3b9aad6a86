"""Reconciliation statements as sheets: a page for each, whose formulas add up one sheet of their items."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import count, zip_longest
from textwrap import wrap
from typing import Any, get_args

import polars as pl

from engine.accounting.statement import MAX_ITEMS
from engine.model.frames.columns import stacked, times
from engine.model.frames.outcome import SIDES, SideName
from engine.model.frames.places import shown_lines
from engine.model.statement import Heading, RunStatement
from engine.model.words import counted
from engine.render.excel.sheets import Sheet, holds_numbers, number_format, sheet_names
from engine.render.excel.xlsx.cells import Formula
from engine.render.excel.xlsx.sheet import SheetLayout
from engine.render.excel.xlsx.styles import CellStyle
from engine.render.listings import in_words
from engine.render.masking import masked, masked_text
from engine.render.report import RunReport
from engine.render.sections import OUT_OF_DATE, amount_in
from engine.render.text.sign_offs import sign_offs
from engine.render.text.statements import (
    StatementLine,
    missing_balances,
    revaluation_notes,
    statement_columns,
)
from engine.render.text.wording import NOT_KNOWN, plain

Itemised = tuple[RunStatement, pl.DataFrame]  # A statement, and the items behind its lines.
Row = tuple[Any, ...]

WIDTHS = [42.0, 6.0, 18.0] * 2  # For each side: the line's label, its reference and its amount.
NOTE_CHARS = 125
FIRST_ROW = 5  # as Excel counts, under a title, a heading, a gap and the header
_REFERENCES, _AMOUNTS = "BE", "CF"
_ITEM_COLUMNS = ("date", "reference", "description", "state", "posted_to", "entry", "note", "since")


@dataclass(frozen=True)
class _Page:
    """`references` tie each line that has items to them, as "L1" does."""

    statement: RunStatement
    columns: Mapping[SideName, list[StatementLine]]
    references: Mapping[Heading, str]


def statement_sheets(report: RunReport, statements: Sequence[Itemised]) -> list[Sheet]:
    """A rule set may have given one of these names to a sheet of its own, which keeps it."""
    if not statements:
        return []
    numbers, stages = count(1), report.result.rule_set.stages
    pages = [_page(statement, numbers) for statement, _ in statements]
    taken = [name for stage in stages for name in (stage.matched_sheet, stage.unmatched_sheet) if name]
    wanted = [f"Statement {_subject(report, page) if pages[1:] else ''}" for page in pages]
    items_name, *names = sheet_names([*taken, "Statement items", *wanted])[len(taken) :]
    items = stacked(
        part
        for page, (_, own) in zip(pages, statements, strict=True)
        for part in _items(page, masked(_with_accounts(report, page.statement, own)))
    )
    sheets = [_sheet(report, page, name, items_name) for page, name in zip(pages, names, strict=True)]
    if not all(map(holds_numbers, [items, *(sheet.table for sheet in sheets)])):  # Text would add up to 0.
        sheets = [replace(sheet, formulas=()) for sheet in sheets]
    shown = items.select(name for name in items.columns if items[name].count() or name in items.columns[:3])
    return [*sheets, Sheet(items_name, shown, {"heading": "Line of the statement", "since": "Explained on"})]


def _page(statement: RunStatement, numbers: Iterator[int]) -> _Page:
    columns = statement_columns(statement)
    headings = (line.heading for lines in columns.values() for line in lines if line.heading)
    return _Page(statement, columns, {heading: f"L{next(numbers)}" for heading in headings})


def _subject(report: RunReport, page: _Page) -> str:
    figures, several = page.statement.figures, len(report.result.rule_set.stages) > 1
    return " ".join(filter(None, [figures.currency, report.words.stage(figures.stage) if several else None]))


def _with_accounts(report: RunReport, statement: RunStatement, items: pl.DataFrame) -> pl.DataFrame:
    posted = report.posted_to.filter(stage=statement.figures.stage).drop("stage")
    return items.join(posted, on=["side", "row"], how="left", maintain_order="left")


def _items(page: _Page, items: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Each amount is as its line adds it to the balance."""
    statement = page.statement
    ones: dict[str, Any] = dict.fromkeys(get_args(Heading), Decimal(1))
    for side, lines in page.columns.items():
        signs = replace(statement.figures, **ones).adjustments(side, statement.books)
        for heading, label in ((line.heading, line.label) for line in lines if line.heading):
            own = _abridged(items.filter(heading=heading))
            yield own.with_columns(
                in_words(own["state"], plain),
                shown_lines(own),
                pl.col("amount") * int(signs[heading]),
                ref=pl.lit(page.references[heading]),
                heading=pl.lit(label),
                currency=pl.lit(statement.figures.currency or None, pl.String),
            ).select("ref", "heading", "amount", "currency", *_ITEM_COLUMNS, "id", "file", "line")


def _abridged(items: pl.DataFrame) -> pl.DataFrame:
    if not (rest := items[MAX_ITEMS:]).height:
        return items
    later = rest.select(times(rest).sum()).item()
    told = f"{counted(later, 'later item')}, which `tieout statement --items` lists"
    return stacked([items[:MAX_ITEMS], rest.select(pl.col("amount").sum(), description=pl.lit(told))])


def _sheet(report: RunReport, page: _Page, name: str, items_name: str) -> Sheet:
    statement, figures = page.statement, _figures(page)
    rows = [*figures, *((text, *[None] * 5) for text in _notes(report, statement))]
    table = pl.DataFrame(rows, list("ABCDEF"), orient="row", infer_schema_length=None)
    table = table.cast({pl.Null: pl.String})
    # Headers must differ, so the second side's end in a space that does not show.
    headers = [
        text + "\u00a0" * number
        for number, side in enumerate(page.columns)
        for text in (masked_text(statement.names[side]), "Ref", statement.figures.currency or "Amount")
    ]
    return Sheet(
        name,
        table,
        dict(zip(table.columns, headers, strict=True)),
        above=[f"Reconciliation statement: {_subject(report, page)}".rstrip(": "), report.heading],
        formulas=list(_formulas(page, FIRST_ROW + len(figures) - 2, items_name)),
        lay_out=partial(_on_one_page, number_format(table[_AMOUNTS[0]]), len(figures)),
    )


def _figures(page: _Page) -> list[Row]:
    """The two adjusted balances stand on one row."""
    currency = page.statement.figures.currency

    def cells(line: StatementLine | None) -> Row:
        if line is None:
            return None, None, None
        amount = None if line.amount is None else amount_in(line.amount, currency)
        return line.label, line.heading and page.references[line.heading], amount

    (*left, left_total), (*right, right_total) = page.columns.values()
    unexplained = StatementLine("Unexplained", page.statement.figures.unexplained)
    return [
        *(cells(a) + cells(b) for a, b in zip_longest(left, right)),
        cells(left_total) + cells(right_total),
        cells(None) + cells(unexplained),
    ]


def _formulas(page: _Page, total_row: int, items_name: str) -> Iterator[Formula]:
    totals, items = {}, f"'{items_name}'!"
    for (side, lines), reference, column in zip(page.columns.items(), _REFERENCES, _AMOUNTS, strict=True):
        for row, line in enumerate(lines[1:-1], FIRST_ROW + 1):
            added = f"SUMIF({items}A:A,{reference}{row},{items}C:C)"
            yield Formula(f"{column}{row}", added, _result(line.amount))
        balance, totals[side] = f"{column}{FIRST_ROW}", f"{column}{total_row}"
        added = _if_known([balance], f"SUM({balance}:{column}{total_row - 1})")
        yield Formula(totals[side], added, _result(lines[-1].amount))
    a, b = (totals[side] for side in SIDES)
    amounts = (line.amount for lines in page.columns.values() for line in lines if line.amount is not None)
    decimals = max(2, *(-int(amount.as_tuple().exponent) for amount in amounts))
    gap = _if_known([a, b], f"ROUND({a}-{b},{decimals})")
    yield Formula(f"{_AMOUNTS[-1]}{total_row + 1}", gap, _result(page.statement.figures.unexplained))


def _if_known(cells: Sequence[str], formula: str) -> str:
    return f'IF(COUNT({",".join(cells)})={len(cells)},{formula},"{NOT_KNOWN}")'


def _result(amount: Decimal | None) -> Decimal | str:
    return NOT_KNOWN if amount is None else amount


def _notes(report: RunReport, statement: RunStatement) -> Iterator[str | None]:
    """Each paragraph is broken into rows here, since a cell that wraps would stay in its own column."""
    missing = [report.words.source(source) for source in missing_balances(statement)]
    paragraphs: Iterable[Sequence[str]] = (
        [f"Nothing is proved until the closing balance of {name} is given." for name in missing],
        ["What may explain it:", *statement.explanations] if statement.explanations else [],
        list(revaluation_notes(statement)),
        list(filter(None, [OUT_OF_DATE.get(report.run.state)])),
        list(sign_offs(report.period)),
        _to_sign(report),
    )
    for sentences in filter(None, paragraphs):
        yield None
        yield from (line for each in sentences for line in wrap(masked_text(each), NOTE_CHARS) or [""])


def _to_sign(report: RunReport) -> list[str]:
    """Lines for a pen, for the steps that the store has no record of."""
    steps = {"open": ["Prepared", "Approved"], "prepared": ["Approved"], "locked": []}[
        report.period.own_state
    ]
    return [line for step in steps for line in ("", f"{step} by {'_' * 40}   Date {'_' * 16}")]


def _on_one_page(number: str, figures: int, listing: SheetLayout) -> SheetLayout:
    """Styles go by rows, since a column's would beat those of the totals."""
    rows = range(FIRST_ROW, FIRST_ROW + figures)
    styles = {row: CellStyle(number, is_bold=row in (rows[0], *rows[-2:])) for row in rows}
    return SheetLayout(WIDTHS, listing.heights, {**listing.row_styles, **styles}, pages_tall=1, footer="&L&A")
