"""The currency that an amount's own cell names, as in 'EUR 1000.00' or '£5'."""

from collections.abc import Iterator, Mapping

import polars as pl

from engine.ingest.table.find import FileColumn, Table
from engine.ingest.values.numbers import CURRENCY_SIGN, has_more_than_figures
from engine.model.currency import currency_codes
from engine.rules.template import Field

MARK = rf"(?:^|[^A-Z])({CURRENCY_SIGN}|[A-Z]{{3}})(?:[^A-Z]|$)"
# A bare $ or ¥ is the sign of several currencies, and names none.
CODES_OF_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD"}
_OF_A_NAME = r"[[A-Za-z\p{Sc}]--[$]]"
_RARER_SIGNS = {
    **{"A$": "AUD", "AU$": "AUD", "CA$": "CAD", "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "R$": "BRL"},
    **{"MX$": "MXN", "₩": "KRW", "₪": "ILS", "₺": "TRY", "₴": "UAH", "₽": "RUB", "฿": "THB", "₦": "NGN"},
}


def codes_in(cells: pl.Series) -> pl.Series:
    """The currency that each cell names, or null."""
    codes = {code: code for code in currency_codes()} | CODES_OF_SIGNS | _RARER_SIGNS
    marks = cells.str.to_uppercase().str.extract(MARK)
    return marks.replace_strict(codes, default=None, return_dtype=pl.String)


def with_written_currency(lines: pl.DataFrame, table: Table, fields: Mapping[str, Field]) -> pl.DataFrame:
    """The cell outweighs the `currency` field, unless that field has its own translations."""
    if "amount" not in fields or table.grid.is_statement:
        return lines
    cells = (lines[column.key] for column in _columns_of(fields["amount"], table, fields))
    written = [codes_in(text) for text in filter(has_more_than_figures, cells) if _may_name_one(text)]
    if not any(codes.count() for codes in written):
        return lines
    own = pl.when(pl.col("amount").is_not_null()).then(pl.coalesce(map(pl.lit, written)))
    given = [pl.col("currency")] if "currency" in fields else []
    is_translated = given and any(step.op == "map" for step in fields["currency"].steps)
    return lines.with_columns(currency=pl.coalesce([*given, own] if is_translated else [own, *given]))


def _may_name_one(text: pl.Series) -> bool:
    return bool(text.str.join("").str.contains(_OF_A_NAME).item())


def _columns_of(field: Field, table: Table, fields: Mapping[str, Field]) -> Iterator[FileColumn]:
    if column := table.column(field.columns):
        yield column
    for part in field.parts:
        yield from _columns_of(fields[part], table, fields)
