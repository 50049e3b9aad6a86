"""The rows that decisions are about, and whether each decision still holds in a later revision.

A decision names rows by their lasting keys, in groups: an item, or a match. A group holds or lapses whole.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl
from sqlmodel import col, select

from engine.model.decision import FORBIDS, PINS, RESOLVES
from engine.model.frames.allocation import ALLOCATED, whole_amount
from engine.model.frames.columns import optional
from engine.model.frames.join_keys import GROUP, LASTING
from engine.pipeline.keys import row_keys
from engine.pipeline.manifest import Pairing
from engine.pipeline.result import Result
from engine.store.tables import DecisionRecord
from engine.store.transaction import Transaction
from engine.workflow.history.listed import AnyDecision

_QUERY_BATCH = 5_000  # A database takes only so many parameters.
_STORED = pl.Schema(
    {"group": pl.UInt32, "row": pl.UInt32}
    | dict.fromkeys(
        ["stage", "side", "source", "key", "id", "amount", "difference", "currency", "date", "part"],
        pl.String,
    )
)
_ABOUT = pl.Schema({"decision": pl.Int64} | dict.fromkeys(["kind", "actor", "owner"], pl.String))
NO_MARKS = pl.DataFrame(schema={**_ABOUT, **_STORED})
LAPSES = pl.Schema({"decision": pl.Int64, "group": pl.UInt32, "lapse": pl.String})


def marked(rows: pl.DataFrame) -> dict[str, list[Any]]:
    """Rows as a decision records them. One that has a `part` goes by the amount that it had in whole."""
    has_part = optional(rows, "part").is_not_null()
    before = optional(rows, ALLOCATED, pl.Int8).fill_null(0)
    whole = pl.when(has_part & (pl.col("status") != "matched")).then(pl.col("amount") + before)
    rows = rows.with_columns(optional(rows, "part"), amount=pl.coalesce(whole, "amount"))
    return rows.select(pl.col(name).cast(kind) for name, kind in _STORED.items()).to_dict(as_series=False)


def marks_of(tx: Transaction, decisions: Sequence[AnyDecision]) -> pl.DataFrame:
    """One line for each row of each decision, oldest decision first."""
    rows = _rows_of(tx, [each.number for each in decisions])
    lines = [
        {"part": [None] * len(rows[each.number].get("key", ())) or None}
        | dict(rows[each.number])
        | {"decision": each.number, "kind": each.kind, "actor": each.actor, "owner": each.owner}
        for each in decisions
    ]
    nested = {name: pl.List(kind) for name, kind in _STORED.items()}
    return pl.DataFrame(lines, schema={**_ABOUT, **nested}).explode(*_STORED).drop_nulls("key")


def _rows_of(tx: Transaction, numbers: Sequence[int]) -> dict[int, Mapping[str, Any]]:
    query = select(DecisionRecord.number, DecisionRecord.rows).where(DecisionRecord.tenant == tx.tenant.name)
    batches = (numbers[start : start + _QUERY_BATCH] for start in range(0, len(numbers), _QUERY_BATCH))
    return {
        number: rows
        for batch in batches
        for number, rows in tx.session.exec(query.where(col(DecisionRecord.number).in_(batch)))
    }


def lapses_from(stored: Sequence[Sequence[Any]]) -> pl.DataFrame:
    return pl.DataFrame(stored, schema=LAPSES, orient="row")


def holding(marks: pl.DataFrame, lapses: pl.DataFrame) -> pl.DataFrame:
    return marks.join(lapses, on=GROUP, how="anti", maintain_order="left")


def lapses_in(result: Result, marks: pl.DataFrame) -> pl.DataFrame:
    """The groups that do not hold: a row has gone, changed its amount or date, or found its match."""
    if marks.is_empty():
        return lapses_from([])
    sides = set(marks.select("stage", "side").unique().iter_rows())
    now = pl.concat(result.keyed.each_block(partial(_keyed_outcomes, sides, marks["key"].unique())))
    kind, status = pl.col("kind").first(), pl.col("status")
    resolves, pins, done = kind.is_in(list(RESOLVES)), kind.is_in(PINS), status.is_in(["matched", "filtered"])
    # Ids get used again, so a row of the same id and amount on another date may well be another sale.
    moved = (pl.col(name).ne_missing(pl.col(f"{name}_now")) for name in ("currency", "date"))
    # A match is made before any tier has taken a part, and a resolution is about what the tiers leave.
    repriced = pl.when(pins).then(_differs("amount", "whole")).otherwise(_differs("amount", "amount_now"))
    altered = pl.any_horizontal(repriced, *moved).any()
    lapse = (
        pl.when(status.is_null().any() | (pins & (status == "filtered").any())).then(pl.lit("orphaned"))
        .when(resolves & done.all()).then(pl.lit("cleared"))
        .when((resolves | pins) & altered).then(pl.lit("reopened"))
        # Writing off a pair's small difference does not write off both rows, should they come apart.
        .when(resolves & _differs("difference", "difference_now").any()).then(pl.lit("reopened"))
    )  # fmt: skip
    found = marks.join(now, on=LASTING, how="left", suffix="_now")
    return found.group_by(GROUP).agg(lapse=lapse).drop_nulls("lapse").sort(GROUP)


def pairings_from(marks: pl.DataFrame) -> tuple[Pairing, ...]:
    """A later word on a row beats an earlier one: unmatching a match made by hand takes its pin away.

    A row may have several allocations, so one of those stands until it is undone.
    """
    pairing = marks.filter(pl.col("kind").is_in([*PINS, *FORBIDS]))
    overruled = pl.col("decision") < pl.col("decision").filter(pl.col("kind") != "never_pair").max().over(
        LASTING
    )
    unpinned = pl.col("kind").is_in(PINS) & pl.col("part").is_null() & pl.col("overruled").any().over(GROUP)
    groups = (
        pairing.with_columns(overruled=overruled)
        .filter(~unpinned)
        .group_by(*GROUP, "kind", "stage", maintain_order=True)
        .agg(
            *(pl.col("key").filter(pl.col("side") == side).alias(side) for side in "ab"),
            pl.col("part").sort_by("side", maintain_order=True).drop_nulls(),
        )
    )
    return tuple(
        Pairing("allocate", stage, tuple(a), tuple(b), tuple(parts))
        if kind in PINS and parts
        else Pairing("pin" if kind in PINS else "forbid", stage, tuple(a), tuple(b))
        for kind, stage, a, b, parts in groups.drop(GROUP).iter_rows()
    )


def keys_by_source(rows: pl.DataFrame) -> dict[str, tuple[str, ...]]:
    keys = rows.group_by("source").agg(pl.col("key").unique().sort()).sort("source")
    return {source: tuple(each) for source, each in keys.iter_rows()}


def _keyed_outcomes(sides: Collection[tuple[str, str]], wanted: pl.Series, result: Result) -> pl.DataFrame:
    columns = dict.fromkeys(
        [*LASTING, "status", "amount", "whole", "difference", "currency", "date"], pl.String
    )
    frames = [pl.DataFrame(schema=columns)]
    for stage in result.rule_set.stages:
        for name, side in (("a", stage.a), ("b", stage.b)):
            if (stage.name, name) in sides:
                outcomes = result.outcomes[stage.name].filter(pl.col("side") == name)
                keys = row_keys(result.source_rows[side.source]).gather(outcomes["row"])
                keyed = outcomes.with_columns(
                    stage=pl.lit(stage.name), key=keys, whole=whole_amount(outcomes)
                )
                frames.append(
                    keyed.filter(pl.col("key").is_in(wanted.implode())).select(
                        pl.col(*columns).cast(pl.String)
                    )
                )
    return pl.concat(frames)


def _differs(recorded: str, current: str) -> pl.Expr:
    """A corrected file may write 500.00 as 500.0."""
    then, now = (pl.col(name).str.replace(r"(\.\d*[1-9])0+$|\.0*$", "$1") for name in (recorded, current))
    return then.ne_missing(now)
