"""The weight of each lag, from the lags of likely matches. No lag is ruled out, however far from those."""

import numpy as np

from engine.match.scored.points import Floats, added, points
from engine.match.vectors.arrays import Ints
from engine.rules.weights import FARTHEST_DAYS, Weights

_STARTS = np.array([*range(1, 8), 8, 10, 12, 15, 19, 24, 29, 33, 40, 50, 62, 76, 93, 120, 180])
FIRST_DAYS = np.concatenate([[-FARTHEST_DAYS], 1 - _STARTS[:0:-1], [0], _STARTS])
IMAGINED, USUAL_WIDTH = 2, 3  # matches, half of which are within so many days of the middle
STRAGGLERS = 0.003  # of all matches
MOST_NEARBY = 0.5  # of a stretch's first match, which counts for the stretches near it
# A stretch is trusted as if it had one more match, or up to five more among few matches.
MOST_TRUST, FEW_MATCHES = 5, 100
USUAL_BEND, GRADUATIONS = 0.25, 6
ALIKE_POINTS = 3  # Neighbouring stretches that are this close are written as one.


def lag_weights(lags: Ints, share: Floats, stragglers: float = STRAGGLERS) -> dict[int, int]:
    """No match is evidence for its own lag: the first in each stretch of days is spread over the others."""
    if share.sum() < 1:
        return dict(Weights().lag)
    lags = lags.clip(-FARTHEST_DAYS, FARTHEST_DAYS)
    counts = added(np.searchsorted(FIRST_DAYS, lags, "right") - 1, share, len(FIRST_DAYS))
    repeated = (counts - 1).clip(min=0)
    middle = _median(lags, share)
    width = _median(abs(lags - middle), share) + 0.5 + 2 / share.sum()
    edges = np.append(FIRST_DAYS, FARTHEST_DAYS + 1) - 0.5
    spread = np.diff(np.arctan((edges - middle) / width)) / np.pi
    far = np.diff(np.arctan((edges - middle) / 15)) / np.pi
    nearby = counts.clip(max=1) @ _neighbours(edges, middle)
    spare = counts.sum() - repeated.sum() - nearby.sum()
    usual = np.diff(np.arctan((edges - middle) / max(width, USUAL_WIDTH))) / np.pi
    shares = repeated + nearby + spare * spread + IMAGINED * usual + stragglers * counts.sum() * far
    daily = _graduated(shares / np.diff(edges), counts + np.clip(FEW_MATCHES / counts.sum(), 1, MOST_TRUST))
    return _merged(points(daily / (daily @ np.diff(edges))))


def _graduated(daily: Floats, trust: Floats) -> Floats:
    """Whittaker's graduation irons out the chance in small counts. A sharp edge or peak stays."""
    bends, seen = np.diff(np.eye(len(daily)), 2, axis=0), np.log(daily)
    fitted = seen
    for _ in range(GRADUATIONS):
        stiffness = 2 / (USUAL_BEND**2 + (bends @ fitted) ** 2)
        fitted = np.linalg.solve(np.diag(trust) + bends.T * stiffness @ bends, trust * seen)
    return np.exp(fitted)


def _neighbours(edges: Floats, middle: int) -> Floats:
    """For each stretch, how much of its match counts for each other. A stray shows where others stray."""
    centres = (edges[:-1, None] + edges[1:, None]) / 2
    away = abs(centres - middle)
    shares = np.diff(np.arctan((edges - centres) / (1 + away / 4)))
    np.fill_diagonal(shares, 0)
    return np.asarray(MOST_NEARBY * away / (away + 2) * shares / shares.sum(axis=1, keepdims=True))


def _median(values: Ints, share: Floats) -> int:
    return int(np.quantile(values, 0.5, weights=share, method="inverted_cdf"))


def _merged(weights: Ints) -> dict[int, int]:
    merged, last = {}, None
    for day, weight in zip(FIRST_DAYS.tolist(), weights.tolist(), strict=True):
        if last is None or abs(weight - last) > ALIKE_POINTS * (abs(day) > 3):
            merged[day] = last = weight
    return merged
