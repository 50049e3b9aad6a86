"""A run's outcomes as lines that point at their sources' rows, for a front that has the rows themselves."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from engine.errors import UsageError
from engine.match.vectors.arrays import NONE, as_ints, as_series, in_order_of, offsets, renumber, spread
from engine.model.frames.columns import stacked
from engine.model.frames.evidence import FINDINGS, POINTS, PROBABILITY
from engine.model.frames.exchange import CONVERTED, FX_CURRENCY, FX_DIFFERENCE
from engine.model.frames.outcome import BY_HAND, SIDES, SideName, other
from engine.pipeline.result import Result
from engine.pipeline.summary.sums import CLEARS, FIRST_OF_MATCH, with_own_differences
from engine.pipeline.tables.allocations import allocating_stages, allocations_table, applied, what_paid_what
from engine.pipeline.tables.outcomes import reference
from engine.pipeline.tables.sentences import explained
from engine.render.side_columns import as_in_file
from engine.render.text.evidence import with_reasons
from engine.render.text.wording import Wording
from engine.rules.ruleset import Side, Stage

MatchKind = Literal["by hand", "within a tolerance", "clearing"]

MATCHED = pl.col("status") == "matched"
MATCHES_OF_KIND: dict[MatchKind, pl.Expr] = {
    "by hand": MATCHED & (pl.col("tier") == BY_HAND),
    "within a tolerance": MATCHED & (pl.col("tier") != BY_HAND) & (pl.col("difference") != 0) & ~CLEARS,
    "clearing": MATCHED & CLEARS,
}
_OF_A_SIDE = ("row", "amount", "currency")
_ONCE = ("difference", "fee", CONVERTED, FX_DIFFERENCE)
_FIGURES = (PROBABILITY, "reasons", *_ONCE, FX_CURRENCY, "days_apart")
_MAIN_TEXTS = ("currency", "location")
_CURRENCY = pl.col("currency").cast(pl.String).replace("", None)


@dataclass(frozen=True, eq=False)
class MatchLines:
    """`figures` has what is true of each match. `members` has, line by line, a `row` and its money.

    Its keys are a source and, where a stage has that source on both sides, the side.
    """

    figures: pl.DataFrame
    members: dict[tuple[str, str], pl.DataFrame]


def exception_lines(result: Result, words: Wording, source: str, stage: str | None = None) -> pl.DataFrame:
    """One for each row of the source that is left as an exception, at the first stage that leaves it."""
    stages = [result.rule_set.stage(stage)] if stage else result.rule_set.stages
    lines = stacked(_exceptions(result, words, each, source) for each in stages)
    return lines.unique("row", keep="first").sort("row")


def _exceptions(result: Result, words: Wording, stage: Stage, source: str) -> pl.DataFrame:
    outcomes = result.outcomes[stage.name]
    wanted = outcomes["status"] == "exception"
    sentences = explained(result, stage.name, wanted).group_by("first").agg(pl.col("sentence").str.join(" "))
    first = pl.when(pl.col("match").is_null()).then("index").otherwise(pl.col("index").min().over("match"))
    left = result.open_rows.filter(stage=stage.name, source=source, status="exception")
    return (
        outcomes.with_row_index()
        .filter(wanted)
        .with_columns(first=first)
        .join(left, on=["side", "row"], how="semi", maintain_order="left")
        .join(sentences, on="first", how="left", maintain_order="left")
        .select(
            pl.col("side").cast(pl.String),
            "row",
            stage=pl.lit(stage.name),
            reason=pl.col("reason").cast(pl.String).replace(words.reasons(stage.name)),
            explanation="sentence",
            currency=_CURRENCY,
            open_amount="amount",
            difference=pl.when(pl.col("first").is_first_distinct()).then("difference"),
        )
    )


def rows_in_play(result: Result, source: str) -> pl.Series:
    """The source's rows that some stage has not filtered out."""
    sides = [
        result.flow.side_outcomes(stage.name, side).filter(pl.col("status") != "filtered")["row"]
        for stage in result.rule_set.stages
        for side in SIDES
        if stage.side(side).source == source
    ]
    return pl.concat([pl.Series("row", [], pl.UInt32), *sides])


def match_lines(result: Result, words: Wording, status: str) -> MatchLines:
    """A row that has several partners stands beside each. Money stands once, so that its column adds up.

    Suggestions come the likeliest first, where a scored tier says how likely they are.
    """
    stages, allocating = result.rule_set.stages, allocating_stages(result)
    lines = stacked(
        _shown(
            result,
            stage,
            _allocated(result, stage, status)
            if stage in allocating
            else _paired(result, words, stage, status),
        )
        for stage in stages
    )
    if status == "suggested" and PROBABILITY in lines.columns:
        lines = lines.sort(PROBABILITY, descending=True, nulls_last=True, maintain_order=True)
    keys = dict.fromkeys(_member(stage, side) for stage in stages for side in SIDES)
    members = {key: lines.select(**{part: f":{part}{key}" for part in _OF_A_SIDE}) for key in keys}
    return MatchLines(lines.drop(pl.selectors.starts_with(":")), members)


