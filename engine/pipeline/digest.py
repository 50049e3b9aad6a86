"""One hash over a run's manifest and every row's outcome."""

import hashlib
from collections.abc import Iterator, Mapping

import polars as pl

from engine.rules.document import canonical

NAMED = ("side", "status", "reason", "tier")
NUMBERED = ("row", "match", "ambiguous")
BLANK = 2**32 - 1


def digest(manifest_sha256: str, outcomes: Mapping[str, pl.DataFrame]) -> str:
    """It rests on values alone, so no library's memory layout or file format can move it."""
    running = hashlib.sha256(manifest_sha256.encode())
    for stage in sorted(outcomes):
        running.update(canonical([stage, outcomes[stage].height]))
        for part in _parts(outcomes[stage]):
            running.update(part)
    return running.hexdigest()


def _parts(outcomes: pl.DataFrame) -> Iterator[bytes | memoryview]:
    for name in NAMED:
        column = outcomes[name]
        yield canonical(column.dtype.categories.to_list())  # type: ignore[attr-defined]
        yield column.to_physical().cast(pl.UInt8).fill_null(255).to_numpy().data
    for name in NUMBERED:
        yield outcomes[name].cast(pl.UInt32).fill_null(BLANK).to_numpy().astype("<u4", copy=False).data
    differences = outcomes.select("difference").with_row_index().filter(pl.col("difference") != 0)
    yield differences.write_csv().encode()
