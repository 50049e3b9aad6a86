"""Which rows must be seen together: those of one match, one question or one fault, and theirs in turn.

Each line has a row, by its number among all the sources', and a `tie` that it shares with others. Lines
meet by tie and by row in turn, and take the least row that they have met as their `group`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, product

import pandas as pd
import polars as pl

from engine.distributed.blocks import BlockFlow, Blocks
from engine.distributed.pieces import NO_PIECES, by_hash, joined, packed, pieces, unpacked
from engine.distributed.workers import Handle
from engine.model.frames.allocation import ALLOCATIONS, allocation_lines
from engine.model.frames.columns import stacked
from engine.model.frames.evidence import RUNNERS_UP, RUNNERS_UP_OWN
from engine.model.frames.outcome import SIDES, other
from engine.pipeline.items import OPEN, upstream_identities

_LINES = "lines"
_NO_LINES = pl.DataFrame(schema=dict.fromkeys(["tie", "row", "group"], pl.UInt64))
_TIES = ("match", "question", "duplicate")
_BEYOND_ROWS = 2**40  # A lower tie is a row's own number.
_ROW, _GROUP = pl.col("row").cast(pl.UInt64), pl.col("group")


def groups_of(blocks: Blocks, matched: bool, decided: pl.DataFrame | None) -> list[Handle | None]:
    """For each block, its tied rows, each with its `group`. Only open rows tie, unless `matched` ones do.

    `decided` has the `source` and `row` of any rows that people have tied since, each with its `tie`.
    """
    workers, starts = blocks.workers, list(accumulate((block.height for block in blocks), initial=0))
    firsts = {block.source: start - block.first_row for block, start in zip(blocks, starts, strict=False)}
    lines, counts = workers.with_notes(
        [blocks.later(block, partial(_lines_of, firsts, matched, decided), results=2) for block in blocks]
    )
    if not any(counts):
        return [None] * len(blocks)
    count, jump = 1 + sum(counts) // workers.partition_rows, False
    while True:
        cut = [workers.later(partial(_to_ties, count, jump), each) for each in lines]
        cut = [workers.later(partial(_at_ties, starts), part) for part in workers.shuffle(cut, count)]
        at_home = workers.shuffle(cut, len(blocks))
        lines, moved = workers.with_notes([workers.later(_at_rows, part, results=2) for part in at_home])
        if not any(moved):
            homes = zip(blocks, lines, strict=True)
            return [workers.start(partial(_groups, firsts[block.source]), each) for block, each in homes]
        jump = True


def _lines_of(
    firsts: Mapping[str, int], matched: bool, decided: pl.DataFrame | None, flow: BlockFlow
) -> tuple[bytes, int]:
    found = [*_in_stages(firsts, matched, flow), *_across_stages(firsts[flow.source], flow)]
    if decided is not None:
        own = decided.filter(
            _ROW.is_between(flow.first_row, flow.first_row + flow.rows.height, "left"), source=flow.source
        )
        found.append(own.select("tie", row=_ROW + firsts[flow.source]))
    lines = pl.concat([_NO_LINES, *(each.with_columns(group="row").cast(pl.UInt64) for each in found)])
    return packed(lines), lines.height


def _in_stages(firsts: Mapping[str, int], matched: bool, flow: BlockFlow) -> Iterator[pl.DataFrame]:
    own = _ROW + firsts[flow.source]
    for (number, stage), side in product(enumerate(flow.rule_set.stages), SIDES):
        lines = flow.side_outcomes(stage.name, side)
        lines = lines if matched else lines.filter(OPEN)
        for kind, name in enumerate(_TIES if matched else _TIES[:-1], len(_TIES) * number + 1):
            yield lines.drop_nulls(name).select(
                tie=pl.col(name).cast(pl.UInt64) + kind * _BEYOND_ROWS, row=own
            )
        for name, named in _named_by(lines, matched):
            first = firsts[stage.side(side if name == RUNNERS_UP_OWN else other(side)).source]
            yield from (named.select(tie=own, row=row) for row in (own, pl.col(name).cast(pl.UInt64) + first))


def _named_by(lines: pl.DataFrame, matched: bool) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each `row` beside the others that its outcome names: as rival answers, or as what paid it."""
    for name in ("alternatives", RUNNERS_UP, RUNNERS_UP_OWN) if matched else ("alternatives",):
        if name in lines.columns and lines[name].count():
            yield name, lines.select("row", name).explode(name).explode(name).drop_nulls()
    if matched and ALLOCATIONS in lines.columns:
        yield "partner", allocation_lines(lines, "row").select("row", "partner").drop_nulls()


def _across_stages(first: int, flow: BlockFlow) -> Iterator[pl.DataFrame]:
    if len(flow.outcomes) == 1:
        return
    lines = stacked(
        outcomes.filter(OPEN).select("side", "row", "status", "reason", stage=pl.lit(stage), line="row")
        for stage, outcomes in flow.outcomes.items()
    )
    for known in (each for pair in upstream_identities(flow, lines) for each in pair):
        yield known.select(
            tie=pl.struct(pl.exclude("line")).hash(), row=pl.col("line").cast(pl.UInt64) + first
        )


def _to_ties(count: int, jump: bool, content: bytes) -> pd.DataFrame:
    """With `jump`, each row also meets its group's own row, which halves a long chain in each round."""
    lines = unpacked(content).with_columns(lasting=True)
    if jump:
        rows = lines.unique("row").with_columns(lasting=False)
        lines = pl.concat([lines, rows.with_columns(tie="row"), rows.with_columns(tie="group")])
    return by_hash(_LINES, lines, "tie", count)


def _at_ties(starts: Sequence[int], partition: pd.DataFrame) -> pd.DataFrame:
    if partition.empty:
        return NO_PIECES
    lines = joined(partition)[_LINES].with_columns(_GROUP.min().over("tie"))
    return pieces(
        {_LINES: lines}, pl.Series(starts, dtype=pl.UInt64).search_sorted(lines["row"], "right") - 1
    )


def _at_rows(partition: pd.DataFrame) -> tuple[bytes, bool]:
    if partition.empty:
        return packed(_NO_LINES), False
    lines = joined(partition)[_LINES]
    least = lines.with_columns(_GROUP.min().over("row"))
    return packed(least.filter("lasting").drop("lasting")), not least["group"].equals(lines["group"])


def _groups(first: int, content: bytes) -> bytes:
    return packed(unpacked(content).unique("row").select((_ROW - first).cast(pl.UInt32), "group"))
