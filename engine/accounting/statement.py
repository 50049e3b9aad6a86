"""The items behind each line of a reconciliation statement, and what might explain its remainder."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import product
from typing import Any, get_args

import polars as pl

from engine.model.currency import minor_digits
from engine.model.frames.columns import TIMES, TURN, optional, stacked, times
from engine.model.frames.join_keys import MATCH
from engine.model.frames.outcome import SIDES, SideName, other
from engine.model.money import money
from engine.model.places import line_in_words
from engine.model.statement import Heading, Statement
from engine.model.words import counted, day_in_words
from engine.pipeline.carry.explained import EXCESS, ONLY_ON_ITS_SIDE

MOST_NAMED = 3
MAX_ITEMS = 2_000  # of one line in a report. The rest stand as one sum.

_DAYS_BEFORE_1970 = 719_162
_AFTER_ANY_DAY = 2**22 - 1


def as_items(rows: pl.DataFrame) -> pl.DataFrame:
    """Described rows, each under its `heading`. Rows with a `difference` stand as that, and as their fee."""
    is_pair = pl.col("difference").is_not_null() & (pl.col("status") != "suggested")
    pairs = rows.filter(is_pair).unique(MATCH, keep="first", maintain_order=True)
    parts = [
        rows.filter(~is_pair).with_columns(heading=ONLY_ON_ITS_SIDE),
        pairs.with_columns(heading=pl.lit("differences"), amount="difference"),
        pairs.with_columns(heading=pl.lit("fees"), amount=optional(pairs, "fee", pl.Decimal(38, 0))),
    ]
    return stacked(parts).filter(pl.col("amount") != 0)


def item_turn() -> pl.Expr:
    """By line and date. Then come earlier runs' items, open rows, matches, and what stands as one sum."""
    headings = pl.col("heading").cast(pl.Enum(sorted(get_args(Heading)))).to_physical()
    day = (pl.col("date").to_physical() + _DAYS_BEFORE_1970).fill_null(_AFTER_ANY_DAY)
    of_no_row = pl.when(pl.col("since").is_null()).then(3).otherwise(0)
    kind = pl.when(pl.col("row").is_null()).then(of_no_row).when(state="accepted").then(2).otherwise(1)
    digits = {57: headings, 35: day, 33: kind, 32: pl.col("side") == "b", 0: pl.col("row")}
    return pl.sum_horizontal(each.cast(pl.Int64) * 2**shift for shift, each in digits.items()).alias(TURN)


def abridged(blocks: Iterable[pl.DataFrame], statement: Statement) -> pl.DataFrame:
    """Each line's first items, those that an explanation could name, and the rest added up by day."""
    kept, sums, gap = list[pl.DataFrame](), list[pl.DataFrame](), abs(statement.unexplained or Decimal(0))
    size = pl.col("amount").abs()
    telling = pl.when(size == gap).then(1).when(size * 2 == gap).then(2).otherwise(0)
    listed = (
        (pl.int_range(pl.len()).over("heading") < MAX_ITEMS)
        | pl.col("since").is_not_null()
        | ((telling > 0) & (pl.int_range(pl.len()).over("heading", telling) < MOST_NAMED))
    ).fill_null(False)
    for block in blocks:
        lines = stacked([*kept, block]).sort(item_turn(), maintain_order=True) if kept else block
        kept = [lines.filter(listed)]
        money = [name for name in ("amount", "booked", "revalued") if name in lines.columns]
        unbooked = optional(lines, "booked").is_null().alias("unbooked")
        rest = lines.filter(~listed).group_by("heading", "date", "side", "state", unbooked)
        whole = (pl.when(pl.col(name).count() > 0).then(pl.sum(name)) for name in money)
        sums.append(rest.agg(*whole, pl.len().alias(TIMES)).drop("unbooked"))
    return stacked([*kept, *sums])


def explanations(
    statement: Statement, items: pl.DataFrame, names: Mapping[SideName, str], carries_forward: bool
) -> list[str]:
    """What would account for the unexplained amount, the likeliest first."""
    if not (gap := statement.unexplained):
        return []
    drifts = {side: _drift(statement, side) for side in SIDES}
    return [
        *_of_entries(statement, items, drifts, names),
        *_of_items(statement, items, names, abs(gap)),
        *_of_drifts(statement, drifts, names),
        *_of_opening(statement, gap - drifts["a"] + drifts["b"], carries_forward),
        *_of_digits(statement, gap),
    ]


