"""Why a stored run's rows are open, one by one and by cause."""

from dataclasses import replace
from functools import lru_cache

import polars as pl

from engine.insight.causes import Causes, causes_of
from engine.insight.leftovers import Leftovers
from engine.insight.why_not import CANDIDATES, WhyNot, why_not
from engine.pipeline.manifest import Pairing
from engine.rules.tier import SideName
from engine.workflow.access import Caller, reading
from engine.workflow.finding import Search, found_rows
from engine.workflow.marks import ROW, holding, lapses_from, marks_of, pairings_from
from engine.workflow.parts import any_viewer
from engine.workflow.queue import history_of, load_queue
from engine.workflow.runs import load_result
from engine.workflow.series import run_record, series_of

CACHED_EXPLANATIONS = 4


def why_not_row(
    caller: Caller, run_id: str, stage: str, side: SideName, row: int, limit: int = CANDIDATES
) -> WhyNot:
    """`stage`, `side` and `row` are as the queue's rows have them."""
    return why_not(_leftovers(*as_decided(caller, run_id)), stage, side, row, limit)


def why_not_named(
    caller: Caller, run_id: str, name: str, stage: str | None = None, limit: int = CANDIDATES
) -> dict[str, WhyNot]:
    """For a row named `source=id` or `source:line`, by each stage in which it is open."""
    queue, rows = found_rows(caller, run_id, "comment", Search(rows=[name], stage=stage))
    return {
        at: why_not_row(caller, queue.run.id, at, side, row, limit)
        for at, side, row in rows.select(ROW).rows()
    }


def run_causes(caller: Caller, run_id: str) -> Causes:
    """Of the rows that nobody has settled."""
    return _causes(*as_decided(caller, run_id))


def as_decided(caller: Caller, run_id: str) -> tuple[Caller, str, int]:
    """What anything worked out from a run is cached by: the store and tenant, the run, its last decision."""
    with reading(caller) as books:
        run = run_record(books, run_id)
        history = history_of(series_of(books, run), run)
        return any_viewer(caller), run.id, history[-1].number if history else 0


def pairings_of(caller: Caller, run_id: str) -> tuple[Pairing, ...]:
    """Those that the run took in, and those made since."""
    with reading(caller) as books:
        run = run_record(books, run_id)
        series = series_of(books, run)
        shaping = replace(series, history=history_of(series, run)).shaping(run.day, run.carry_forward)
        return pairings_from(holding(marks_of(books, shaping), lapses_from(run.lapses)))


@lru_cache(CACHED_EXPLANATIONS)
def _leftovers(caller: Caller, run_id: str, _decided: int) -> Leftovers:
    rows = load_queue(caller, run_id).rows.filter(pl.col("state") != "matched")
    return Leftovers(load_result(caller, run_id), rows, pairings_of(caller, run_id))


@lru_cache(CACHED_EXPLANATIONS)
def _causes(caller: Caller, run_id: str, decided: int) -> Causes:
    leftovers = _leftovers(caller, run_id, decided)
    return causes_of(replace(leftovers, rows=leftovers.rows.filter(state="open")))
