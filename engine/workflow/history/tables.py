"""A stored run's bridges and tables. In a CSV file, card numbers are masked."""

from pathlib import Path

import polars as pl

from engine.accounting.bridge import Bar, Bridge, bar_rows, bridges
from engine.caching import cached_with_first
from engine.pipeline.result import Result
from engine.pipeline.tables import outcomes
from engine.render.exports import csv_bytes, write_outputs
from engine.render.masking import masked
from engine.workflow.access import Caller
from engine.workflow.history.large import opened_result

run_bridges = cached_with_first(bridges)
exceptions_table = cached_with_first(outcomes.exceptions_table)  # The API gives it a page at a time.


def write_run(
    caller: Caller, run_id: str, folder: Path, detail: str = "all", table_format: str = "csv"
) -> None:
    """Writes the run's summary and tables, as `Outputs` does for a new one."""
    with opened_result(caller, run_id) as result:
        write_outputs(result, folder, detail, table_format)


def exceptions_csv(result: Result) -> bytes:
    return csv_bytes(masked(exceptions_table(result)))


def rows_csv(result: Result) -> bytes:
    return csv_bytes(masked(outcomes.rows_table(result)))


def rows_of_bar(result: Result, bridge: Bridge, key: str) -> tuple[Bar, pl.DataFrame] | None:
    """The bridge's bar of that key, if it has one, and the rows that add up to it."""
    return next(((bar, bar_rows(result, bridge, bar)) for bar in bridge.bars if bar.key == key), None)
