"""What a tier makes of the open rows."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from engine.match.arrays import EMPTY, NONE, Ints, Mask, at_once, greatest, total
from engine.match.board import Board
from engine.match.conditions import Contest
from engine.match.days import NO_DAY, days_between


@dataclass(frozen=True)
class Matches:
    """Row `rows[i]` is in match `which[i]`. The other arrays have one element for each match."""

    rows: Ints
    which: Ints
    difference: Ints
    fee: Ints
    days_apart: Ints
    suggested: Mask
    ambiguous: Mask

    def __len__(self) -> int:
        return len(self.difference)


@dataclass(frozen=True)
class TierResult:
    """`asked` are the rows of tangles that a person must decide, and `question` tells those apart.

    `declined` rows had too many answers and `exhausted` ones too many to look at. `alternatives`
    gives a declined `row` its rival sets.
    """

    matches: Matches
    asked: Ints = field(default_factory=EMPTY.copy)
    question: Ints = field(default_factory=EMPTY.copy)
    declined: Ints = field(default_factory=EMPTY.copy)
    exhausted: Ints = field(default_factory=EMPTY.copy)
    alternatives: pl.DataFrame | None = None
    approximate_tangles: int = 0


def from_pairs(contest: Contest, left: Ints, right: Ints) -> Matches:
    ((which_a, rows_a), difference), ((which_b, rows_b), days_apart) = at_once(
        len(left),
        lambda: (contest.a.rows_of(left), contest.difference(left, right)),
        lambda: (contest.b.rows_of(right), contest.days_apart(left, right)),
    )
    return Matches(
        rows=np.concatenate([rows_a, rows_b]),
        which=np.concatenate([which_a, which_b]),
        difference=difference,
        fee=contest.fee(left),
        days_apart=days_apart,
        suggested=np.zeros(len(left), bool),
        ambiguous=np.zeros(len(left), bool),
    )


def from_sets(board: Board, rows: Ints, which: Ints) -> Matches:
    """Matches of any shape. Each side acts as a group does, with its sum and its latest date."""
    size = int(which.max(initial=NONE)) + 1
    on_b = rows >= board.a.height
    amount = board.amount[rows] if all(board.amount_fields) else np.zeros(len(rows), np.int64)
    latest_a, latest_b = (
        np.maximum(greatest(which[side], board.day[rows[side]], size), NO_DAY) for side in (~on_b, on_b)
    )
    return Matches(
        rows=rows,
        which=which,
        difference=total(which, np.where(on_b, amount, -amount), size),
        fee=np.zeros(size, np.int64),
        days_apart=days_between(latest_a, latest_b),
        suggested=np.zeros(size, bool),
        ambiguous=np.zeros(size, bool),
    )
