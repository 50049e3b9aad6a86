"""Which lines under the header are rows. The others are blanks, notes, headings, totals and balances."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from engine.ingest.table.find import Table
from engine.ingest.table.reports import POSTING, ROLE
from engine.ingest.values import labels
from engine.ingest.values.dates import DATE_SHAPE, PACKED_ROW
from engine.ingest.values.steps import PADDING, trimmed
from engine.model.frames.reading import LINE, problem
from engine.rules.template import Field

KIND = ":kind"
STATED_KINDS = ("opening", "closing", "total", "count")

_FOOTER_LINES = 4
_AT = ":at"
_BALANCES = {"opening": labels.OPENING, "closing": labels.CLOSING, "interim": labels.INTERIM}


@dataclass(frozen=True)
class Anchors:
    """The fields by which a row is known, where the file has them."""

    amount: Field | None
    date: Field | None


def anchors_of(table: Table, fields: Mapping[str, Field]) -> Anchors:
    def first(name: str, kind: str) -> Field | None:
        alike = [field for field in fields.values() if field.type == kind]
        named = [fields[name]] if name in fields else alike
        return next((each for each in named if _is_in_file(each, table, fields)), None)

    return Anchors(first("amount", "money"), first("txn_date", "date"))


def _is_in_file(field: Field, table: Table, fields: Mapping[str, Field]) -> bool:
    parts = (fields[part] for part in field.parts)
    return bool(table.column(field.columns)) or any(_is_in_file(part, table, fields) for part in parts)


def other_lines(frame: pl.DataFrame, table: Table, anchors: Anchors) -> pl.DataFrame:
    """The lines of `frame` that are not rows, each with its `KIND`. It has the money and date fields."""
    has_others = table.columns and not table.grid.is_statement
    suspects = frame.with_row_index(_AT).filter(_is_suspect(table, anchors) if has_others else False)
    if suspects.is_empty():
        return frame.clear().with_columns(pl.lit(None, pl.String).alias(KIND))
    suspects = suspects.with_columns(trimmed(_cells(table)))
    kinds = [pl.when(test).then(pl.lit(kind)) for kind, test in _tests(frame, table, anchors)]
    roles = [pl.col(ROLE)] if table.report else []
    suspects = _with_figures_below(
        suspects.with_columns(pl.coalesce(*roles, *kinds).alias(KIND)), table, anchors
    )
    return suspects.filter(pl.col(KIND).fill_null(POSTING) != POSTING).drop(_AT)


def _cells(table: Table) -> pl.Expr:
    return pl.col([column.key for column in table.columns])


def _any_cell(table: Table, pattern: str) -> pl.Expr:
    return pl.any_horizontal(_cells(table).str.contains(pattern)).fill_null(False)


def _is_suspect(table: Table, anchors: Anchors) -> pl.Expr:
    """A cheap first cut, which seeks labels on dated lines only in columns that have one near an end."""
    signs = [pl.col(field.name).is_null() for field in (anchors.amount, anchors.date) if field]
    if table.report:
        signs.append(pl.col(ROLE).is_not_null() | _any_cell(table, labels.ON_ANY_LINE))
    if anchors.date is None:
        first = table.columns[0]
        signs.append(pl.col(first.key).str.strip_chars(PADDING).fill_null("").is_in(["", *first.headers]))
    if anchors.amount:
        label = labels.ON_ANY_LINE if anchors.date else f"{labels.ON_ANY_LINE}|{labels.TOTAL}"
        ends = pl.concat([table.top, table.bottom])
        labelled = [column.key for column in table.columns if ends[column.key].str.contains(label).any()]
        signs += [pl.col(key).str.contains(label) for key in labelled]
    if anchors.amount and (not anchors.date or (anchors.amount.parts and _ends_with_a_total(table))):
        signs.append(_is_in_footer(table))
    return pl.any_horizontal(*signs, opens_the_table(table)).fill_null(False)


def _is_first(table: Table) -> pl.Expr:
    return pl.col(LINE) == min(table.top[LINE].head(1), default=0)


def opens_the_table(table: Table) -> pl.Expr:
    """The first line, if it alone has a label such as 'Opening', and names no party or reference."""
    names = pl.sum_horizontal(_cells(table).str.contains(labels.A_NAME).fill_null(False))
    labelled = table.top.select(_any_cell(table, labels.FIRST_LINE)).to_series().arg_true()
    is_alone = labelled.to_list() == [0] and table.top.height > 1
    return _is_first(table) & (is_alone and table.top.select(names.first() <= 1).item())


def _ends_with_a_total(table: Table) -> bool:
    return bool(table.bottom.tail(_FOOTER_LINES).select(_any_cell(table, labels.TOTAL).any()).item())


def _is_in_footer(table: Table) -> pl.Expr:
    return pl.col(LINE) >= min(table.bottom[LINE].tail(_FOOTER_LINES), default=0)


def _tests(frame: pl.DataFrame, table: Table, anchors: Anchors) -> Iterator[tuple[str, pl.Expr]]:
    """Each kind of line with its test. A line is of the first kind that it passes."""
    yield "blank", ~_any_cell(table, r"[^\s*=_+|-]")
    yield "header", _repeats_the_top(table)
    if anchors.amount is None:
        return
    is_undated = _is_undated(frame, anchors.date)
    is_empty = pl.col(anchors.amount.name).is_null() & problem(frame, anchors.amount.name).is_null()
    is_believed = (is_undated & pl.lit(anchors.date is not None)) | is_empty | _is_believed(table)
    for kind, pattern in _BALANCES.items():
        yield kind, _any_cell(table, pattern) & is_believed
    yield "opening", opens_the_table(table)
    is_balance = _any_cell(table, labels.MENTIONS_BALANCE) & ~_any_cell(table, labels.NAMES_A_PAYMENT)
    if not table.top.select(is_balance.all()).item():
        yield "interim", is_empty & ~is_undated & is_balance
    yield "count", is_undated & _any_cell(table, labels.COUNT)
    is_subtotal = _any_cell(table, labels.DATED_TOTAL)
    if not table.top.select(is_subtotal.all()).item():  # In a file of daily totals, they are the rows.
        yield "total", is_subtotal & is_believed
    yield "total", is_undated & _is_total(frame, table, anchors.amount, anchors.date)
    if anchors.date:
        is_ruled_off = _is_in_footer(table) & _has_both_sides(anchors.amount)
        yield "total", is_ruled_off & _any_cell(table, labels.TOTAL)
        yield "interim", is_undated & ~is_empty & is_balance & _is_outside_the_dates(table, anchors.date)
        yield "note", is_undated & is_empty & ~_any_cell(table, PACKED_ROW)


def _is_outside_the_dates(table: Table, date: Field) -> pl.Expr:
    """Above the first dated line, or set apart under the last. Some banks date only a day's first row."""
    column = table.column(date.columns)
    if column is None:
        return pl.lit(False)
    is_dated = pl.col(column.key).str.contains("[0-9]").fill_null(False)
    first = min(table.top.filter(is_dated)[LINE], default=0)
    last = max(table.bottom.filter(is_dated)[LINE], default=0)
    among = table.bottom.filter(pl.col(LINE).is_between(first, last), ~is_dated, _any_cell(table, "[0-9]"))
    blanks = table.bottom.filter(pl.col(LINE) > last, ~_any_cell(table, r"\S"))[LINE]
    under = last if among.is_empty() else min(blanks, default=max(table.bottom[LINE]))
    return (pl.col(LINE) < first) | ((pl.col(LINE) > under) & (last > 0))


