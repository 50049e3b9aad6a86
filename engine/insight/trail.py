"""Finding a transaction, and following it through every source."""

import re
from decimal import Decimal

import polars as pl

from engine.ingest.reading import OWN, field_names
from engine.insight.browse import origins, stage_rows
from engine.insight.memo import kept_with_first
from engine.pipeline.columns import optional, stacked
from engine.pipeline.result import Result
from engine.rules.ruleset import Stage
from engine.rules.tier import SIDES, other

MAX_FOUND = 1_000  # of each source

_AMOUNT = re.compile(r"[-+]?(\d{1,3}(,\d{3}){1,5}|\d{1,18})(\.\d{1,8})?")


def amount_in(text: str) -> Decimal | None:
    """Without its sign, since one source's money in is another's money out."""
    return abs(Decimal(text.replace(",", ""))) if _AMOUNT.fullmatch(text) else None


def mentions(rows: pl.DataFrame, text: str, texts: list[str], amounts: list[str]) -> pl.Expr:
    """Whether any of the texts holds this text, in either case, or any of the amounts is it."""
    pattern, amount = f"(?i){pl.escape_regex(text)}", amount_in(text)
    columns = (rows[name] for name in texts if rows.schema[name] == pl.String)
    held = [pl.col(c.name).str.contains(pattern) for c in columns if (c.str.len_bytes() >= len(text)).any()]
    equal = [] if amount is None else [pl.col(name).abs() == amount for name in amounts]
    return pl.any_horizontal(pl.repeat(False, pl.len()), *held, *equal).fill_null(False)


@kept_with_first
def found_rows(result: Result, text: str) -> pl.DataFrame:
    """The rows of any source that mention the text, with their origins."""
    return stacked(_found(source, rows, text) for source, rows in result.source_rows.items())


def _found(source: str, rows: pl.DataFrame, text: str) -> pl.DataFrame:
    """The file's own columns are searched only if the fields have nothing, since they mostly repeat them."""
    names = field_names(rows)
    amounts = [name for name in names if rows.schema[name].is_decimal()]
    places = rows.select(mentions(rows, text, names, amounts).arg_true()).to_series()
    if places.is_empty():
        own = rows.select(pl.selectors.starts_with(OWN))
        places = own.select(mentions(own, text, own.columns, []).arg_true()).to_series()
    found = rows[places := places.head(MAX_FOUND)]
    shown = optional(found, "txn_date", pl.Date), optional(found, "amount", pl.Decimal(38, 0))
    values = found.select(*shown, optional(found, "currency").cast(pl.String))
    return origins(found).hstack(values).with_columns(row=places, source=pl.lit(source, pl.String))


@kept_with_first
def trail(result: Result, source: str, row: int) -> pl.DataFrame:
    """The row's outcome in each stage, its partners', and theirs in turn, in the order of the stages."""
    reached = {source: pl.Series([row], dtype=pl.UInt32)}
    parts: dict[str, pl.DataFrame] = {}
    while stage := _next_stage(result, reached, parts):
        parts[stage.name] = lines = _with_partners(stage_rows(result, stage.name), stage, reached)
        for side in SIDES:
            name, rows = stage.side(side).source, lines.filter(side=side)["row"]
            if len(rows):
                reached[name] = pl.concat([reached.get(name, rows), rows]).unique()
    in_order = [parts[stage.name] for stage in result.rule_set.stages if stage.name in parts]
    return stacked(in_order) if in_order else pl.DataFrame()


def _next_stage(result: Result, reached: dict[str, pl.Series], done: dict[str, pl.DataFrame]) -> Stage | None:
    left = (stage for stage in result.rule_set.stages if stage.name not in done)
    return next((stage for stage in left if {stage.a.source, stage.b.source} & reached.keys()), None)


def _with_partners(rows: pl.DataFrame, stage: Stage, reached: dict[str, pl.Series]) -> pl.DataFrame:
    """A batch's other sales are not this sale's trail, so only the opposite side of a match is followed."""
    places = []
    for side in (side for side in SIDES if stage.side(side).source in reached):
        own = rows["row"].is_in(reached[stage.side(side).source].implode()).arg_true()
        own = own.filter(rows["side"].gather(own) == side)
        members = rows["match"].is_in(rows["match"].gather(own).drop_nulls().implode()).arg_true()
        places += [own, members.filter(rows["side"].gather(members) == other(side))]
    source = pl.when(side="a").then(pl.lit(stage.a.source)).otherwise(pl.lit(stage.b.source))
    words = pl.col("side", "status", "reason", "tier", "currency").cast(pl.String)
    return rows[pl.concat(places).unique().sort()].with_columns(
        words, source=source, stage=pl.lit(stage.name)
    )
