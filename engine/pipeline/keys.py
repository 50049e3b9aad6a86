"""A row's lasting key, by which decisions find it again in a rerun or a corrected file."""

import polars as pl

from engine.model.frames.columns import KEY, OVERLAP, optional
from engine.model.frames.reading import field_names, problem

SEPARATOR = "\x1f"


def fingerprint(rows: pl.DataFrame) -> pl.Expr:
    """The mapped fields as one text, the same however a file spells its numbers."""

    def spelt(name: str) -> pl.Expr:
        text, dtype = pl.col(name).cast(pl.String), rows.schema[name]
        if isinstance(dtype, pl.Decimal) and dtype.scale:
            text = text.str.strip_chars_end("0").str.strip_suffix(".")
        return text.fill_null("")

    return pl.concat_str(map(spelt, sorted(field_names(rows))), separator=SEPARATOR)


def has_id(rows: pl.DataFrame) -> pl.Expr:
    return optional(rows, "id").is_not_null() & problem(rows, "id").is_null()


def row_keys(rows: pl.DataFrame) -> pl.Series:
    """Its `id` where no other row of its files has that, or else its mapped fields and which copy it is."""
    brought, repeat = optional(rows, KEY), optional(rows, OVERLAP).is_not_null()
    own_id = pl.when(has_id(rows) & brought.is_null() & ~repeat).then(optional(rows, "id").cast(pl.String))
    keys = rows.select(pl.coalesce(brought, pl.when(own_id.is_unique()).then("id:" + own_id))).to_series()
    if keys.has_nulls():
        content = pl.when(repeat).then(pl.lit("repeat:")).otherwise(pl.lit("row:")) + fingerprint(rows)
        rest = keys.is_null().arg_true()
        keys = keys.scatter(rest, _numbered(rows[rest].select(content).to_series()))
    # Today's files may use again the id, or the very content, of a row that is brought forward.
    while KEY in rows.columns and keys.is_duplicated().any():
        keys = _numbered(keys)
    return keys.alias("key")


def _numbered(keys: pl.Series) -> pl.Series:
    copy = pl.int_range(1, pl.len() + 1).over("key")
    numbered = pl.when(copy > 1).then(pl.format(f"{{}}{SEPARATOR}#{{}}", "key", copy)).otherwise("key")
    return keys.to_frame("key").select(numbered).to_series()
