"""What a scored tier saw in each match, in words. Every sentence and waterfall is made from these."""

from collections.abc import Iterable, Mapping

import polars as pl

from engine.model.frames.evidence import CONTRADICTED, DIFFERENCES, POINTS
from engine.model.frames.outcome import SIDES

STEPS = dict(zip(("start", "amount", "date", "name", "reference"), POINTS, strict=True))
COMMON_POINTS = 30  # An equal amount that earns less is one that many rows have.
TELLING_POINTS = 15  # Shared words that earn less, such as CHEQUE, are those of many rows.
UNUSUAL_POINTS = -10  # for a lag that unrelated rows show twice as often as partners do

Labels = Mapping[str, str]  # What each side is called.

_AMOUNT, _NAME, _REFERENCE = (
    pl.col(f"{x}_evidence").cast(pl.String) for x in ("amount", "name", "reference")
)
_DAYS, _IS_SCORED = pl.col("days_apart"), _AMOUNT.is_not_null()
_NOUN = pl.when(pl.col("rows_a") + pl.col("rows_b") > 2).then(pl.lit("total")).otherwise(pl.lit("amount"))
_DIFFERENCES = {
    "rounding": "as by rounding",
    "swapped_digits": "as by transposed digits",
    "discount": "as by a discount",
    "charge": "as by a charge",
    "tip": "as by a tip",
    "slip": "as by a wrong sign or decimal point",
    "other": "for no known reason",
}
_NAMES = {
    "blank": "no name to compare",
    "different": "different names",
    "partly": "names that agree only in part",
    "alike": "names that are alike",
    "same": "the same name",
}
_REFERENCES = {
    "blank": "no reference to compare",
    "unrelated": "no number in common",
    "different": "different references",
    "swapped_digits": "references with transposed digits",
    "same": "the same reference",
}
_AGAINST = {
    "date": _DAYS.is_not_null() & (pl.col("lag_points") <= UNUSUAL_POINTS),
    "name": _NAME.is_in(["different", "partly"]) & (pl.col("name_points") < 0),
    "reference": _REFERENCE.is_in(["different", "swapped_digits"]) & (pl.col("reference_points") < 0),
}
_FOR = {
    "amount": ~_AMOUNT.is_in(DIFFERENCES),
    "date": _DAYS.is_not_null() & ~_AGAINST["date"],
    "name": _NAME.is_in(["partly", "alike", "same"]) & (pl.col("name_points") >= TELLING_POINTS),
    "reference": _REFERENCE.is_in(["swapped_digits", "same"]) & ~_AGAINST["reference"],
}


def with_sizes(outcomes: pl.DataFrame) -> pl.DataFrame:
    """The findings need `rows_a` and `rows_b`: how many rows of each side a match has."""
    return outcomes.with_columns(**{f"rows_{s}": (pl.col("side") == s).sum().over("match") for s in SIDES})


def findings(labels: Labels) -> dict[str, pl.Expr]:
    """A phrase for each step of the weight. A set has the best of its rows' findings."""
    return {
        "start": pl.lit("before any evidence"),
        "amount": _amount(labels),
        "date": _date(labels),
        "name": _NAME.replace_strict(_NAMES, return_dtype=pl.String),
        "reference": _REFERENCE.replace_strict(_REFERENCES, return_dtype=pl.String),
    }


def reasons(labels: Labels) -> pl.Expr:
    """What speaks for a match and against it, and any difference. It is null for any other tier's match."""
    phrases = findings(labels)
    against = _listed(pl.when(_IS_SCORED, holds).then(phrases[step]) for step, holds in _AGAINST.items())
    untold = pl.when(CONTRADICTED).then(pl.lit("a name, reference or date that does not fit"))
    told = [
        pl.format("For: {}.", in_favour(labels, _FOR)),
        pl.format("Against: {}.", pl.coalesce(against, untold)),
        pl.format("The {}s are {}.", _NOUN, _apart()),
    ]
    return pl.concat_str(told, separator=" ", ignore_nulls=True).replace("", None)


def in_favour(labels: Labels, steps: Iterable[str]) -> pl.Expr:
    phrases = findings(labels)
    return _listed(pl.when(_IS_SCORED, _FOR[step]).then(phrases[step]) for step in steps)


def _listed(phrases: Iterable[pl.Expr]) -> pl.Expr:
    return pl.concat_str(list(phrases), separator="; ", ignore_nulls=True).replace("", None)


def _amount(labels: Labels) -> pl.Expr:
    common = pl.when(pl.col("amount_points") < COMMON_POINTS).then(pl.lit(", though a common one"))
    phrases = {
        "equal": pl.format("the same {}{}", _NOUN, common.fill_null("")),
        "fee": pl.format("the same {} after a fee of {}", _NOUN, _figure("fee")),
    }
    for side in SIDES:
        rows = pl.format("{} {} rows", f"rows_{side}", pl.lit(labels[side]))
        phrases[f"several_of_{side}"] = pl.format("{} of one party add up exactly", rows)
        phrases[f"day_of_{side}"] = pl.format("{}, all of one day, add up exactly", rows)
        phrases[f"days_of_{side}"] = pl.format("{} of one wording, one after another, add up exactly", rows)
        phrases[f"month_of_{side}"] = pl.format("{}, all of one month, add up exactly", rows)
        phrases[f"batch_of_{side}"] = pl.format("{} of a few days add up exactly", rows)
        phrases[f"reversal_in_{side}"] = pl.lit(f"one {labels[side]} row reverses the other")
    agreeing = (pl.when(_AMOUNT.eq(kind)).then(phrase) for kind, phrase in phrases.items())
    return pl.coalesce(*agreeing, _apart())


def _apart() -> pl.Expr:
    cause = _AMOUNT.replace_strict(_DIFFERENCES, default=None, return_dtype=pl.String)
    return pl.format("{} apart, {}", _figure("difference"), cause)


def _figure(column: str) -> pl.Expr:
    """Without its sign, and with commas between its thousands."""
    text = pl.col(column).abs().cast(pl.String)
    backwards = text.str.extract(r"^(\d+)").str.reverse().str.replace_all(r"(\d{3})\B", "$1,")
    return backwards.str.reverse() + text.str.extract(r"(\.\d+)").fill_null("")


def _date(labels: Labels) -> pl.Expr:
    """A reversal has only one side, and so no days between the sides."""
    days = pl.format(
        "{} day{}", _DAYS.abs(), pl.when(_DAYS.abs() == 1).then(pl.lit("")).otherwise(pl.lit("s"))
    )
    way = pl.when(_DAYS > 0).then(pl.lit("later")).otherwise(pl.lit("earlier"))
    lag = (
        pl.when(_DAYS == 0)
        .then(pl.lit("the same date"))
        .otherwise(pl.format("{} {} {}", pl.lit(labels["b"]), days, way))
    )
    return pl.coalesce(
        pl.concat_str(lag, pl.when(_AGAINST["date"]).then(pl.lit(", which is unusual")).fill_null("")),
        pl.when(_AMOUNT.str.starts_with("reversal")).then(pl.lit("the days between the two")),
        pl.lit("no date to compare"),
    )
