"""The standard workload, and the means to make others and to time Tieout on them.

Each side has seven columns and unique 14-character references, shuffled. Of its rows 85% are exact,
5% are off by a few cents, 5% are off by a day or two, and 5% are on that side only.
"""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from tests.benchmarks.harness import TIEOUT, Timing, peer

SEED = 20260101
TOLERANT = {"amount_tolerance": {"type": "abs", "value": 0.25}, "date_window_days": 2}
# What becomes of each twenty-one entries: twenty rows on each side.
FATES = ["exact"] * 17 + ["cents", "days", "only_a", "only_b"]
TYPES = {"amount": "money", "txn_date": "date"}

fate = pl.col("fate")


@dataclass(frozen=True)
class Workload:
    """Two files, a rule set, and the right answer: rows by side and tier, with "" for the exceptions."""

    rules: Path
    a: Path
    b: Path
    expected: dict[tuple[str, str], int]

    def run(self, *options):
        return [TIEOUT, "run", self.rules, "--file", f"a={self.a}", "--file", f"b={self.b}", *options]

    @property
    def kinds(self):
        """The right answer in the peers' terms."""
        keys = {
            "exact": ("a", "exact"),
            "tolerant": ("a", "tolerant"),
            "only_a": ("a", ""),
            "only_b": ("b", ""),
        }
        return {kind: self.expected[key] for kind, key in keys.items()}


def numbered(prefix, number, digits):
    return pl.lit(prefix) + number.cast(pl.String).str.zfill(digits)


def entries(count, cents_below=500_000, days=30, seed=SEED):
    """Payments with a reference of their own, and a random amount and day."""
    random = np.random.default_rng(seed)
    columns = {
        "entry": np.arange(count),
        "code": random.choice(10**11, count, replace=False),
        "cents": 100 + random.integers(cents_below, size=count),
        "day": random.integers(days, size=count),
    }
    return pl.DataFrame(columns).with_columns(
        reference=numbered("TXN", pl.col("code"), 11),
        currency=pl.lit("USD"),
        location=numbered("S", pl.col("code") % 40, 2),
        description=numbered("Card payment ", pl.col("code") % 99_991, 5),
    )


def ledger(rows, fates=FATES, **spread):
    """Entries with their fates: enough for about `rows` on each side."""
    count = rows * len(fates) // (len(fates) - fates.count("only_a"))
    return entries(count, **spread).with_columns(
        fate=pl.lit(pl.Series(fates)).gather(pl.col("entry") % len(fates))
    )


def sides(ledger):
    drift = 1 + pl.col("code") % 24
    b = ledger.filter(fate != "only_a").with_columns(
        cents=pl.col("cents") + pl.when(fate == "cents").then(drift).otherwise(0),
        day=pl.col("day") + pl.when(fate == "days").then(1 + drift % 2).otherwise(0),
    )
    return ledger.filter(fate != "only_b"), b


def table(side, prefix):
    """A side as its file shows it."""
    columns = side.sample(fraction=1, shuffle=True, seed=SEED + ord(prefix)).with_columns(
        id=numbered(prefix, pl.int_range(pl.len()), 8),
        amount=pl.col("cents").cast(pl.Decimal(18, 2)) / 100,
        txn_date=pl.lit(date(2026, 1, 1)) + pl.duration(days="day"),
    )
    first = ["id", "reference", "amount", "currency", "txn_date"]
    return columns.select(*first, pl.exclude(*first, "entry", "code", "cents", "day", "fate"))


def write_csv(frame, path):
    frame.write_csv(path)


def write_xlsx(frame, path):
    from rustpy_xlsxwriter import FastExcel

    FastExcel(str(path)).sheet("Sheet1", frame.cast({"amount": pl.Float64})).save()


def written(folder, a, b, tiers, expected, suffix="csv", keys=()):
    folder.mkdir()
    paths = folder / f"a.{suffix}", folder / f"b.{suffix}"
    for side, prefix, path in zip((a, b), "AB", paths, strict=True):
        {"csv": write_csv, "xlsx": write_xlsx}[suffix](table(side, prefix), path)
    names = ["id", "reference", "amount", "currency", "txn_date", "location", "description", *keys]
    template = {"name": "side", "fields": {name: {"type": TYPES.get(name, "text")} for name in names}}
    stage = {"stage": "a_vs_b", "side_a": {"source": "a"}, "side_b": {"source": "b"}, "tiers": tiers}
    rules = {"name": "bench", "sources": {side: {"template": template} for side in "ab"}, "stages": [stage]}
    (folder / "rules.json").write_text(json.dumps(rules))
    return Workload(folder / "rules.json", *paths, expected)


def standard(folder, ledger, keys=("reference",), suffix="csv"):
    """The standard two tiers on a ledger."""
    tiers = [
        {"name": "exact", "keys": keys, "date_window_days": 0},
        {"name": "tolerant", "keys": keys} | TOLERANT,
    ]
    count = dict(ledger["fate"].value_counts().iter_rows())
    expected = {}
    for side in "ab":
        expected[side, "exact"], expected[side, ""] = count["exact"], count[f"only_{side}"]
        expected[side, "tolerant"] = count["cents"] + count["days"]
    return written(folder, *sides(ledger), tiers, expected, suffix, keys)


def outcome(folder):
    """Rows by side and tier, from the files of `--out out`. With one tier, its rows are those of a side."""
    (stage,) = json.loads((folder / "out" / "summary.json").read_text("utf-8"))["stages"]
    listed = pl.read_csv(folder / "out" / "rows.csv", infer_schema=False)
    found = {}
    for side in "ab":
        found[side, ""] = listed.filter(side=side, status="exception").height
        paired = stage[side]["matched"] + stage[side]["suggested"]
        tiers = stage["tiers"] if len(stage["tiers"]) > 1 else dict.fromkeys(stage["tiers"], paired)
        found |= {(side, tier): rows for tier, rows in tiers.items()}
    return found


def peer_outcome(folder):
    return {name: pl.read_csv(folder / f"{name}.csv").height for name in ("mismatches", "only_a", "only_b")}


def dry_run(name, workload, beside=None):
    command = workload.run("--dry-run", "--detail", "exceptions", "--out", "out")
    return Timing(name, [command], outcome, workload.expected, beside)


def peer_run(name, script, workload, beside, keys=("reference",)):
    """These peers have no tiers: the pairs that differ are the ones that the tolerant tier takes."""
    kinds = workload.kinds
    expected = {"mismatches": kinds["tolerant"], "only_a": kinds["only_a"], "only_b": kinds["only_b"]}
    return Timing(name, [peer(script, workload.a, workload.b, *keys)], peer_outcome, expected, beside)
