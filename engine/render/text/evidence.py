"""Why rows were put together: a scored tier's reasons, or any other tier's conditions."""

from typing import TYPE_CHECKING

import polars as pl

from engine.model.frames.evidence import DIFFERENCES, PROBABILITY
from engine.model.frames.outcome import BY_HAND
from engine.model.frames.places import place_in_words
from engine.model.statement import POSTED
from engine.model.words import likelihood, percent_likely
from engine.pipeline.result import Result
from engine.pipeline.tables.evidence import reasons, with_sizes
from engine.render.text.rows import as_read
from engine.render.text.tiers import tier_sentence
from engine.render.text.wording import Wording
from engine.rules.ruleset import Stage

if TYPE_CHECKING:
    from engine.explain.weighed import Weight

SCALE = "Ten points double the odds, and 0 is evens."
NOTICEABLE = 0.002  # A probability that falls by less has no rival worth a word.
MAX_ROWS_TOLD = 10

_ALL_ROWS = pl.col("words").head(MAX_ROWS_TOLD).str.join("; ") + pl.when(pl.len() > MAX_ROWS_TOLD).then(
    pl.format(" and {} more", pl.len() - MAX_ROWS_TOLD)
).fill_null("")
_NO_TIER = {
    BY_HAND: "A person matched these rows, or confirmed them.",
    POSTED: "It clears an item that an earlier run explained.",
}


def with_reasons(outcomes: pl.DataFrame, stage: Stage, words: Wording) -> pl.DataFrame:
    """The outcomes of whole matches, each with its match's `reasons`."""
    sentences = _NO_TIER | {tier.name: tier_sentence(stage, tier, words) for tier in stage.tiers}
    conditions = (
        pl.col("tier").cast(pl.String).replace_strict(sentences, default=None, return_dtype=pl.String)
    )
    if not stage.scores:
        return outcomes.with_columns(reasons=conditions)
    return with_sizes(outcomes).with_columns(
        reasons=pl.coalesce(reasons(words.sides(stage.name)), conditions)
    )


def how_sure(weight: "Weight") -> str:
    """From the points to the probability."""
    alone = f"{weight.points:+,} points make it {likelihood(weight.by_itself)} likely"
    if weight.probability is None:
        return f"{alone}, if nothing competes for these rows."
    told = f"{alone}."
    if weight.by_itself - weight.probability > NOTICEABLE:
        cause = "what speaks against it and any rivals" if weight.contradicted else "its rivals"
        cause = "the doubt that these files are related, and any rivals," if weight.related < 1 else cause
        told = f"{alone} by itself, and {cause} leave {likelihood(weight.probability)}."
    return told + " Only a person can accept a difference." * (weight.amounts in DIFFERENCES)


def percents(probabilities: pl.Series) -> pl.Series:
    """As figures for a spreadsheet, rounded as the words are."""
    known = {each: percent_likely(each) for each in probabilities.unique().drop_nulls()}
    return probabilities.replace(known).alias("probability_pct")


def runners_up_in_words(result: Result, stage: Stage, words: Wording, offers: pl.DataFrame) -> pl.DataFrame:
    """A line for each suggestion's `match`, with all its `runners_up`."""
    lines = _in_words(result, stage, words, offers.with_columns(percents(offers[PROBABILITY])))
    each = lines.group_by("match", "number", maintain_order=True).agg(
        told=pl.format("{}. {}% likely: {}.", pl.first("number"), pl.first("probability_pct"), _ALL_ROWS)
    )
    return each.group_by("match").agg(runners_up=pl.col("told").str.join(" "))


def suggestions_in_words(result: Result, stage: Stage, words: Wording, leading: pl.DataFrame) -> pl.DataFrame:
    """For each suggestion that has one of the `leading` rows: its other rows, and its `reasons`."""
    leading = leading.filter(stage=stage.name, status="suggested")
    outcomes = result.outcomes[stage.name].filter(status="suggested")
    outcomes = outcomes.with_columns(pl.col("side").cast(pl.String), pl.col("match").cast(pl.UInt32))
    lines = with_reasons(outcomes.join(leading, on="match", how="semi", maintain_order="left"), stage, words)
    others = lines.select("match", "side", "row", "reasons").join(
        leading, on=["side", "row"], how="anti", maintain_order="left"
    )
    told = (
        _in_words(result, stage, words, others)
        .group_by("match")
        .agg(pl.first("reasons"), suggested_with=_ALL_ROWS)
    )
    return told.with_columns(stage=pl.lit(stage.name))


def _in_words(result: Result, stage: Stage, words: Wording, lines: pl.DataFrame) -> pl.DataFrame:
    """Lines with a `side` and a `row` gain `words`, such as "Bank B4 (2026-03-03, 120.00, ACME)"."""
    label = pl.col("side").replace_strict(words.sides(stage.name), return_dtype=pl.String)
    about = pl.concat_str("date", "amount", "text", separator=", ", ignore_nulls=True)
    name = pl.coalesce("id", place_in_words())
    return as_read(result, stage, lines).with_columns(words=pl.format("{} {} ({})", label, name, about))
