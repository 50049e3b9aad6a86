"""Pairs that may all be a week or a month out, where a party pays one amount again and again.

The lags of a party's pairs are weighed as so many facts, though they are one: its terms. And a payment at the
start of the files may be for a bill before them. So the wrong run of pairs can outweigh the right one by far.
"""

from typing import NamedTuple

import numpy as np

from engine.match.scored.entries import Entries
from engine.match.scored.explanations import Explanations
from engine.match.scored.standing import ALIKE_POINTS, NEAR_DAYS, WORKING_WEEK
from engine.match.scored.weighing import Weighing
from engine.match.vectors import arrays
from engine.match.vectors.arrays import NONE, Ints, Mask
from engine.match.vectors.days import NO_DAY
from engine.model.frames.evidence import AmountEvidence

USUAL_SHARE, FEWEST_PAIRS = 0.1, 2  # of the pairs that have no rival, for a lag to be usual


def may_be_shifted(entries: Entries, found: Explanations, weighing: Weighing, taken: Ints) -> Mask:
    """For each that is taken, whether half of its party's pairs of that amount could be one turn out."""
    a, b, lag = (each[found.first] for each in (found.anchor, found.part, found.lag))
    said = weighing.name + weighing.reference
    is_pair = (found.amount[found.first] <= AmountEvidence.fee) & (lag != NO_DAY) & (said > 0)
    own, match = taken[is_pair[taken]], np.full(len(entries), NONE)
    match[a[own]], match[b[own]] = own, own
    beside = np.where(match[a] != NONE, match[a], match[b])
    rival = np.flatnonzero(is_pair & (match[a] != match[b]) & (said >= said[beside] - ALIKE_POINTS))
    linked, beside = np.append(own, rival), beside[rival]
    party = arrays.components(a[linked], b[linked], len(entries))
    unrivalled = np.sort(lag[own[~arrays.marked(party[a[rival]], len(entries))[party[a[own]]]]])
    if not len(rival) or len(unrivalled) < FEWEST_PAIRS:
        return np.zeros(len(taken), bool)
    few = max(int(USUAL_SHARE * len(unrivalled)), FEWEST_PAIRS)
    shift = lag[rival] - lag[beside]
    is_usual = np.where(shift > 0, lag[rival] <= unrivalled[-few] + 1, lag[rival] >= unrivalled[few - 1] - 1)
    fits = is_usual & (abs(shift) >= WORKING_WEEK)
    on_a, on_b = (_Ends.of(entries, party, match == NONE, side, party[a[rival]]) for side in (0, 1))
    # The shift leaves over a first and a last row. Their partners may be outside the files.
    at_the_start = np.where(
        shift > 0, on_b.first - lag[rival] - on_a.start, on_a.first + lag[rival] - on_b.start
    )
    at_the_end = np.where(shift > 0, on_b.end - on_a.last - lag[rival], on_a.end - on_b.last + lag[rival])
    fits &= (np.maximum(at_the_start, at_the_end) < NEAR_DAYS) | (on_a.has_open & on_b.has_open)
    shifted, count = (
        np.bincount(party[a[each]], minlength=len(entries)) for each in (np.unique(beside[fits]), own)
    )
    return np.asarray(((2 * shifted >= count) & (shifted > 0))[party[a[taken]]] & is_pair[taken])


class _Ends(NamedTuple):
    """On one side: each party's `first` and `last` day, and the file's `start` and `end`."""

    first: Ints
    last: Ints
    has_open: Mask
    start: int
    end: int

    @classmethod
    def of(cls, entries: Entries, party: Ints, is_open: Mask, side: int, asked: Ints) -> "_Ends":
        dated = np.flatnonzero((entries.side == side) & (entries.day != NO_DAY))
        day, size = entries.day[dated], len(entries)
        first, last = (each(party[dated], day, size)[asked] for each in (arrays.least, arrays.greatest))
        return cls(
            first, last, arrays.marked(party[dated[is_open[dated]]], size)[asked], day.min(), day.max()
        )
