import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.match import assignment
from engine.match.vectors import arrays


def test_values_that_share_a_hash_are_still_told_apart(monkeypatch):
    by_hash = arrays._first_with_hash
    monkeypatch.setattr(arrays, "_first_with_hash", lambda frame: by_hash(pl.DataFrame([[0] * frame.height])))
    words, numbers = pl.Series(["x", "y", None, "y", "x", None, "x"]), np.array([1, 1, 1, 1, 2, 1, 1])
    assert arrays.first_equal(words, numbers).tolist() == [0, 1, 2, 1, 4, 2, 0]


@pytest.mark.parametrize("seed", range(5))
def test_components_and_a_lone_rows_choice_are_those_of_scipy(seed):
    random = np.random.default_rng(seed)
    chain = random.permutation(300)
    for left, right in (random.integers(300, size=(2, 50 * seed)), (chain[1:], chain[:-1])):
        graph = coo_array((np.ones(len(left)), (left, right)), shape=(300, 300))
        assert arrays.components(left, right, 300).tolist() == connected_components(graph, False)[1].tolist()
    costs = -random.integers(3, size=(1, 9)).astype(float)
    for each in (costs, costs.T):
        assert np.array_equal(assignment._cheapest(each), linear_sum_assignment(each))


FIRST_ARRAYS_AT_ONCE = """
import importlib, time

def slowly(name, package=None, load=importlib.import_module):
    time.sleep(0.1 * (name == "numpy"))
    return load(name, package)

importlib.import_module = slowly
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
import numpy as np
from engine.match import assignment
from engine.match.vectors.arrays import WORTH_A_THREAD, map_at_once

frame = pl.DataFrame({"number": [7, 8]})
print(map_at_once(WORTH_A_THREAD, lambda row: frame[np.array([row])].item(), [1, 0]))
"""


def test_two_threads_may_be_the_first_to_hand_polars_an_array():
    done = subprocess.run([sys.executable, "-c", FIRST_ARRAYS_AT_ONCE], capture_output=True, text=True)
    assert done.stdout == "[8, 7]\n", done.stderr


def test_positions_that_lie_under_a_blanked_list_are_not_looked_up():
    lines = pl.DataFrame({"side": ["b", "a", "a"], "sets": [[[7]], [[0]], [[1]]]})
    in_two_chunks = pl.concat([lines[:1], lines[1:]], rechunk=False)
    sets = in_two_chunks.select(pl.when(side="a").then("sets")).to_series()
    assert arrays.looked_up(sets, pl.Series(["x", "y"])).to_list() == [None, [["x"]], [["y"]]]
