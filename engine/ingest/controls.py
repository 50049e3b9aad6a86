"""What a table says about itself, in totals and balances, set beside what its rows come to."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any

import polars as pl

from engine.ingest import labels
from engine.ingest.fields import end_to_end
from engine.ingest.grid import Cells
from engine.ingest.lines import KIND, STATED_KINDS
from engine.ingest.numbers import MARKS, read_numbers
from engine.ingest.reading import LINE, Control
from engine.ingest.table import Table

_PATTERNS = {
    "opening": labels.OPENING,
    "closing": labels.CLOSING,
    "count": labels.COUNT,
    "total": labels.MENTIONS_TOTAL,
}
_END = 2**32 - 1
_MOST_SECTIONS = 100  # that one subtotal is tried against
_TRAILING_FIGURE = r"[:：\s]((?:[A-Z]{3} ?|[$€£₹] ?)?[-(]?[0-9][0-9.,']*\)?(?: ?[A-Za-z]{2,3})?)\s*$"


@dataclass(frozen=True)
class _Stated:
    """A line that states a figure. Where it has several, the likeliest comes first."""

    kind: str
    line: int
    figures: tuple[Decimal, ...]
    currency: str | None
    is_under_amounts: bool


@dataclass(frozen=True)
class _Sums:
    net: Decimal
    money_in: Decimal
    count: int

    @property
    def sizes(self) -> set[Decimal]:
        """What a total of these rows could say: the net, either direction, or both added with no signs."""
        money_out = self.money_in - self.net
        both_ways = {self.money_in, money_out, self.money_in + money_out} - {0}
        return {abs(self.net), *both_ways} if self.count else set()


@dataclass(frozen=True)
class _Ledger:
    """Running sums of some rows, so that any stretch of lines is added up at once."""

    rows: pl.DataFrame  # as `condensed` gives them

    @cached_property
    def _running(self) -> list[tuple[int, Decimal, Decimal, int]]:
        amount = pl.col("amount").fill_null(0)
        money_in = pl.when(amount > 0).then(amount).otherwise(0)
        sums = self.rows.select(
            LINE, net=amount.cum_sum(), money_in=money_in.cum_sum(), n=pl.col("count").cum_sum()
        )
        return [(0, Decimal(0), Decimal(0), 0), *sums.rows()]

    def between(self, after: int, before: int) -> _Sums:
        """The rows strictly between two lines."""
        low, high = (self._running[bisect_left(self._running, (line,)) - 1] for line in (after + 1, before))
        return _Sums(high[1] - low[1], high[2] - low[2], high[3] - low[3])


def condensed(rows: pl.DataFrame, stated_lines: pl.Series, amount: str) -> pl.DataFrame:
    """The rows added up by currency and direction, between one line that states a figure and the next."""
    codes = rows.get_column("currency", default=pl.Series("currency", [""]))
    frame = rows.select(LINE, amount=amount).with_columns(section=stated_lines.search_sorted(rows[LINE]))
    # One whole number is far quicker to group by than a section and a sign. 2 is a blank amount.
    key = pl.col("section").cast(pl.Int64) * 3 + (pl.col("amount") > 0).cast(pl.Int64).fill_null(2)
    figures = pl.col(LINE).min(), pl.col("amount").sum(), pl.len().alias("count")
    if codes.eq_missing(codes.first()).all():
        sums = frame.group_by(key).agg(figures).with_columns(currency=pl.lit(codes.first(), pl.String))
    else:
        sums = frame.with_columns(codes).group_by(key, "currency").agg(figures)
    amounts, currency = (
        pl.when(pl.col("section") % 3 < 2).then("amount"),
        pl.col("currency").str.to_uppercase(),
    )
    return sums.select(LINE, "count", amounts, currency.fill_null("")).sort(LINE)


def controls_of(
    table: Table, lines: pl.DataFrame, kept: pl.DataFrame, every: pl.DataFrame, amount: str
) -> list[Control]:
    """The figures on `lines` may be about the rows that `file.keep` kept, or about every row."""
    stated = list(_statements(table, lines, amount))
    if not stated:
        return []
    # A ledger that is ruled off counts its balances into its totals.
    balances = condensed(lines.filter(pl.col(KIND).is_in(["opening", "closing"])), lines[LINE], amount)
    ruled_off = end_to_end([kept, balances]).sort(LINE)
    present = kept["currency"].unique().to_list()
    only = present[0] if len(present) == 1 else ""
    # A balance above the header names no currency, and must still meet its fellow under the rows.
    stated = [replace(figure, currency=figure.currency or only or None) for figure in stated]
    ledgers = {
        code: [
            _Ledger(f.filter(pl.col("currency") == code) if code in present else f)
            for f in (kept, every, ruled_off)
        ]
        for code in {figure.currency for figure in stated}
    }
    totals = [figure for figure in stated if figure.kind in ("total", "count")]
    found = [_total(figure, stated, ledgers[figure.currency]) for figure in totals]
    # Balances move with every row, so they prove nothing where the template reads only some amounts.
    if every["count"].sum() == kept["count"].sum() or not every["amount"].has_nulls():
        found += [_balances(*pair, ledgers[pair[0].currency][:2]) for pair in _pairs(stated)]
    return [control for control in found if control]


def stating_lines(others: pl.DataFrame) -> pl.DataFrame:
    return others.filter(pl.col(KIND).is_in([*STATED_KINDS, "figures"]))


def titles_with_balances(table: Table) -> pl.DataFrame:
    """Each with the line under it, where its figure may be."""
    if table.titles.is_empty():
        return table.titles
    label = f"{labels.OPENING}|{labels.CLOSING}"
    is_balance = pl.any_horizontal(pl.col(table.grid.keys).str.contains(label)).fill_null(False)
    return table.titles.filter(is_balance | is_balance.shift(fill_value=False))


def _statements(table: Table, others: pl.DataFrame, amount: str) -> Iterator[_Stated]:
    keys = table.grid.keys
    lines = pl.concat([titles_with_balances(table), others], how="diagonal")
    if lines.is_empty():
        return
    cells = pl.concat([lines[key] for key in keys]).drop_nulls().unique()
    kinds, figures = _labels_in(cells), _figures_in(cells)
    by_number = {line[LINE]: line for line in lines.iter_rows(named=True)}
    for line in by_number.values():
        yield from _stated_on(line, by_number.get(line[LINE] + 1, {}), keys, kinds, figures, amount)


def _labels_in(cells: pl.Series) -> dict[str, str]:
    return {
        cell: kind
        for kind in reversed(_PATTERNS)
        for cell in cells.filter(cells.str.contains(_PATTERNS[kind]))
    }


def _figures_in(cells: pl.Series) -> dict[str, list[Decimal]]:
    """The numbers that each cell could be, or ends with, under either decimal mark."""
    text = cells.str.extract(_TRAILING_FIGURE).zip_with(cells.str.contains(r"^\W*\pL{4}"), cells)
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
) -> Iterator[_Stated]:
    labelled = [at for at, key in enumerate(keys) if line[key] in kinds]
    currency = (line.get("currency") or "").strip().upper() or None
    if line[KIND] == "total" and line[amount] is not None:
        yield _Stated("total", line[LINE], (line[amount],), currency, is_under_amounts=True)
        return
    for at, stop in zip(labelled, [*labelled[1:], len(keys)], strict=False):
        kind, cells = kinds[line[keys[at]]], [line[key] for key in keys[at:stop] if line[key]]
        found = [number for cell in cells for number in figures[cell]] or figures.get(
            below.get(keys[at], ""), []
        )
        if any(re.fullmatch(r"(?i)dr?\.?|s|od", cell.strip()) for cell in cells):
            found = [-abs(number) for number in found]
        if len(labelled) == 1 and kind != "count":
            found = [
                number for number in (line.get("balance"), line[amount]) if isinstance(number, Decimal)
            ] + found
        if found and (line[KIND] or kind in ("opening", "closing")):
            yield _Stated(kind, line[LINE], tuple(found), currency, is_under_amounts=False)


def _total(total: _Stated, stated: list[_Stated], ledgers: list[_Ledger]) -> Control | None:
    """A total may be of its own section, of several, or of the whole, and of one direction only."""
    at = bisect_left(stated, total.line, key=lambda figure: figure.line)
    breaks = [figure.line for figure in reversed(stated[max(at - _MOST_SECTIONS, 0) : at])]
    own = next((line for line in breaks if ledgers[0].between(line, total.line).count), 0)
    is_inside = all(ledgers[0].between(*part).count for part in ((0, total.line), (total.line, _END)))
    likeliest = (own, total.line) if is_inside else (0, _END)
    stretches = [likeliest, (own, total.line), (0, _END), *((line, total.line) for line in [0, *breaks])]
    label, currency = f"{total.kind} on line {total.line}", total.currency or ""
    for sums in (ledger.between(*stretch) for stretch in stretches for ledger in ledgers):
        for figure in total.figures:
            if total.kind == "count" and figure == sums.count:
                return Control(label, "", figure, figure)
            if abs(figure) in sums.sizes and (total.kind == "total" or figure % 1):
                return Control(label, currency, figure, figure)
    sums = ledgers[0].between(*likeliest)
    if total.kind == "count":
        return Control(label, "", total.figures[0], Decimal(sums.count))
    is_of_other_columns = not total.is_under_amounts and len(set(total.figures)) > 1
    return None if is_of_other_columns else Control(label, currency, total.figures[0], sums.net)


def _pairs(stated: list[_Stated]) -> Iterator[tuple[_Stated, _Stated, tuple[int, int]]]:
    """Each opening balance with its closing one, and the lines that they enclose."""
    for currency in dict.fromkeys(figure.currency for figure in stated):
        openings, closings = (
            [figure for figure in stated if figure.kind == kind and figure.currency == currency]
            for kind in ("opening", "closing")
        )
        if not openings or not closings:
            continue
        if len(openings) != len(closings) or len(openings) == 1:
            yield openings[0], closings[-1], (0, _END)
            continue
        for opening, closing in zip(openings, closings, strict=True):
            yield opening, closing, (min(opening.line, closing.line), max(opening.line, closing.line))


def _balances(
    opening: _Stated, closing: _Stated, stretch: tuple[int, int], ledgers: list[_Ledger]
) -> Control:
    """A card's balance is what is owed, so it may move against its rows."""
    if not ledgers[0].between(*stretch).count:  # Both balances stand in a summary, apart from the rows.
        stretch = (0, _END) if opening.figures[0] != closing.figures[0] else stretch
    label, currency = f"closing balance on line {closing.line}", closing.currency or ""
    nets = [ledger.between(*stretch).net for ledger in ledgers]
    for end in closing.figures:
        if any(
            abs(net) in (abs(end - start), abs(abs(end) - abs(start)))
            for start in opening.figures
            for net in nets
        ):
            return Control(label, currency, end, end)
    return Control(label, currency, closing.figures[0], opening.figures[0] + nets[0])
