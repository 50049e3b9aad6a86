"""The sets of a few entries that add up exactly to another, found by trying every one in two halves."""

from collections.abc import Iterator

import numpy as np

from engine.match.scored.explanations import MAX_PARTS
from engine.match.scored.pieces import nth
from engine.match.vectors import arrays
from engine.match.vectors.arrays import EMPTY, Ints

MAX_SETS_KEPT = 12  # for one entry, the smallest first
TRIES_AT_ONCE = 2**22


def adding_up(amount: Ints, anchor: Ints, part: Ints) -> tuple[Ints, Ints]:
    """Line `i` offers `part[i]` to `anchor[i]`, whose lines stand together. Gives (set, line).

    A set in which two parts cancel out is two explanations, and is left out.
    """
    starts = np.flatnonzero(nth(anchor) == 0)
    sizes = np.diff(starts, append=len(anchor))
    found = [
        each
        for size in np.unique(sizes[sizes > 1])
        for each in _sets(amount, anchor, part, starts[sizes == size], size)
    ]
    start, bits = (np.concatenate([EMPTY, *(each[end] for each in found)]) for end in (0, 1))
    which, place = np.nonzero(bits[:, None] >> np.arange(sizes.max(initial=0)) & 1)
    line = start[which] + place
    own = amount[part[line]]
    cancels = arrays.marked(which[own != own[arrays.first_equal(which, abs(own))]], len(bits))
    return (np.cumsum(~cancels) - 1)[which][~cancels[which]], line[~cancels[which]]


def _sets(amount: Ints, anchor: Ints, part: Ints, starts: Ints, size: int) -> Iterator[tuple[Ints, Ints]]:
    """For pools of one size: where a set's pool starts, and its parts as bits."""
    for batch in arrays.batches(np.full(len(starts), 2**size), TRIES_AT_ONCE):
        start = starts[batch]
        pool = amount[part[start[:, None] + np.arange(size)]]
        low, high = _sums(pool[:, : size // 2]), _sums(pool[:, size // 2 :])
        wanted = amount[anchor[start]][:, None] - high
        which, bits = np.divmod(np.flatnonzero(wanted[:, :, None] == low[:, None, :]), 2**size)
        count = np.bitwise_count(bits)
        order = np.lexsort((bits, count, which))
        order = order[(count[order] > 1) & (count[order] <= MAX_PARTS)]
        order = order[nth(which[order]) < MAX_SETS_KEPT]
        yield start[which[order]], bits[order]


def _sums(pool: Ints) -> Ints:
    """Column `n` has the sum of the parts that are the bits of `n`."""
    sums = np.zeros((len(pool), 1), pool.dtype)
    for column in pool.T:
        sums = np.hstack([sums, sums + column[:, None]])
    return sums
