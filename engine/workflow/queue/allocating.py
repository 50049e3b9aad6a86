"""Allocation by hand: the `part` that a decision takes off each of its rows.

A person's word comes before every tier of the next revision, where rows are whole again. So any match
of rows that are part paid is recorded by its parts too.
"""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import polars as pl

from engine.explain.across import worth_in
from engine.ingest.values.numbers import scale_of
from engine.model.currency import minor_digits
from engine.model.decision import Kind
from engine.model.frames.allocation import ALLOCATED, allocation_lines, with_allocation_columns
from engine.model.frames.columns import optional, stacked
from engine.model.frames.join_keys import ROW
from engine.model.frames.outcome import BY_HAND, SideName
from engine.model.money import converted, money
from engine.pipeline.result import Result
from engine.workflow.queue.load import Queue
from engine.workflow.queue.open_rows import among, described_where
from engine.workflow.queue.selection import NO_RATE, DecisionError, named, refuse_any, undecided

ZERO = Decimal(0)
_BY_HAND = "was allocated by hand. Undo that decision instead"


def shared_out(rows: pl.DataFrame, owed: SideName, amount: Decimal | None = None) -> pl.DataFrame:
    """Open rows of one stage, each with its `part` and what is then `left`, the items first.

    An item may come with a `part` that a person typed. The others take what they can of `amount`, or else
    of the payments, the oldest first. Credit notes add to what there is to take. Among rows of one side,
    the negative ones stand as the payments.
    """
    _refuse_unless_allocable(rows)
    oldest = pl.coalesce(optional(rows, "due_date", pl.Date), "date")
    rows = rows.with_columns(optional(rows, "part", pl.Null)).sort(oldest, "date", "key", nulls_last=True)
    two_sided = rows["side"].n_unique() > 1
    is_item = pl.col("side") == owed if two_sided else pl.col("amount") > 0
    items, payments = rows.filter(is_item), rows.filter(~is_item)
    refuse_any(payments.drop_nulls("part"), "is a payment. Give the amount for the item that it pays")
    is_negative = pl.col("amount") < 0
    refuse_any(
        payments.filter(is_negative != is_negative.first()), "goes the other way from the other payments"
    )
    sign = -1 if two_sided and payments["amount"][0] < 0 else 1
    cash = abs(Decimal(payments["amount"].sum())) if amount is None else _checked(payments, amount)
    parts = _parts_of_items(items, sign, cash)
    _refuse_unless_paid(items, payments, sum(parts, ZERO), cash, amount)
    used = _in_turn([abs(each) for each in payments["amount"]], sum(parts, ZERO))
    parts = [*(each * sign for each in parts), *(each.copy_sign(payments["amount"][0]) for each in used)]
    decimals = max(scale_of([rows["amount"]]), *map(_decimals, parts))
    rows = pl.concat([items, payments]).with_columns(part=pl.Series(parts, dtype=pl.Decimal(38, decimals)))
    return rows.with_columns(left=pl.col("amount") - pl.col("part"))


def shared_across(result: Result, rows: pl.DataFrame, owed: SideName, amount: Decimal | None) -> pl.DataFrame:
    """`shared_out`, for payments in another currency than their items. `amount` is in the payments' own."""
    items, payments = rows.filter(side=owed), rows.filter(pl.col("side") != owed)
    if items["currency"].n_unique() != 1 or payments["currency"].n_unique() != 1:
        raise DecisionError("Choose items in one currency, and payments in one.")
    currency, paid_in = items["currency"][0], payments["currency"][0]
    worth = pl.Series(worth_in(result, payments, currency))
    refuse_any(payments.filter(worth.is_null()), NO_RATE)
    restated = payments.with_columns(amount=worth, currency=pl.lit(currency), own="amount")
    rate = abs(Fraction(worth.sum()) / Fraction(payments["amount"].sum() or 1))
    cash = None if amount is None else converted(_checked(payments, amount), rate, currency)
    shared = shared_out(stacked([items, restated]), owed, cash)
    paying = shared.drop_nulls("own")
    if amount is None:
        parts = [
            converted(own, Fraction(part) / Fraction(whole), paid_in)
            for own, part, whole in paying["own", "part", "amount"].rows()
        ]
    else:
        sizes = _in_turn([abs(own) for own in paying["own"]], abs(amount))
        parts = [size.copy_sign(paying["own"][0]) for size in sizes]
    paying = paying.with_columns(amount="own", currency=pl.lit(paid_in), part=pl.Series(parts))
    return (
        stacked([shared.filter(side=owed), paying])
        .drop("own")
        .with_columns(left=pl.col("amount") - pl.col("part"))
    )


