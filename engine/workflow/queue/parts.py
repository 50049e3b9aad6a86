"""A queue's rows a part at a time, so that work on it takes memory only for what it shows or decides on.

A run stores its open rows in blocks of whole items, in the order of their numbers. Each block makes one
part, together with what has been decided about its items. A run that was made in memory has one block.
"""

import hashlib
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import polars as pl

from engine.accounting.items import added_up, in_queue_order, items_of
from engine.caching import Answers
from engine.model.frames.columns import optional, stacked
from engine.model.frames.evidence import PROBABILITY
from engine.store.tables import RunRecord
from engine.workflow.access import Caller
from engine.workflow.history.parts import OPEN_ROWS, block_count, in_row_order, stored_block, stored_open_rows
from engine.workflow.queue.overlay import with_no_decision

T = TypeVar("T")

_ITEM = pl.col("item")


class QueuePart:
    """Whole items, in memory. `is_scored` is whether any item of the whole queue has a probability."""

    def __init__(self, rows: pl.DataFrame, is_scored: bool | None = None) -> None:
        self.rows = rows
        self.is_scored = bool(rows[PROBABILITY].count()) if is_scored is None else is_scored

    @cached_property
    def items(self) -> pl.DataFrame:
        return in_queue_order(items_of(self.rows), self.is_scored)

    @property
    def totals(self) -> pl.DataFrame:
        """The items, of which any that stand alike may be added up."""
        return self.items

    def part(self, number: int) -> "QueuePart":
        return self

    def parts(self) -> Iterator["QueuePart"]:
        """In the order of their items' numbers."""
        yield self

    def each_part(self, task: Callable[..., T], *arguments: Hashable) -> list[T]:
        """The task's answer for each part. It may be kept until the part is next decided on, so is small."""
        return [task(self, *arguments)]

    def rows_about(self, which: pl.Expr) -> pl.DataFrame:
        """At least the items that have been decided on, and those with a stored row that meets `which`."""
        return self.rows


@dataclass(frozen=True, eq=False)
class OpenRows:
    """A run's open rows as stored. They stay in memory only if they are one block, or wanted whole."""

    caller: Caller
    run: RunRecord

    @cached_property
    def count(self) -> int:
        return block_count(self.run, OPEN_ROWS)

    @cached_property
    def whole(self) -> QueuePart:
        return QueuePart(with_no_decision(stored_open_rows(self.caller, self.run)))

    @cached_property
    def answers(self) -> list[Answers]:
        return [Answers() for _ in range(self.count)]

    @cached_property
    def first_items(self) -> list[int]:
        return [0, *(self.block(n, ["item"]).select(_ITEM.min()).item() for n in range(1, self.count))]

    def block(self, number: int, only: Collection[str] | None = None) -> pl.DataFrame:
        if self.count == 1:
            return stored_open_rows(self.caller, self.run)
        return stored_block(self.caller, self.run, OPEN_ROWS, number, only)

    def blocks(self) -> Iterator[pl.DataFrame]:
        return map(self.block, range(self.count))

    def columns(self, *names: str) -> Iterator[pl.DataFrame]:
        """Of each block. One that an earlier version did not store is blank."""
        for block in (self.block(number, ["item", *names]) for number in range(self.count)):
            yield block.select(optional(block, name) for name in dict.fromkeys(["item", *names]))

    def items_with(self, which: pl.Expr) -> pl.DataFrame:
        """The items that have such a row. Of a block with none, only the columns of `which` are read."""
        found = []
        for number, columns in enumerate(self.columns(*which.meta.root_names())):
            if len(items := columns.filter(which)["item"]) or not number:
                found.append(self.block(number).filter(_ITEM.is_in(items.implode())))
        return in_row_order(self.run, found)


class StoredQueue(QueuePart):
    """A run's open rows, with `decided` rows in place of the `touched` items."""

    def __init__(self, stored: OpenRows, touched: pl.Series, decided: pl.DataFrame) -> None:
        self._stored, self._touched, self._decided = stored, touched, decided
        self._is_untouched = ~_ITEM.is_in(touched.implode())

    @cached_property
    def is_scored(self) -> bool:  # type: ignore[override]
        untouched = (each.filter(self._is_untouched) for each in self._stored.columns(PROBABILITY))
        return bool(self._decided[PROBABILITY].count()) or any(
            each[PROBABILITY].count() for each in untouched
        )

    @cached_property
    def rows(self) -> pl.DataFrame:  # type: ignore[override]
        return stacked([self._stored.whole.rows.filter(self._is_untouched), self._decided])

    @cached_property
    def items(self) -> pl.DataFrame:
        """A click should cost what has been decided, so only those items are worked out again."""
        both = self._stored.whole.items.filter(self._is_untouched), items_of(self._decided)
        return in_queue_order(pl.concat(both, how="vertical_relaxed"), self.is_scored)

    @cached_property
    def totals(self) -> pl.DataFrame:
        return self.items if self._stored.count == 1 else stacked(self.each_part(_added_up))

    def part(self, number: int) -> QueuePart:
        if self._stored.count == 1:
            return self
        rows = with_no_decision(self._stored.block(number).filter(self._is_untouched))
        return QueuePart(stacked([rows, self._decided.filter(self._is_in(number))]), self.is_scored)

    def parts(self) -> Iterator[QueuePart]:
        return map(self.part, range(self._stored.count))

    def each_part(self, task: Callable[..., T], *arguments: Hashable) -> list[T]:
        def answer(number: int, kept: Answers) -> Any:
            key = task, arguments, self._editions[number], self.is_scored
            return kept.get(key, lambda: task(self.part(number), *arguments))

        if self._stored.count == 1:
            return [task(self, *arguments)]
        return [answer(*each) for each in enumerate(self._stored.answers)]

    def rows_about(self, which: pl.Expr) -> pl.DataFrame:
        rows = self._stored.items_with(which).filter(self._is_untouched)
        return stacked([with_no_decision(rows), self._decided]) if rows.height else self._decided

    def _is_in(self, number: int) -> pl.Expr:
        first, *later = self._stored.first_items[number : number + 2]
        return _ITEM.is_between(first, later[0], "left") if later else first <= _ITEM

    @cached_property
    def _editions(self) -> list[bytes]:
        """For each part, a hash of all that decisions have changed in it."""
        changes = self._touched.to_frame(), self._decided
        own = (self._is_in(number) for number in range(self._stored.count))
        texts = ("".join(each.filter(is_in).write_json() for each in changes) for is_in in own)
        return [hashlib.sha256(text.encode()).digest() for text in texts]


def _added_up(part: QueuePart) -> pl.DataFrame:
    return added_up(part.items)
