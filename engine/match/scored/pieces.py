"""Pieces of text, such as words and numbers, listed by the entries that have them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask


@dataclass(frozen=True)
class Pieces:
    """`owner[i]` has `piece[i]`. They are in order of owner, and then of piece."""

    owner: Ints
    piece: Ints

    def of(self, owners: Ints) -> tuple[Ints, Ints]:
        """These owners' pieces, as (place in `owners`, place here)."""
        start, end = (self._starts.take(each, mode="clip") for each in (owners, owners + 1))
        return arrays.spread(start, end - start)

    @cached_property
    def _starts(self) -> Ints:
        return np.append(0, np.cumsum(np.bincount(self.owner)))

    def have(self, owners: Ints, pieces: Ints) -> Mask:
        """Whether each of these owners has that piece."""
        found, (height, width) = np.zeros(len(owners), bool), self._table.shape
        if len(tried := np.flatnonzero((owners < height) & (pieces >= 0) & (pieces < width))):
            found[tried] = self._table[owners[tried], pieces[tried]]
        return found

    @cached_property
    def _table(self) -> csr_array:
        shape = len(self._starts) - 1, int(self.piece.max(initial=0)) + 1
        return csr_array((np.ones(len(self.piece), bool), self.piece, self._starts), shape)

    def where(self, wanted: np.ndarray) -> "Pieces":
        return Pieces(self.owner[wanted], self.piece[wanted])

    def least(self, cost: np.ndarray, count: int) -> "Pieces":
        """Each owner's `count` pieces of least cost."""
        crowded = np.flatnonzero(np.diff(self._starts)[self.owner] > count)
        order = crowded[np.lexsort((self.piece[crowded], cost[crowded], self.owner[crowded]))]
        return self.where(~arrays.marked(order[nth(self.owner[order]) >= count], len(self.owner)))


def nth(groups: Ints) -> Ints:
    """Each element's place among its equals, which stand together."""
    places = np.arange(len(groups))
    return places - np.maximum.accumulate(places * (np.diff(groups, prepend=groups[:1] - 1) != 0))


def distinct(one: Ints, other: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs of two codes, in order."""
    span = int(other.max(initial=0)) + 1
    both = arrays.in_order(one * span + other)
    return np.divmod(both[np.diff(both, prepend=-1) != 0], span)
