"""A Tieout matcher: a payment on side B settles its customer's oldest invoices on side A."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd


def match(
    a: pd.DataFrame, b: pd.DataFrame, options: Mapping[str, Any]
) -> Iterator[tuple[list[int], list[int]]]:
    customer = options["customer"]
    unpaid = dict(list(a.sort_values("txn_date", kind="stable").groupby(customer)))
    for position in b.sort_values("txn_date", kind="stable").index:
        payment = b.iloc[position]
        invoices = unpaid.get(payment[customer], a.head(0))
        owed = list(invoices["amount"].astype(object).cumsum())
        if payment["amount"] in owed:
            count = owed.index(payment["amount"]) + 1
            unpaid[payment[customer]] = invoices.iloc[count:]
            yield list(invoices.index[:count]), [position]
