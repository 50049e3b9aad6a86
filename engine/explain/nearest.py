"""The rows that look most like a given row's partner."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from engine.explain.leftovers import Leftovers
from engine.match.assignment import Floats
from engine.match.sides import Sides
from engine.match.tiers import MAX_ROWS_OF_AN_IDENTIFIER
from engine.match.vectors.arrays import EMPTY, NONE, Ints, Mask, as_ints
from engine.match.vectors.days import NO_DAY
from engine.match.vectors.texts import fold
from engine.model.frames.columns import ROW
from engine.model.frames.outcome import SIDES, SideName, other
from engine.rules.ruleset import Stage

MAX_ROWS_OF_A_BATCH = 5_000
MAX_REVERSALS = 2


def namesakes(leftovers: Leftovers, stage: Stage, side: SideName, values: dict[str, Any]) -> Ints:
    """The other side's rows with this row's identity, wherever they ended. One may have been taken."""
    wanted = {key.of(other(side)): values[key.of(side)] for key in stage.identity}
    if not wanted or None in wanted.values():
        return EMPTY
    rows = leftovers.result.side_rows(stage.name, other(side)).select(ROW, *wanted)
    for name, value in wanted.items():
        rows = rows.filter(_equal(rows[name], value))
    grouped = stage.leading_tier and other(side) in stage.leading_tier.grouped_sides
    return (
        as_ints(rows[ROW])
        if rows.height <= (MAX_ROWS_OF_A_BATCH if grouped else MAX_ROWS_OF_AN_IDENTIFIER)
        else EMPTY
    )


def _equal(column: pl.Series, value: Any) -> pl.Series:
    """Plain text is compared without folding a copy of the whole column."""
    if not isinstance(value, str):
        return column.eq(pl.Series([value])).fill_null(False)
    if not value.isascii():
        return (fold(column) == value.upper()).fill_null(False)
    found = column.str.contains_any([value], ascii_case_insensitive=True)
    return (found & (column.str.len_bytes() == len(value))).fill_null(False)


def nearest(sides: Sides, side: SideName, place: int, limit: int) -> Ints:
    """The likeliest partners, best first. A likeness counts for as much as it is rare among the rows."""
    rows = sides.rows(other(side), np.ones(sides.size, bool))
    distances = list(_distances(sides, side, place, rows))
    if not (distances and len(rows)):
        return EMPTY
    surprise = np.sum([_surprise(distance) for distance in distances], axis=0)
    close = rows[surprise >= np.sort(surprise)[-limit:][0]]
    order = np.lexsort((sides.content_rank(other(side), close), -surprise[close - rows[0]]))
    return np.take(close, order[:limit])


def _surprise(distance: Floats | Mask) -> Floats:
    as_close = pl.Series(distance.astype(float)).rank("max").to_numpy()
    surprise: Floats = np.log((len(distance) + 1) / as_close)
    return surprise


def _distances(sides: Sides, side: SideName, place: int, rows: Ints) -> Iterator[Floats | Mask]:
    stage, own = sides.stage, sides.frame(side).row(place - sides.span(side).start, named=True)
    theirs = sides.frame(other(side))
    tiers = [tier for tier in stage.tiers if tier.sides == SIDES]
    fields = [
        *stage.identity,
        *(pair for tier in tiers for pair in (*tier.keys, *tier.unless_different, *tier.references)),
    ]
    for pair in dict.fromkeys(fields):
        if pair not in (sides.amount_fields, sides.date_fields) and own[pair.of(side)] is not None:
            yield ~_equal(theirs[pair.of(other(side))], own[pair.of(side)]).to_numpy()
    for pair in dict.fromkeys(tier.text.fields for tier in tiers if tier.text):
        yield _words_apart([own[pair.of(side)]], theirs[pair.of(other(side))])
    for tier in (tier for tier in tiers if tier.mode == "scored"):
        said = [own[name] for name in stage.scored_texts(tier, side)]
        if texts := [_words_apart(said, theirs[name]) for name in stage.scored_texts(tier, other(side))]:
            yield np.sum(texts, axis=0)
    if all(sides.amount_fields):
        # Sizes are compared, so that a partner with the wrong sign is found.
        yield abs(abs(sides.amount[rows]) - abs(sides.amount[place])).astype(float)
    if sides.day[place] != NO_DAY:
        yield abs(sides.day[rows] - sides.day[place]).astype(float)


def _words_apart(own: list[str | None], theirs: pl.Series) -> Floats:
    words = pl.Series([" ".join(filter(None, own))]).str.extract_all(r"\w{3,}")[0]
    sought = pl.first().str.extract_many(pl.lit(words).implode(), ascii_case_insensitive=True)
    found = theirs.to_frame().select(sought).to_series()
    return -as_ints(found.list.join("").str.len_chars(), 0).astype(float)


def reversals(sides: Sides, side: SideName, place: int) -> Ints:
    """Rows of its own side that an offset tier might set against it."""
    rows = sides.rows(side, np.sign(sides.amount) * np.sign(sides.amount[place]) < 0)
    found = [EMPTY]
    for block in (sides.block(tier) for tier in sides.stage.tiers if tier.sides == (side,)):
        alike = rows[(block[rows] == block[place]) & (block[rows] != NONE)]
        found.append(alike[np.argsort(abs(sides.amount[alike] + sides.amount[place]))[:MAX_REVERSALS]])
    return np.unique(np.concatenate(found))


def batch_mates(sides: Sides, places: Ints) -> Ints:
    """The rows that some tier could group with these."""
    found = [places]
    for tier in (tier for tier in sides.stage.tiers if tier.grouped_sides):
        block = sides.block(tier)
        mates = np.isin(block, block[places]) & (block != NONE)
        found += [sides.rows(side, mates) for side in tier.grouped_sides]
    return np.unique(np.concatenate(found))
