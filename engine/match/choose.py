"""Step three of a tier: choosing among its candidates, and knowing when a person should."""

from dataclasses import dataclass, replace

import numpy as np

from engine.match.assignment import Edges, Party, assign
from engine.match.candidates import Candidates
from engine.match.items import Items
from engine.match.sides import Sides
from engine.match.vectors import arrays
from engine.match.vectors.arrays import EMPTY, NONE, Ints, Mask
from engine.match.vectors.days import distance


@dataclass(frozen=True)
class Choice:
    """Pair `i` is item `left[i]` of A with `right[i]` of B, from `competition[i]`, or NONE if it stood alone.

    `doubtful[t]` says that the choice in competition `t` decided which row stays open. `competing_rows` are
    the rows in competitions, paired or not, and `their_competition` is the competition of each.
    """

    left: Ints
    right: Ints
    competition: Ints
    doubtful: Mask
    competing_rows: Ints
    their_competition: Ints
    approximated: int = 0

    @property
    def in_doubt(self) -> Mask:
        """For each pair. The last element stands for NONE."""
        if not self.doubtful.any():
            return np.zeros(len(self.competition), bool)
        return np.asarray(np.append(self.doubtful, False)[self.competition])


def choose(candidates: Candidates) -> Choice:
    left, right, lone = candidates.left, candidates.right, candidates.lone
    if lone.all() or candidates.comparison.tier.on_ambiguous == "defer":
        left, right = (left, right) if lone.all() else (left[lone], right[lone])
        return Choice(
            left, right, np.broadcast_to(np.int64(NONE), len(left)), np.zeros(0, bool), EMPTY, EMPTY
        )
    rest = _choose_among(candidates.where(~lone))
    return replace(
        rest,
        left=np.concatenate([left[lone], rest.left]),
        right=np.concatenate([right[lone], rest.right]),
        competition=np.concatenate([np.full(int(lone.sum()), NONE), rest.competition]),
    )


@dataclass(frozen=True)
class _Lineup:
    """One side's competing items in the order that a Party has them. `node[item]` is a first twin's place."""

    item: Ints
    competition: Ints
    node: Ints
    party: Party


def _choose_among(candidates: Candidates) -> Choice:
    comparison, left, right = candidates.comparison, candidates.left, candidates.right
    sides = comparison.sides
    competition, count = _competitions(left, right + len(comparison.a))
    a, b = arrays.at_once(
        len(comparison.a),
        lambda: _line_up(sides, comparison.a, candidates.twin_a, left, competition, count),
        lambda: _line_up(sides, comparison.b, candidates.twin_b, right, competition, count),
    )
    gap, days = candidates.gap.astype(float), distance(comparison.days_apart(left, right))
    edges = Edges(competition, a.node[left], b.node[right], gap, days)
    place_a, place_b, approximate = assign(
        a.party, b.party, edges[np.argsort(edges.left * len(b.item) + edges.right)]
    )
    left_over = a.party.count + b.party.count > 2 * np.bincount(a.competition[place_a], minlength=count)
    varied_a, varied_b = arrays.at_once(
        len(a.item),
        lambda: _varied(sides, comparison.a, a, left_over),
        lambda: _varied(sides, comparison.b, b, left_over),
    )
    doubtful = left_over & (varied_a | varied_b)
    (which_a, rows_a), (which_b, rows_b) = comparison.a.rows_of(a.item), comparison.b.rows_of(b.item)
    rows, theirs = (
        np.concatenate([rows_a, rows_b]),
        np.concatenate([a.competition[which_a], b.competition[which_b]]),
    )
    return Choice(
        a.item[place_a], b.item[place_b], a.competition[place_a], doubtful, rows, theirs, approximate
    )


def _competitions(left: Ints, right: Ints) -> tuple[Ints, int]:
    """The competition of each edge. Edges that touch no other, as between copies, need no search."""
    size = int(right.max()) + 1
    if arrays.unrepeated(np.concatenate([left, right]), size).all():
        return np.arange(len(left)), len(left)
    return arrays.renumber(arrays.components(left, right, size)[left])


def _line_up(sides: Sides, items: Items, twin: Ints, ends: Ints, competition: Ints, count: int) -> _Lineup:
    competition_of = np.full(len(items), NONE)
    competition_of[ends] = competition
    competing = np.flatnonzero(competition_of[twin] != NONE)
    which, rows = items.rows_of(competing)
    competitions = competition_of[twin[competing]]
    rank = arrays.least(which, sides.content_rank(items.side, rows, competitions[which]), len(competing))
    firsts = np.flatnonzero(competition_of != NONE)
    node_rank = arrays.least(twin[competing], rank, len(items))[firsts]
    node_place = np.empty(len(items), np.int64)
    node_place[firsts[arrays.order_by(competition_of[firsts], node_rank)]] = np.arange(len(firsts))
    item = competing[arrays.order_by(node_place[twin[competing]], rank)]
    node = arrays.least(twin[item], np.arange(len(item)), len(items))
    their_competition = competition_of[twin[item]]
    weight = np.bincount(node[twin[item]], minlength=len(item))
    return _Lineup(
        item, their_competition, node, Party(weight, np.bincount(their_competition, minlength=count))
    )


def _varied(sides: Sides, items: Items, lineup: _Lineup, wanted: Mask) -> Mask:
    """For each wanted competition, whether this side's items are anything but copies of one another."""
    chosen = (wanted & (lineup.party.count > 1))[lineup.competition]
    which, rows = items.rows_of(lineup.item[chosen])
    competition = lineup.competition[chosen][which]
    copy = sides.copies(items.side, rows, competition)
    grouped = np.bincount(competition, minlength=len(wanted)) > lineup.party.count
    return grouped | (
        arrays.least(competition, copy, len(wanted)) < arrays.greatest(competition, copy, len(wanted))
    )
