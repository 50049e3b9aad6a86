"""Amounts in a text file, each with the decimals of its own currency."""

from collections.abc import Iterator

import polars as pl

from engine.model.currency import coin_digits
from engine.model.frames.exchange import CONVERTED, FX_CURRENCY, FX_DIFFERENCE

_CURRENCY_OF = dict.fromkeys((CONVERTED, FX_DIFFERENCE, "paid"), FX_CURRENCY)


def in_own_decimals(table: pl.DataFrame) -> pl.DataFrame:
    """A column has the decimals of its longest amount. Zeros beyond a line's own currency's are dropped."""
    trimmed: list[pl.Series] = []
    for currency in ("currency", FX_CURRENCY):
        amounts = [
            column
            for column in table
            if isinstance(column.dtype, pl.Decimal) and _CURRENCY_OF.get(column.name, "currency") == currency
        ]
        if amounts and currency in table.columns:
            trimmed += _trimmed(amounts, table[currency].cast(pl.String))
    return table.with_columns(trimmed)


def _trimmed(amounts: list[pl.Series], currency: pl.Series) -> Iterator[pl.Series]:
    digits = {code: coin_digits(code) for code in currency.unique().drop_nulls()}
    for column in amounts:
        scale: int = column.dtype.scale  # type: ignore[attr-defined]
        if fewer := {each for each in digits.values() if each is not None and each < scale}:
            text = column.cast(pl.String)
            for kept in fewer:
                own = currency.is_in([code for code in digits if digits[code] == kept]).fill_null(False)
                short = text.str.replace(rf"(\.\d{{{kept}}}\d*?)0+$", "$1").str.strip_suffix(".")
                text = short.zip_with(own, text)
            yield text
