"""Frames as bytes, which is how workers hold, spill and shuffle them.

A shuffle has a piece for each block and partition, so their number grows as the square of the rows.
They are cut and joined in pyarrow, where one costs a tenth of what it does in polars.
"""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from engine.match.vectors.arrays import Ints, as_ints

Piece = tuple[int, int, str, bytes]

_PIECE = pa.schema(
    {"target": pa.int64(), "rows": pa.int64(), "name": pa.binary(), "content": pa.large_binary()}
)
_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


def packed(frame: pl.DataFrame) -> bytes:
    frame.write_ipc(content := io.BytesIO(), compression="lz4")
    return content.getvalue()


def unpacked(content: bytes) -> pl.DataFrame:
    return pl.read_ipc(content)


def pieces_from(lines: Sequence[Piece]) -> pd.DataFrame:
    """The table that a shuffle moves."""
    columns = (pa.array([line[n] for line in lines], kind) for n, kind in enumerate(_PIECE.types))
    arrays = (c.to_numpy() if c.type == pa.int64() else pd.arrays.ArrowExtensionArray(c) for c in columns)
    return pd.DataFrame(dict(zip(_PIECE.names, arrays, strict=True)))


NO_PIECES = pieces_from([])


def pieces(frames: Mapping[str, pl.DataFrame], target: pl.Series) -> pd.DataFrame:
    """Frames cut up for a shuffle. `target` is the partition of each row of one frame after another.

    A partition that gets any row gets the columns of every frame.
    """
    ways, lines = as_ints(target), list[Piece]()
    used = np.flatnonzero(np.bincount(ways))
    for name, frame in frames.items():
        own, ways = ways[: frame.height], ways[frame.height :]
        cut = zip(used.tolist(), _cut(frame, own, used), strict=False)
        lines += ((partition, len(table), name, _stream(table)) for partition, table in cut)
    return pieces_from(lines)


def _cut(frame: pl.DataFrame, ways: Ints, used: Ints) -> list[pa.Table]:
    order = np.argsort(ways.astype(np.min_scalar_type(ways.max(initial=0))), kind="stable")
    table, ends = frame[order].to_arrow(), np.searchsorted(ways[order], used, side="right").tolist()
    return [table[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _stream(table: pa.Table) -> bytes:
    with pa.ipc.new_stream(content := io.BytesIO(), table.schema, options=_WRITING) as writer:
        writer.write_table(table)
    return content.getvalue()


def joined(partition: pd.DataFrame) -> dict[str, pl.DataFrame]:
    """The reverse of `pieces`. An empty partition has no frames."""
    tables = defaultdict[str, list[pa.Table]](list)
    for name, piece in zip(partition["name"], partition["content"], strict=True):
        tables[name.decode()].append(pa.ipc.open_stream(piece, options=_READING).read_all())
    return {
        name: pl.DataFrame(pa.concat_tables(tables.pop(name)).combine_chunks()) for name in sorted(tables)
    }


def by_hash(name: str, frame: pl.DataFrame, column: str, count: int) -> pd.DataFrame:
    """Pieces that bring together the lines with one value in the column."""
    return pieces({name: frame}, frame[column].hash() % count)
