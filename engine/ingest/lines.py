"""Which lines under the header are rows. The others are blanks, notes, headers again, totals and balances."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from engine.ingest import labels
from engine.ingest.dates import DATE_SHAPE
from engine.ingest.reading import LINE, problem
from engine.ingest.steps import PADDING
from engine.ingest.table import Table
from engine.rules.template import Field

KIND = ":kind"
STATED_KINDS = ("opening", "closing", "total", "count")

_EDGE_LINES = 500
_AT = ":at"
_BALANCES = {"opening": labels.OPENING, "closing": labels.CLOSING, "interim": labels.INTERIM}
_ALWAYS_LABELLED = {**_BALANCES, "total": labels.DATED_TOTAL}


@dataclass(frozen=True)
class Anchors:
    """The fields by which a row is known, where the file has them."""

    amount: Field | None
    date: Field | None


def anchors_of(table: Table, fields: Mapping[str, Field]) -> Anchors:
    def is_in_file(field: Field) -> bool:
        return table.column(field.columns) is not None or any(
            is_in_file(fields[part]) for part in field.parts
        )

    def first(name: str, kind: str) -> Field | None:
        alike = (
            [fields[name]] if name in fields else [field for field in fields.values() if field.type == kind]
        )
        return next(filter(is_in_file, alike), None)

    return Anchors(first("amount", "money"), first("txn_date", "date"))


def other_lines(frame: pl.DataFrame, table: Table, anchors: Anchors) -> pl.DataFrame:
    """The lines of `frame` that are not rows, each with its `KIND`. It has the money and date fields."""
    if table.grid.is_statement or frame.is_empty() or not table.columns:
        return frame.clear().with_columns(pl.lit(None, pl.String).alias(KIND))
    suspects = frame.with_row_index(_AT).filter(_is_suspect(frame, table, anchors))
    keys = [column.key for column in table.columns]
    suspects = suspects.with_columns(pl.col(keys).str.strip_chars(PADDING).replace("", None))
    suspects = suspects.with_columns(_kind(suspects, frame, table, anchors).alias(KIND))
    return _with_figures_below(suspects, keys, anchors).filter(pl.col(KIND).is_not_null()).drop(_AT)


def _is_suspect(frame: pl.DataFrame, table: Table, anchors: Anchors) -> pl.Expr:
    """A cheap first cut. A dated balance is sought only in columns that have one near an end of the table."""
    lacks = [pl.col(field.name).is_null() for field in (anchors.amount, anchors.date) if field]
    if anchors.date is None:
        first = table.columns[0]
        lacks += [pl.col(first.key).str.strip_chars(PADDING).is_in(["", *first.headers])]
        lacks += [
            pl.any_horizontal(
                pl.col(c.key).is_null() for c in table.columns if not frame[c.key].is_null().all()
            )
            if anchors.amount
            else pl.col(first.key).is_null()
        ]
    edges = (
        frame
        if frame.height <= 2 * _EDGE_LINES
        else pl.concat([frame.head(_EDGE_LINES), frame.tail(_EDGE_LINES)])
    )
    label = "|".join(f"(?:{pattern})" for pattern in (*_ALWAYS_LABELLED.values(), labels.TOTAL))
    labelled = [c.key for c in table.columns if anchors.amount and edges[c.key].str.contains(label).any()]
    return pl.any_horizontal(*lacks, *(pl.col(key).str.contains(label) for key in labelled)).fill_null(False)


def _any_cell(table: Table, pattern: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(c.key).str.contains(pattern) for c in table.columns).fill_null(False)


def _kind(suspects: pl.DataFrame, frame: pl.DataFrame, table: Table, anchors: Anchors) -> pl.Expr:
    kind = pl.when(~_any_cell(table, r"[^\s*=_+|-]")).then(pl.lit("blank"))
    kind = kind.when(_repeats_the_top(table)).then(pl.lit("header"))
    if anchors.amount is None:
        return kind.otherwise(None)
    is_undated, is_no_shop = _is_undated(suspects, anchors.date), _is_no_shop(table)
    for name, pattern in _ALWAYS_LABELLED.items():
        kind = kind.when(_any_cell(table, pattern) & (is_undated | is_no_shop)).then(pl.lit(name))
    kind = kind.when(is_undated & _any_cell(table, labels.COUNT)).then(pl.lit("count"))
    kind = kind.when(is_undated & _is_total(frame, table, anchors.amount, anchors.date)).then(pl.lit("total"))
    if anchors.date is None:
        return kind.otherwise(None)
    is_empty = pl.col(anchors.amount.name).is_null() & problem(suspects, anchors.amount.name).is_null()
    return kind.when(is_undated & is_empty).then(pl.lit("note")).otherwise(None)


def _is_no_shop(table: Table) -> pl.Expr:
    """New Balance is also a shop. A line that could be a purchase from it is a balance only at an end."""
    is_shop = _any_cell(table, r"(?i)^(?:new|current)\s+balance")
    last = table.body[LINE].tail(3).head(1).item()
    return ~is_shop | ((pl.col(LINE) >= last) & pl.lit(_has_opening(table)))


def _has_opening(table: Table) -> bool:
    top = table.grid.cells.head(table.titles.height + table.header.height + 3)
    return bool(top.select(_any_cell(table, labels.OPENING).any()).item())


def _repeats_the_top(table: Table) -> pl.Expr:
    """A printed report starts each page with its titles and its header."""
    keys = [column.key for column in table.columns]
    joined = pl.concat_str(pl.col(keys).str.strip_chars(PADDING).fill_null(""), separator="\x1f")
    titles = table.titles.filter(~_any_cell(table, f"{labels.OPENING}|{labels.CLOSING}"))
    top = pl.concat([titles, table.header]).select(joined).to_series()
    named = [column for column in table.columns if column.headers]
    alike = pl.sum_horizontal(pl.lit(0), *(pl.col(c.key).is_in(c.headers).fill_null(False) for c in named))
    return joined.is_in(top.implode()) | (2 * alike > max(len(named), 1))


def _is_undated(suspects: pl.DataFrame, date: Field | None) -> pl.Expr:
    """31 February is a bad date, and its line is a row. 'Card 4111' in the same column is no date at all."""
    if date is None:
        return pl.lit(True)
    looks_dated = problem(suspects, date.name).str.contains(f"has '{DATE_SHAPE}[ T0-9:]*', which")
    return pl.col(date.name).is_null() & ~looks_dated.fill_null(False)


def _is_total(frame: pl.DataFrame, table: Table, amount: Field, date: Field | None) -> pl.Expr:
    """A total says so, or else stands alone at the end and adds up the rows."""
    value = pl.col(amount.name)
    wordy = pl.sum_horizontal(
        pl.col(c.key).str.contains(r"\pL{2}|\pL[0-9]").fill_null(False) for c in table.columns
    )
    filled = frame.select(pl.col(LINE).filter(value.is_not_null()).tail(3)).to_series()
    is_last = pl.col(LINE) == filled[-1] if len(filled) == 3 else pl.lit(False)
    adds_up = (is_last & (value != 0) & (value + value == frame[amount.name].sum())).fill_null(False)
    says_so, mentions = _any_cell(table, labels.TOTAL), _any_cell(table, labels.MENTIONS_TOTAL)
    if date is None:
        has_gaps = pl.any_horizontal(pl.col(column.key).is_null() for column in table.columns)
        leads = pl.col(table.columns[0].key).str.contains(labels.TOTAL).fill_null(False)
        is_alone = pl.sum_horizontal(pl.col(column.key).is_not_null() for column in table.columns) == 1
        return (says_so & (has_gaps | leads | adds_up) & (wordy <= 2)) | (
            adds_up & (mentions | (is_alone & has_gaps))
        )
    in_date_column = problem(frame, date.name).is_not_null()
    is_unnamed = (wordy == 0) & pl.col(table.columns[0].key).is_null()
    return says_so | (mentions & (adds_up | in_date_column)) | (adds_up & (in_date_column | is_unnamed))


def _with_figures_below(suspects: pl.DataFrame, keys: list[str], anchors: Anchors) -> pl.DataFrame:
    """A summary may have its labels on one line and its figures on the next, which is then no row."""
    if anchors.date is None:
        return suspects
    has_figures = pl.any_horizontal(pl.col(keys).str.contains("[0-9]")).fill_null(False)
    is_labels = pl.col(KIND).is_in(STATED_KINDS) & ~has_figures
    is_below = (
        is_labels.shift() & (pl.col(_AT).diff() == 1) & pl.col(anchors.date.name).is_null()
    ).fill_null(False)
    is_figures = is_below & has_figures & (pl.col(KIND).fill_null("note") == "note")
    return suspects.with_columns(pl.when(is_figures).then(pl.lit("figures")).otherwise(KIND).alias(KIND))


def with_continuations(rows: pl.DataFrame, others: pl.DataFrame, table: Table, key: str) -> pl.DataFrame:
    """The rows, with each narration in column `key` joined by the lines that only continue it."""
    rest = [pl.col(column.key).is_null() for column in table.columns if column.key != key]
    notes = others.filter(pl.col(KIND) == "note", *rest).select(LINE, more=key)
    if notes.is_empty():
        return rows
    run = (pl.col(LINE).diff() != 1).fill_null(True).cum_sum()
    runs = notes.group_by(run.alias("run"), maintain_order=True).agg(
        pl.col(LINE).first() - 1, pl.col("more").str.join(" ")
    )
    more = rows.select(LINE).join(runs, on=LINE, how="left", maintain_order="left")["more"]
    joined = pl.concat_str(pl.col(key).str.strip_chars(PADDING), more, separator=" ", ignore_nulls=True)
    return rows.with_columns(pl.when(more.is_not_null()).then(joined).otherwise(key).alias(key))
