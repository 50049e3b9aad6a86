"""What a run found. Everything here is derived from the few things that the store keeps."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self, TypeVar

import polars as pl

from engine.model.frames.columns import TURN
from engine.model.frames.outcome import REASONS, SIDES, STATUSES, SideName
from engine.model.summary import Summary
from engine.pipeline.flow import Flow
from engine.pipeline.items import open_rows
from engine.rules.calendar import Calendar
from engine.rules.rates import NO_RATES, ExchangeRates
from engine.rules.ruleset import RuleSet

T = TypeVar("T")


def typed_open_rows(stored: pl.DataFrame) -> pl.DataFrame:
    """A stored run's open rows, as `Result.open_rows` has them."""
    names = {"side": SIDES, "status": STATUSES, "reason": REASONS}
    return stored.cast({column: pl.Enum(each) for column, each in names.items()})


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`outcomes` has, for each stage, one line for each of its rows, side A first.

    A large run is held in blocks, and offers its rows only through the methods that take a task.
    """

    rule_set: RuleSet
    calendar: Calendar
    source_rows: Mapping[str, pl.DataFrame]
    outcomes: Mapping[str, pl.DataFrame]
    findings: pl.DataFrame
    summary: Summary
    rates: ExchangeRates = field(default=NO_RATES, kw_only=True)
    part: int | None = field(default=None, kw_only=True)  # its number from 0, if it is one part of a run
    is_in_blocks: ClassVar[bool] = False

    def __repr__(self) -> str:
        return f"<Result of {self.rule_set.name!r}: {self.summary.status}>"

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.rule_set, self.source_rows, self.outcomes, rates=self.rates)

    def side_rows(self, stage: str, side: SideName) -> pl.DataFrame:
        """The side's rows with their carried fields, aligned with its outcomes."""
        return self.flow.side_rows(stage, side)

    def locations(self, stage: str) -> pl.Series:
        """The location of each outcome of the stage."""
        return pl.concat(self.flow.locations(stage, side) for side in SIDES)

    def source_blocks(self, source: str, task: Callable[[pl.DataFrame], T]) -> Iterator[T]:
        """What the task makes of all a source's rows, a block at a time. Here that is one, made at once."""
        return iter([task(self.source_rows[source])])

    def side_blocks(
        self, stage: str, side: SideName, task: Callable[[pl.DataFrame, pl.DataFrame], T]
    ) -> Iterator[T]:
        """The same for a side's rows and their outcomes."""
        return iter([task(self.side_rows(stage, side), self.flow.side_outcomes(stage, side))])

    def outcome_blocks(self, stage: str) -> Iterator[pl.DataFrame]:
        return iter([self.outcomes[stage]])

    def finding_blocks(self) -> Iterator[pl.DataFrame]:
        return iter([self.findings])

    def each_block(self, task: Callable[["Result"], T]) -> list[T]:
        """What the task makes of each block as a result of its own. A row's partners may be in another."""
        return [task(self)]

    def each_part(self, task: Callable[["Result"], T], matched: bool = False) -> list[T]:
        """The same for parts that have whole items and, with `matched`, every other row and whole matches."""
        return [task(self)]

    def in_order(
        self, task: Callable[["Result"], Iterable[pl.DataFrame]], matched: bool = False
    ) -> Iterator[pl.DataFrame]:
        """One table, in blocks, of the lines that the task gives for each part in their `TURN`."""
        return (lines.drop(TURN) for lines in task(self))

    @property
    def keyed(self) -> "Result":
        """For tasks that need the lasting keys of rows, or the numbers of items, to be the whole run's."""
        return self

    def place(self, stage: str, own: pl.Expr) -> pl.Expr:
        """Where one of these outcomes stands among all those of the stage."""
        return own

    def in_whole(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Lines with a `source`, with their `row`, and any `match`, as the whole run numbers them."""
        return lines

    def in_part(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Of lines that name the whole run's rows by `source` and `row`, those about these rows."""
        return lines

    @cached_property
    def open_rows(self) -> pl.DataFrame:
        """What is left for a person across all stages."""
        return open_rows(self.flow, self.calendar)

    def with_summary(self, summary: Summary) -> Self:
        """A copy that keeps whatever has been worked out."""
        result = copy(self)
        vars(result).update(summary=summary)
        return result

    def with_outcomes(self, outcomes: Callable[[str], Iterable[pl.DataFrame]]) -> Self:
        """The same rows with other outcomes, which come by stage in blocks."""
        return replace(self, outcomes={stage: pl.concat(outcomes(stage)) for stage in self.outcomes})

    @property
    def file_names(self) -> list[str]:
        return [file.name for file in self.summary.files]

    def with_warnings(self, *warnings: str) -> Self:
        return self.with_summary(replace(self.summary, warnings=(*self.summary.warnings, *warnings)))
