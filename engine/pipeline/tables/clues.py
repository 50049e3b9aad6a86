"""What other rows say about a row that has no partner: it repeats one, or its partner was reversed."""

import polars as pl

from engine.model.frames.columns import optional
from engine.model.frames.outcome import SIDES, SideName, other
from engine.model.frames.places import place_in_words
from engine.model.frames.reading import FILE, LINE
from engine.pipeline.result import Result
from engine.rules.ruleset import Stage

MAX_REVERSED_LISTED = 4


def row_name(rows: pl.DataFrame) -> pl.Expr:
    return pl.coalesce(optional(rows, "id").cast(pl.String), place_in_words(FILE, LINE))


def clues(result: Result, stage: Stage, places: pl.Series) -> pl.Series:
    """A sentence or a null for each of these places among the stage's outcomes, which are in order."""
    first_of_b = result.flow.side_outcomes(stage.name, "a").height
    own = places.filter(places < first_of_b), places.filter(places >= first_of_b) - first_of_b
    return pl.concat(
        _reversed(result, stage, side, rows).fill_null(_repeated(result, stage, side, rows))
        for side, rows in zip(SIDES, own, strict=True)
    )


def _reversed(result: Result, stage: Stage, side: SideName, places: pl.Series) -> pl.Series:
    """Rows of the other side with the same identity, that are matched with each other."""
    theirs = other(side)
    offsets = [tier.name for tier in stage.enabled_tiers if tier.sides == (theirs,)]
    if places.is_empty() or not (stage.identity and (offsets or stage.scores)):
        return _nulls(places)
    is_reversal = pl.col("tier").is_in(offsets)
    if stage.scores:
        is_reversal |= pl.col("amount_evidence") == f"reversal_in_{theirs}"
    outcomes = result.flow.side_outcomes(stage.name, theirs)
    found = outcomes.select(pl.arg_where(is_reversal & (pl.col("status") == "matched"))).to_series()
    own, others = (
        _named(result, stage, each, rows, [key.of(each) for key in stage.identity])
        for each, rows in ((side, places), (theirs, found))
    )
    names = others.group_by("key").agg(pl.col("name").head(MAX_REVERSED_LISTED))
    listed = own.join(names, on="key", how="left", maintain_order="left")["name_right"].list.join("; ")
    return "Its rows there are a reversal: " + listed + "."


def _repeated(result: Result, stage: Stage, side: SideName, places: pl.Series) -> pl.Series:
    """With no reference to make it a duplicate, a row may still say just what a matched one does."""
    scored = (tier for tier in stage.enabled_tiers if tier.mode == "scored")
    texts = list(dict.fromkeys(name for tier in scored for name in stage.scored_texts(tier, side)))
    if places.is_empty() or not texts:
        return _nulls(places)
    outcomes = result.flow.side_outcomes(stage.name, side).with_row_index("place")
    figures = ["amount", "currency", "date"]
    alone = outcomes.select(figures)[places]
    twins = outcomes.filter(status="matched").join(alone, on=figures, how="semi", maintain_order="left")
    own = alone.hstack(_named(result, stage, side, places, texts).drop("name"))
    others = twins.select(figures).hstack(_named(result, stage, side, twins["place"], texts))
    first = others.unique([*figures, "key"], keep="first")
    name = own.join(first, on=[*figures, "key"], how="left", maintain_order="left")["name"]
    return "It has the date, amount and wording of " + name + ", which is matched."


def _named(
    result: Result, stage: Stage, side: SideName, places: pl.Series, fields: list[str]
) -> pl.DataFrame:
    rows = result.side_rows(stage.name, side)[places]
    words = (pl.col(name).cast(pl.String).str.to_uppercase() for name in fields)
    key = pl.concat_str(words, separator="\n", ignore_nulls=True).replace("", None)
    return rows.select(key=key, name=row_name(rows))


def _nulls(places: pl.Series) -> pl.Series:
    return pl.repeat(None, len(places), dtype=pl.String, eager=True)
