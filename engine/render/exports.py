"""A run as files: its summary, and its tables as CSV, JSON or Parquet."""

import io
import json
import os
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, Any

import polars as pl

from engine.errors import TieoutError
from engine.model.json import as_json
from engine.model.summary import Summary
from engine.pipeline.result import Result
from engine.pipeline.tables.allocations import allocating_stages, allocations_in_blocks
from engine.pipeline.tables.outcomes import exceptions_in_blocks, rows_in_blocks
from engine.render.masking import SHORTEST, cards_across_blocks, masked, masked_text

SUMMARY = "summary.json"
TABLES = ("rows", "exceptions", "allocations")
_NAMES_BYTES = 2**16

# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"
_VALUE_COLUMNS = ("source_a_value", "source_b_value")  # Text, but of whichever field differs, amounts too.
_WORDY_KEYS = ("name", "location", "label", "message", "warnings", "account")


class OutputError(TieoutError):
    code = "CANNOT_WRITE"


def csv_bytes(frame: pl.DataFrame) -> bytes:
    """For a download. The byte-order mark tells Excel that it is UTF-8."""
    download_csv([masked(frame)], written := io.BytesIO())
    return written.getvalue()


def download_csv(blocks: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """The same for a table that comes in blocks, and is masked already."""
    file.write(BOM_UTF8)
    _write_csv(blocks, file)


def inert(frame: pl.DataFrame) -> pl.DataFrame:
    """Users' text, headers included, can no longer be taken for a formula. Amounts stay numbers."""
    headers = {name: f"'{name}" for name in frame.columns if name.startswith(_FORMULA_STARTS)}
    texts = (column for column in frame if column.dtype in (pl.String, pl.Enum, pl.Categorical))
    return frame.with_columns(_as_text(column.cast(pl.String)) for column in texts).rename(headers)


def masked_summary(summary: Summary) -> Any:
    """The summary as JSON, with no full card number."""
    return _masked(as_json(summary))


def _masked(value: Any, key: str = "") -> Any:
    """Only where a file's own words can appear: a hash or an amount may look like a card number by chance."""
    if isinstance(value, dict):
        return {name: _masked(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked(each, key) for each in value]
    wordy = isinstance(value, str) and key in _WORDY_KEYS and sum(map(str.isdigit, value)) >= SHORTEST
    return masked_text(value) if wordy else value


def check_folder(folder: Path, table_format: str, inputs: Collection[Path]) -> None:
    """Refuses before the run, so that nothing is stored for a command that must fail."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise OutputError(f"Cannot write to {folder}: {nearest} is not a folder that you can write in.")
    for path in (folder / SUMMARY, *(folder / f"{table}.{table_format}" for table in TABLES)):
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise OutputError(
                f"{path} is one of the inputs, and would be overwritten. Choose another folder."
            )


def write_outputs(result: Result, folder: Path, detail: str = "all", table_format: str = "csv") -> None:
    """The summary comes last, so that whoever finds one finds its own tables, whole, beside it."""
    rows, exceptions, allocations = (folder / f"{table}.{table_format}" for table in TABLES)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for earlier in (folder / SUMMARY, rows, exceptions):
            earlier.unlink(missing_ok=True)
        if _is_from_a_run(allocations):
            allocations.unlink()
        if detail != "summary":
            tables = {exceptions: exceptions_in_blocks(result), rows: rows_in_blocks(result, detail)}
            if allocating_stages(result):
                tables[allocations] = allocations_in_blocks(result, detail)
            write = partial(_write_table, cards_across_blocks(result))
            with ThreadPoolExecutor(len(tables)) as threads:
                list(threads.map(write, tables.values(), tables))
        draft = folder / f".{SUMMARY}"
        draft.write_text(json.dumps(masked_summary(result.summary), indent=2) + "\n", "utf-8")
        draft.replace(folder / SUMMARY)
    except OSError as error:
        stored = f" The run is stored, as {run}." if (run := result.summary.run_id) else ""
        raise OutputError(f"Cannot write to {folder}: {error.strerror or error}.{stored}") from None


def _is_from_a_run(allocations: Path) -> bool:
    """A person's own file may have that name. A run's has its columns' names at one end."""
    if not (allocations.is_file() and allocations.stat().st_size):
        return False
    with allocations.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        return b"b_line" in content[:_NAMES_BYTES] + content[-_NAMES_BYTES:]


def _write_table(cards: pl.Series, blocks: Iterable[pl.DataFrame], path: Path) -> None:
    writers = {".csv": _write_csv, ".ndjson": _write_ndjson, ".json": _write_json, ".parquet": _write_parquet}
    with path.open("wb") as file:
        writers[path.suffix]((masked(block, cards) for block in blocks), file)


def _write_csv(blocks: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    for number, block in enumerate(blocks):
        inert(block).write_csv(file, include_header=not number)


def _write_ndjson(blocks: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    for block in blocks:
        block.write_ndjson(file)


def _write_json(blocks: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    file.write(b"[")
    for number, block in enumerate(block for block in blocks if block.height):
        file.write(b"," * bool(number) + block.write_json()[1:-1].encode())
    file.write(b"]")


def _write_parquet(blocks: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = (block.to_arrow() for block in blocks)
    first = next(tables)
    with ParquetWriter(file, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _as_text(column: pl.Series) -> pl.Series:
    least = column.min()
    if least is None or str(least) >= "A":  # Every character that starts a formula sorts lower.
        return column
    text = column.alias("")  # A header between ^ and $ would be read as a pattern.
    risky = text.str.head(1).is_in(_FORMULA_STARTS)
    if column.name in _VALUE_COLUMNS:
        risky &= ~text.str.contains(_NEGATIVE_NUMBER)
    return ("'" + text).zip_with(risky, text).alias(column.name) if risky.any() else column
