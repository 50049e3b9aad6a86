"""Which rows are the oldest: by due date or else by date, then by reference. Undated rows come last."""

import numpy as np
import polars as pl

from engine.match.sides import Sides
from engine.match.vectors.arrays import Ints, Mask, as_ints, as_series, cells_at, in_order_of
from engine.model.frames.outcome import SideName


def by_age(sides: Sides, rows: Ints, group: Ints) -> Ints:
    """The positions of these rows of one side, group after group, and within a group the oldest first.

    Sorting text is slow, so only the rows that their dates leave level are put in order by it.
    """
    if len(rows) < 2:
        return np.arange(len(rows))
    side: SideName = "a" if rows[0] < sides.a.height else "b"
    days, order = _days(sides, side, rows), np.arange(len(rows))
    for day in reversed(days):  # NumPy sorts numbers of 16 bits without comparing them.
        order = order[np.argsort(day[order].astype(np.min_scalar_type(day.max())), kind="stable")]
    order = order[in_order_of(group[order])]
    level, rivals = _level(np.logical_and.reduce([np.diff(key[order]) == 0 for key in (group, *days)]))
    for told_by in (_names, _content):
        if len(level):
            turn, as_next = _sorted([pl.Series(rivals), *told_by(sides, side, rows[order[level]])])
            order[level] = order[level[turn]]
            still, rivals = _level(as_next)
            level = level[still]
    return order


def _level(as_next: Mask) -> tuple[Ints, Ints]:
    """The places that are level with a neighbour, and a rising number for each run of them."""
    follows = np.append(False, as_next)
    level = np.flatnonzero(follows | np.append(as_next, False))
    return level, np.cumsum(~follows[level])


def _sorted(columns: list[pl.Series]) -> tuple[Ints, Mask]:
    """The order of the columns' lines, and whether each in that order equals the next."""
    keys = pl.DataFrame({str(number): each for number, each in enumerate(columns)})
    order = keys.to_struct().arg_sort()  # As one struct they sort a third quicker than as several columns.
    same = pl.select(pl.all_horizontal(each[1:].eq_missing(each[:-1]) for each in keys[order]))
    return as_ints(order), same.to_series().to_numpy()


def _cells(sides: Sides, side: SideName, rows: Ints, names: list[str]) -> list[pl.Series]:
    places = as_series(rows - sides.span(side).start)
    return [cells_at(sides.frame(side)[name], places) for name in names]


def _days(sides: Sides, side: SideName, rows: Ints) -> list[Ints]:
    """The due date or else the date, and then the date, as days after the earliest of these rows."""
    own = sides.stage.side(side)
    dates = _cells(sides, side, rows, [name for name in (own.due_date, own.date) if name])
    days = (pl.coalesce(dates[n:]).to_physical() for n in range(len(dates)))
    return [as_ints(pl.select(day.fill_null(day.max() + 1) - day.min()).to_series(), 0) for day in days]


def _names(sides: Sides, side: SideName, rows: Ints) -> list[pl.Series]:
    fields = sides.stage.side(side).fields
    return _cells(sides, side, rows, [name for name in ("reference", "id") if name in fields])


def _content(sides: Sides, side: SideName, rows: Ints) -> list[pl.Series]:
    return [pl.Series(sides.content_rank(side, rows))]
