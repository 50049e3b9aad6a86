"""A stage's board: its rows as they arrive, with what people have decided about them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from engine.match.arrays import Ints
from engine.match.board import Board
from engine.pipeline.columns import DUPLICATE, OVERLAP, ROW, SET_ASIDE, optional
from engine.pipeline.flow import PROVISIONAL, Flow
from engine.pipeline.keys import row_keys
from engine.pipeline.manifest import Pairing
from engine.rules.calendar import Calendar
from engine.rules.ruleset import Stage
from engine.rules.tier import SIDES


def board_for(flow: Flow, stage: Stage, calendar: Calendar, pairings: Iterable[Pairing] = ()) -> Board:
    a, b = (flow.side_rows(stage.name, side) for side in SIDES)
    marks = ((OVERLAP, SET_ASIDE), (PROVISIONAL, True), (DUPLICATE, True))
    set_aside, provisional, old_duplicates = (_where(a, b, *mark) for mark in marks)
    board = Board(stage, a, b, calendar, set_aside, provisional, old_duplicates)
    if not (pairings := [pairing for pairing in pairings if pairing.stage == stage.name]):
        return board
    in_a, in_b = (_positions(flow, board, index, pairings) for index in range(len(SIDES)))
    pins = ([*map(in_a.get, p.a), *map(in_b.get, p.b)] for p in reversed(pairings) if p.kind == "pin")
    forbidden = (
        (in_a[key_a], in_b[key_b])
        for pairing in pairings
        if pairing.kind == "forbid"
        for key_a in pairing.a
        for key_b in pairing.b
        if key_a in in_a and key_b in in_b
    )
    offsets = (pair for p in pairings if p.kind == "forbid" for pair in _within_a_side(p, in_a, in_b))
    return replace(board, pins=tuple(_standing(board, pins)), forbidden=(*forbidden, *offsets))


def _where(a: pl.DataFrame, b: pl.DataFrame, column: str, value: str | bool) -> Ints:
    if column not in a.columns + b.columns:
        return np.empty(0, np.int64)
    flags = [rows.select(optional(rows, column, pl.Null).eq_missing(value)).to_series() for rows in (a, b)]
    return np.flatnonzero(pl.concat(flags).to_numpy())


def _positions(flow: Flow, board: Board, index: int, pairings: list[Pairing]) -> dict[str, int]:
    side = SIDES[index]
    keys = row_keys(flow.source_rows[board.stage.side(side).source]).gather(board.frame(side)[ROW])
    named = [key for pairing in pairings for key in (pairing.a, pairing.b)[index]]
    found = keys.to_frame().with_row_index(offset=board.span(side).start).filter(pl.col("key").is_in(named))
    return dict(zip(found["key"], found["index"], strict=True))


def _within_a_side(pairing: Pairing, in_a: dict[str, int], in_b: dict[str, int]) -> Iterator[tuple[int, int]]:
    """A rejected offset names rows of one side only, and keeps those from each other."""
    if not (pairing.a and pairing.b):
        rows = [
            *(in_a[key] for key in pairing.a if key in in_a),
            *(in_b[key] for key in pairing.b if key in in_b),
        ]
        yield from ((first, second) for first in rows for second in rows if first < second)


def _standing(board: Board, pins: Iterable[list[int | None]]) -> Iterator[Ints]:
    """A pin lapses when a row of it has gone, cannot be read, or is in a later pin or another currency."""
    free = board.eligible.copy()
    for pin in (pin for pin in pins if pin and None not in pin):
        rows = np.unique(np.array(pin, np.int64))
        mixed = all(board.currency_fields) and len(set(board.currency[rows])) > 1
        if free[rows].all() and not mixed:
            free[rows] = False
            yield rows
