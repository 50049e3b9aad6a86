"""Exact probabilities for explanations that compete, in many small groups at once.

A group's entries are taken in order of date. All that the earlier ones leave to the later is which of those
are already spoken for, so the choices that leave the same are added up, and few remain.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from engine.match.scored.pieces import nth
from engine.match.scored.points import Floats, added
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask

MAX_REACH = 62  # entries between the first and the last of one explanation
MAX_CHOICES = 300  # that one group may have open at a time
MAX_ENTRIES = 1_000  # of one group
ENTRIES_AT_ONCE = 40_000


@dataclass(frozen=True)
class _Options:
    """What may become of each entry that is not spoken for. `explanation` is NONE for staying alone.

    The entry at place `p` has `count[p]` options from `start[p]` on. Each `takes` that entry and later ones,
    as bits.
    """

    start: Ints
    count: Ints
    takes: Ints
    odds: Floats
    explanation: Ints


def exact_probabilities(
    which: Ints, entry: Ints, odds: Floats, alone: Floats, turn: Ints | None
) -> tuple[Floats, Mask]:
    """Each explanation's probability, and whether its group was within the bounds.

    Explanation `which[i]` has `entry[i]`. An entry has the odds `alone` by itself, and `turn` orders them.
    With none, rivals are put close together, as dates do not put them when all is due on one day.
    """
    leader = arrays.least(which, entry, len(odds))
    group = arrays.components(leader[which], entry, len(alone))
    is_small = np.bincount(group)[group] <= MAX_ENTRIES
    probability, solved, own = np.zeros(len(odds)), is_small[leader], is_small[entry]
    if own.any():
        entries = arrays.marked(entry[own], len(alone))
        which, entry, group = (arrays.renumber(each)[0] for each in (which[own], entry[own], group[entries]))
        tried, turn = np.flatnonzero(solved), None if turn is None else turn[entries]
        probability[tried], solved[tried] = _in_groups(which, entry, group, odds[tried], alone[entries], turn)
    return probability, solved


def _in_groups(
    which: Ints, member: Ints, group: Ints, odds: Floats, alone: Floats, turn: Ints | None
) -> tuple[Floats, Mask]:
    leader = arrays.least(which, member, len(odds))
    order = np.lexsort((_close(leader[which], member) if turn is None else turn, group))
    place, group = np.argsort(order)[member], group[order]
    first = arrays.least(which, place, len(odds))
    reach = place - first[which]
    failed = arrays.marked(group[place[reach >= MAX_REACH]], group[-1] + 1)
    takes = arrays.total(which, 1 << np.minimum(reach, MAX_REACH - 1), len(odds))
    options = _options(first, takes, odds, alone[order])
    probability = np.zeros(len(odds) + 1)
    starts, sizes = np.flatnonzero(nth(group) == 0)[~failed], np.bincount(group)[~failed]
    for part in arrays.batches(sizes, ENTRIES_AT_ONCE):
        probability += _sweep(options, starts[part], group, failed, len(odds))
    return probability[:-1], ~failed[group[first]]


def _close(one: Ints, other: Ints) -> Ints:
    """Each node's turn in Cuthill and McKee's order, in which linked nodes are near one another."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    size = int(other.max()) + 1
    return np.argsort(reverse_cuthill_mckee(csr_array((np.ones(len(one), bool), (one, other)), (size, size))))


def _options(first: Ints, takes: Ints, odds: Floats, alone: Floats) -> _Options:
    at = np.concatenate([np.arange(len(alone)), first])
    order, count = np.argsort(at, kind="stable"), np.bincount(at)
    return _Options(
        start=arrays.offsets(count),
        count=count,
        takes=np.concatenate([np.ones(len(alone), np.int64), takes])[order],
        odds=np.concatenate([alone, odds])[order],
        explanation=np.concatenate([np.full(len(alone), NONE), np.arange(len(odds))])[order],
    )


@dataclass(frozen=True)
class _Step:
    """Move `i` leads from choice `source[i]` to `target[i]`, of whose odds it brings the `share`."""

    choices: int
    source: Ints
    target: Ints
    share: Floats
    explanation: Ints
    ends: Mask  # for each target
    goes_on: Mask


def _sweep(options: _Options, place: Ints, group: Ints, failed: Mask, explanations: int) -> Floats:
    """Forwards to add up the odds of each choice, and backwards to share out the certainty of the last."""
    spoken_for, odds, steps = np.zeros(len(place), np.int64), np.ones(len(place)), []
    is_last = np.diff(group, append=-1) != 0
    while len(place):
        is_taken = (spoken_for & 1).astype(bool)
        source, option = arrays.spread(options.start[place], np.where(is_taken, 1, options.count[place]))
        fits = is_taken[source] | (spoken_for[source] & options.takes[option] == 0)
        source, option = source[fits], option[fits]
        flow = odds[source] * np.where(is_taken[source], 1, options.odds[option])
        choices, at, left = len(place), place[source], (spoken_for[source] | options.takes[option]) >> 1
        order = np.lexsort((left, at))
        is_new = (np.diff(at[order], prepend=-1) != 0) | (np.diff(left[order], prepend=-1) != 0)
        target = np.empty(len(order), np.int64)
        target[order] = np.cumsum(is_new) - 1
        place, spoken_for = at[order[is_new]], left[order[is_new]]
        odds, own = added(target, flow, len(place)), np.cumsum(nth(place) == 0) - 1
        failed[group[place[nth(place) >= MAX_CHOICES]]] = True
        goes_on = ~is_last[place] & ~failed[group[place]]
        share = flow / np.maximum(odds[target], np.finfo(float).tiny)
        steps.append(
            _Step(choices, source, target, share, options.explanation[option], is_last[place], goes_on)
        )
        odds = (odds / added(own, odds, len(own))[own])[goes_on]
        place, spoken_for = place[goes_on] + 1, spoken_for[goes_on]
    probability, later = np.zeros(explanations + 1), np.zeros(0)
    for step in reversed(steps):
        reached = step.ends.astype(float)
        reached[step.goes_on] = later
        flow = reached[step.target] * step.share
        np.add.at(probability, step.explanation, flow)
        later = added(step.source, flow, step.choices)
    return probability
