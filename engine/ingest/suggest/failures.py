"""Payments that failed. They moved no money, but are rows all the same: the books may wrongly have them."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from engine.ingest.fields import is_flagged
from engine.ingest.suggest import words

MOST_STATES = 100


@dataclass(frozen=True)
class Failures:
    """What a column of payments' statuses shows. `states` are its words for failure, and may be none."""

    file: str
    column: str
    states: tuple[str, ...]
    rows: int

    def __str__(self) -> str:
        states = " or ".join(map(repr, self.states))
        return f"{self.file} has {self.rows:,} row(s) whose {self.column!r} is {states}."


def failures_in(file: str, columns: Mapping[str, pl.Series]) -> list[Failures]:
    """`columns` is by header. Beside a plain 'Status', a 'Refund status' is about something else."""
    statuses = [header for header, cells in columns.items() if _is_status(header, cells)]
    plain = list(filter(_is_plain, statuses))
    found = []
    for header in plain or statuses:
        failed = columns[header].filter(is_flagged(columns[header], words.FAILED))
        found.append(Failures(file, header, tuple(failed.unique().sort()), len(failed)))
    return found


def _is_plain(header: str) -> bool:
    return set(words.tokens(header)) <= words.STATUS | words.A_PAYMENT


def _is_status(header: str, cells: pl.Series) -> bool:
    """One that few rows fill is of what happened to a payment later, unless it has a plain header."""
    if not words.says(header, words.STATUS) or words.says(header, words.NO_PAYMENT):
        return False
    is_filled = 2 * (cells.str.len_bytes() > 0).sum() > len(cells) or _is_plain(header)
    return (
        is_filled
        and cells.n_unique() <= MOST_STATES
        and is_flagged(cells, words.FAILED | words.SUCCEEDED).any()
    )
