"""What one file's rows come to, and what about them deserves a word."""

from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal

import polars as pl

from engine.ingest.lines import Anchors
from engine.ingest.reading import FILE, LINE, problem
from engine.ingest.table import Column, Table
from engine.rules.template import Field


def is_invalid(rows: pl.DataFrame, fields: Mapping[str, Field]) -> pl.Expr:
    """A row with a money, number or date that cannot be read, or with a blank amount."""
    unread = [problem(rows, name).is_not_null() for name, field in fields.items() if field.type != "text"]
    blank = [pl.col("amount").is_null()] if "amount" in fields else []
    return pl.any_horizontal(pl.col(LINE).is_null(), *unread, *blank)


def first_problems(rows: pl.DataFrame, fields: Mapping[str, Field], count: int) -> list[str]:
    """The first invalid rows, each with its file, its line and what is wrong."""
    unread = [problem(rows, name) for name, field in fields.items() if field.type != "text"]
    message = pl.format("{}, line {}: {}", FILE, LINE, pl.coalesce(*unread, pl.lit("the amount is blank")))
    return rows.filter(is_invalid(rows, fields)).head(count).select(message).to_series().to_list()


def totals_of(rows: pl.DataFrame, amount: Field | None) -> dict[str, Decimal]:
    if amount is None:
        return {}
    if "currency" not in rows.columns or rows.is_empty():
        return {"": Decimal(rows[amount.name].sum())}
    first = rows["currency"][0]
    if rows["currency"].eq_missing(first).all():
        return {(first or "").upper(): Decimal(rows[amount.name].sum())}
    written = rows.group_by("currency").agg(
        total=pl.col(amount.name).sum(), count=pl.col(amount.name).count()
    )
    codes = written.filter(pl.col("count") > 0).group_by(pl.col("currency").str.to_uppercase().fill_null(""))
    return dict(sorted(codes.agg(pl.col("total").sum()).iter_rows()))


def days_of(rows: pl.DataFrame, field: Field | None) -> tuple[date | None, date | None, date | None]:
    """The first date, the last, and the one that most rows have. A month's file has no such day."""
    if field is None:
        return None, None, None
    counts = rows[field.name].drop_nulls().alias("day").value_counts().rows()
    if not counts:
        return None, None, None
    dated = sum(count for _, count in counts)
    return min(counts)[0], max(counts)[0], next((day for day, count in counts if 2 * count > dated), None)


def warnings_of(
    rows: pl.DataFrame, table: Table, fields: Mapping[str, Field], anchors: Anchors
) -> Iterator[str]:
    yield from (*table.grid.warnings, *table.warnings)
    if rows.is_empty():
        yield f"{table.file} has no rows."
    for field in fields.values():
        if (column := table.column(field.columns)) and _has_a_different_twin(rows, table, column):
            yield (
                f"{table.file} has more than one column headed {column.name!r}. "
                f"{field.name!r} is read from the first, column {column.key[1:]}."
            )
    if anchors.amount and "balance" in fields and fields["balance"].is_numeric:
        yield from _balance_breaks(rows, table.file, anchors.amount.name)


def _has_a_different_twin(rows: pl.DataFrame, table: Table, column: Column) -> bool:
    twins = [other for other in table.columns if other.headers == (column.name,) and other != column]
    return any(not rows[twin.key].equals(rows[column.key]) for twin in twins)


def _balance_steps(amounts: pl.Series, balances: pl.Series) -> pl.DataFrame:
    """For each balance but the first: how it moved, and what the rows since the last one come to."""
    frame = pl.DataFrame({"balance": balances, "sum": amounts.fill_null(0).cum_sum()}).with_row_index("at")
    known = frame.drop_nulls("balance")
    return known.select("at", moved=pl.col("balance").diff(), rows=pl.col("sum").diff()).slice(1)


def _balance_breaks(rows: pl.DataFrame, file: str, amount: str) -> Iterator[str]:
    """A running balance that nearly always follows the rows shows where one is missing."""
    for ordered in (rows, rows.select(LINE, amount, "balance").reverse()):
        steps = _balance_steps(ordered[amount], ordered["balance"])
        breaks = steps.filter(pl.col("moved") != pl.col("rows"))
        if 2 * breaks.height <= steps.height:
            for at, moved, found in breaks.head(1).iter_rows():
                yield (
                    f"{file}: the running balance does not follow the rows in {breaks.height:,} place(s). "
                    f"On line {ordered[LINE][at]} it is off by {moved - found}, so a row may be missing."
                )
            return
