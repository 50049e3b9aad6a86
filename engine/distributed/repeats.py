"""Finding the rows that an earlier file already gave, without a whole source in hand.

A row that equals no other is no repeat, and counts only as one of its day's rows. The rest are fetched.
"""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import pandas as pd
import polars as pl

from engine.distributed.pieces import by_hash, joined, unpacked
from engine.distributed.workers import Handle, Workers
from engine.model.frames.columns import ROW, TIMES, stacked
from engine.model.frames.reading import FileProof
from engine.model.input_file import InputFile
from engine.pipeline.carry import overlap

_SEEN = -1  # in place of a file's number, for the rows of earlier runs
_LINES = "lines"
_HALVES = ("high", "low")


def repeats_in(
    workers: Workers,
    blocks: Sequence[Handle],
    heights: Sequence[int],
    proofs: Sequence[FileProof],
    seen: InputFile | None,
) -> pl.DataFrame:
    """What `overlap.repeats` gives for all the source's rows."""
    ends, count = list(accumulate(proof.rows for proof in proofs)), len(blocks)
    firsts = zip(blocks, accumulate(heights, initial=0), strict=False)
    cut = [workers.later(partial(_sent, ends, first, count), block) for block, first in firsts]
    earlier = _shortened(overlap.prints_seen(seen)).with_columns(has_id=False, file=_SEEN)
    cut.append(workers.later(partial(_cut, earlier.with_row_index(ROW), count)))
    found = workers.gather(
        workers.started([workers.later(_alike, part) for part in workers.shuffle(cut, count)])
    )
    if not (found := [each for each in found if each.height]):
        return pl.DataFrame()
    lines = stacked(found).sort("file", ROW)
    files = [lines.filter(file=number) for number in range(len(proofs))]
    flags = overlap.repeats(files, lines.filter(file=_SEEN), proofs)
    rows, none = pl.concat(files)[ROW], pl.repeat(False, sum(heights), eager=True)
    return pl.DataFrame([none.clone().scatter(rows.filter(flag), True).alias(flag.name) for flag in flags])


def _sent(ends: list[int], first_row: int, count: int, content: bytes) -> pd.DataFrame:
    lines = _shortened(overlap.prints_of(unpacked(content))).with_row_index(ROW, first_row)
    file = pl.Series("file", ends, pl.UInt32).search_sorted(lines[ROW], "right").cast(pl.Int32)
    return _cut(lines.with_columns(file=file), count)


def _cut(lines: pl.DataFrame, count: int) -> pd.DataFrame:
    return by_hash(_LINES, lines.select(ROW, "file", "day", "has_id", *_HALVES), _HALVES[0], count)


def _shortened(prints: pl.DataFrame) -> pl.DataFrame:
    """Two hashes stand in for each fingerprint."""
    return prints.with_columns(pl.col("print").hash(seed).alias(name) for seed, name in enumerate(_HALVES, 1))


def _alike(partition: pd.DataFrame) -> pl.DataFrame:
    """The rows that equal another, and a line with no `print` for all the others of each file and day."""
    if partition.empty:
        return pl.DataFrame()
    high, low = (pl.col(name).cast(pl.UInt128) for name in _HALVES)
    lines = joined(partition)[_LINES].with_columns(print=high * pl.lit(2**64, pl.UInt128) + low).drop(_HALVES)
    shared = lines["print"].is_duplicated()
    alone = lines.filter(~shared).group_by("file", "day").len(TIMES).with_columns(has_id=False)
    return stacked([lines.filter(shared), alone])
