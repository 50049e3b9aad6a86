"""The hard shapes, beside the standard workload. Each keeps its density, so its work grows as its rows do."""

from itertools import accumulate, cycle, takewhile

import polars as pl

from tests.benchmarks.workload import (
    TOLERANT,
    dry_run,
    entries,
    fate,
    ledger,
    numbered,
    sides,
    standard,
    written,
)

ROWS = (20_000, 200_000)
# With this many possible amounts for each row, a row has half a rival within the tolerance and the window.
CENTS_PER_ROW = 17
PAYMENTS_A_DAY = 500
BATCH_SIZES = (1, 2, 3, 4, 10, 30, 150, 800, 4_000, 5_000)

entry, cents = pl.col("entry"), pl.col("cents")


def answer(paired_a, paired_b, open_a=0, open_b=0):
    return {("a", "shape"): paired_a, ("b", "shape"): paired_b, ("a", ""): open_a, ("b", ""): open_b}


def one_to_one(fated):
    """A row with no partner is moved years away, so that the most pairs there can be is known."""
    years = fate.replace_strict({"only_a": -20, "only_b": 20}, default=0)
    a, b = sides(fated.with_columns(day=pl.col("day") + 365 * years))
    open_a, open_b = a.filter(fate="only_a").height, b.filter(fate="only_b").height
    return a, b, answer(a.height - open_a, b.height - open_b, open_a, open_b)


def no_key(rows):
    return TOLERANT, *one_to_one(ledger(rows, cents_below=CENTS_PER_ROW * rows))


def one_amount(rows):
    fated = ledger(
        rows, ["exact"] * 17 + ["days"] * 2 + ["only_a", "only_b"], days=1 + rows // PAYMENTS_A_DAY
    )
    return {"date_window_days": 2}, *one_to_one(fated.with_columns(cents=999))


def one_key(rows):
    fated = ledger(rows, cents_below=CENTS_PER_ROW * rows).with_columns(reference=pl.lit("TILL-1"))
    return {"keys": ["reference"]} | TOLERANT, *one_to_one(fated)


def narration(rows):
    a, b, expected = one_to_one(ledger(rows))
    b = b.with_columns(
        description=pl.format("TRANSFER {} REF/{} THANK YOU", "description", "reference"), reference=None
    )
    return {"text": {"fields": ["reference", "description"], "method": "a_in_b"}} | TOLERANT, a, b, expected


def totalled(a):
    return (
        a.group_by("reference", "part")
        .agg(cents.sum(), pl.exclude("cents").first())
        .sort("entry")
        .drop("part")
    )


def batches(rows):
    ends = pl.Series(takewhile(lambda end: end < rows, accumulate(cycle(BATCH_SIZES))))
    a = entries(rows).with_columns(reference=numbered("BATCH", pl.lit(ends).search_sorted(entry, "right"), 9))
    b = totalled(a.with_columns(part=0))
    return {"match_mode": "many_to_one", "keys": ["reference"]}, a, b, answer(a.height, b.height)


def subset_sums(rows):
    """A customer pays five of six invoices in two goes. Each is twice the last, so a sum has one set."""
    place = entry % 6
    a = entries(rows // 6 * 6).with_columns(
        reference=numbered("CUSTOMER", entry // 6, 6), cents=cents.first().over(entry // 6) * 2**place
    )
    paid = a.filter(place < 5)
    b = totalled(paid.with_columns(part=place % 2))
    expected = answer(paid.height, b.height, a.height - paid.height)
    return {"match_mode": "subset_sum", "keys": ["reference"]}, a, b, expected


SHAPES = {
    "no key": no_key,
    "one amount on every row": one_amount,
    "one key on every row": one_key,
    "references inside narration": narration,
    "batches of 1 to 5,000": batches,
    "subset sums": subset_sums,
}


def timings(folder, rows):
    yield dry_run("standard", standard(folder / "standard", ledger(rows)))
    for name, shape in SHAPES.items():
        tier, a, b, expected = shape(rows)
        yield dry_run(
            name, written(folder / shape.__name__, a, b, [{"name": "shape"} | tier], expected), "standard"
        )
