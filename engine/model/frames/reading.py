"""What reading a source gives: its typed rows, and a proof for each file.

`Reading.rows` has, in file order:

- one column for each field of the template, under the field's name, null where blank or unreadable.
  Text is String, trimmed, in the case that it was written; money and number are Decimal(38, scale);
  a date is Date.
- `FILE` (String) and `LINE` (UInt32, the row number that a spreadsheet shows).
- `problem_column(field)`, a String, only for fields that have a problem on some row. It says why
  a money, number or date cell cannot be read ("column 'Amount' has 'twelve', which is not an amount"),
  or why a text value is no usable key. Such text keeps its value.
- `own_column(header)`, a String, for each of the file's own columns.
"""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

import polars as pl

from engine.model.balance import Balances, ClosingBalance, Stretch

FILE = ":file"
LINE = ":line"
OWN = ":own:"
PROBLEM = ":problem:"


def own_column(header: str) -> str:
    return OWN + header


def problem_column(field_name: str) -> str:
    return PROBLEM + field_name


def field_names(rows: pl.DataFrame) -> list[str]:
    """A field's name never starts with a colon, and every other column's does."""
    return [name for name in rows.columns if not name.startswith(":")]


def problem(rows: pl.DataFrame, field_name: str) -> pl.Expr:
    """What is wrong with the field on each row, or null."""
    name = problem_column(field_name)
    return pl.col(name) if name in rows.columns else pl.lit(None, pl.String)


@dataclass(frozen=True)
class Control:
    """A figure that a file states about itself, beside what its rows come to."""

    label: str
    currency: str
    stated: Decimal
    found: Decimal
    gap: Decimal = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "gap", self.stated - self.found)


@dataclass(frozen=True)
class FileProof:
    """How one file was read. A zip has one proof for each file in it."""

    name: str
    sha256: str
    format: str
    rows: int
    invalid_rows: int
    invalid_lines: tuple[int, ...]
    totals: dict[str, Decimal]  # by currency, "" where there is none
    first_date: date | None
    last_date: date | None
    dominant_date: date | None
    skipped_lines: tuple[int, ...]
    controls: tuple[Control, ...]
    warnings: tuple[str, ...]
    stretches: tuple[Stretch, ...] = ()
    # These two are worked out from the stretches of all of a source's files.
    balances: tuple[Balances, ...] = ()  # one for each account and currency
    missing: tuple[str, ...] = ()  # a sentence for each page that no file has

    @property
    def closing_balances(self) -> tuple[ClosingBalance, ...]:
        """OFX, and some BAI2, state a closing balance and no opening one."""
        lone = [each for each in self.stretches if each.opening is None and each.page is None]
        stated: list[Stretch | Balances] = [*lone, *self.balances]
        return tuple(
            ClosingBalance(each.account, each.currency, each.closing_date, each.closing)
            for each in stated
            if each.closing is not None and each.closing_date
        )


@dataclass(frozen=True)
class Reading:
    rows: pl.DataFrame
    proofs: tuple[FileProof, ...]

    def rows_by_day(self, name: str) -> pl.DataFrame:
        """Each `day` of a date field, with its number of `rows`."""
        return self.rows[name].alias("day").value_counts(name="rows")
