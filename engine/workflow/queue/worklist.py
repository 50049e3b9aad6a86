"""A run's queue as a person works it: totalled, grouped by cause, and filtered."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from zlib import crc32

import polars as pl

from engine.accounting.aging import NO_DATE, OPEN, STANDINGS, SUGGESTED, ItemTotal, total_of
from engine.accounting.items import SUMS, by_currency, largest_first, with_amounts
from engine.caching import cached_with_first
from engine.explain.causes import Cause
from engine.explain.search import mentions
from engine.explain.why_not import WhyNot
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import SideName
from engine.model.run import RunState
from engine.workflow.access import Caller
from engine.workflow.history.large import is_kept_in_blocks
from engine.workflow.history.parts import any_viewer
from engine.workflow.queue.explain import run_causes, why_not_row
from engine.workflow.queue.load import CACHED_QUEUES, Queue, load_queue, set_aside_rows
from engine.workflow.queue.parts import QueuePart

SEARCHED = ["id", "reference", "description", "counterparty", "location", "owner"]
MOST_LISTED = 1_000  # items, of a run that is kept in blocks
_OF_A_CAUSE = ("currency", "stage", "reason", "status")

CauseSums = tuple[pl.DataFrame, pl.DataFrame]  # a line for each cause, and its sums in each currency


@dataclass(frozen=True)
class QueueFilter:
    """Which items to show. `standing` is a key of STANDINGS, and any other part may be left empty."""

    standing: str = "open"
    stage: str = ""
    aging: str = ""
    text: str = ""
    cause: str = ""
    currency: str = ""


@dataclass(frozen=True, eq=False)
class Worklist:
    """A queue with its causes. It lasts until the next decision, as does all that is worked out from it.

    Where the run `is_kept_in_blocks`, a page lists only its `first_within` a filter. That `is_cut` from the
    `whole`, and has no causes but stage and reason, since finding any takes all the open rows at once.
    """

    viewer: Caller
    queue: Queue = field(repr=False)
    is_kept_in_blocks: bool = False
    is_cut: bool = False

    @property
    def whole(self) -> "Worklist":
        return load_worklist(self.viewer, self.queue.run.id) if self.is_cut else self

    @property
    def causes(self) -> Mapping[str, Cause]:
        """By the keys that `items` has."""
        return {} if self.is_cut else _causes(self.viewer, self.queue.run.id)[0]

    @cached_property
    def items(self) -> pl.DataFrame:
        """Each with its `standing` and `cause`: one that was found, or else stage and reason."""
        if self.is_cut:
            return _with_causes(self.queue.items)
        found = pl.col("item").replace_strict(*_causes(self.viewer, self.queue.run.id)[1], default=None)
        return _with_causes(self.queue.items, found)


def _with_causes(items: pl.DataFrame, *found: pl.Expr) -> pl.DataFrame:
    plain = pl.concat_str("stage", pl.coalesce("reason", "status"), separator="-")
    standing = pl.when(~OPEN).then("state").when(SUGGESTED).then("status").otherwise("timing")
    return items.with_columns(cause=pl.coalesce(*found, plain), standing=standing)


def load_worklist(caller: Caller, run_id: str) -> Worklist:
    queue = load_queue(caller, run_id)
    return _worklist(any_viewer(caller), queue.run.id, queue.seen, queue.run.state, queue.run.locked)


@lru_cache(CACHED_QUEUES)
def _worklist(viewer: Caller, run_id: str, seen: int, state: RunState, locked: bool) -> Worklist:
    """A sign-off or an earlier run changes how the run stands, with no decision on it."""
    return Worklist(viewer, load_queue(viewer, run_id), is_kept_in_blocks(viewer, run_id))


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


@cached_with_first
def standing_total(worklist: Worklist, standing: str) -> ItemTotal:
    return total_of(worklist.queue.lines.totals, standing=standing)


def most_pressing(worklist: Worklist) -> str:
    """The standing to show first: the most urgent that has any items."""
    urgent = ("overdue", "suggested", "not_yet_due")
    return next((each for each in urgent if standing_total(worklist, each).items), "open")


@cached_with_first
def items_within(worklist: Worklist, wanted: QueueFilter) -> pl.Series:
    """Positions in `worklist.items`, the largest money of each currency first."""
    return _within(worklist.queue.lines, worklist.items, wanted)


def _within(part: QueuePart, items: pl.DataFrame, wanted: QueueFilter) -> pl.Series:
    equal = {"stage": wanted.stage, "aging": wanted.aging, "cause": wanted.cause}
    conditions = [
        pl.col(name).cast(pl.String).fill_null(NO_DATE) == value for name, value in equal.items() if value
    ]
    if wanted.currency:
        found = by_currency(items, "item").filter(currency=wanted.currency)["item"]
        conditions.append(pl.col("item").is_in(found.implode()))
    if wanted.text:
        conditions.append(pl.col("item").is_in(_items_mentioning(part, wanted.text).implode()))
    return items.select(pl.all_horizontal(STANDINGS[wanted.standing], *conditions).arg_true()).to_series()


def _items_mentioning(part: QueuePart, text: str) -> pl.Series:
    """By any of their rows, or by the sum that the queue shows for them."""
    sums = by_currency(part.items, "item")
    by_row = part.rows["item"].filter(part.rows.select(_mentioned(part.rows, text)).to_series())
    return pl.concat([by_row, sums.filter(mentions(sums, text, [], ["money"]))["item"]])


def first_within(worklist: Worklist, wanted: QueueFilter) -> Worklist:
    """The worklist to list under that filter: itself, or else the first MOST_LISTED items that pass."""
    return _first_within(worklist, wanted) if worklist.is_kept_in_blocks else worklist


@cached_with_first
def _first_within(worklist: Worklist, wanted: QueueFilter) -> Worklist:
    lines, rows = worklist.queue.lines, list[pl.DataFrame]()
    for own, _ in lines.each_part(_of_part, wanted):
        firsts = QueuePart(stacked([*rows, own]), lines.is_scored)
        rows = [_first_rows(firsts, firsts.items)]
    cut = replace(worklist.queue, lines=QueuePart(rows[0], lines.is_scored))
    return Worklist(worklist.viewer, cut, is_cut=True)


def _of_part(part: QueuePart, wanted: QueueFilter) -> tuple[pl.DataFrame, CauseSums]:
    items = _with_causes(part.items)
    items = items[_within(part, items, wanted)]
    return _first_rows(part, items), _cause_sums(items)


def _first_rows(part: QueuePart, items: pl.DataFrame) -> pl.DataFrame:
    return part.rows.filter(pl.col("item").is_in(items["item"].head(MOST_LISTED).implode()))


def count_within(worklist: Worklist, wanted: QueueFilter) -> int:
    if worklist.is_kept_in_blocks:
        return int(cause_lines(worklist, wanted)["items"].sum())
    return len(items_within(worklist, wanted))


@cached_with_first
def cause_lines(worklist: Worklist, wanted: QueueFilter) -> pl.DataFrame:
    """A line for each cause, with `amounts` as an item has them, the largest discrepancy first."""
    if worklist.is_kept_in_blocks:
        parts = [sums for _, sums in worklist.queue.lines.each_part(_of_part, wanted)]
    else:
        items = worklist.items.select("cause", *_OF_A_CAUSE, "amounts")
        parts = [_cause_sums(items[items_within(worklist, wanted)])]
    lines, sums = map(stacked, zip(*parts, strict=True))
    lines = lines.sort("currency").group_by("cause").agg(pl.col(_OF_A_CAUSE).first(), pl.sum("items"))
    sums = sums.group_by("cause", "currency").agg(pl.col(SUMS).sum())
    return largest_first(with_amounts(lines, sums, "cause"), "cause")


def _cause_sums(items: pl.DataFrame) -> CauseSums:
    lines = items.group_by("cause").agg(pl.col(_OF_A_CAUSE).first(), items=pl.len())
    return lines, by_currency(items, "cause").group_by("cause", "currency").agg(pl.col(SUMS).sum())


def rows_of(worklist: Worklist, items: pl.Series) -> pl.DataFrame:
    rows = worklist.queue.rows
    return rows[rows["item"].is_in(items.implode()).arg_true()]


@cached_with_first
def pairable_rows(worklist: Worklist, stage: str, side: str) -> pl.DataFrame:
    """The side's rows that could still be matched by hand, the largest of each currency first."""
    rows = worklist.queue.rows.filter(OPEN, stage=stage, side=side)
    return rows.sort("currency", -pl.col("amount").abs(), nulls_last=True, maintain_order=True)


@cached_with_first
def allocable_rows(worklist: Worklist, stage: str, side: str) -> pl.DataFrame:
    """The same rows in the order in which payments go to them: the oldest first."""
    rows = worklist.queue.rows.filter(OPEN, stage=stage, side=side)
    return rows.sort(pl.coalesce("due_date", "date"), "date", "key", nulls_last=True)


@cached_with_first
def allocable_mentioning(worklist: Worklist, stage: str, side: str, text: str) -> pl.Series | None:
    """Positions in `allocable_rows`, or None for all of them."""
    rows = allocable_rows(worklist, stage, side)
    return rows.select(_mentioned(rows, text).arg_true()).to_series() if text else None


def _mentioned(rows: pl.DataFrame, text: str) -> pl.Expr:
    return mentions(rows, text, SEARCHED, ["amount", "difference"])


@cached_with_first
def set_aside(worklist: Worklist) -> pl.DataFrame:
    return set_aside_rows(worklist.viewer, worklist.queue.run.id).with_row_index("place")


@cached_with_first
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
