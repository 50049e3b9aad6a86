"""Habits: cheques take longer than transfers, receipts are booked late, and a customer keeps to its terms.

So a lag is judged by the likely matches of its own sort, and then by those of its own wording.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.match.scored.explanations import Evidence, Explanations
from engine.match.scored.points import Floats, odds, points
from engine.match.scored.weighing import lag_points
from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints, Mask
from engine.match.vectors.days import NO_DAY
from engine.model.frames.evidence import NameEvidence
from engine.rules.weights import FARTHEST_DAYS, Weights

LEAST_MATCHES, MOST_COUNTED = 20, 5_000
LEAST_POINTS = 100  # by which a habit must foretell the likely matches' lags better than none does
SHARES = np.array([0.3, 0.5, 0.7, 0.85, 0.95])  # of matches, which may keep to it
MOST_RATIO = 8
IMAGINED = 3  # matches, which have no habit
# Lags are near by so many days, and this share of their distance from the usual.
NEAR_DAYS, NEAR_SHARE = 0.35, 0.15
LEAST_SPREAD = 0.5  # days
MEAN_OF_MEDIAN = 2.2  # for the squares of normal deviations


def with_habits(evidence: Evidence, weights: Weights, pairs: Explanations, chance: Floats) -> Explanations:
    """`chance` is each pair's probability by the lags of all matches together."""
    dated = np.flatnonzero(pairs.lag != NO_DAY)
    if (is_likely := chance[dated] > 0.5).sum() < LEAST_MATCHES:
        return pairs
    a, b, lag = pairs.anchor[dated], pairs.part[dated], pairs.lag[dated].clip(-FARTHEST_DAYS, FARTHEST_DAYS)
    sort = 2 * (pairs.name[dated] >= NameEvidence.alike) + (evidence.entries.amount[a] > 0)
    ratio = _as_far_as_it_holds(_by_sort(sort, lag - weights.usual_lag, is_likely), is_likely)
    by_wording = _by_wording(evidence, a, b, lag, is_likely)
    by_all = ratio * odds(lag_points(weights, lag))
    ratio *= _as_far_as_it_holds(np.where(np.isnan(by_wording), 1, by_wording / by_all), is_likely)
    habit = np.zeros(len(pairs), np.int64)
    habit[dated] = points(ratio)
    return replace(pairs, habit=habit)


def _as_far_as_it_holds(ratio: Floats, is_likely: Mask) -> Floats:
    """Some matches keep to no habit, and in many files none do."""
    seen = ratio[is_likely][:: is_likely.sum() // MOST_COUNTED + 1].clip(max=MOST_RATIO)
    gains = np.log2(1 + np.outer(SHARES, seen - 1)).sum(axis=1)
    share = SHARES[gains.argmax()] * (gains.max() >= np.log2(odds(LEAST_POINTS)))
    return np.asarray(1 + share * (ratio.clip(max=MOST_RATIO) - 1))


def _by_sort(sort: Ints, lag: Ints, is_likely: Mask) -> Floats:
    """How much more of the other matches near each lag are of its sort than of all matches."""
    days, day = np.unique(lag, return_inverse=True)
    width = NEAR_DAYS + NEAR_SHARE * abs(days)
    nearness = np.exp(-(((days[:, None] - days) / width) ** 2) / 2)
    counts = np.bincount((sort * len(days) + day)[is_likely], minlength=4 * len(days)).reshape(4, -1)
    share, near = (counts.sum(axis=1) + 1) / (counts.sum() + 4), counts @ nearness
    alike = (near[sort, day] - is_likely) / share[sort]
    return np.asarray((alike + IMAGINED) / (near.sum(axis=0)[day] - is_likely + IMAGINED))


class _Forecast(NamedTuple):
    """Of each pair's lag. The variance is infinite where there is nothing to go by."""

    mean: Floats
    variance: Floats


def _by_wording(evidence: Evidence, a: Ints, b: Ints, lag: Ints, is_likely: Mask) -> Floats:
    """The chance of each lag, by whichever of the pair's wordings foretells it more closely."""
    wording, amount = evidence.names.wordings.of_entry, arrays.first_equal(evidence.entries.amount[a])
    one, other = (_forecast(wording[each], amount, lag, is_likely) for each in (a, b))
    mean = np.where(one.variance <= other.variance, one.mean, other.mean)
    variance = np.minimum(one.variance, other.variance).clip(min=LEAST_SPREAD**2)
    return np.asarray(np.exp(-((lag - mean) ** 2) / variance / 2) / np.sqrt(2 * np.pi * variance))


def _forecast(wording: Ints, amount: Ints, lag: Ints, is_likely: Mask) -> _Forecast:
    """From the wording's likely matches of other amounts. Those of its own may all be one turn out."""
    alike = arrays.first_equal(wording, amount)
    count, total, squares = (
        np.bincount(wording, each)[wording] - np.bincount(alike, each)[alike]
        for each in (is_likely * lag**power for power in (0, 1, 2))
    )
    mean, widening = total / np.where(count > 0, count, np.nan), 1 + 1 / count.clip(min=1)
    errors = ((lag - mean) ** 2 / widening)[is_likely & (count > 0)]
    usual = MEAN_OF_MEDIAN * np.median(errors) if len(errors) else 0
    variance = widening * (IMAGINED * usual + squares - total * mean) / (IMAGINED + count - 1)
    return _Forecast(mean, np.where(count > 0, variance, np.inf))
