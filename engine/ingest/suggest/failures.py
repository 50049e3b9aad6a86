"""Payments that failed. They moved no money, but are rows all the same: the books may wrongly have them."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.ingest.fields import is_flagged
from engine.ingest.suggest import words
from engine.ingest.table import Table


@dataclass(frozen=True)
class Failures:
    """`states` are spelt as the column spells them."""

    file: str
    column: str
    states: tuple[str, ...]
    rows: int

    def __str__(self) -> str:
        states = " or ".join(map(repr, self.states))
        return f"{self.file} has {self.rows:,} row(s) whose {self.column!r} is {states}."


def failures_in(table: Table) -> Iterator[Failures]:
    for column in (column for column in table.columns if words.says(column.name, words.STATUS)):
        cells = table.body[column.key]
        if len(failed := cells.filter(is_flagged(cells, words.FAILED))):
            yield Failures(table.file, column.name, tuple(failed.unique().sort()), len(failed))
