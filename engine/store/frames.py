"""Frames as Parquet.

A source's rows hold most cells twice: as the file wrote them and as a field. A text column that only
repeats another is left out, and the file's metadata says how to make it again.
"""

import io
import json

import polars as pl

from engine.store.blobs import ZSTD_LEVEL

_LAYOUT = "tieout:layout"
_SAMPLE_ROWS = 64


def parquet_bytes(frame: pl.DataFrame) -> bytes:
    repeats = _repeats(frame)
    layout = {name: repeats.get(name, name) for name in frame.columns}
    frame.select(pl.nth(index) for index, name in enumerate(layout) if name not in repeats).write_parquet(
        written := io.BytesIO(),
        compression_level=ZSTD_LEVEL,
        statistics=False,
        metadata={_LAYOUT: json.dumps(layout)},
    )
    return written.getvalue()


def frame_from(content: bytes) -> pl.DataFrame:
    layout = json.loads(pl.read_parquet_metadata(io.BytesIO(content))[_LAYOUT])
    kept = pl.read_parquet(content)
    return pl.DataFrame(
        {
            name: kept[name] if name == origin else kept[origin].cast(pl.String)
            for name, origin in layout.items()
        }
    )


def _repeats(frame: pl.DataFrame) -> dict[str, str]:
    """Each text column that is an earlier column written out, with that column's name."""
    originals: dict[tuple[str | None, ...], pl.Series] = {}
    repeats = {}
    for column in frame:
        if column.dtype.is_nested():
            continue
        original = originals.setdefault(tuple(column.head(_SAMPLE_ROWS).cast(pl.String)), column)
        if original is not column and column.dtype == pl.String and original.cast(pl.String).equals(column):
            repeats[column.name] = original.name
    return repeats