def allocations(result: Result) -> pl.DataFrame:
    if not allocating_stages(result):
        raise UsageError('This run has no allocations, since no tier has "match_mode": "allocate".')
    return allocations_table(result)


def weight_lines(result: Result) -> pl.DataFrame:
    if not (stages := [stage for stage in result.rule_set.stages if stage.scores]):
        raise UsageError('This run has no weights, since no tier has "match_mode": "scored".')
    return stacked(
        result.outcomes[stage.name]
        .filter(FIRST_OF_MATCH, pl.col(PROBABILITY).is_not_null())
        .select(
            pl.repeat(stage.name, pl.len()).alias("stage"),
            reference(result, stage, "M", "match").alias("match_id"),
            pl.col("status", *FINDINGS).cast(pl.String),
            *POINTS,
            PROBABILITY,
        )
        for stage in stages
    )


def _member(stage: Stage, side: SideName) -> tuple[str, str]:
    return stage.side(side).source, side if stage.a.source == stage.b.source else ""


def _paired(result: Result, words: Wording, stage: Stage, status: str) -> pl.DataFrame:
    """The nth row of a match's side A beside the nth of its side B, with the figures of its leading row."""
    rows = result.outcomes[stage.name].with_columns(leads=FIRST_OF_MATCH).filter(status=status)
    rows = with_reasons(rows, stage, words) if stage.scores else rows
    match, count = renumber(as_ints(rows["match"]))
    members = {side: as_ints((rows["side"] == side).arg_true()) for side in SIDES}
    sizes = {side: np.bincount(match[members[side]], minlength=count) for side in SIDES}
    which, nth = spread(np.zeros(count, np.int64), np.maximum(*sizes.values()))
    places, columns = {}, list[pl.Series]()
    for side, size in sizes.items():
        in_order = np.append(members[side][in_order_of(match[members[side]])], NONE)
        first = offsets(size)[which]
        places[side] = own = as_series(in_order[np.where(nth < size[which], first + nth, NONE)])
        shown = as_series(np.where(size[which] == 1, in_order[first], as_ints(own)))
        columns += [rows["row"].gather(shown).alias(side), rows["amount"].gather(own).alias(f"amount_{side}")]
    leading = places["b"].zip_with(rows["leads"].gather(places["b"]).fill_null(False), places["a"])
    lines = with_own_differences(rows[leading.fill_null(places["b"])]).with_columns(columns)
    return lines.with_columns(
        pl.when(pl.Series(nth == 0)).then(name).alias(name) for name in _ONCE if name in lines.columns
    )


def _allocated(result: Result, stage: Stage, status: str) -> pl.DataFrame:
    """A line for each payment and item that it goes to, with the part of each that it takes."""
    lines = applied(what_paid_what(stage, result.outcomes[stage.name])).filter(status=status)
    for side in SIDES:
        part = pl.when(side=side).then("settled").otherwise("paid")
        amounts = pl.when(pl.col(side).is_not_null()).then(part).alias(f"amount_{side}")
        lines = lines.with_columns(amounts, _of_rows(result, stage, side, lines, "match"))
    return lines.with_columns(match=pl.coalesce(f"match_{other(stage.owed)}", f"match_{stage.owed}"))


def _of_rows(result: Result, stage: Stage, side: SideName, lines: pl.DataFrame, name: str) -> pl.Series:
    """A column of the outcomes, for the row that each line has on that side."""
    outcomes = result.flow.side_outcomes(stage.name, side)
    places = outcomes["row"].search_sorted(lines[side].fill_null(0)).set(lines[side].is_null(), None)
    return outcomes[name].gather(places).alias(f"{name}_{side}")


def _shown(result: Result, stage: Stage, lines: pl.DataFrame) -> pl.DataFrame:
    sides = (
        column.alias(f":{part}{_member(stage, side)}")
        for side in SIDES
        for currency in [_of_rows(result, stage, side, lines, "currency").cast(pl.String)]
        for part, column in zip(_OF_A_SIDE, (lines[side], lines[f"amount_{side}"], currency), strict=True)
    )
    return lines.select(
        pl.repeat(stage.name, pl.len()).alias("stage"),
        reference(result, stage, "M", "match").alias("match_id"),
        pl.col("tier").cast(pl.String),
        _CURRENCY,
        *(name for name in _FIGURES if name in lines.columns),
        *sides,
    )


def file_columns(result: Result, words: Wording, source: str) -> list[pl.Series]:
    """A source's own columns, with amounts and dates typed, and the main fields worked out from those."""
    rows, fields = result.source_rows[source], result.rule_set.sources[source].template.fields
    fields = {name: each for name, each in fields.items() if each.type != "text" or name in _MAIN_TEXTS}
    return as_in_file(rows, Side(source, None, fields, None, None), words)
