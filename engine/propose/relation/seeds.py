"""Seeds: pairs that are very likely true, from which the sign, the lag and the fee are learnt.

A seed has each side's amounts as `a:field` and `b:field`, its dates likewise as day numbers, and, unless
it stands for a batch, its rows as `a` and `b`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from engine.match.scored.explanations import MAX_PARTS
from engine.match.vectors.arrays import Ints
from engine.model.frames.outcome import SIDES, SideName, other
from engine.propose.drafts import Draft
from engine.propose.relation.fees import HALF_A_CENT
from engine.propose.relation.links import NEAR

MAX_SEEDS = 3_000
MAX_PAIRS_PER_VALUE = 400
MAX_GROUPS_PER_DAY = 200
MAX_COLUMNS_TO_GROUP_BY = 4
LEAST_BATCHES = 3
MOSTLY = 0.6
BATCHES_TO_PREVAIL = 1.5
MAX_ROWS_IN_RATIO = 200  # the largest, on which rounding and a fixed fee weigh least
RATIO_BAND = 0.0005


@dataclass(frozen=True, eq=False)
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
    figures = pairs.select(pl.selectors.contains(":"))
    return pairs[figures.hash_rows().arg_sort().head(MAX_SEEDS)] if figures.width else pairs


def linked_seeds(
    a: Draft,
    b: Draft,
    keys: tuple[pl.Series, pl.Series],
    amounts: tuple[str, str] | None,
    may_be_batches: bool = False,
) -> Seeds:
    """Rows that share a key, or their sums if those agree more often."""
    left, right = _keyed(a, "a", keys[0]), _keyed(b, "b", keys[1])
    counts = left.group_by("key").len("a").join(right.group_by("key").len("b"), on="key")
    counts = counts.bottom_k(MAX_SEEDS, by="key")
    left, right = (side.join(counts, on="key", how="semi") for side in (left, right))
    few = counts.filter(pl.col("a").cast(pl.Int64) * pl.col("b") <= MAX_PAIRS_PER_VALUE)
    every_pair = Seeds(left.join(few, on="key", how="semi").join(right, on="key"), amounts)
    singly = Seeds(_some(_closest(every_pair, a, b)), amounts)
    if not (amounts and may_be_batches):
        return singly
    sums = _added_up(left, ["key"]).join(_added_up(right, ["key"]), on="key")
    batched = Seeds(_some(sums), amounts, "a" if counts["a"].sum() > counts["b"].sum() else "b")
    return batched if _agreeing(batched) > BATCHES_TO_PREVAIL * _agreeing(singly) else singly


def _keyed(draft: Draft, side: str, key: pl.Series) -> pl.DataFrame:
    return _figures(draft, side).with_columns(key=key.str.to_uppercase().hash()).filter(key.is_not_null())


def _agreeing(seeds: Seeds) -> int:
    return seeds.near["key"].n_unique() + seeds.pairs.filter(seeds.gap < 1e-4)["key"].n_unique()


def _closest(seeds: Seeds, a: Draft, b: Draft) -> pl.DataFrame:
    """Of a customer's several payments, the one that is nearest in amount and then in date."""
    days = pl.col(f"a:{a.dates[0]}") - pl.col(f"b:{b.dates[0]}") if a.dates and b.dates else pl.lit(0)
    pairs = seeds.pairs.with_columns(gap=seeds.gap, days=days.abs())
    pairs = pairs.sort("gap", "days", pl.selectors.contains(":"), nulls_last=True)
    return pairs.filter(pl.col("a").is_first_distinct() & pl.col("b").is_first_distinct())


Pairing = Callable[[pl.DataFrame, pl.DataFrame, tuple[str, str]], pl.DataFrame]


def seeds_by_amount(a: Draft, b: Draft, paired: Pairing) -> Iterator[Seeds]:
    """With no link: single rows, and rows that were banked together, such as a day's or a store's day's."""
    figures, fields = {"a": _figures(a, "a"), "b": _figures(b, "b")}, list(product(a.amounts, b.amounts))
    yield from (Seeds(paired(figures["a"], figures["b"], amounts), amounts) for amounts in fields)
    for many, draft in zip(SIDES, (a, b), strict=True):
        for group_by in _groupings(draft):
            shared = [draft.rows[name].alias(f"by {place}") for place, name in enumerate(group_by)]
            rows, by = figures[many].with_columns(shared), [column.name for column in shared]
            if _are_singles(rows.filter(pl.len().over(by) > 1), figures[other(many)]):
                continue
            sums = _added_up(rows, by)
            sides = figures | {many: sums}
            found = (Seeds(paired(sides["a"], sides["b"], each), each, many, group_by) for each in fields)
            yield from (seeds for seeds in found if are_batches(seeds.pairs["rows"].to_numpy()))


