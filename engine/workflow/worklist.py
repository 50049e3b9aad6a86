"""A run's queue as a person works it: totalled, grouped by cause, and narrowed down."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from zlib import crc32

import polars as pl

from engine.insight.causes import Cause
from engine.insight.memo import kept_with_first
from engine.insight.search import mentions
from engine.insight.why_not import WhyNot
from engine.rules.tier import SideName
from engine.workflow.access import Caller
from engine.workflow.explain import run_causes, why_not_row
from engine.workflow.parts import any_viewer
from engine.workflow.queue import CACHED_QUEUES, Queue, load_queue, set_aside_rows

OPEN = pl.col("state") == "open"
SUGGESTED = pl.col("status") == "suggested"
SHELVES = {
    "open": OPEN,
    "overdue": OPEN & ~SUGGESTED & (pl.col("timing") == "overdue"),
    "not_yet_due": OPEN & ~SUGGESTED & (pl.col("timing") == "not_yet_due"),
    "suggested": OPEN & SUGGESTED,
    "decided": ~OPEN,
}
SEARCHED = ["id", "reference", "description", "location", "owner"]


@dataclass(frozen=True)
class Tally:
    items: int
    amounts: Mapping[str, Decimal]


@dataclass(frozen=True)
class Narrowing:
    """`shelf` is a key of SHELVES. Any other part that is empty lets every item through."""

    shelf: str = "open"
    stage: str = ""
    aging: str = ""
    text: str = ""
    cause: str = ""


@dataclass(frozen=True, eq=False)
class Worklist:
    """It lasts until the next decision, and so does all that is worked out from it."""

    viewer: Caller
    queue: Queue = field(repr=False)

    @property
    def causes(self) -> Mapping[str, Cause]:
        """By the keys that `items` has."""
        return _causes(self.viewer, self.queue.run.id)[0]

    @cached_property
    def items(self) -> pl.DataFrame:
        """Each with its `money`, `standing` and `cause`: one that was found, or else stage and reason."""
        found = pl.col("item").replace_strict(*_causes(self.viewer, self.queue.run.id)[1], default=None)
        plain = pl.concat_str("stage", pl.coalesce("reason", "status"), separator="-")
        standing = pl.when(~OPEN).then("state").when(SUGGESTED).then("status").otherwise("timing")
        return self.queue.items.with_columns(cause=pl.coalesce(found, plain), money=_MONEY, standing=standing)


# Nothing is at stake in a suggestion or a match, so those go by what they are worth.
_MONEY = pl.when(pl.col("status") == "exception").then("at_stake").otherwise("value")


def load_worklist(caller: Caller, run_id: str) -> Worklist:
    queue = load_queue(caller, run_id)
    return _worklist(any_viewer(caller), queue.run.id, queue.seen)


@lru_cache(CACHED_QUEUES)
def _worklist(viewer: Caller, run_id: str, seen: int) -> Worklist:
    return Worklist(viewer, load_queue(viewer, run_id))


@lru_cache(CACHED_QUEUES)
def _causes(viewer: Caller, run_id: str) -> tuple[dict[str, Cause], pl.DataFrame]:
    """Found once for a run, so that they hold still while a person works through them."""
    found = run_causes(viewer, run_id)
    keys = {
        each.number: f"{each.kind}-{crc32(f'{each.stage} {each.title}'.encode()):x}" for each in found.causes
    }
    items = found.rows.drop_nulls("cause").unique("item", keep="first")
    keyed = items.select("item", pl.col("cause").replace_strict(keys, return_dtype=pl.String))
    return {keys[each.number]: each for each in found.causes}, keyed


@kept_with_first
def tally(worklist: Worklist, shelf: str) -> Tally:
    items = worklist.queue.items.lazy().filter(SHELVES[shelf]).select("currency", money=_MONEY).collect()
    return tally_of(items)


def most_pressing(worklist: Worklist) -> str:
    """The first shelf that has anything on it."""
    return next(
        (shelf for shelf in ("overdue", "suggested", "not_yet_due") if tally(worklist, shelf).items), "open"
    )


def tally_of(items: pl.DataFrame) -> Tally:
    sums = items.group_by(pl.col("currency").fill_null("")).agg(pl.col("money").sum())
    return Tally(items.height, dict(sums.iter_rows()))


@kept_with_first
def items_within(worklist: Worklist, narrowing: Narrowing) -> pl.Series:
    """Positions in `worklist.items`, the largest money first."""
    equal = {"stage": narrowing.stage, "aging": narrowing.aging, "cause": narrowing.cause}
    conditions = [pl.col(name).cast(pl.String) == value for name, value in equal.items() if value]
    if narrowing.text:
        rows = worklist.queue.rows
        found = rows["item"].filter(rows.select(_mentioned(rows, narrowing.text)).to_series())
        conditions.append(pl.col("item").is_in(found.implode()))
    return worklist.items.select(
        pl.all_horizontal(SHELVES[narrowing.shelf], *conditions).arg_true()
    ).to_series()


@kept_with_first
def cause_lines(worklist: Worklist, narrowing: Narrowing) -> pl.DataFrame:
    """A line for each cause and currency, the most at stake first."""
    items = worklist.items.select("cause", "currency", "stage", "reason", "status", "at_stake", "money")
    lines = (
        items[items_within(worklist, narrowing)]
        .group_by("cause", "currency")
        .agg(
            pl.col("stage", "reason", "status").first(),
            pl.col("at_stake", "money").sum(),
            items=pl.len(),
        )
    )
    return lines.sort("at_stake", "money", "cause", descending=[True, True, False])


def rows_of(worklist: Worklist, items: pl.Series) -> pl.DataFrame:
    rows = worklist.queue.rows
    return rows[rows["item"].is_in(items.implode()).arg_true()]


@kept_with_first
def pairable_rows(worklist: Worklist, stage: str, side: str) -> pl.DataFrame:
    """The side's rows that could still be matched by hand, the largest first."""
    rows = worklist.queue.rows.filter(OPEN, stage=stage, side=side)
    return rows.sort(pl.col("amount").abs(), descending=True, nulls_last=True, maintain_order=True)


@kept_with_first
def pairable_mentioning(worklist: Worklist, stage: str, side: str, text: str) -> pl.Series | None:
    """Positions in `pairable_rows`, or None for all of them."""
    rows = pairable_rows(worklist, stage, side)
    return rows.select(_mentioned(rows, text).arg_true()).to_series() if text else None


def _mentioned(rows: pl.DataFrame, text: str) -> pl.Expr:
    return mentions(rows, text, SEARCHED, ["amount", "difference"])


@kept_with_first
def set_aside(worklist: Worklist) -> pl.DataFrame:
    return set_aside_rows(worklist.viewer, worklist.queue.run.id).with_row_index("place")


@kept_with_first
def explained_row(worklist: Worklist, stage: str, side: SideName, row: int) -> WhyNot:
    return why_not_row(worklist.viewer, worklist.queue.run.id, stage, side, row)


def to_match(worklist: Worklist, stage: str, own: tuple[str, int], other: tuple[str, int]) -> pl.DataFrame:
    """The two rows, with their whole batch if the run has them in one. No rows unless both are open."""
    rows = worklist.queue.rows
    near = rows[rows["row"].is_in([own[1], other[1]]).arg_true()].filter(OPEN, stage=stage)
    pair = pl.concat(near.filter(side=side, row=row) for side, row in (own, other))
    if pair.height != 2:
        return pair.clear()
    if (match := pair["match"][0]) is not None and match == pair["match"][1]:
        return rows[rows["match"].eq(int(match)).arg_true()].filter(stage=stage)
    return pair
