"""Which rows are the oldest: by due date or else by date, then by reference. Undated rows come last."""

import numpy as np
import polars as pl

from engine.match.sides import Sides
from engine.match.vectors.arrays import Ints, Mask, as_ints, as_series, cells_at, in_order_of
from engine.match.vectors.days import NO_DAY
from engine.model.frames.outcome import SideName


def by_age(sides: Sides, rows: Ints, group: Ints) -> Ints:
    """The positions of these rows of one side, group after group, and within a group the oldest first.

    Sorting text is slow, so each test sees only the rows that those before it have left level.
    """
    order = in_order_of(group)
    level, rivals = _level(np.diff(group[order]) == 0)
    for test in (_days, _names, _content):
        if not len(level):
            break
        own = rows[order[level]]
        columns = [pl.Series(rivals), *test(sides, "a" if own[0] < sides.a.height else "b", own)]
        keys = pl.DataFrame({str(number): each for number, each in enumerate(columns)})
        # As one struct they sort a third quicker than as several columns.
        turn = keys.to_struct().arg_sort()
        order[level], keys = order[level][turn.to_numpy()], keys[turn]
        same = pl.select(pl.all_horizontal(each[1:].eq_missing(each[:-1]) for each in keys))
        still, rivals = _level(same.to_series().to_numpy())
        level = level[still]
    return order


def _level(as_next: Mask) -> tuple[Ints, Ints]:
    """The places that are level with a neighbour, and a rising number for each run of them."""
    follows = np.append(False, as_next)
    level = np.flatnonzero(follows | np.append(as_next, False))
    return level, np.cumsum(~follows[level])


def _cells(sides: Sides, side: SideName, rows: Ints, names: list[str]) -> list[pl.Series]:
    places = as_series(rows - sides.span(side).start)
    return [cells_at(sides.frame(side)[name], places) for name in names]


def _days(sides: Sides, side: SideName, rows: Ints) -> list[pl.Series]:
    own = sides.stage.side(side)
    dates = _cells(sides, side, rows, [name for name in (own.due_date, own.date) if name])
    days = (pl.select(pl.coalesce(dates[n:])).to_series().to_physical() for n in range(len(dates)))
    return [pl.Series(as_ints(day, -NO_DAY)) for day in days]


def _names(sides: Sides, side: SideName, rows: Ints) -> list[pl.Series]:
    fields = sides.stage.side(side).fields
    return _cells(sides, side, rows, [name for name in ("reference", "id") if name in fields])


def _content(sides: Sides, side: SideName, rows: Ints) -> list[pl.Series]:
    return [pl.Series(sides.content_rank(side, rows))]
