"""datacompy's PolarsCompare, writing the pairs that differ and the rows on one side only."""

import sys

import polars as pl
from datacompy import PolarsCompare

path_a, path_b, *keys = sys.argv[1:]
shared = {*keys, "amount", "currency", "txn_date"}


def read(path, side):
    """It compares every column that both sides have, so those that Tieout only carries are renamed."""
    frame = pl.read_excel(path) if path.endswith(".xlsx") else pl.read_csv(path)
    return frame.rename(lambda name: name if name in shared else f"{name}_{side}")


comparison = PolarsCompare(read(path_a, "a"), read(path_b, "b"), join_columns=keys)
comparison.all_mismatch().write_csv("mismatches.csv")
comparison.df1_unq_rows.write_csv("only_a.csv")
comparison.df2_unq_rows.write_csv("only_b.csv")
