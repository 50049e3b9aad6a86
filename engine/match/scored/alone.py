"""Which sorts of entry have no partner: fees and gifts often, and payments of a known price seldom."""

from dataclasses import replace

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Explanations
from engine.match.scored.points import Floats, added, odds, points
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.model.frames.outcome import SIDES
from engine.rules.weights import Weights

IMAGINED = 20  # entries of the sort, which are alone as often as any
LEAST_SHARE_ALONE = 0.02  # of a side's entries, however clean this month is
LEAST_AT_A_PRICE = 3  # entries of each side


def alone_points(entries: Entries, is_of_sort: Mask, paired: Floats, usual_shares: Floats) -> Ints:
    """For each side, the points for an entry of that sort having no partner."""
    counted, alone = (added(entries.side, is_of_sort * each, 2) for each in (1.0, (1 - paired).clip(min=0)))
    shares = (alone + IMAGINED * usual_shares) / (counted + IMAGINED)
    return points(shares.clip(LEAST_SHARE_ALONE, 1))


def with_list_prices(entries: Entries, weights: Weights, equal: Explanations, paired: Floats) -> Explanations:
    """Where entries at the prices that both sides repeat are seldom alone, their pairs gain points."""
    code = arrays.first_equal(entries.block, entries.amount)
    holders = np.minimum(*(np.bincount(code[entries.side == side], minlength=len(code)) for side in (0, 1)))
    is_listed = entries.open & (holders[code] >= LEAST_AT_A_PRICE)
    usual = np.array([weights.alone[side] for side in SIDES])
    by_side = (usual - alone_points(entries, is_listed, paired, odds(usual))).clip(min=0)
    gain = by_side[entries.side] * is_listed
    return replace(equal, amount_rarity=equal.amount_rarity + gain[equal.anchor] + gain[equal.part])
