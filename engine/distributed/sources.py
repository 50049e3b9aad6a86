"""Reading sources in blocks, and giving them what a series adds: repeats marked, and rows brought forward."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from engine.distributed.blocks import Block, BlockFlow, Blocks
from engine.distributed.keys import rows_named
from engine.distributed.pieces import packed, unpacked
from engine.distributed.repeats import repeats_in
from engine.distributed.room import FileOnDisk
from engine.distributed.workers import Handle, Workers
from engine.ingest.blocks import read_in_blocks
from engine.ingest.controls.continuity import with_continuity
from engine.model.frames.columns import OVERLAP, TIMES, stacked
from engine.model.frames.reading import OWN, FileProof, Reading, field_names
from engine.model.input_file import InputFile
from engine.pipeline.carry import overlap
from engine.pipeline.carry.forward import check_entries, with_brought
from engine.pipeline.carry.opening import brought_in
from engine.pipeline.manifest import Manifest

_Outline = tuple[pl.DataFrame, int, pl.DataFrame]  # a block's columns, its height, and its rows by day


@dataclass(frozen=True)
class BlockReading(Reading):
    """`rows` has only the dates that there are, by which a series places a run. The rest is in `blocks`."""

    blocks: Sequence[Handle]
    heights: Sequence[int]
    layouts: Sequence[pl.DataFrame]

    def rows_by_day(self, name: str) -> pl.DataFrame:
        return self.rows.group_by(day=name).agg(rows=pl.col(TIMES).sum())


def read_blocks(workers: Workers, manifest: Manifest, source: str, own_columns: bool) -> BlockReading:
    """A run that stores nothing has no use for the file's own columns."""
    template, keep = manifest.rule_set.sources[source].template, partial(_kept, workers, own_columns)
    proofs: list[FileProof] = []
    read: list[tuple[Handle, _Outline]] = []
    for file in map(_on_disk, manifest.files[source]):
        found, own = read_in_blocks(
            template, file.path, file.sha256, manifest.value_maps, workers.block_bytes, workers.each, keep
        )
        proofs, read = proofs + found, read + own
    blocks, outlines = zip(*read, strict=True)
    layouts, heights, days = zip(*outlines, strict=True)
    fields = stacked(layouts).select(field_names(stacked(layouts)))
    return BlockReading(stacked([fields, *days]), with_continuity(proofs), blocks, heights, layouts)


def _on_disk(file: InputFile) -> FileOnDisk:
    if not isinstance(file, FileOnDisk):
        raise TypeError(f"{file.name} is not on disk, where workers could read it.")
    return file


def _kept(
    workers: Workers, own_columns: bool, task: Callable[[Any], tuple[Any, pl.DataFrame]], items: Sequence[Any]
) -> list[tuple[Any, tuple[Handle, _Outline]]]:
    blocks, notes = workers.with_notes(
        [workers.later(partial(_read, own_columns, task, item), results=2) for item in items]
    )
    return [(found, (block, outline)) for block, (found, outline) in zip(blocks, notes, strict=True)]


def _read(
    own_columns: bool, task: Callable[[Any], tuple[Any, pl.DataFrame]], item: object
) -> tuple[bytes, tuple[Any, _Outline]]:
    found, rows = task(item)
    rows = rows if own_columns else rows.drop(pl.selectors.starts_with(OWN))
    days = rows.group_by(pl.col(pl.Date), pl.repeat(0, pl.len()).alias(":all")).len(TIMES).drop(":all")
    return packed(rows), (found, (rows.clear(), rows.height, days))


def source_blocks(
    workers: Workers, manifest: Manifest, source: str, readings: Mapping[str, BlockReading]
) -> list[Block]:
    """They all have the same columns, with as many decimals as any of them needs."""
    reading = readings[source]
    seen, repeat = manifest.seen.get(source), pl.DataFrame()
    if overlap.may_overlap(reading, seen):
        repeat = repeats_in(workers, reading.blocks, reading.heights, reading.proofs, seen)
    layout = overlap.with_repeats(stacked(reading.layouts), repeat.clear())
    brought = with_brought(layout, brought_in(manifest, source, readings))
    check_entries(manifest.rule_set, {source: brought})
    starts = list(accumulate(reading.heights, initial=0))
    blocks = [
        Block(
            source,
            brought.height + start,
            end - start,
            rows
            if own.schema == brought.schema and not repeat.width
            else workers.start(partial(_conformed, brought.clear(), repeat[start:end]), rows),
        )
        for rows, own, start, end in zip(reading.blocks, reading.layouts, starts, starts[1:], strict=False)
    ]
    if OVERLAP in repeat.columns:
        whole = Blocks(workers, manifest.rule_set, {source: blocks})
        if real := list(rows_named(whole, source, manifest.kept.get(source, ()))):
            blocks = [replace(block, rows=whole.start(block, _overruled, real)) for block in blocks]
    earlier = (
        (first, brought.slice(first, workers.partition_rows))
        for first in range(0, brought.height, workers.partition_rows)
    )
    return [
        *(Block(source, first, len(rows), workers.start(bytes, packed(rows))) for first, rows in earlier),
        *blocks,
    ]


def _conformed(layout: pl.DataFrame, repeat: pl.DataFrame, content: bytes) -> bytes:
    return packed(stacked([layout, overlap.with_repeats(unpacked(content), repeat)]))


def _overruled(flow: BlockFlow, real: list[int]) -> bytes:
    rows = flow.rows
    return packed(overlap.kept_after_all(rows, np.isin(np.arange(rows.height) + flow.first_row, real)))
