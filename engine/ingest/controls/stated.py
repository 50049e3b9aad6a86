"""The figures that a table states about itself: totals, counts and balances, above its header or under it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import polars as pl

from engine.ingest.grid import Cells, cells_at
from engine.ingest.table.find import Table
from engine.ingest.table.lines import KIND, STATED_KINDS
from engine.ingest.values import labels
from engine.ingest.values.numbers import MARKS, read_numbers
from engine.model.frames.reading import LINE

_BALANCES = {"opening": labels.OPENING, "closing": labels.CLOSING}
_PATTERNS = _BALANCES | {"count": labels.COUNT, "total": labels.MENTIONS_TOTAL}
_TITLE_PATTERNS = _BALANCES | {"count": labels.COUNT, "total": labels.TOTAL_IN_TITLE}
_TRAILING_FIGURE = r"[:：\s]((?:[A-Z]{3} ?|[$€£₹] ?)?[-(]?[0-9][0-9.,']*\)?(?: ?[A-Za-z]{2,3})?)\s*$"
# 'Totals for March 2026' ends with a number, and states none.
_ENDS_WITH_A_NAME = r"^[^:：]*\pL\s+[0-9]+\s*$"


@dataclass(frozen=True)
class Stated:
    """A line that states a figure. Where it has several, the likeliest comes first."""

    kind: str
    line: int
    figures: tuple[Decimal, ...]
    currency: str | None
    words: str = ""  # its label and the cells that follow
    may_differ: bool = False  # from the rows, since it may be a total of something else


def stating_lines(others: pl.DataFrame) -> pl.DataFrame:
    return others.filter(pl.col(KIND).is_in([*STATED_KINDS, "figures"]))


def stated_in_titles(table: Table) -> list[Stated]:
    if table.titles.is_empty():
        return []
    cells = pl.col(table.grid.keys)
    is_heading = cells.str.contains(_ENDS_WITH_A_NAME) & cells.str.contains(labels.TOTAL)
    titles = table.titles.with_columns(pl.when(~is_heading).then(cells))
    return list(_statements(titles, table.grid.keys, _TITLE_PATTERNS, ""))


def stated_under_header(table: Table, lines: pl.DataFrame, amount: str) -> list[Stated]:
    return list(_statements(lines, table.grid.keys, _PATTERNS, amount))


def stated_by_summary(table: Table) -> list[Stated]:
    """A settlement may give its total on its first line, in a column that its rows leave empty."""
    for column in (column for column in table.columns if re.match(labels.TOTAL_COLUMN, column.name)):
        ends = pl.concat([table.top, table.bottom]).unique(LINE, maintain_order=True)
        lines = ends.filter(pl.any_horizontal(pl.col(table.grid.keys).str.contains("[0-9]")))
        # The last line may be a footer, which has the total again.
        has_figure, first = lines[column.key].str.contains("[0-9]").head(-1), lines[column.key].head(1)
        if has_figure.arg_true().to_list() == [0] and (figures := _figures_in(first)[first[0]]):
            return [Stated("total", lines[LINE][0], tuple(figures), None)]
    return []


def stated_by_ends(labelled: pl.DataFrame, first: int, last: int, net: Decimal) -> list[Stated]:
    """What lines that are left out by their label state, if they stand only above and under the rows.

    One at each end are the balances, unless either is the rows' total. One alone may be either.
    """
    if labelled[LINE].is_between(first, last).any():
        return []
    ends = [labelled.filter(pl.col(LINE) < first).tail(1), labelled.filter(pl.col(LINE) > last).head(1)]
    found = [
        Stated(kind, line[LINE], (line["amount"],), (line.get("currency") or "").upper() or None)
        for kind, end in zip(_BALANCES, ends, strict=True)
        for line in end.drop_nulls("amount").iter_rows(named=True)
    ]
    totals = [replace(each, kind="total") for each in found if abs(each.figures[0]) == abs(net)]
    return totals[-1:] or found


def stated_balances(table: Table) -> tuple[set[Decimal], set[Decimal]]:
    """What the first opening balance and the last closing one could be, before any column has a meaning."""
    keys, ends = table.grid.keys, pl.concat([table.titles, table.top, table.bottom]).unique(LINE).sort(LINE)
    if not any(ends[key].str.contains(labels.ON_ANY_LINE).any() for key in keys):  # It is compiled already.
        return set(), set()
    is_balance = pl.any_horizontal(pl.col(keys).str.contains("|".join(_BALANCES.values()))).fill_null(False)
    found = list(_statements(ends.filter(is_balance | is_balance.shift()), keys, _BALANCES, ""))
    openings, closings = ([s.figures for s in found if s.kind == kind] for kind in _BALANCES)
    return set(*openings[:1]), set(*closings[-1:])


def column_sums(table: Table, rows: pl.DataFrame) -> dict[str, Decimal]:
    """Each column of figures added up, under each mark that reads it."""
    sums = {}
    for column in table.columns:
        for mark in MARKS:
            if read_numbers(cells_at(table.top, column.key), mark).count():
                sums[column.key + mark] = Decimal(read_numbers(cells_at(rows, column.key), mark).sum())
    return sums


def _statements(
    lines: pl.DataFrame, keys: list[str], patterns: Mapping[str, str], amount: str
) -> Iterator[Stated]:
    if lines.is_empty():
        return
    cells = pl.concat([lines[key] for key in keys]).drop_nulls().unique()
    kinds = {
        c: kind for kind in reversed([*patterns]) for c in cells.filter(cells.str.contains(patterns[kind]))
    }
    if not kinds and not amount:
        return
    figures = _figures_in(cells)
    by_number = {line[LINE]: line for line in lines.iter_rows(named=True)}
    for line in by_number.values():
        yield from _stated_on(line, by_number.get(line[LINE] + 1, {}), keys, kinds, figures, amount)


def _figures_in(cells: pl.Series) -> dict[str, list[Decimal]]:
    """The numbers that each cell could be, or ends with, under either decimal mark."""
    text = cells.str.extract(_TRAILING_FIGURE).zip_with(
        cells.str.contains(r"^\W*(?:\pL{4}|\pL+\s*[:：])"), cells
    )
    readings = [read_numbers(Cells(text), mark) for mark in MARKS]
    return {
        cell: [n for n in numbers if n is not None] for cell, *numbers in zip(cells, *readings, strict=True)
    }


def _stated_on(
    line: dict[str, Any],
    below: dict[str, Any],
    keys: list[str],
    kinds: dict[str, str],
    figures: dict[str, list[Decimal]],
    amount: str,
) -> Iterator[Stated]:
    labelled = [at for at, key in enumerate(keys) if line[key] in kinds]
    bare = Stated("total", line[LINE], (), (line.get("currency") or "").strip().upper() or None)
    if line.get(KIND) == "total" and line[amount] is not None:
        words = " ".join(line[key] for key in keys if line[key])
        yield replace(bare, figures=(line[amount],), words=words)
        return
    for at in labelled:
        stop = next((other for other in labelled if other > at), len(keys))
        kind, cells = kinds[line[keys[at]]], [line[key] for key in keys[at:stop] if line[key]]
        found = [number for cell in cells for number in figures[cell]] or figures.get(
            below.get(keys[at], ""), []
        )
        if any(re.fullmatch(r"(?i)dr?\.?|s|od", cell.strip()) for cell in cells):
            found = [-abs(number) for number in found]
        if len(labelled) == 1 and kind != "count":
            found = [n for n in (line.get("balance"), line.get(amount)) if isinstance(n, Decimal)] + found
        if found:
            is_of_other_columns = bool(amount) and len(set(found)) > 1
            yield Stated(kind, bare.line, tuple(found), bare.currency, " ".join(cells), is_of_other_columns)
