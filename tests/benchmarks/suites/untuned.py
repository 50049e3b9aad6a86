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


def changes(rows):
    """Each input's name, its ledger, and its options."""
    plain = ledger(rows)
    extra = {f"extra_{n}": numbered("V", code % 7 ** (1 + n % 9), 4) for n in range(23)}
    parts = {"terminal": code // 40 % 50, "card": code // 2_000 % 10_000, "approval": code // 20_000_000}
    four = plain.with_columns(numbered("K", part, 4).alias(name) for name, part in parts.items())
    names = one_of("Müller & Söhne ", "Оплата картой ", "東京支店 ", "Café São João ")
    foreign = plain.with_columns(
        description=names + code.cast(pl.String), reference="Ü" + pl.col("reference")
    )
    yield "30 columns", plain.with_columns(**extra), {}
    yield "UUID keys", plain.with_columns(reference=uuids(plain.height)), {}
    yield "four-part keys", four, {"keys": FOUR_KEYS}
    yield "heavy duplicates", pl.concat([ledger(max(rows // COPIES, len(FATES)))] * COPIES), {}
    yield "half unmatched", ledger(rows, HALF_UNMATCHED), {}
    yield "non-ASCII text", foreign, {}
    yield "several currencies", plain.with_columns(currency=one_of("USD", "EUR", "GBP", "INR", "KWD")), {}
    yield "xlsx", plain, {"suffix": "xlsx"}


def timings(folder, rows):
    yield dry_run("standard", standard(folder / "standard", ledger(rows)))
    for name, changed, options in changes(rows):
        workload = standard(folder / name, changed, **options)
        yield dry_run(name, workload, "standard")
        keys = options.get("keys", ("reference",))
        yield peer_run(f"{name}, PolarsCompare", "datacompy_polars", workload, name, keys)
