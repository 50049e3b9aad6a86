"""What a run found. Everything here is derived from the few things that the store keeps."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from engine.pipeline.flow import Flow
from engine.rules.calendar import Calendar
from engine.rules.document import Document
from engine.rules.ruleset import RuleSet
from engine.rules.tier import SideName

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`outcomes` has, for each stage, one line for each of its rows, side A first."""

    rule_set: RuleSet
    calendar: Calendar
    source_rows: Mapping[str, pl.DataFrame]
    outcomes: Mapping[str, pl.DataFrame]
    findings: pl.DataFrame
    summary: Document

    def __repr__(self) -> str:
        return f"<Result of {self.rule_set.name!r}: {self.summary.get('status')}>"

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.rule_set, self.source_rows, self.outcomes)

    def side_rows(self, stage: str, side: SideName) -> pl.DataFrame:
        """The side's rows with their carried fields, aligned with its outcomes."""
        return self.flow.side_rows(stage, side)

    def source_blocks(self, source: str, task: Callable[[pl.DataFrame], T]) -> Iterator[T]:
        """What the task makes of all a source's rows, a block at a time. Here that is one, made at once."""
        return iter([task(self.source_rows[source])])

    def side_blocks(
        self, stage: str, side: SideName, task: Callable[[pl.DataFrame, pl.DataFrame], T]
    ) -> Iterator[T]:
        """The same for a side's rows and their outcomes."""
        return iter([task(self.side_rows(stage, side), self.flow.side_outcomes(stage, side))])

    def in_whole(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Lines with a `source` and a `row`, numbered as the whole run numbers them."""
        return lines

    @cached_property
    def open_rows(self) -> pl.DataFrame:
        """What is left for a person across all stages. See `engine.pipeline.items`."""
        from engine.pipeline.items import open_rows

        return open_rows(self.flow, self.calendar)

    @cached_property
    def rows(self) -> "pd.DataFrame":
        """One line for each row of each stage."""
        from engine.pipeline.tables import rows_table

        return rows_table(self).to_pandas(use_pyarrow_extension_array=True)

    @cached_property
    def exceptions(self) -> "pd.DataFrame":
        """One line for each exception, with its reason as a sentence."""
        from engine.pipeline.tables import exceptions_table

        return exceptions_table(self).to_pandas(use_pyarrow_extension_array=True)
