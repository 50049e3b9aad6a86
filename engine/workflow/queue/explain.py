"""Why a stored run's rows are open, one by one and by cause."""

from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from engine.explain.absences import RowsOfCause
from engine.explain.causes import Causes, causes_over, groups_of
from engine.explain.leftovers import Leftovers
from engine.explain.why_not import CANDIDATES, WhyNot, why_not
from engine.model.decision import FORBIDS, PINS
from engine.model.frames.join_keys import ROW
from engine.model.frames.outcome import SideName
from engine.pipeline.manifest import Pairing
from engine.store.tables import RunRecord
from engine.workflow.access import Caller, reading
from engine.workflow.history.listed import ListedDecision
from engine.workflow.history.parts import any_viewer, stored_pairings
from engine.workflow.history.runs import load_result
from engine.workflow.history.series import in_force, run_record, series_of
from engine.workflow.queue.finding import Search, found_rows
from engine.workflow.queue.load import history_of, load_queue
from engine.workflow.queue.marks import holding, lapses_from, marks_of, pairings_from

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
    """The causes of the rows that are still open."""
    viewer, run_id, decided = as_decided(caller, run_id)
    return causes_over(_groups(viewer, run_id, decided), load_queue(caller, run_id).rows.filter(state="open"))


def as_decided(caller: Caller, run_id: str) -> tuple[Caller, str, tuple[int, ...]]:
    """What is worked out from a run is cached by these: store and tenant, run, and pairing decisions."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        pairing = _pairing(in_force(history_of(series_of(tx, run), run)), run)
        return any_viewer(caller), run.id, tuple(each.number for each in pairing)


def _pairing(decisions: Sequence[ListedDecision], run: RunRecord) -> list[ListedDecision]:
    return [each for each in decisions if each.day == run.day and each.kind in (*PINS, *FORBIDS)]


def pairings_of(caller: Caller, run_id: str) -> tuple[Pairing, ...]:
    """The pairing decisions that the run took over from the one before, and its own as they stand now."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        history, stored = history_of(series_of(tx, run), run), tuple(stored_pairings(tx, run))
        then = [each for each in _pairing(history, run) if each.number in run.decisions]
        taken_in, standing = (
            pairings_from(holding(marks_of(tx, decisions), lapses_from(run.lapses)))
            for decisions in (then, _pairing(in_force(history), run))
        )
    if standing == taken_in:
        return stored
    own = set(taken_in)
    return (*(each for each in stored if each.kind != "pin" and each not in own), *standing)


@lru_cache(CACHED_EXPLANATIONS)
def _leftovers(caller: Caller, run_id: str, _decided: tuple[int, ...]) -> Leftovers:
    rows = load_queue(caller, run_id).rows.filter(pl.col("state") != "matched")
    return Leftovers(load_result(caller, run_id), rows, pairings_of(caller, run_id))


@lru_cache(CACHED_EXPLANATIONS)
def _groups(caller: Caller, run_id: str, decided: tuple[int, ...]) -> list[RowsOfCause]:
    return groups_of(_leftovers(caller, run_id, decided))
