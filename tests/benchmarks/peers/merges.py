"""The two tiers as an analyst writes them in pandas."""

import pandas as pd


def reconcile(a, b):
    """Frames of the exact pairs, the tolerant pairs, and what is left of each side."""
    a, b = (side.assign(txn_date=pd.to_datetime(side["txn_date"])) for side in (a, b))
    exact = a.merge(b, on=["reference", "currency", "amount", "txn_date"], suffixes=("_a", "_b"))
    a, b = a[~a["id"].isin(exact["id_a"])], b[~b["id"].isin(exact["id_b"])]
    pairs = a.merge(b, on=["reference", "currency"], suffixes=("_a", "_b"))
    close = (pairs["amount_a"] - pairs["amount_b"]).abs().round(2) <= 0.25
    tolerant = pairs[close & ((pairs["txn_date_a"] - pairs["txn_date_b"]).abs().dt.days <= 2)]
    only_a, only_b = a[~a["id"].isin(tolerant["id_a"])], b[~b["id"].isin(tolerant["id_b"])]
    return {"exact": exact, "tolerant": tolerant, "only_a": only_a, "only_b": only_b}