def _are_singles(rows: pl.DataFrame, theirs: pl.DataFrame) -> bool:
    """Rows that mostly have their own amounts in the other file were not banked together."""
    own, known = (each.select(pl.selectors.float().abs()).unpivot()["value"] for each in (rows, theirs))
    return own.is_in(known.implode()).sum() > MOSTLY * rows.height


def with_a_fee_on_some(seeds: Seeds, a: Draft, b: Draft) -> Seeds:
    """Where most amounts agree, the rest may stand in one ratio, as one card's takings do."""
    if not seeds.amounts or seeds.many or seeds.near.filter(seeds.gap > 0).height:
        return seeds
    left, right = _sized(_figures(a, "a"), _figures(b, "b"), seeds.amounts)
    rest = left.join(right, on="size", how="anti"), right.join(left, on="size", how="anti")
    more = on_a_common_ratio(*rest, seeds.amounts)
    return replace(seeds, pairs=pl.concat([seeds.pairs, more], how="diagonal_relaxed"))


def are_batches(sizes: Ints) -> bool:
    """Whether matches of so many rows need a tier. The last tier finds the odd small batch by itself."""
    is_usual = sizes[sizes > 1].sum() > (sizes == 1).sum() and len(sizes) >= LEAST_BATCHES
    return bool(is_usual or (sizes > MAX_PARTS).sum() >= LEAST_BATCHES)


def _sized(left: pl.DataFrame, right: pl.DataFrame, amounts: tuple[str, str]) -> Iterator[pl.DataFrame]:
    for rows, side, name in zip((left, right), SIDES, amounts, strict=True):
        yield rows.with_columns(size=pl.col(f"{side}:{name}").abs()).filter(pl.col("size") > 0)


def on_rare_amounts(left: pl.DataFrame, right: pl.DataFrame, amounts: tuple[str, str]) -> pl.DataFrame:
    """An amount that each side has just once is likely to be one payment."""
    left, right = _sized(left, right, amounts)
    left, right = left.join(right, on="size", how="semi"), right.join(left, on="size", how="semi")
    left, right = (rows.filter(pl.col("size").is_unique()) for rows in (left, right))
    return _some(left.join(right, on="size"))


def on_a_common_ratio(left: pl.DataFrame, right: pl.DataFrame, amounts: tuple[str, str]) -> pl.DataFrame:
    """Where a fee is taken, far more pairs stand in one ratio than in any other near it."""
    left, right = (
        rows.filter(pl.col("size").is_unique()).top_k(
            MAX_ROWS_IN_RATIO, by=["size", pl.selectors.contains(":")]
        )
        for rows in _sized(left, right, amounts)
    )
    pairs = left.join(right, how="cross").with_columns(ratio=(pl.col("size") / pl.col("size_right")).log())
    pairs = pairs.filter(pl.col("ratio").abs() < NEAR)
    # A fee is rounded to the cent, which moves a small amount's ratio further.
    slack = np.maximum(RATIO_BAND / 2, HALF_A_CENT / pairs["size"].to_numpy())
    low, high = (pairs["ratio"].to_numpy() + way * slack for way in (-1, 1))
    starts = np.sort(low)
    in_band = np.arange(1, len(low) + 1) - np.searchsorted(np.sort(high), starts)
    by_chance = slack.sum() / NEAR
    if in_band.max(initial=0) < max(4 * by_chance + 2, 0.3 * min(left.height, right.height)):
        return pairs.clear()
    ratio = starts[in_band.argmax()]
    return _some(pairs.filter((low <= ratio) & (ratio <= high)))


def _groupings(draft: Draft) -> list[tuple[str, ...]]:
    kinds = {name: draft.sample[name].n_unique() for name in draft.texts}
    few = [
        name for name, count in kinds.items() if 1 < count <= min(MAX_GROUPS_PER_DAY, draft.rows.height / 2)
    ]
    few = sorted(few, key=kinds.__getitem__)[:MAX_COLUMNS_TO_GROUP_BY]
    repeated = [(name,) for name in draft.texts if 1 < kinds[name] <= draft.sample[name].count() / 2]
    daily = [(day, *more) for day in draft.dates[:2] for more in [(), *((name,) for name in few)]]
    return [*daily, *repeated[:MAX_COLUMNS_TO_GROUP_BY]]