def _refuse_unless_allocable(rows: pl.DataFrame) -> None:
    refuse_any(rows.filter(pl.col("amount").fill_null(0) == 0), "has no amount to allocate")
    if rows["currency"].n_unique() > 1:
        raise DecisionError("These rows are in different currencies, so one cannot be allocated to another.")
    if rows["side"].n_unique() == 1 and (rows["amount"] > 0).n_unique() == 1:
        raise DecisionError("Choose a payment or a credit note, and what it goes to.")


def _checked(rows: pl.DataFrame, typed: Decimal) -> Decimal:
    """The size of an amount that was typed for the rows. One that is negative may be typed either way."""
    has, currency = Decimal(rows["amount"].sum()), rows["currency"][0]
    if not typed.is_finite() or not typed or (typed < 0 < has):
        raise DecisionError(f"{named(rows)} cannot be allocated {typed:f}. Give an amount above zero.")
    if _decimals(typed) > max(minor_digits(currency), scale_of([rows["amount"]])):
        raise DecisionError(f"{named(rows)} cannot be allocated {typed:f}, which has too many decimals.")
    if abs(typed) > abs(has):
        there, wanted = (money(abs(each), currency) for each in (has, typed))
        raise DecisionError(f"{named(rows)} has {there} open, which is less than {wanted}.")
    return abs(typed)


def _parts_of_items(items: pl.DataFrame, sign: int, cash: Decimal) -> list[Decimal]:
    """In the direction of the payments, so that a credit note's is negative."""
    owed = [each * sign for each in items["amount"]]
    typed = [
        ZERO if part is None else _checked(items[at], Decimal(part)).copy_sign(owed[at])
        for at, part in enumerate(items["part"])
    ]
    debts = [max(each, ZERO) * (not own) for each, own in zip(owed, typed, strict=True)]
    credits = [max(-each, ZERO) * (not own) for each, own in zip(owed, typed, strict=True)]
    credited = _in_turn(credits, sum(debts, ZERO) + sum(typed, ZERO))
    paid = _in_turn(debts, cash + sum(credited, ZERO) - sum(typed, ZERO))
    return [own + debt - credit for own, debt, credit in zip(typed, paid, credited, strict=True)]


def _in_turn(amounts: Sequence[Decimal], total: Decimal) -> list[Decimal]:
    taken = []
    for each in amounts:
        taken.append(min(each, max(total, ZERO)))
        total -= taken[-1]
    return taken


def _refuse_unless_paid(
    items: pl.DataFrame, payments: pl.DataFrame, paid: Decimal, cash: Decimal, amount: Decimal | None
) -> None:
    currency = items["currency"][0]
    if paid > cash:
        raise DecisionError(
            f"{named(payments)} is {money(paid - cash, currency)} short of the amounts given."
        )
    if paid <= 0:
        raise DecisionError(f"{named(items)} has nothing owing that this could go to.")
    if amount is not None and paid < cash:
        raise DecisionError(
            f"{named(items)} can take {money(paid, currency)}, which is less than {money(cash, currency)}."
        )


def _decimals(amount: Decimal) -> int:
    return len(f"{amount:f}".partition(".")[2].rstrip("0"))


