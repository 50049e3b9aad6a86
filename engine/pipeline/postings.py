"""Which posting rule takes each row that no tier matched."""

from functools import partial

import polars as pl

from engine.ingest.values.filters import passes
from engine.pipeline.result import Result

# Any other exception may yet have a partner, or has no amount to post.
_ALONE = pl.col("reason").is_in(["MISSING_IN_A", "MISSING_IN_B", "INVALID_KEY", "DUPLICATE_KEY"])
_ALIKE = ["stage", "currency", "amount"]
_SIDE = pl.col("side").cast(pl.String)


def open_on_both_sides(result: Result) -> pl.DataFrame:
    """The amounts, each with its stage and side, that a rule would take and that are open opposite too."""
    if not result.rule_set.postings:
        return pl.DataFrame()
    taken = pl.concat(result.each_part(_taken)).unique()
    return pl.concat(result.each_part(partial(_faced, taken))).unique()


def _taken(result: Result) -> pl.DataFrame:
    rows = result.open_rows
    return rows.filter(_rules_of(result, rows).is_not_null()).select(*_ALIKE, _SIDE).unique()


def _faced(taken: pl.DataFrame, result: Result) -> pl.DataFrame:
    facing = result.open_rows.select(*_ALIKE, side=pl.when(side="a").then(pl.lit("b")).otherwise(pl.lit("a")))
    return taken.join(facing, on=taken.columns, how="semi")


def with_postings(result: Result, rows: pl.DataFrame, on_both_sides: pl.DataFrame) -> pl.DataFrame:
    """Open rows, each with the name of the first rule that takes it as its `posting`.

    None takes a row whose amount is also open on the other side, since the books may have it already.
    """
    names = _rules_of(result, rows)
    if on_both_sides.height:
        alike = rows.select(*_ALIKE, _SIDE).with_row_index("place")
        names.scatter(alike.join(on_both_sides, on=on_both_sides.columns, how="semi")["place"].sort(), None)
    return rows.with_columns(names)


def _rules_of(result: Result, rows: pl.DataFrame) -> pl.Series:
    names = pl.Series("posting", dtype=pl.String).extend_constant(None, rows.height)
    if not result.rule_set.postings:
        return names
    lone = rows.with_row_index("place").filter(_ALONE, pl.len().over("item") == 1, pl.col("at_stake") > 0)
    for rule in reversed(result.rule_set.postings):
        if (own := lone.filter(source=rule.source)).height:
            cells = result.source_rows[rule.source][own["row"]]
            taken = cells.select(
                passes(rule.where, cells, result.rule_set.sources[rule.source].template.fields)
            )
            names.scatter(own["place"].filter(taken.to_series()), rule.name)
    return names
