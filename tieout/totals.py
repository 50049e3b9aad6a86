"""A run's counts and totals, which need neither its store nor the caller's frames."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic

import polars as pl

from engine.render import row_lines, sections
from engine.render.text.wording import Wording
from engine.workflow import history, runs
from tieout.frames import Frame, handed_back, or_empty

if TYPE_CHECKING:
    import pandas as pd


class Totals(Generic[Frame]):
    """What a run comes to. An amount in a frame is a float, and the exact figures are in `summary`."""

    def __init__(self, result: "history.Result", words: Wording, as_polars: bool = False) -> None:
        self._result, self._words, self._as_polars = result, words, as_polars

    @property
    def day(self) -> date | None:
        """The date that the run is for."""
        return self._result.summary.as_of

    @property
    def stages(self) -> list[str]:
        """The names of the stages, in their order."""
        return [stage.name for stage in self._result.rule_set.stages]

    @property
    def warnings(self) -> list[str]:
        """Gates that failed, row checks that were broken, and other warnings."""
        return sections.warnings(self._result.summary)

    @property
    def summary(self) -> dict[str, Any]:
        """The same as summary.json."""
        return self._tables.summary

    @property
    def rows(self) -> "pd.DataFrame":
        """The same as rows.csv, in pandas and with amounts as decimals."""
        return self._tables.rows

    @property
    def exceptions(self) -> "pd.DataFrame":
        """The same as exceptions.csv, in pandas and with amounts as decimals."""
        return self._tables.exceptions

    @property
    def allocations(self) -> Frame:
        """What paid what, where a stage allocates: the same as allocations.csv."""
        return self._frame(row_lines.allocations(self._result))

    @property
    def weights(self) -> Frame:
        """What a scored tier saw in each of its matches and suggestions, and the points that it gave."""
        return self._frame(self._telling(row_lines.weight_lines(self._result)))

    @property
    def by_stage(self) -> Frame:
        """Rows and money by status, for each side of each stage."""
        return self._frame(sections.by_stage(self._result, self._words))

    @property
    def by_tier(self) -> Frame:
        """What each tier matched or suggested."""
        return self._frame(sections.by_tier(self._result, self._words))

    @property
    def by_reason(self) -> Frame:
        """The exceptions' rows and discrepancy. A fault that shows in several stages counts once."""
        table = sections.by_reason(self._result, self._words)
        return self._frame(or_empty(table, ("stage", "reason", "currency"), ("rows", "at_stake")))

    @property
    def gates(self) -> Frame:
        """Each gate's limit, and what was found."""
        return self._frame(sections.gates(self._result, self._words))

    @property
    def files(self) -> Frame:
        """Each input's rows, total and hash."""
        return self._frame(sections.files(self._result, self._words))

    @cached_property
    def _tables(self) -> "runs.RunTables":
        return runs.RunTables(self._result)

    def _frame(self, table: pl.DataFrame) -> Frame:
        frame: Frame = handed_back(table, self._as_polars)
        return frame

    def _telling(self, lines: pl.DataFrame, needless: Sequence[str] = ()) -> pl.DataFrame:
        """Without the columns that would say the same on every line of this run."""
        stages = self._result.summary.stages
        currencies = {code for stage in stages for code in stage.totals}
        alike = [name for name, count in (("stage", len(stages)), ("currency", len(currencies))) if count < 2]
        return lines.drop(*alike, *needless, strict=False)
