"""Seeds: pairs that are very likely true, from which the sign, the lag and the fee are learnt.

A seed has each side's amounts as `a:field` and `b:field`, its dates likewise as day numbers, and, unless
it stands for a batch, its rows as `a` and `b`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import polars as pl

from engine.insight.proposal.drafts import Draft
from engine.insight.proposal.links import NEAR, Link
from engine.rules.tier import SIDES, SideName

MAX_SEEDS = 3_000
MAX_PAIRS_PER_VALUE = 400
MAX_GROUPS_PER_DAY = 200
MAX_COLUMNS_TO_GROUP_BY = 4
LEAST_BATCHES = 3


@dataclass(frozen=True)
class Seeds:
    """Where a side's rows were added up, `many` is that side, and `group_by` the fields that they share."""

    pairs: pl.DataFrame
    amounts: tuple[str, str] | None
    many: SideName | None = None
    group_by: tuple[str, ...] = ()

    def amount(self, side: str) -> pl.Expr:
        return pl.col(f"{side}:{self.amounts['ab'.index(side)]}") if self.amounts else pl.lit(0.0)

    @property
    def gap(self) -> pl.Expr:
        return (self.amount("a").abs() - self.amount("b").abs()).abs()

    @property
    def near(self) -> pl.DataFrame:
        return self.pairs.filter(self.gap <= NEAR * self.amount("a").abs() + 0.5)


def _figures(draft: Draft, side: str) -> pl.DataFrame:
    amounts = (pl.col(name).cast(pl.Float64).alias(f"{side}:{name}") for name in draft.amounts)
    days = (pl.col(name).cast(pl.Int64).alias(f"{side}:{name}") for name in draft.dates)
    return draft.rows.select(pl.int_range(pl.len()).alias(side), *amounts, *days)


def _added_up(figures: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    """A group has the sum of its amounts and its latest dates, as it has in the matcher."""
    amounts, days = pl.selectors.float(), pl.selectors.contains(":") & pl.selectors.integer()
    return figures.drop_nulls(by).group_by(by).agg(amounts.sum().round(6), days.max(), rows=pl.len())


def _some(pairs: pl.DataFrame) -> pl.DataFrame:
    return (
        pairs[pairs.select(pl.selectors.contains(":")).hash_rows().arg_sort().head(MAX_SEEDS)]
        if (any(":" in name for name in pairs.columns))
        else pairs
    )


def linked_seeds(a: Draft, b: Draft, link: Link, keys: tuple[str, str]) -> Seeds:
    """Rows that share the link's value, or their sums if those agree more often."""
    left, right = (
        _figures(d, s).with_columns(key=d.rows[k].str.to_uppercase().hash()).filter(d.rows[k].is_not_null())
        for d, s, k in zip((a, b), "ab", keys, strict=True)
    )
    counts = left.group_by("key").len("a").join(right.group_by("key").len("b"), on="key")
    counts = counts.bottom_k(MAX_SEEDS, by="key")
    left, right = (side.join(counts, on="key", how="semi") for side in (left, right))
    few = counts.filter(pl.col("a").cast(pl.Int64) * pl.col("b") <= MAX_PAIRS_PER_VALUE)
    singly = Seeds(left.join(few, on="key", how="semi").join(right, on="key"), link.amounts)
    singly = Seeds(_some(_closest(singly, a, b)), link.amounts)
    sums = _added_up(left, ["key"]).join(_added_up(right, ["key"]), on="key")
    many: SideName = "a" if counts["a"].sum() > counts["b"].sum() else "b"
    batched = Seeds(_some(sums), link.amounts, many)
    return batched if link.amounts and _agreeing(batched) > 1.5 * _agreeing(singly) else singly


def _agreeing(seeds: Seeds) -> int:
    return seeds.near["key"].n_unique() + seeds.pairs.filter(seeds.gap < 1e-4)["key"].n_unique()


def _closest(seeds: Seeds, a: Draft, b: Draft) -> pl.DataFrame:
    """Of a customer's several payments, the one that is nearest in amount and then in date."""
    days = pl.col(f"a:{a.dates[0]}") - pl.col(f"b:{b.dates[0]}") if a.dates and b.dates else pl.lit(0)
    pairs = seeds.pairs.with_columns(gap=seeds.gap, days=days.abs())
    pairs = pairs.sort("gap", "days", pl.selectors.contains(":"), nulls_last=True)
    return pairs.filter(pl.col("a").is_first_distinct() & pl.col("b").is_first_distinct())


def rare_amount_seeds(a: Draft, b: Draft) -> Iterator[Seeds]:
    """With no link, an amount that each file has just once is likely to be one payment."""
    left, right = _figures(a, "a"), _figures(b, "b")
    for amounts in product(a.amounts, b.amounts):
        yield Seeds(_on_rare_amounts(left, right, amounts), amounts)


def _on_rare_amounts(left: pl.DataFrame, right: pl.DataFrame, amounts: tuple[str, str]) -> pl.DataFrame:
    left, right = (
        rows.with_columns(size=pl.col(f"{side}:{name}").abs()).filter(
            pl.col("size").is_unique(), pl.col("size") > 0
        )
        for rows, side, name in zip((left, right), "ab", amounts, strict=True)
    )
    return _some(left.join(right, on="size"))


def batch_seeds(a: Draft, b: Draft) -> Iterator[Seeds]:
    """Rows that were banked together with no id: those of one day, or of one day and one store."""
    figures = {"a": _figures(a, "a"), "b": _figures(b, "b")}
    for many, draft in zip(SIDES, (a, b), strict=True):
        for group_by in _groupings(draft):
            rows = figures[many].with_columns(
                draft.rows[name].alias(f"by {n}") for n, name in enumerate(group_by)
            )
            sums = _added_up(rows, [f"by {n}" for n in range(len(group_by))]).filter(pl.col("rows") > 1)
            for amounts in product(a.amounts, b.amounts):
                pairs = _on_rare_amounts(*(figures | {many: sums}).values(), amounts=amounts)
                if pairs.height >= LEAST_BATCHES:
                    yield Seeds(pairs, amounts, many, group_by)


def _groupings(draft: Draft) -> list[tuple[str, ...]]:
    kinds = {name: draft.sample[name].n_unique() for name in draft.texts}
    few = [
        name for name, count in kinds.items() if 1 < count <= min(MAX_GROUPS_PER_DAY, draft.rows.height / 2)
    ]
    few = sorted(few, key=kinds.__getitem__)[:MAX_COLUMNS_TO_GROUP_BY]
    repeated = [(name,) for name in draft.texts if 1 < kinds[name] <= draft.sample[name].count() / 2]
    daily = [(day, *more) for day in draft.dates[:2] for more in [(), *((name,) for name in few)]]
    return [*daily, *repeated[:MAX_COLUMNS_TO_GROUP_BY]]