def _is_believed(table: Table) -> pl.Expr:
    """New Balance is a shop, and a final balance a last instalment. Such labels count only in their place."""
    top = pl.concat([table.titles, table.top.head(_FOOTER_LINES)])
    has_opening = top.select(_any_cell(table, labels.OPENING).any()).item()
    opens = _is_first(table) & _any_cell(table, labels.OPENING)
    return ~_any_cell(table, labels.ALSO_A_NARRATION) | opens | (_is_in_footer(table) & bool(has_opening))


def _repeats_the_top(table: Table) -> pl.Expr:
    """A printed report starts each page with its titles and its header."""
    joined = pl.concat_str(_cells(table).str.strip_chars(PADDING).fill_null(""), separator="\x1f")
    titles = table.titles.filter(~_any_cell(table, f"{labels.OPENING}|{labels.CLOSING}"))
    top = pl.concat([titles, table.header]).select(joined).to_series()
    named = [column for column in table.columns if column.headers]
    headers = [header.lower() for column in named for header in column.headers]
    alike = pl.sum_horizontal(
        _cells(table).str.to_lowercase().is_in(pl.Series(headers, dtype=pl.String).implode()).fill_null(False)
    )
    return joined.is_in(top.implode()) | (2 * alike > max(len(named), 2))


def _is_undated(frame: pl.DataFrame, date: Field | None) -> pl.Expr:
    """31 February is a bad date, and its line is a row. 'Card 4111' in the same column is no date at all."""
    if date is None:
        return pl.lit(True)
    looks_dated = problem(frame, date.name).str.contains(f"has '{DATE_SHAPE}[ T0-9:]*', which")
    return pl.col(date.name).is_null() & ~looks_dated.fill_null(False)


