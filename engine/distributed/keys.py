"""Lasting keys without a whole source in hand.

A key rests only on a row's namesakes: the rows that share its id or its content. Most have none. The rest
are brought together and given their keys, as rows brought forward are, so any part of the source has them.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd
import polars as pl

from engine.distributed.blocks import HOME, Block, BlockFlow, Blocks
from engine.distributed.pieces import NO_PIECES, by_hash, joined, packed, pieces
from engine.model.frames.columns import KEY, ROW, optional
from engine.model.frames.reading import OWN
from engine.pipeline.keys import fingerprint, row_keys

_GROUP = ":group"
_ROWS = "rows"
HASHES_PER_ROW = 4  # that fit in a row's room


def keyed_blocks(blocks: Blocks, source: str) -> Sequence[Block]:
    """The source's blocks, in which every row that has a namesake has its `KEY`."""
    workers, own = blocks.workers, blocks.of[source]
    count = 1 + sum(block.height for block in own) // workers.partition_rows
    few = 1 + count // HASHES_PER_ROW
    cut = [blocks.later(block, partial(_hashes, home, few)) for home, block in enumerate(own)]
    shared, counts = workers.with_notes(
        [workers.later(_namesakes, part, results=2) for part in workers.shuffle(cut, few)]
    )
    if not any(counts):
        return own
    at_home = zip(own, workers.shuffle(shared, len(own)), strict=True)
    cut = [blocks.later(block, partial(_sent, count), namesakes) for block, namesakes in at_home]
    cut = [workers.later(_keys, part) for part in workers.shuffle(cut, count)]
    at_home = zip(own, workers.shuffle(cut, len(own)), strict=True)
    rows = workers.started([blocks.later(block, _with_keys, keys) for block, keys in at_home])
    return [replace(block, rows=each) for block, each in zip(own, rows, strict=True)]


def _hashes(home: int, count: int, flow: BlockFlow) -> pd.DataFrame:
    """Of the id or content that each row's key rests on. Two that are equal by chance do no harm."""
    rows, ids = flow.rows, optional(flow.rows, "id").cast(pl.String)
    named = "id" in rows.columns and not rows["id"].has_nulls()
    lines = rows.select((ids if named else pl.coalesce(ids, fingerprint(rows))).hash().alias(_GROUP))
    lines = lines.with_row_index(ROW, flow.first_row).with_columns(pl.lit(home, pl.UInt32).alias(HOME))
    return by_hash(_ROWS, lines, _GROUP, count)


def _namesakes(partition: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    if partition.empty:
        return NO_PIECES, 0
    lines = joined(partition)[_ROWS].filter(pl.col(_GROUP).is_duplicated())
    return pieces({_ROWS: lines}, lines[HOME]), lines.height


def _sent(count: int, flow: BlockFlow, namesakes: pd.DataFrame) -> pd.DataFrame:
    if namesakes.empty:
        return NO_PIECES
    lines = joined(namesakes)[_ROWS]
    rows = flow.rows.drop(pl.selectors.starts_with(OWN))[lines[ROW] - flow.first_row]
    return by_hash(_ROWS, lines.hstack(rows), _GROUP, count)


def _keys(partition: pd.DataFrame) -> pd.DataFrame:
    if partition.empty:
        return NO_PIECES
    rows = joined(partition)[_ROWS].sort(ROW)
    return pieces({_ROWS: rows.select(ROW, row_keys(rows))}, rows[HOME])


def _with_keys(flow: BlockFlow, partition: pd.DataFrame) -> bytes:
    keys = flow.rows.select(optional(flow.rows, KEY)).to_series()
    if not partition.empty:
        found = joined(partition)[_ROWS]
        keys = keys.scatter(found[ROW] - flow.first_row, found["key"])
    return packed(flow.rows.with_columns(keys))


def rows_named(blocks: Blocks, source: str, keys: Collection[str]) -> dict[int, str]:
    """The keys that some row of the source has, by its position."""
    if not keys:
        return {}
    named = (blocks.start(block, partial(_named, list(keys))) for block in keyed_blocks(blocks, source))
    return {row: key for found in blocks.workers.gather(named) for row, key in found}


def _named(keys: list[str], flow: BlockFlow) -> list[tuple[int, str]]:
    placed = row_keys(flow.rows).to_frame().with_row_index(ROW, flow.first_row)
    return placed.filter(pl.col("key").is_in(keys)).rows()
