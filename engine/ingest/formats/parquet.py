"""Parquet files, and frames, which travel as Parquet."""

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.cells import cells_from, cells_of
from engine.ingest.grid import Cells, Grid, frame_of, numbered
from engine.ingest.input_file import InputFile
from engine.ingest.limits import MAX_UNPACKED_BYTES, check_limit, check_shape

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_FIRST_LINE = 2  # A spreadsheet would show the headers on line 1.


def read_parquet(file: InputFile) -> Grid:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        parquet = pq.ParquetFile(pa.BufferReader(file.content))
        about = parquet.metadata
        check_shape(file.name, about.num_rows, about.num_columns)
        size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_limit(file.name, size, MAX_UNPACKED_BYTES, "bytes once unpacked")
        table = parquet.read()
        table.validate(full=True)
        columns = [
            c
            for name, values in zip(table.column_names, table.columns, strict=True)
            for c in _flattened(name, pl.Series(values))
        ]
    except (pa.ArrowException, OSError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise UnreadableFileError(f"{file.name} is a damaged Parquet file. Export it again.") from None
    frame = frame_of([cells for _, cells in columns], numbered(table.num_rows, _FIRST_LINE))
    return Grid("parquet", frame, headers=tuple(header for header, _ in columns))


def _flattened(header: str, series: pl.Series) -> Iterator[tuple[str, Cells]]:
    if series.dtype == pl.Struct:
        for inner in series.struct.unnest():
            yield from _flattened(f"{header}.{inner.name}", inner)
    else:
        yield header, cells_from(series)


def parquet_of(frame: "pd.DataFrame | pl.DataFrame") -> bytes:
    import pyarrow.parquet as pq

    table = frame.to_arrow() if isinstance(frame, pl.DataFrame) else _table_of(frame)
    pq.write_table(table, content := io.BytesIO())
    return content.getvalue()


def _table_of(frame: "pd.DataFrame") -> "pa.Table":
    import pyarrow as pa

    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    arrays = []
    for _, column in frame.items():
        try:
            arrays.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # Its values are of mixed types.
            arrays.append(
                cells_of(column.astype(object).where(column.notna(), None).tolist()).text.to_arrow()
            )
    return pa.table(arrays, names=[str(header) for header in frame.columns])
