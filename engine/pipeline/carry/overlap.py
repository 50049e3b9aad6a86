"""Rows that an earlier file already gave. They are set aside, so that nothing counts twice.

A row with an id is a repeat if an earlier file has it, equal in every field. Rows without ids can be
equal by chance, as two fares on one day are, so there a whole stretch of the files has to agree.
"""

from collections.abc import Collection, Iterable
from itertools import accumulate, pairwise

import polars as pl

from engine.match.vectors.arrays import Mask
from engine.model.frames.columns import ALIKE, ENTERS, KEPT, OVERLAP, SET_ASIDE, optional, stacked, times
from engine.model.frames.reading import OWN, FileProof, Reading, field_names
from engine.model.input_file import InputFile
from engine.pipeline.carry.forward import as_file
from engine.pipeline.keys import fingerprint, has_id, row_keys

ROWS_BEYOND_CHANCE = 3


def seen_before(
    earlier: Iterable[pl.DataFrame], rows: pl.DataFrame, known: InputFile | None = None
) -> InputFile | None:
    """The fields of the earlier runs' own rows, on the days that these rows have, and those `known`."""
    day = optional(rows, "txn_date", pl.Date)
    days, parts = rows.select(day.unique()), [prints_seen(known)] if known else []
    for frame in earlier:
        own = frame.filter(optional(frame, ENTERS).is_null(), optional(frame, OVERLAP).ne_missing(SET_ASIDE))
        prints = _prints_as_now(own, rows)
        parts.append(prints.join(days, left_on="day", right_on="txn_date", how="semi", nulls_equal=True))
    seen = stacked(parts).select("print", "day").sort("print") if parts else pl.DataFrame()
    return as_file("rows seen before", seen) if seen.height else None


def on_the_days_of(rows: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """All that `seen_before` needs of an earlier run's rows, or of a block of them."""
    needed = earlier.drop(pl.selectors.starts_with(OWN))
    if not earlier.schema.get("txn_date") == rows.schema.get("txn_date") == pl.Date:
        return needed
    return needed.filter(pl.col("txn_date").is_in(rows["txn_date"].unique().implode(), nulls_equal=True))


def _prints_as_now(old: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Where the template has gained a field, an old row is known by the fields that it has."""
    names = field_names(rows)
    prints = prints_of(old.select(optional(old, name) for name in names))
    shared = [name for name in names if name in old.columns]
    if len(shared) in (0, len(names)):
        return prints
    copy = pl.int_range(pl.len()).over("print")
    then, now = (prints_of(each.select(shared)).select("print", copy=copy) for each in (old, rows))
    now = now.with_columns(whole=prints_of(rows)["print"])
    whole = then.join(now, on=["print", "copy"], how="left", maintain_order="left")["whole"]
    return prints.with_columns(print=whole.fill_null(prints["print"]))


def with_overlaps(reading: Reading, seen: InputFile | None, kept: Collection[str]) -> pl.DataFrame:
    rows = reading.rows
    if not may_overlap(reading, seen):
        return rows
    prints, starts = prints_of(rows), accumulate((proof.rows for proof in reading.proofs), initial=0)
    files = [prints[start:end] for start, end in pairwise(starts)]
    rows = with_repeats(rows, repeats(files, prints_seen(seen), reading.proofs))
    overruled = kept and OVERLAP in rows.columns
    return kept_after_all(rows, row_keys(rows).is_in(list(kept)).to_numpy()) if overruled else rows


def may_overlap(reading: Reading, seen: InputFile | None) -> bool:
    return seen is not None or len(reading.proofs) > 1


def with_repeats(rows: pl.DataFrame, flags: pl.DataFrame) -> pl.DataFrame:
    """`flags` is what `repeats` gave for these rows."""
    return rows.with_columns(
        pl.when(flag).then(pl.lit(SET_ASIDE)).alias(OVERLAP) if flag.name == OVERLAP else flag
        for flag in flags
    )


def kept_after_all(rows: pl.DataFrame, real: Mask) -> pl.DataFrame:
    overruled = pl.col(OVERLAP).is_not_null() & pl.Series(real)
    return rows.with_columns(pl.when(overruled).then(pl.lit(KEPT)).otherwise(OVERLAP).alias(OVERLAP))


def prints_seen(seen: InputFile | None) -> pl.DataFrame:
    return (
        pl.read_parquet(seen.content) if seen else pl.DataFrame(schema={"print": pl.String, "day": pl.Date})
    )


def repeats(files: Iterable[pl.DataFrame], known: pl.DataFrame, proofs: Iterable[FileProof]) -> pl.DataFrame:
    """Flags under OVERLAP and ALIKE, where any row has one. Each file is set against what came before it.

    A line with no `print` stands for some rows of one day that equal no other.
    """
    parts, given = [], set[str]()
    for own, proof in zip(files, proofs, strict=True):
        again, sure = _repeats(own, known)
        sure |= proof.sha256 in given
        parts.append(pl.DataFrame({OVERLAP: sure, ALIKE: again & ~sure}))
        given.add(proof.sha256)
        known = pl.concat([known, own.filter(~sure).select(known.columns)])
    return pl.DataFrame([flag for flag in pl.concat(parts) if flag.any()])


def prints_of(rows: pl.DataFrame) -> pl.DataFrame:
    day = optional(rows, "txn_date", pl.Date).cast(pl.Date, strict=False)
    return rows.select(print=fingerprint(rows), day=day, has_id=has_id(rows))


def _repeats(own: pl.DataFrame, known: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """Which rows were seen before, and which of those surely. Of three copies seen twice, one is new."""
    copies = own.join(known.group_by("print").len("before"), on="print", how="left", maintain_order="left")
    lines = copies.with_columns(again=pl.int_range(pl.len()).over("print") < pl.col("before").fill_null(0))
    redelivered = lines.join(
        _redelivered_days(lines, known), on="day", how="left", nulls_equal=True, maintain_order="left"
    )
    return lines["again"], lines["again"] & (lines["has_id"] | redelivered["agrees"].fill_null(False))


def _redelivered_days(lines: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """A late line with an old date is alone on its day, while an overlap gives most of the day again."""
    days = lines.group_by("day").agg(now=times(lines).sum(), again=pl.col("again").sum())
    days = (
        known.group_by("day")
        .agg(before=times(known).sum())
        .join(days, on="day", how="left", nulls_equal=True)
        .sort("day")
    )
    days = days.with_columns(pl.col("now", "again").fill_null(0))
    again, possible = pl.col("again"), pl.min_horizontal("now", "before")
    whole = (again == pl.col("before")) | ((again >= ROWS_BEYOND_CHANCE) & (2 * again > possible))
    part = (again == pl.col("now")) & ~whole
    # An export may begin or end in mid-day, or be one of several that share its days.
    beside_whole = whole.shift(-1, fill_value=False) | whole.shift(1, fill_value=False)
    in_stretch = part & (beside_whole | (again.filter(part).sum() >= ROWS_BEYOND_CHANCE))
    by_chance = (again.sum() < ROWS_BEYOND_CHANCE) & (pl.col("now").sum() > ROWS_BEYOND_CHANCE * again.sum())
    return days.select("day", agrees=(whole | in_stretch) & (2 * again.sum() > possible.sum()) & ~by_chance)
