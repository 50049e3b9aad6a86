"""A stored run's bridges and tables. In a CSV file, card numbers are masked."""

import io
from collections.abc import Callable, Iterable
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO

import polars as pl

from engine.accounting.bridge import Bar, Bridge, bar_rows, bridges
from engine.caching import cached_with_first
from engine.distributed.room import needing_room
from engine.pipeline.result import Result
from engine.pipeline.tables.outcomes import exceptions_in_blocks, rows_in_blocks
from engine.render.exports import download_csv, write_outputs
from engine.render.masking import cards_across_blocks, masked
from engine.workflow.access import Caller
from engine.workflow.history.large import opened_result, result_in_parts
from engine.workflow.history.parts import any_viewer
from engine.workflow.history.runs import load_result

PIECE_LINES = 10_000

run_bridges = cached_with_first(bridges)


class PagedTable:
    """A table that waits in a temporary file with no name, and is read a page at a time."""

    def __init__(self, blocks: Iterable[pl.DataFrame]) -> None:
        self.height, self._pieces = 0, list[tuple[int, int, slice]]()
        with needing_room(Path(gettempdir(), "table")), TemporaryFile() as file:
            for block in blocks:
                for piece in block.iter_slices(PIECE_LINES) if block.height else [block]:
                    start = file.tell()
                    file.write(piece.write_ipc(None, compression="lz4").getvalue())
                    self._pieces.append((self.height, self.height + piece.height, slice(start, file.tell())))
                    self.height += piece.height
            file.flush()
            self._content = mmap(file.fileno(), 0, access=ACCESS_READ)

    def page(self, offset: int, limit: int) -> pl.DataFrame:
        offset = min(offset, self.height)
        pieces = [(first, at) for first, end, at in self._pieces if first <= offset + limit and offset <= end]
        lines = pl.concat(pl.read_ipc(self._content[at]) for _, at in pieces)
        return lines.slice(offset - pieces[0][0], limit)


def write_run(
    caller: Caller, run_id: str, folder: Path, detail: str = "all", table_format: str = "csv"
) -> None:
    """Writes the run's summary and tables, as `Outputs` does for a new one."""
    with opened_result(caller, run_id) as result:
        write_outputs(result, folder, detail, table_format)


def paged_exceptions(caller: Caller, run_id: str) -> PagedTable:
    """It is made once, and lasts while the run is among those last read."""
    return _paged_exceptions(load_result(caller, run_id), any_viewer(caller))


@cached_with_first
def _paged_exceptions(stored: Result, caller: Caller) -> PagedTable:
    with result_in_parts(caller, str(stored.summary.run_id)) as result:
        return PagedTable(exceptions_in_blocks(result))


def exceptions_csv(caller: Caller, run_id: str) -> bytes:
    write_exceptions(caller, run_id, written := io.BytesIO())
    return written.getvalue()


def write_exceptions(caller: Caller, run_id: str, file: IO[bytes]) -> None:
    _write_csv(caller, run_id, exceptions_in_blocks, file)


def rows_csv(caller: Caller, run_id: str) -> bytes:
    _write_csv(caller, run_id, lambda result: rows_in_blocks(result, "all"), written := io.BytesIO())
    return written.getvalue()


def _write_csv(
    caller: Caller, run_id: str, table: Callable[[Result], Iterable[pl.DataFrame]], file: IO[bytes]
) -> None:
    with result_in_parts(caller, run_id) as result:
        blocks = table(result) if result.is_in_blocks else [pl.concat(table(result))]
        cards = cards_across_blocks(result)
        download_csv((masked(block, cards) for block in blocks), file)


def rows_of_bar(result: Result, bridge: Bridge, key: str) -> tuple[Bar, pl.DataFrame] | None:
    """The bridge's bar of that key, if it has one, and the rows that add up to it."""
    return next(((bar, bar_rows(result, bridge, bar)) for bar in bridge.bars if bar.key == key), None)
