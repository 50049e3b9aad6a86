"""The standard workload with one thing changed, beside the standard workload and beside datacompy."""

import random
import uuid

import polars as pl

from tests.benchmarks.workload import FATES, SEED, dry_run, ledger, numbered, peer_run, standard

ROWS = (5_000, 200_000, 1_000_000)
COPIES = 10
FOUR_KEYS = ("location", "terminal", "card", "approval")
HALF_UNMATCHED = ["exact"] * 8 + ["cents", "days"] + ["only_a", "only_b"] * 10

code = pl.col("code")


def one_of(*values):
    return pl.lit(pl.Series(values)).gather(code % len(values))


def uuids(count):
    source = random.Random(SEED)
    return pl.Series([str(uuid.UUID(int=source.getrandbits(128), version=4)) for _ in range(count)])


def wide(rows):
    return ledger(rows).with_columns(
        numbered("V", code % 7 ** (1 + n % 9), 4).alias(f"extra_{n}") for n in range(23)
    )


def with_uuids(rows):
    plain = ledger(rows)
    return plain.with_columns(reference=uuids(plain.height))


def four_part(rows):
    parts = {"terminal": code // 40 % 50, "card": code // 2_000 % 10_000, "approval": code // 20_000_000}
    return ledger(rows).with_columns(numbered("K", part, 4).alias(name) for name, part in parts.items())


def foreign(rows):
    names = one_of("Müller & Söhne ", "Оплата картой ", "東京支店 ", "Café São João ")
    return ledger(rows).with_columns(
        description=names + code.cast(pl.String), reference="Ü" + pl.col("reference")
    )


def in_currencies(rows):
    return ledger(rows).with_columns(currency=one_of("USD", "EUR", "GBP", "INR", "KWD"))


# Each input's ledger, for so many rows, and its options.
CHANGES = {
    "30 columns": (wide, {}),
    "UUID keys": (with_uuids, {}),
    "four-part keys": (four_part, {"keys": FOUR_KEYS}),
    "heavy duplicates": (lambda rows: pl.concat([ledger(max(rows // COPIES, len(FATES)))] * COPIES), {}),
    "half unmatched": (lambda rows: ledger(rows, HALF_UNMATCHED), {}),
    "non-ASCII text": (foreign, {}),
    "several currencies": (in_currencies, {}),
    "xlsx": (ledger, {"suffix": "xlsx"}),
}


def timings(folder, rows):
    yield dry_run("standard", standard(folder / "standard", ledger(rows)))
    for name, (changed, options) in CHANGES.items():
        workload = standard(folder / name, changed(rows), **options)
        yield dry_run(name, workload, "standard")
        keys = options.get("keys", ("reference",))
        yield peer_run(f"{name}, PolarsCompare", "datacompy_polars", workload, name, keys)
