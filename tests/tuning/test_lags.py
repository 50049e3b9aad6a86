"""The weights of lags, from the lags of likely matches."""

import numpy as np
import pytest

from engine.match.scored.weighing import lag_points
from engine.rules.weights import Weights
from engine.tuning.lags import lag_weights


def weights_of(counts, *days):
    lags = np.repeat(list(counts), list(counts.values()))
    return lag_points(Weights(lag=lag_weights(lags, np.ones(len(lags)))), np.array(days))


def test_chance_in_a_thin_tail_does_not_say_which_of_two_payments_came_first():
    one, four, five, eight = weights_of(
        {0: 140, 1: 75, 2: 40, 3: 20, 4: 7, 5: 9, 6: 1, 7: 3, 8: 1}, 1, 4, 5, 8
    )
    assert five < four
    assert four + five == pytest.approx(one + eight, abs=15)


def test_a_tail_that_halves_each_day_goes_on_past_the_last_lag_seen():
    last, beyond = weights_of({0: 150, 1: 75, 2: 37, 3: 19, 4: 9, 5: 5}, 5, 6)
    assert 5 < last - beyond < 20


def test_a_sharp_edge_stays():
    before, first, last, after = weights_of({0: 100, 1: 100, 2: 100}, -1, 0, 2, 3)
    assert min(first, last) - max(before, after) > 50


def test_a_second_peak_stays():
    between, peak = weights_of({0: 200, 1: 40, 7: 40}, 4, 7)
    assert peak - between > 40
