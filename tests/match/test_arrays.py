import numpy as np
import polars as pl

from engine.match import arrays


def test_values_that_share_a_hash_are_still_told_apart(monkeypatch):
    by_hash = arrays._first_with_hash
    monkeypatch.setattr(arrays, "_first_with_hash", lambda hashes: by_hash(np.zeros_like(hashes)))
    words, numbers = pl.Series(["x", "y", None, "y", "x", None, "x"]), np.array([1, 1, 1, 1, 2, 1, 1])
    assert arrays.first_equal(words, numbers).tolist() == [0, 1, 2, 1, 4, 2, 0]
