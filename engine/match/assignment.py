"""The best pairs among competing rows: the most, then the least amount difference, then the fewest days.

A competition is a set of rows that candidate pairs link to each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.match.vectors.arrays import EMPTY, Ints, batches, greatest, offsets, spread

MAX_EXACT_PAIRINGS = 250_000  # A's rows times B's. In a larger competition only the most pairs is certain.
CELLS_AT_ONCE = 2_000_000
FLOAT_WHOLE_NUMBERS = 2.0**46  # Short of all that a float holds, which leaves room for a fraction.
FLOW_ROUNDS = (
    0.05,
    0.25,
    0.5,
    1.0,
)  # The share of a large competition's pairs, closest first, open in each round.

Floats = NDArray[np.float64]
Pairs = tuple[Ints, Ints]


@dataclass(frozen=True)
class Party:
    """One side's items that compete, in order of competition and then content, with twins side by side.

    A node is a set of twins: `weight[node]` items from `node` on. Competition `t` has `count[t]` items.
    """

    weight: Ints
    count: Ints


@dataclass(frozen=True)
class Edges:
    """Candidate pairs of nodes, in order of competition, left and right."""

    competition: Ints
    left: Ints
    right: Ints
    difference: Floats
    days: Ints

    def __getitem__(self, part: slice | Ints | NDArray[np.bool_]) -> "Edges":
        return Edges(
            self.competition[part], self.left[part], self.right[part], self.difference[part], self.days[part]
        )


def assign(a: Party, b: Party, edges: Edges) -> tuple[Ints, Ints, int]:
    """The chosen pairs, as places in each party, and how many competitions were only approximated."""
    per_competition = np.bincount(edges.competition, minlength=len(a.count))
    single = per_competition == 1
    large = ~single & (a.count * b.count > MAX_EXACT_PAIRINGS)
    twins = edges[single[edges.competition]]
    found = [_unfold(twins, np.minimum(a.weight[twins.left], b.weight[twins.right]))]
    found += _best(a, b, edges[~(single | large)[edges.competition]])
    for start, count in zip(offsets(per_competition)[large], per_competition[large], strict=True):
        competition = edges[start : start + count]
        found.append(_unfold(competition, _most(a, b, competition)))
    left, right = (np.concatenate(side) for side in zip(*found, strict=True))
    return left, right, int(large.sum())


def _unfold(edges: Edges, flow: Ints) -> Pairs:
    """Hand out each node's twins to its edges, `flow` to each."""

    def places(node: Ints) -> Ints:
        order = np.argsort(node, kind="stable")
        before = offsets(flow[order])
        taken = np.empty_like(before)
        taken[order] = before - before[np.searchsorted(node[order], node[order])]
        return spread(node + taken, flow)[1]

    return places(edges.left), places(edges.right)


def _best(a: Party, b: Party, edges: Edges) -> list[Pairs]:
    competitions, first, count = np.unique(edges.competition, return_index=True, return_counts=True)
    ends = first + count
    return [
        _best_of_batch(a, b, competitions[part], edges[first[part][0] : ends[part][-1]])
        for part in batches(a.count[competitions] * b.count[competitions], CELLS_AT_ONCE)
    ]


def _best_of_batch(a: Party, b: Party, competitions: Ints, edges: Edges) -> Pairs:
    """Lay every competition's cost matrix in one array, so that the loop does nothing but solve."""
    height, width = a.count[competitions], b.count[competitions]
    top, side = offsets(a.count)[competitions], offsets(b.count)[competitions]
    corner = offsets(height * width)
    local = np.searchsorted(competitions, edges.competition)
    edge, cell = spread(np.zeros(len(local), np.int64), a.weight[edges.left] * b.weight[edges.right])
    down, across = np.divmod(cell, b.weight[edges.right][edge])
    origin = corner[local] + (edges.left - top[local]) * width[local] + edges.right - side[local]
    costs = np.zeros(int((height * width).sum()))
    costs[origin[edge] + down * width[local][edge] + across] = _gains(
        edges, local, np.minimum(height, width)
    )[edge]
    solved = [
        _cheapest(costs[start : start + rows * columns].reshape(rows, columns))
        for start, rows, columns in zip(corner.tolist(), height.tolist(), width.tolist(), strict=True)
    ]
    row, column = (np.concatenate([EMPTY, *places]) for places in zip(*solved, strict=True))
    owner = np.repeat(np.arange(len(competitions)), np.minimum(height, width))
    real = costs[corner[owner] + row * width[owner] + column] < 0
    return (top[owner] + row)[real], (side[owner] + column)[real]


def _cheapest(costs: Floats) -> Sequence[Ints]:
    """The rows and columns of the best pairing. A lone row needs no solver, which is slow to load."""
    if 1 in costs.shape:
        return np.unravel_index([costs.argmin()], costs.shape)
    from scipy.optimize import linear_sum_assignment

    return tuple(linear_sum_assignment(costs))


def _gains(edges: Edges, competition: Ints, most_pairs: Ints) -> Floats:
    """One negative cost for each edge, in which a pair outweighs all differences, and a unit all days.

    Of pairings that are still level, the one with the most even days wins: first in, first out.
    Where that passes the whole numbers that a float holds, differences are counted in coarser units.
    """
    size = len(most_pairs)
    day_span = greatest(competition, edges.days, size) * most_pairs + 1.0
    widest = np.zeros(size)
    np.maximum.at(widest, competition, edges.difference)
    unit = 10.0 ** np.ceil(np.log10(np.maximum(widest * day_span * most_pairs / FLOAT_WHOLE_NUMBERS, 1)))
    prize = (np.rint(widest / unit) + 1) * day_span * most_pairs + 1
    gains: Floats = (
        np.rint(edges.difference / unit[competition]) * day_span[competition]
        + edges.days
        - prize[competition]
    )
    gains += (edges.days / day_span[competition]) ** 2
    return gains


def _most(a: Party, b: Party, edges: Edges) -> Ints:
    """A maximum flow, grown from the closest pairs outwards so that they are kept where they can be."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    nodes_a, left = np.unique(edges.left, return_inverse=True)
    nodes_b, right = np.unique(edges.right, return_inverse=True)
    right = right + len(nodes_a)
    weight = np.concatenate([a.weight[nodes_a], b.weight[nodes_b]])
    source, sink = len(weight), len(weight) + 1
    nodes = np.arange(source)
    on_a = nodes < len(nodes_a)
    tails = np.concatenate([np.where(on_a, source, nodes), left, right]).astype(np.int32)
    heads = np.concatenate([np.where(on_a, nodes, sink), right, left]).astype(np.int32)
    cost = edges.difference * (edges.days.max() + 1) + edges.days
    flow = np.zeros(len(left), np.int64)
    for limit in np.unique(np.quantile(cost, (0, *FLOW_ROUNDS), method="higher")):
        used = np.bincount(np.concatenate([left, right]), np.tile(flow, 2), source).astype(np.int64)
        room = np.concatenate([weight - used, np.where(cost <= limit, weight[left] - flow, 0), flow])
        free = room > 0
        network = csr_array(
            (room[free].astype(np.int32), (tails[free], heads[free])), shape=(sink + 1, sink + 1)
        )
        flow += maximum_flow(network, source, sink).flow[left, right].astype(np.int64)
    return flow