def with_parts(
    result: Result, queue: Queue, kind: Kind, rows: pl.DataFrame, picks: pl.DataFrame
) -> pl.DataFrame:
    """The rows of a `match`, `confirm` or `unmatch`, with a `part` wherever it is not about whole rows."""
    if kind == "unmatch":
        return _unmatching(result, queue, rows, picks)
    stages = rows.drop_nulls(ALLOCATED)["stage"].unique() if kind == "confirm" else ()
    suggested = stacked(
        [rows.select(*ROW, part="amount").clear(), *(_suggested(result, each) for each in stages)]
    )
    rows = rows.join(suggested, on=ROW, how="left", maintain_order="left")
    in_part = (pl.col(ALLOCATED).fill_null(0) != 0).any().over("group")
    gap = pl.when(side="b").then("part").otherwise(-pl.col("part")).sum().over("group")
    return rows.with_columns(
        part=pl.coalesce("part", pl.when(in_part).then("amount")),
        difference=pl.when(pl.col("part").is_null()).then("difference").otherwise(gap),
    )


def _suggested(result: Result, stage: str) -> pl.DataFrame:
    ends = _ends(_lines_where(result, stage, pl.col("suggested")), stage)
    return ends.group_by(ROW).agg(pl.col("part").sum())


def _lines_where(result: Result, stage: str, which: pl.Expr) -> pl.DataFrame:
    blocks = map(with_allocation_columns, result.outcome_blocks(stage))
    return pl.concat(allocation_lines(outcomes, "side", "row").filter(which) for outcomes in blocks)


def _ends(lines: pl.DataFrame, stage: str) -> pl.DataFrame:
    """Both rows of each line, which is their `group`."""
    lines, side = (
        lines.with_row_index("group").with_columns(stage=pl.lit(stage)),
        pl.col("side").cast(pl.String),
    )
    about = ("group", "stage", pl.col("tier").alias("made_by"))
    return pl.concat(
        [
            lines.select(*about, side, "row", part="settled"),
            lines.select(*about, side.replace({"a": "b", "b": "a"}), row="partner", part="paid").drop_nulls(
                "row"
            ),
        ]
    )


def _unmatching(result: Result, queue: Queue, rows: pl.DataFrame, picks: pl.DataFrame) -> pl.DataFrame:
    """`rows` are whole matches. Of one that allocations made, only the picked rows' own lines are undone."""
    by_lines = (pl.col(ALLOCATED).fill_null(0) != 0) & (pl.col(ALLOCATED) == pl.col("amount"))
    refuse_any(queue.rows_like(rows, ROW).filter(pl.col(ALLOCATED) != 0), _BY_HAND)
    picked = rows.filter(by_lines).join(picks, on=ROW, how="semi")
    if picked.is_empty():
        return rows
    lines = (_unallocated(result, queue, own) for own in picked.partition_by("stage"))
    whole = rows.filter(~by_lines).sort("group").with_columns(group=-1 - pl.col("group").cast(pl.Int64))
    rows = stacked([whole, *lines])
    return rows.with_columns(group=pl.struct("stage", "group").rle_id())


def _unallocated(result: Result, queue: Queue, picks: pl.DataFrame) -> pl.DataFrame:
    """The two rows of each line that a picked row of one stage has, with the part that each gets back."""
    stage = picks["stage"][0]
    near = pl.any_horizontal(pl.col("row", "partner").is_in(picks["row"].implode()))
    ends = _ends(_lines_where(result, stage, ~pl.col("suggested") & near), stage)
    ends = ends.join(ends.join(picks, on=ROW, how="semi"), on="group", how="semi").sort("group")
    refuse_any(
        undecided(queue.rows_like(ends, ROW)).drop_nulls("decision"),
        "has been decided on since the run. Revise the run first",
    )
    rows = described_where(result, stage, among(ends), queue.run.day).join(
        ends, on=ROW, maintain_order="right"
    )
    refuse_any(rows.filter(made_by=BY_HAND), _BY_HAND)
    return rows.drop("made_by").with_columns(-pl.col("part"))
