"""The table of allocations: what paid what, in each stage that allocates."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from engine.ingest.values.numbers import scale_of
from engine.match.allocations import Allocations, Groups, InLine, in_full, in_full_across
from engine.match.vectors.amounts import from_units, to_units
from engine.match.vectors.arrays import as_ints, as_series, renumber
from engine.model.currency import minor_digits
from engine.model.frames.allocation import ALLOCATED, ALLOCATIONS, allocation_lines
from engine.model.frames.columns import TURN, optional, stacked
from engine.model.frames.exchange import FX_CURRENCY, FX_DIFFERENCE
from engine.model.frames.outcome import SIDES
from engine.model.frames.places import with_pages
from engine.model.frames.reading import FILE, LINE
from engine.pipeline.items import OPEN
from engine.pipeline.result import Result
from engine.rules.ruleset import Stage

_OUTCOME = ("side", "row", "status", "tier", "match", "amount", "currency", ALLOCATED, ALLOCATIONS)
_ON_A = pl.col("side") == "a"
_WHOLE_MATCH = ":match"  # on the lines of another tier's match


def allocating_stages(result: Result) -> list[Stage]:
    """Those that have an `allocate` tier, or an allocation by hand."""
    return [stage for stage in result.rule_set.stages if ALLOCATIONS in result.outcomes[stage.name].columns]


def allocations_table(result: Result, detail: str = "all") -> pl.DataFrame:
    """`amount` is what went from the payment to the item, and `difference` what closed with it, B less A.

    With any other `detail`, it has only the lines of rows that are still open.
    """
    return pl.concat(allocations_in_blocks(result, detail))


def allocations_in_blocks(result: Result, detail: str) -> Iterator[pl.DataFrame]:
    return result.in_order(partial(_in_turn, detail), matched=True)


def _in_turn(detail: str, result: Result) -> Iterator[pl.DataFrame]:
    lines = stacked(_of_stage(result, stage, detail) for stage in allocating_stages(result))
    yield with_pages(lines, result.file_names)


def what_paid_what(stage: Stage, outcomes: pl.DataFrame) -> pl.DataFrame:
    """Each line has its item's `side` and `row`, the rows `a` and `b`, and what it `settled` and `paid`.

    The other tiers' matches have lines too, so that every row is accounted for.
    """
    lines = allocation_lines(outcomes, "side", "row", "currency")
    whole = _of_whole_matches(stage, outcomes, _with_rows(lines.filter("suggested")))
    return _with_rows(stacked([lines, whole]))


def _with_rows(lines: pl.DataFrame) -> pl.DataFrame:
    return lines.with_columns(
        a=pl.when(_ON_A).then("row").otherwise("partner"), b=pl.when(_ON_A).then("partner").otherwise("row")
    )


def _of_whole_matches(stage: Stage, outcomes: pl.DataFrame, suggestions: pl.DataFrame) -> pl.DataFrame:
    a, b = (pl.col("row").is_in(suggestions[side].drop_nulls().implode()) for side in SIDES)
    rows = outcomes.drop(ALLOCATIONS).filter(
        ((pl.col("status") == "matched") & (pl.col("amount") != pl.col(ALLOCATED)))
        | ((pl.col("status") == "suggested") & ~pl.when(_ON_A).then(a).otherwise(b))
    )
    rows = rows.sort("match", maintain_order=True)
    left = pl.col("amount") - pl.when(status="matched").then(ALLOCATED).otherwise(0)
    scale, (group, count) = scale_of([rows["amount"]]), renumber(as_ints(rows["match"]))
    members = InLine(group, np.arange(rows.height), to_units(rows.select(left).to_series(), scale))
    is_item = (rows["side"] == stage.owed).to_numpy()
    is_item = is_item | ~np.isin(group, group[is_item])
    groups, currency = Groups(members[is_item], members[~is_item], count), rows["currency"]
    lines = _across(groups, currency, scale) if stage.fx else in_full(groups)
    paid_in = currency.gather(as_series(lines.payment))
    across = [pl.when(paid_in != pl.col("currency")).then(paid_in.cast(pl.String)).alias(FX_CURRENCY)]
    return rows[lines.item].select(
        "side",
        "row",
        "currency",
        pl.col("match").alias(_WHOLE_MATCH),
        *(across if stage.fx else ()),
        partner=rows["row"].gather(as_series(lines.payment)),
        tier=pl.col("tier").cast(pl.String),
        suggested=pl.col("status") == "suggested",
        settled=from_units(lines.settled, scale),
        paid=from_units(lines.paid, scale),
    )


def _across(groups: Groups, currency: pl.Series, scale: int) -> Allocations:
    names: pl.Series = currency.dtype.categories  # type: ignore[attr-defined]
    coins = np.array([10 ** max(scale - minor_digits(name), 0) for name in names], np.int64)
    return in_full_across(groups, as_ints(currency.to_physical()), coins)


def applied(lines: pl.DataFrame) -> pl.DataFrame:
    """The lines of `what_paid_what`, each with its `amount`, `difference` and `status`."""
    settled, paid, paired = pl.col("settled"), pl.col("paid"), pl.col("partner").is_not_null()
    paired &= optional(lines, FX_CURRENCY).is_null()  # What was paid in another currency is not comparable.
    return lines.with_columns(
        amount=pl.when(paired & (paid.abs() < settled.abs())).then(paid).otherwise(settled),
        difference=pl.when(paired).then(pl.when(_ON_A).then(paid - settled).otherwise(settled - paid)),
        status=pl.when("suggested").then(pl.lit("suggested")).otherwise(pl.lit("matched")),
    )


def _of_stage(result: Result, stage: Stage, detail: str) -> pl.DataFrame:
    sides = {side: pl.concat(result.side_blocks(stage.name, side, _placed)) for side in SIDES}
    lines = what_paid_what(stage, pl.concat(each.select(_OUTCOME) for each in sides.values()))
    lines = lines.with_columns(_places(rows["row"], lines[side]) for side, rows in sides.items())
    if detail != "all":
        left = (pl.lit(rows.select(OPEN).to_series()).gather(pl.col(side)) for side, rows in sides.items())
        lines = lines.filter(pl.any_horizontal(left))
    lines = applied(lines).with_columns(
        pl.lit(rows[name]).gather(pl.col(side)).alias(f"{side}_{name}")
        for side, rows in sides.items()
        for name in ("id", "file", "line")
    )
    item = result.place(stage.name, pl.when(_ON_A).then("a").otherwise(pl.col("b") + sides["a"].height))
    turn = pl.coalesce(result.place(stage.name, pl.col(_WHOLE_MATCH)).cast(pl.Int64) + 2**32, item)
    return lines.select(
        (turn + (result.rule_set.stages.index(stage) << 33)).alias(TURN),
        pl.repeat(stage.name, pl.len()).alias("stage"),
        *("tier", "a_id", "b_id", "amount", "status", "a_file", "a_line", "b_file", "b_line"),
        pl.col("currency").cast(pl.String).replace("", None),
        "difference",
        *(
            (FX_CURRENCY, pl.when(pl.col(FX_CURRENCY).is_not_null()).then("paid"), FX_DIFFERENCE)
            if stage.fx
            else ()
        ),
    )


def _places(rows: pl.Series, wanted: pl.Series) -> pl.Series:
    """Where each wanted source row is among a side's. Most sides have all their source's rows."""
    if rows.is_empty() or rows[-1] == len(rows) - 1:
        return wanted
    return rows.search_sorted(wanted.fill_null(0)).set(wanted.is_null(), None).alias(wanted.name)


def _placed(rows: pl.DataFrame, outcomes: pl.DataFrame) -> pl.DataFrame:
    origin = rows.select(file=FILE, line=LINE, id=optional(rows, "id").cast(pl.String))
    return outcomes.select(_OUTCOME).hstack(origin)
