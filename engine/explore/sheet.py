"""Rows of several sources as one sheet. A column is made only when it is asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import polars as pl

from engine.errors import NotFoundError
from engine.explore.view import ExplorerView

ColumnKind = Literal["text", "status", "date", "month", "money", "number"]

MOST_USUAL = 16


@dataclass(frozen=True, eq=False)
class SheetColumn:
    """`of` names its sources. `read` gives its cells, with card numbers masked and a blank as null.

    A "status" takes its colour from the sheet's line, under `tone`. Money is in its row's currency, and
    is `summed` if its total means something. `rank` reads text that is numbers or dates.
    A column is `searched` for text unless it would mislead, as 125.00 would in a search for 25.00.
    """

    name: str
    label: str
    read: Callable[[], pl.Series] = field(repr=False)
    kind: ColumnKind = "text"
    of: str = ""
    usual: bool = False
    summed: bool = False
    tone: str = ""
    searched: bool = True
    rank: Callable[[], pl.Series | None] = field(default=lambda: None, repr=False)

    @cached_property
    def cells(self) -> pl.Series:
        return self.read().alias(self.name)

    @cached_property
    def ranks(self) -> pl.Series:
        """What it is sorted by, and what a range is tested on."""
        ranks = self.rank()
        return self.cells if ranks is None else ranks


class RowSheet:
    """`lines` has a `source` and a `row` for each of its rows, and gains their `place`."""

    def __init__(self, lines: pl.DataFrame, columns: Iterable[SheetColumn]) -> None:
        self.lines = lines.with_row_index("place")
        self.columns = {column.name: column for column in columns}

    def column(self, name: str) -> SheetColumn:
        if name not in self.columns:
            header = name.partition(":")[2] or name
            raise NotFoundError(f"This view uses the column {header!r}, which these rows do not have.")
        return self.columns[name]

    def shown(self, view: ExplorerView) -> list[SheetColumn]:
        """A column that this run's files lack is passed over, since no figure rests on it."""
        chosen = [self.columns[name] for name in dict.fromkeys(view.columns) if name in self.columns]
        return chosen or [column for column in self.columns.values() if column.usual][:MOST_USUAL]

    @property
    def searched(self) -> list[SheetColumn]:
        return [each for each in self.columns.values() if each.searched and each.kind in ("text", "money")]

    @property
    def groupings(self) -> dict[str, SheetColumn]:
        """Every column, the likeliest to group by first: those that only the files know about."""

        def turn(column: SheetColumn) -> tuple[bool, bool]:
            is_own = column.name.startswith("own:")
            return not (is_own and column.usual), is_own or column.kind in ("money", "number")

        return {column.name: column for column in sorted(self.columns.values(), key=turn)}

    @property
    def measures(self) -> dict[str, SheetColumn]:
        return {name: column for name, column in self.columns.items() if column.summed}

    def measure(self, view: ExplorerView) -> SheetColumn:
        return self.measures.get(view.measure) or next(iter(self.measures.values()))
