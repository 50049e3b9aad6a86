"""Finding the rows of a run that clear explained items, so that its manifest can name them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain

import polars as pl

from engine.accounting.clearing import clearing_amounts, clearings
from engine.accounting.direction import expecting_side
from engine.accounting.references import prefix
from engine.model.frames.allocation import settled_part
from engine.model.frames.columns import stacked
from engine.model.frames.outcome import BY_HAND, SIDES
from engine.pipeline.carry.explained import CONVERTED, IN_THE_BOOKS, explained_in
from engine.pipeline.carry.forward import as_file
from engine.pipeline.manifest import Manifest, Pairing
from engine.pipeline.result import Result
from engine.rules.ruleset import Stage
from engine.workflow.queue.open_rows import outcome_rows


def bears_own_entry(result: Result, day: date) -> bool:
    """Whether the books may have been exported again since this date's journal went into them."""
    blocks = (result.source_blocks(s, partial(_bears, prefix(day))) for s in result.rule_set.balanced_sources)
    return any(chain.from_iterable(blocks))


def _bears(reference: str, rows: pl.DataFrame) -> bool:
    texts = pl.selectors.by_name("reference", "description", "id", require_all=False) & pl.selectors.string()
    return any(
        column.str.contains_any([reference], ascii_case_insensitive=True).any()
        for column in rows.select(texts)
    )


def with_clearings(manifest: Manifest, result: Result, day: date, own: pl.DataFrame) -> Manifest | None:
    """Given what the manifest comes to without any. None if no row clears anything.

    `own` are the items of the date's own entries. The run counts them afresh, so one that clears leaves
    its opposite beside it.
    """
    items, found = stacked([explained_in(manifest.explained), own]).with_row_index(), {}
    for stage in (stage for stage in result.rule_set.stages if stage.statement):
        of_stage = items.filter(~CONVERTED, stage=stage.name)
        if of_stage.height and (pairs := _in_stage(manifest, result, stage, of_stage, day)).height:
            found[stage.name] = pairs
    if not found:
        return None
    pairs = pl.concat(found.values())
    cleared_by = pl.col("index").replace_strict(pairs["index"], pairs["key"], default=None)
    items = items.with_columns(cleared_by=cleared_by).drop("index")
    booked = items.filter(since=day).drop_nulls("cleared_by")
    opposites = booked.drop("cleared_by").with_columns(-pl.col("amount"), state=pl.lit(IN_THE_BOOKS))
    explained = as_file("explained items", stacked([items.filter(pl.col("since") != day), booked, opposites]))
    return replace(manifest, explained=explained, pairings=(*manifest.pairings, *_pairings(found)))


def _in_stage(
    manifest: Manifest, result: Result, stage: Stage, items: pl.DataFrame, day: date
) -> pl.DataFrame:
    """An amount alone clears only in a source that is surely a ledger: one with postings or a balance."""
    statements = [each for each in result.summary.statements or () if each.stage == stage.name]
    books, amounts = expecting_side(result, stage), clearing_amounts(items).cast(pl.Float64)
    free = (pl.col("status") != "filtered") & pl.col("tier").cast(pl.String).ne_missing(BY_HAND)
    free &= settled_part(result.outcomes[stage.name]) == 0  # A row clears an item only as a whole.
    which = free & pl.col("amount").abs().cast(pl.Float64).is_in(amounts.implode())
    rows = stacked(result.keyed.each_block(lambda block: outcome_rows(block, stage.name, which, day)))
    in_books, status = pl.col("side") == books, pl.col("status")
    unpaired = (status == "exception") & pl.col("match").is_null() & (pl.col("reason") != "INVALID_VALUE")
    # Last month's entry for a charge may have been suggested for this month's, which is as large.
    rows = rows.filter(_not_refused(manifest, stage)).with_columns(
        alone=unpaired | (in_books & (status == "suggested")), in_books=in_books
    )
    is_ledger, is_earlier = any(each.balance(books) is not None for each in statements), pl.col("since") < day
    items = items.with_columns(
        pl.when(is_earlier).then("reference"),
        awaited=is_earlier & ((pl.col("state") == "posted") | is_ledger),
    )
    if len(statements) == 1:  # A month's files may name no currency where another's do.
        items, rows = (frame.with_columns(currency=pl.lit("")) for frame in (items, rows))
    return clearings(items, rows)


def _not_refused(manifest: Manifest, stage: Stage) -> pl.Expr:
    """Unmatching such a row keeps it from nothing but itself, and means that it clears no item."""
    lone = [p for p in manifest.pairings if (p.kind, p.stage, len(p.a + p.b)) == ("forbid", stage.name, 1)]
    refused = [f"{side}{key}" for each in lone for side in SIDES for key in getattr(each, side)]
    return ~pl.concat_str("side", "key").is_in(pl.Series(refused, dtype=pl.String).implode())


def _pairings(found: dict[str, pl.DataFrame]) -> Iterator[Pairing]:
    for stage, pairs in found.items():
        a, b = (tuple(pairs.filter(side=side)["key"].unique().sort()) for side in SIDES)
        yield Pairing("clear", stage, a, b)
