"""The sheets of a stored run and of its queue. Each lasts as long as what it is made from."""

import polars as pl

from engine.accounting.aging import OPEN
from engine.accounting.parties import PARTY
from engine.caching import cached_with_first
from engine.explore.filters import passing
from engine.explore.sheet import RowSheet
from engine.explore.sheets import sheet_of_open_rows, sheet_of_run, sheet_of_side
from engine.explore.source_columns import SourceCells, parties
from engine.explore.view import ExplorerView
from engine.model.frames.outcome import SideName
from engine.pipeline.result import Result
from engine.render.text.wording import Wording
from engine.workflow.history.runs import load_result
from engine.workflow.queue.worklist import Worklist, pairable_rows

Labels = tuple[tuple[str, str], ...]

_OF_THE_ITEM = ["standing", "cause", "aging", "age_days", "owner"]


def run_sheet(result: Result, words: Wording) -> RowSheet:
    return _run_sheet(result, tuple(words.labels.items()))


def open_sheet(worklist: Worklist, words: Wording) -> RowSheet:
    """The open rows, item by item in the queue's order."""
    return _open_sheet(worklist, tuple(words.labels.items()))


def side_sheet(worklist: Worklist, words: Wording, stage: str, side: SideName) -> RowSheet:
    """The rows of one side that could still be matched by hand."""
    return _side_sheet(worklist, tuple(words.labels.items()), stage, side)


@cached_with_first
def _run_sheet(result: Result, labels: Labels) -> RowSheet:
    return sheet_of_run(result, Wording(result.rule_set, dict(labels)))


@cached_with_first
def _open_sheet(worklist: Worklist, labels: Labels) -> RowSheet:
    result, items = _result(worklist), worklist.items.lazy().filter(OPEN).select("item", *_OF_THE_ITEM)
    rows = worklist.queue.rows.lazy().drop(_OF_THE_ITEM, strict=False)
    lines = items.join(rows, on="item", maintain_order="left_right").collect()
    titles = {key: cause.title for key, cause in worklist.causes.items()}
    return sheet_of_open_rows(result, Wording(result.rule_set, dict(labels)), lines, titles)


@cached_with_first
def _side_sheet(worklist: Worklist, labels: Labels, stage: str, side: SideName) -> RowSheet:
    result = _result(worklist)
    words, source = Wording(result.rule_set, dict(labels)), result.rule_set.stage(stage).side(side).source
    return sheet_of_side(result, words, pairable_rows(worklist, stage, side), source)


def _result(worklist: Worklist) -> Result:
    return load_result(worklist.viewer, worklist.queue.run.id)


def open_rows_shown(worklist: Worklist, sheet: RowSheet, view: ExplorerView) -> pl.DataFrame:
    """The queue's rows that the view shows and that are still open, to decide on."""
    return open_rows_at(worklist, sheet, passing(sheet, view))


def open_rows_at(worklist: Worklist, sheet: RowSheet, places: pl.Series | None) -> pl.DataFrame:
    """A sheet of the queue's own rows tells a row's stages apart. One of the whole run has each row once."""
    if "item" in sheet.lines.columns:
        return sheet.lines if places is None else sheet.lines[places]
    is_left = sheet.lines["stage"].is_not_null()
    left = is_left.arg_true() if places is None else places.filter(is_left.gather(places))
    shown = sheet.lines.select("source", "row")[left]
    return worklist.queue.rows.filter(OPEN).join(shown, on=shown.columns, how="semi", maintain_order="left")


@cached_with_first
def items_with_party(worklist: Worklist) -> pl.DataFrame:
    """`worklist.items`, each with the first `party` that any of its rows names.

    One that is cut from a large run does without the files' own columns.
    """
    result, rows = _result(worklist), worklist.queue.rows
    party = (
        rows[PARTY] if worklist.is_cut else parties(SourceCells(result.rule_set, result.source_rows, rows))
    )
    named = rows.select("item", party=party).drop_nulls()
    return worklist.items.join(
        named.unique("item", keep="first"), on="item", how="left", maintain_order="left"
    )
