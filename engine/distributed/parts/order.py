"""Putting in order the lines of a table that is larger than memory."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import pandas as pd
import polars as pl

from engine.distributed.pieces import joined, packed, pieces, unpacked
from engine.distributed.workers import Handle, Workers
from engine.model.frames.columns import TURN, stacked

SAMPLES_PER_BLOCK = 1_024
_LINES = "lines"


def sampled(
    partition_rows: int, frames: Iterable[pl.DataFrame]
) -> tuple[bytes, tuple[pl.DataFrame, pl.Series]]:
    """Some of the lines, with their columns and an even sample of their turns."""
    lines = stacked(frames)
    return packed(lines), (lines.clear(), lines[TURN].sort().gather_every(_step(partition_rows)))


def in_turn(workers: Workers, waiting: Sequence[Handle]) -> Iterator[pl.DataFrame]:
    """The lines that tasks have `sampled`, in blocks. They are sorted by the time that this returns."""
    tables, notes = workers.with_notes(waiting)
    layout, turns = _columns_of(notes), pl.concat(sample for _, sample in notes).sort()
    count = 1 + len(turns) * _step(workers.partition_rows) // _block_lines(workers.partition_rows)
    cuts = turns.gather([len(turns) * number // count for number in range(1, count)]).unique().sort()
    if cuts.is_empty():
        ordered = [
            workers.start(lambda contents: _sorted(stacked(_as(layout, each) for each in contents)), tables)
        ]
    else:
        cut = [workers.later(partial(_cut, layout, cuts), table) for table in tables]
        ordered = workers.started(
            [workers.later(_joined, part) for part in workers.shuffle(cut, len(cuts) + 1)]
        )
        workers.gather(workers.start(bool, each) for each in ordered)
    return (unpacked(content) for content in workers.stream(ordered) if content)


def _block_lines(partition_rows: int) -> int:
    """A line of a table, with its sentence, is about twice a row's size."""
    return max(partition_rows // 2, 1)


def _step(partition_rows: int) -> int:
    return max(_block_lines(partition_rows) // SAMPLES_PER_BLOCK, 1)


def _columns_of(notes: Sequence[tuple[pl.DataFrame, pl.Series]]) -> pl.DataFrame:
    """A part may lack a column that it has no use for. One with no lines has no say."""
    layouts = [layout for layout, sample in notes if len(sample)] or [notes[0][0]]
    names: list[str] = []
    for layout in layouts:
        for before, name in pairwise([None, *layout.columns]):
            if name and name not in names:
                names.insert(names.index(before) + 1 if before else 0, name)
    return stacked(layouts)[names]


def _as(layout: pl.DataFrame, content: bytes) -> pl.DataFrame:
    lines = unpacked(content)
    return stacked([layout, lines]) if lines.height else layout


def _cut(layout: pl.DataFrame, cuts: pl.Series, content: bytes) -> pd.DataFrame:
    lines = _as(layout, content)
    return pieces({_LINES: lines}, cuts.search_sorted(lines[TURN], "right"))


def _joined(partition: pd.DataFrame) -> bytes:
    return b"" if partition.empty else _sorted(joined(partition)[_LINES])


def _sorted(lines: pl.DataFrame) -> bytes:
    return packed(lines.sort(TURN, maintain_order=True).drop(TURN))
