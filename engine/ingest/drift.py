"""A running balance against the rows. Where it nearly always follows them, a break shows a missing row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import polars as pl

from engine.ingest.reading import LINE


@dataclass(frozen=True)
class Drift:
    """Some rows taken in one direction. The offset is their balance less the sum of their amounts so far."""

    total: Decimal
    balances: int
    breaks: int
    offsets: tuple[tuple[int, Decimal], ...]  # by line: the first, and the first that differs from it
    last_offset: Decimal | None


def drifts_of(rows: pl.DataFrame, amount: str) -> tuple[Drift, Drift]:
    """With the oldest row first, and with the newest."""
    frame = rows.select(LINE, "balance", amount=pl.col(amount).fill_null(0))
    return _drift(frame), _drift(frame.reverse())


def _drift(frame: pl.DataFrame) -> Drift:
    offsets = frame.select(LINE, offset=pl.col("balance") - pl.col("amount").cum_sum()).drop_nulls()
    changes = offsets.filter(pl.col("offset").ne_missing(pl.col("offset").shift()))
    last = next(iter(offsets["offset"].tail(1)), None)
    return Drift(
        Decimal(frame["amount"].sum()),
        offsets.height,
        max(changes.height - 1, 0),
        tuple(changes.head(2).rows()),
        last,
    )


def balance_breaks(file: str, parts: Sequence[tuple[Drift, Drift]]) -> Iterator[str]:
    for drifts in ([forwards for forwards, _ in parts], [backwards for _, backwards in reversed(parts)]):
        count, first = _breaks(drifts)
        if 2 * count <= sum(drift.balances for drift in drifts) - 1:
            if first:
                yield (
                    f"{file}: the running balance does not follow the rows in {count:,} place(s). "
                    f"On line {first[0]} it is off by {first[1]}, so a row may be missing."
                )
            return


def _breaks(drifts: Sequence[Drift]) -> tuple[int, tuple[int, Decimal] | None]:
    count, first, before, previous = 0, None, Decimal(0), None
    for drift in drifts:
        for at, (line, offset) in enumerate(drift.offsets):
            if previous is not None and offset - before != previous:
                count, first = count + (at == 0), first or (line, offset - before - previous)
            previous = offset - before
        previous = previous if drift.last_offset is None else drift.last_offset - before
        count, before = count + drift.breaks, before + drift.total
    return count, first