def _is_total(frame: pl.DataFrame, table: Table, amount: Field, date: Field | None) -> pl.Expr:
    """A total says so, or else stands with no name or no date at the end and adds up the rows."""
    says_so, mentions = _any_cell(table, labels.TOTAL), _any_cell(table, labels.MENTIONS_TOTAL)
    adds_up, first_cell = _adds_up(frame, table, amount), pl.col(table.columns[0].key)
    words = pl.sum_horizontal(
        _cells(table).str.replace("^[A-Z]{3}$", "").str.contains(r"\pL[\pL0-9]").fill_null(False)
    )
    if date:
        is_for_a_date = problem(frame, date.name).is_not_null()
        is_nameless = (words == 0) & ~first_cell.str.contains("[0-9]").fill_null(False)
        is_starred = first_cell.str.contains(r"^\*+$").fill_null(False)  # as SAP marks each level of total
        is_ruled_off = is_nameless & (adds_up | is_starred | _has_both_sides(amount))
        says_so |= _any_cell(table, labels.GROUP_TOTAL)
        is_ruled_off |= adds_up & _is_outside_the_dates(table, date)
        return says_so | is_ruled_off | (mentions & adds_up) | (is_for_a_date & (mentions | adds_up))
    filled = pl.sum_horizontal(_cells(table).is_not_null())
    has_gaps, leads = filled < len(table.columns), first_cell.str.contains(labels.TOTAL).fill_null(False)
    return (says_so & (has_gaps | leads) & (words <= 2)) | (adds_up & (mentions | (has_gaps & (filled == 1))))


def _has_both_sides(amount: Field) -> pl.Expr:
    """A row is a debit or a credit. The line under an account has both."""
    is_two_sided = set(amount.parts) == {"debit", "credit"}
    return (
        ((pl.col("debit") != 0) & (pl.col("credit") != 0)).fill_null(False) if is_two_sided else pl.lit(False)
    )


def _adds_up(frame: pl.DataFrame, table: Table, amount: Field) -> pl.Expr:
    """The last amount, if it is the sum of the others and they are at least two."""
    before = table.whole.amounts_before if table.whole else (Decimal(0), 0)
    value, amounts = pl.col(amount.name), frame[amount.name]
    if before is None or amounts.count() < max(1, 3 - before[1]):
        return pl.lit(False)
    is_last = pl.col(LINE) == int(frame[LINE].filter(amounts.is_not_null())[-1])
    return (is_last & (value != 0) & (value + value == Decimal(amounts.sum()) + before[0])).fill_null(False)


def _with_figures_below(suspects: pl.DataFrame, table: Table, anchors: Anchors) -> pl.DataFrame:
    """A summary may have its labels on one line and its figures on the next, which is then no row."""
    if anchors.date is None:
        return suspects
    has_figures = _any_cell(table, "[0-9]")
    is_labels = pl.col(KIND).is_in([*STATED_KINDS, "interim"]) & ~has_figures
    is_below = is_labels.shift() & (pl.col(_AT).diff() == 1) & pl.col(anchors.date.name).is_null()
    is_nameless_total = (
        (pl.col(KIND) == "total") & ~_any_cell(table, r"\pL{3}") & (pl.col(KIND).shift() != "total")
    )
    is_figures = is_below & has_figures & ((pl.col(KIND).fill_null("note") == "note") | is_nameless_total)
    return suspects.with_columns(pl.when(is_figures).then(pl.lit("figures")).otherwise(KIND).alias(KIND))


def with_continuations(rows: pl.DataFrame, others: pl.DataFrame, table: Table, key: str) -> pl.DataFrame:
    """The rows, with each narration in column `key` joined by the lines that only continue it."""
    rest = [pl.col(column.key).is_null() for column in table.columns if column.key != key]
    notes = others.filter(pl.col(KIND) == "note", *rest).select(LINE, more=key)
    if notes.is_empty():
        return rows
    run = (pl.col(LINE).diff() != 1).fill_null(True).cum_sum()
    runs = notes.group_by(run=run).agg(pl.col(LINE).first() - 1, pl.col("more").str.join(" "))
    more = rows.select(LINE).join(runs, on=LINE, how="left", maintain_order="left")["more"]
    joined = pl.concat_str(pl.col(key).str.strip_chars(PADDING), more, separator=" ", ignore_nulls=True)
    return rows.with_columns(pl.when(more.is_not_null()).then(joined).otherwise(key).alias(key))