def _drift(statement: Statement, side: SideName) -> Decimal:
    """How much further the balance moved than the rows."""
    balance, before = statement.balance(side), statement.before(side)
    return Decimal(0) if balance is None or before is None else balance - before - statement.moved(side)


def _of_entries(
    statement: Statement,
    items: pl.DataFrame,
    drifts: Mapping[SideName, Decimal],
    names: Mapping[SideName, str],
) -> Iterator[str]:
    """Entries that were dated back a month are in the books' balance, and not in their file."""
    awaited = items.drop_nulls(["entry", "since"]).with_columns(excess=EXCESS)
    for side, entries in product(
        SIDES, [awaited, *awaited.partition_by("since"), *awaited.partition_by("entry")]
    ):
        if drifts[side] and drifts[side] == entries["excess"].sum() * (-1 if side == "a" else 1):
            references, first = (
                entries["entry"].unique(maintain_order=True),
                min(entries["date"].drop_nulls(), default=entries["since"][0]),
            )
            yield (
                f"The balance of {names[side]} seems to include entries that its file lacks: "
                f"{', '.join(references.head(MOST_NAMED))}{' and more' * (len(references) > MOST_NAMED)}. "
                f"Export it again from {day_in_words(first)}. Rows that were loaded before will be set aside."
            )
            return


def _of_items(
    statement: Statement, items: pl.DataFrame, names: Mapping[SideName, str], size: Decimal
) -> Iterator[str]:
    told = money(size, statement.currency)
    for side in SIDES:
        own = items.filter(pl.col("heading").str.starts_with(f"only_{side}")).with_columns(
            size=pl.when(times(items) == 1).then(pl.col("amount").abs())
        )
        lacking = names[other(side)]
        for item in own.filter(size=size).head(MOST_NAMED).rows(named=True):
            yield f"{_named(item)} is for {told}. Its partner may be missing from the file of {lacking}."
        for item in own.filter(pl.col("size") * 2 == size).head(MOST_NAMED).rows(named=True):
            yield f"{_named(item)} is for half of {told}. It may have been entered with the wrong sign."
        days = (
            own.drop_nulls("date")
            .group_by("date")
            .agg(pl.col("amount").sum().abs(), len=times(own).sum())
            .sort("date")
        )
        for day, _, count in days.filter(pl.col("len") > 1, amount=size).head(MOST_NAMED).rows():
            yield (
                f"The {counted(count, 'row')} of {day_in_words(day)} that only {names[side]} has "
                f"come to {told}. That day may be missing from the file of {lacking}."
            )


def _of_drifts(
    statement: Statement, drifts: Mapping[SideName, Decimal], names: Mapping[SideName, str]
) -> Iterator[str]:
    for side in (side for side in SIDES if drifts[side]):
        rolled = money((statement.before(side) or 0) + statement.moved(side), statement.currency)
        yield (
            f"The last balance of {names[side]} and this run's rows come to {rolled}, which is "
            f"{money(abs(drifts[side]), statement.currency)} from its closing balance. The balance may be "
            "mistyped, or the file may lack a row, such as an entry that was dated back."
        )


def _of_opening(statement: Statement, opening: Decimal, carries_forward: bool) -> Iterator[str]:
    if not opening:
        return
    told = money(abs(opening), statement.currency)
    if None not in (statement.before_a, statement.before_b):
        yield f"{told} was unexplained on the statement before this one too."
        return
    remedy = "" if carries_forward else " To take them from the last run, turn on carry-forward."
    yield (
        f"Without this run's rows, the two balances are {told} apart. One may be mistyped. If items were "
        f"outstanding at the start, give them as opening items.{remedy}"
    )


def _of_digits(statement: Statement, gap: Decimal) -> Iterator[str]:
    if gap.scaleb(minor_digits(statement.currency)) % 9 == 0:
        told = money(abs(gap), statement.currency)
        yield f"{told} is a multiple of nine, as it is when two digits are swapped."


def _named(item: Mapping[str, Any]) -> str:
    what = item["reference"] or item["description"] or item["id"]
    return f"{line_in_words(item['file'], item['line']).capitalize()} of {item['file']}" + (
        f" ({what})" if what else ""
    )
