"""datacompy's PandasCompare, doing the work of datacompy_polars.py."""

import sys

import pandas as pd
from datacompy import PandasCompare

path_a, path_b, *keys = sys.argv[1:]
shared = {*keys, "amount", "currency", "txn_date"}


def read(path, side):
    frame = pd.read_csv(path, engine="pyarrow")
    return frame.rename(columns=lambda name: name if name in shared else f"{name}_{side}")


comparison = PandasCompare(read(path_a, "a"), read(path_b, "b"), join_columns=keys)
comparison.all_mismatch().to_csv("mismatches.csv", index=False)
comparison.df1_unq_rows.to_csv("only_a.csv", index=False)
comparison.df2_unq_rows.to_csv("only_b.csv", index=False)
