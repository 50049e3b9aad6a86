"""Consistent samples: a share of the rows in which each keeps all its candidates."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from engine.match.arrays import Mask
from engine.match.board import Board
from engine.rules.tier import SIDES, FieldPair, Tier

SAMPLED_ROWS = 10_000


def part_of(board: Board, kept: Mask) -> Board:
    a, b = (board.frame(side).filter(kept[board.span(side)]) for side in SIDES)
    return Board(board.stage, a, b)


@dataclass(frozen=True)
class Samples:
    """Candidates share their first key or, failing that, their amount, so rows are drawn by that value."""

    board: Board
    _drawn: dict[FieldPair | None, Board] = field(default_factory=dict)

    def for_tier(self, tier: Tier) -> Board:
        is_plain = tier.mode in ("one_to_one", "offset") and not (tier.fee or tier.tolerance.value)
        if self.board.size < 2 * SAMPLED_ROWS or not (tier.keys or is_plain):
            return self.board
        key = tier.keys[0] if tier.keys else None
        if key not in self._drawn:
            self._drawn[key] = self._draw(key)
        return self._drawn[key]

    def _draw(self, key: FieldPair | None) -> Board:
        """A few values on very many rows cannot be sampled."""
        board = self.board
        values = board.comparable(key) if key else pl.Series(np.abs(board.amount).astype(float))
        kept = values.hash().to_numpy() % (board.size // SAMPLED_ROWS) == 0
        return part_of(board, kept) if kept.sum() >= SAMPLED_ROWS / 4 else board
