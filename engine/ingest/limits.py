"""How much a file may hold. Each bound is far above real use, and is checked before the memory is spent."""

from engine.errors import LimitError

MAX_FILE_BYTES = 4 * 2**30
MAX_UNPACKED_BYTES = 4 * 2**30
# Real exports pack about tenfold. Only past this size does a far tighter packing count against a file.
MAX_PACKING_RATIO = 200
SMALL_UNPACKED_BYTES = 64 * 2**20
MAX_ARCHIVE_FILES = 5_000
MAX_ARCHIVE_DEPTH = 3
MAX_ROWS = 50_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 60_000_000
# A table is held as a full rectangle, so a small file must not spread itself over a vast one.
MAX_CELLS_PER_BYTE = 20
SMALL_TABLE_CELLS = 5_000_000
MAX_CELL_CHARS = 100_000
MAX_NESTING = 64
MAX_STATEMENTS = 20_000
MAX_ACCOUNTS = 10_000
MAX_LAYOUTS = 100


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise LimitError(
            f"{name} has {count:,} {unit}, and the limit is {limit:,}. Split it, or export less at a time."
        )


def check_shape(name: str, rows: int, columns: int, size_bytes: int | None = None) -> None:
    check_limit(name, rows, MAX_ROWS, "rows")
    check_limit(name, columns, MAX_COLUMNS, "columns")
    room = MAX_CELLS if size_bytes is None else max(SMALL_TABLE_CELLS, size_bytes * MAX_CELLS_PER_BYTE)
    check_limit(name, rows * columns, min(room, MAX_CELLS), "cells, blank ones included")


def check_sheet(name: str, rows: int, columns: int) -> None:
    check_shape(name, rows, columns)
    check_sheet_cells(name, rows * columns)


def check_sheet_cells(name: str, cells: int) -> None:
    check_limit(name, cells, MAX_SHEET_CELLS, "cells, blank ones included")


def unpacking_room(packed_bytes: int) -> int:
    return min(MAX_UNPACKED_BYTES, max(SMALL_UNPACKED_BYTES, packed_bytes * MAX_PACKING_RATIO))
