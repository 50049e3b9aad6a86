"""One hash over a run's manifest and every row's outcome.

It rests on values alone. No library's layout moves it, and nor does the way that rows are cut into blocks.
"""

import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from engine.model.frames.allocation import ALLOCATIONS, allocation_lines
from engine.model.frames.evidence import PROBABILITY
from engine.model.frames.exchange import EXCHANGE_GAIN
from engine.rules.document import canonical

NAMED = ("side", "status", "reason", "tier")
NUMBERED = ("row", "match", "ambiguous")
BLANK = 2**32 - 1
PARTS_OF_CERTAINTY = 10_000  # A probability counts as a whole number of these, whatever a float's last bits.
FIRST_REASONS = 11  # Later ones are covered by their numbers alone, so that adding one moves no digest.


def digest(manifest_sha256: str, outcomes: Mapping[str, pl.DataFrame]) -> str:
    return digest_of_blocks(manifest_sha256, {stage: [frame] for stage, frame in outcomes.items()})


def digest_of_blocks(manifest_sha256: str, outcomes: Mapping[str, Iterable[pl.DataFrame]]) -> str:
    stages = {stage: _column_hashes(blocks) for stage, blocks in outcomes.items()}
    return hashlib.sha256(canonical([manifest_sha256, stages])).hexdigest()


def digested(outcomes: pl.DataFrame) -> pl.DataFrame:
    """The columns that the digest covers."""
    return outcomes.select(
        *NAMED,
        *NUMBERED,
        "difference",
        pl.selectors.by_name(ALLOCATIONS, EXCHANGE_GAIN, PROBABILITY, require_all=False),
    )


def _column_hashes(blocks: Iterable[pl.DataFrame]) -> list[object]:
    hashes, count = [hashlib.sha256() for _ in (*NAMED, *NUMBERED, "difference")], 0
    allocations: list[Any] = []
    probabilities: list[Any] = []
    for block in blocks:
        if ALLOCATIONS in block.columns:
            allocations = allocations or [hashlib.sha256()]
            allocations[0].update(_as_csv(allocation_lines(block, "side", "row")))
        if PROBABILITY in block.columns:
            probabilities = probabilities or [hashlib.sha256()]
            probabilities[0].update(_numbers((block[PROBABILITY] * PARTS_OF_CERTAINTY).round()))
        names = [block[name].dtype.categories.to_list() for name in NAMED]  # type: ignore[attr-defined]
        del names[NAMED.index("reason")][FIRST_REASONS:]
        for running, part in zip(hashes, _parts(block, count), strict=True):
            running.update(part)
        count += block.height
    return [names, *(running.hexdigest() for running in (*hashes, *allocations, *probabilities))]


def _numbers(column: pl.Series) -> memoryview:
    return column.cast(pl.UInt32).fill_null(BLANK).to_numpy().astype("<u4", copy=False).data


def _as_csv(lines: pl.DataFrame) -> memoryview:
    lines.write_csv(written := io.BytesIO(), include_header=False)
    return written.getbuffer()


def _parts(outcomes: pl.DataFrame, first_place: int) -> Iterator[bytes | memoryview]:
    for name in NAMED:
        yield outcomes[name].to_physical().cast(pl.UInt8).fill_null(255).to_numpy().data
    for name in NUMBERED:
        yield _numbers(outcomes[name])
    figures = pl.selectors.by_name("difference", EXCHANGE_GAIN, require_all=False)
    differences = outcomes.select(figures).with_row_index(offset=first_place)
    yield _as_csv(differences.filter(pl.any_horizontal(figures != 0)))
