"""Chance matches of a `subset_sum` tier, which has sets in place of candidate pairs."""

import numpy as np
import polars as pl

from engine.insight.decoys import DECOYS, nudges, with_rows
from engine.match.amounts import from_units
from engine.match.arrays import Ints, Mask, map_at_once
from engine.match.board import Board
from engine.match.items import make_items
from engine.match.matches import TierResult
from engine.match.tiers import match_tier
from engine.rules.tier import SideName, Tier, other

NO_SET, MATCHED, RIVALLED = FATES = range(3)
ANSWERED_SAMPLE = 4  # Fewer of the rows with a set are nudged, since that frees their parts for others.
ROUNDS = 50


def false_sums(board: Board, tier: Tier, open_rows: Mask) -> tuple[int, float]:
    """The tier's matches, and how many are false.

    A row whose amount is nudged is a stranger, and shows what becomes of strangers like it. A few are
    nudged at a time, so that the other rows' claims on the parts stay as they were.
    """
    real, side = match_tier(board, tier, open_rows), other(tier.many)
    targets = make_items(board, tier, side, open_rows)
    rows = targets.row[np.argsort(board.content_rank(side, targets.row))]
    fate, became = _fates(board, real), np.zeros((len(FATES), len(FATES)))
    unanswered, answered = rows[fate[rows] == NO_SET], rows[fate[rows] != NO_SET]
    steps = nudges(board, tier, targets, DECOYS) * 2

    def fates_after(turn: int) -> tuple[Ints, Ints]:
        few = (
            unanswered[(turn + turn // DECOYS) % DECOYS :: DECOYS],
            answered[turn :: ANSWERED_SAMPLE * DECOYS],
        )
        nudged = np.concatenate(few)
        decoy = match_tier(_nudged(board, side, nudged, steps[turn]), tier, open_rows)
        return fate[nudged], _fates(board, decoy)[nudged]

    for before_and_after in map_at_once(board.size * tier.max_rows, fates_after, range(len(steps))):
        np.add.at(became, before_and_after, 1)
    rates, most = (
        became / np.maximum(became.sum(axis=1, keepdims=True), 1),
        np.bincount(fate[rows], minlength=len(FATES)),
    )
    # Every row without a set is a stranger. So are some of the others, who met a set by chance.
    strangers = np.zeros(len(FATES))
    for _ in range(ROUNDS):
        strangers = np.minimum(strangers @ rates, most)
        strangers[NO_SET] = most[NO_SET]
    return len(real.matches), float(strangers[MATCHED])


def _fates(board: Board, result: TierResult) -> Ints:
    fate = np.full(board.size, NO_SET)
    fate[result.matches.rows] = MATCHED
    fate[np.concatenate([result.declined, result.exhausted])] = RIVALLED
    return fate


def _nudged(board: Board, side: SideName, rows: Ints, step: int) -> Board:
    by = np.zeros(board.size, board.amount.dtype)
    by[rows] = step
    amount = pl.col(board.amount_fields.of(side)).cast(pl.Decimal(38, board.scale))
    return with_rows(
        board, side, board.frame(side).with_columns(amount + from_units(by[board.span(side)], board.scale))
    )
