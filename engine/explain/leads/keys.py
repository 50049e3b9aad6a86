"""Keys that two systems write differently: lost zeros, a prefix, or names that need a value map."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from engine.explain.leads.lead import LEAST_TO_SHARE, Lead, Unmatched, commonest, within_limits
from engine.ingest.values.steps import after_text_steps
from engine.match.choose import choose
from engine.match.conditions import Comparison
from engine.match.vectors.arrays import as_ints
from engine.match.vectors.texts import fold
from engine.model.frames.outcome import SIDES, SideName, other
from engine.rules.document import Document
from engine.rules.template import Field, Step
from engine.rules.tier import FieldPair
from engine.tuning.edits import Fix, source_of, with_field

MAX_NAMES = 2_000  # A field with more values is no list of locations.
AGREEING = 0.8  # of a name's pairs must have one name on the other side


def _keys(unmatched: Unmatched) -> Iterator[tuple[FieldPair, SideName]]:
    return ((key, side) for key in unmatched.sides.stage.text_keys(unmatched.tier) for side in SIDES)


def _values(unmatched: Unmatched, key: FieldPair, side: SideName) -> pl.Series:
    column = unmatched.sides.frame(side)[key.of(side)]
    return column.filter(unmatched.open_rows[unmatched.sides.span(side)]).drop_nulls().alias("value")


def _stepped(unmatched: Unmatched, key: FieldPair, side: SideName, step: Document) -> Comparison:
    name, frame = key.of(side), unmatched.sides.frame(side)
    changed = after_text_steps(frame[name], Field(name, steps=(Step(**step),)), {})
    return unmatched.with_rows(side, frame.with_columns(changed.alias(name))).comparison()


def _step_fix(unmatched: Unmatched, key: FieldPair, side: SideName, step: Document, words: str) -> Fix:
    """`words` has a place for the field."""
    rule_set, own, name = unmatched.result.rule_set, unmatched.sides.stage.side(side), key.of(side)
    before, _, after = words.partition("{}")
    field = f"{name} of {source_of(rule_set, own, name)}"
    return Fix(before + field + after, with_field(rule_set, own, name, {"steps": [step]}))


def lost_zeros(unmatched: Unmatched) -> Iterator[Lead]:
    for key, side in _keys(unmatched):
        theirs = _values(unmatched, key, other(side))
        widths = as_ints(theirs.filter(theirs.str.starts_with("0")).str.len_chars())
        width, count = commonest(widths)
        if count == len(widths) > 0 and (_values(unmatched, key, side).str.len_chars() < width).any():
            yield _zeros(unmatched, key, side, side, {"op": "lpad", "width": width, "char": "0"})
        elif count < len(widths):
            yield _zeros(unmatched, key, side, other(side), {"op": "strip_zeros"})


def _zeros(unmatched: Unmatched, key: FieldPair, lost: SideName, mended: SideName, step: Document) -> Lead:
    words = f"Pad {{}} with zeros to {step['width']}." if "width" in step else "Strip leading zeros from {}."
    return Lead(
        kind="lost_zeros",
        title=f"The {key.of(lost)} has lost its leading zeros in {unmatched.label(lost)}",
        advice="A spreadsheet drops them when it takes a code for a number.",
        comparison=_stepped(unmatched, key, mended, step),
        fix=lambda _: _step_fix(unmatched, key, mended, step, words),
        least=1,
    )


def prefixes(unmatched: Unmatched) -> Iterator[Lead]:
    for key, side in _keys(unmatched):
        own, theirs = _values(unmatched, key, side), _values(unmatched, key, other(side))
        for prefix in _likely_prefixes(own, theirs):
            yield _prefix(unmatched, key, side, prefix)


def _likely_prefixes(own: pl.Series, theirs: pl.Series) -> list[str]:
    """What makes a value longer than the other side's, or comes before a dash or the first digit."""
    extra = commonest(as_ints(own.str.len_chars()))[0] - commonest(as_ints(theirs.str.len_chars()))[0]
    heads = [own.str.extract(r"^([\pL\pN]*[-_/:#. ]+)."), own.str.extract(r"^([^0-9]+)[0-9]")]
    heads += [own.str.head(extra)] if extra > 0 else []
    tops = (head.drop_nulls().value_counts().sort("count", "value").tail(1) for head in heads)
    usual = [prefix for top in tops for prefix, count in top.iter_rows() if count >= LEAST_TO_SHARE]
    rarer = (p for p in usual if 2 * theirs.str.starts_with(p).sum() < own.str.starts_with(p).sum())
    return [prefix for prefix in dict.fromkeys(rarer) if prefix.strip("0")]


def _prefix(unmatched: Unmatched, key: FieldPair, side: SideName, prefix: str) -> Lead:
    step = {"op": "extract", "pattern": f"^(?:{pl.escape_regex(prefix)})?(.*)$"}
    return Lead(
        kind="key_prefix",
        title=f"The {key.of(side)} starts with {prefix!r} in {unmatched.label(side)} alone",
        advice="One system adds the prefix, and the rest of the value is the same.",
        comparison=_stepped(unmatched, key, side, step),
        fix=lambda _: _step_fix(unmatched, key, side, step, f"Take {prefix!r} off the start of {{}}."),
    )


def unmapped_values(unmatched: Unmatched) -> Iterator[Lead]:
    """A name that the other side never uses, on rows that otherwise meet those of one name there."""
    for key in unmatched.sides.stage.text_keys(unmatched.tier):
        if not all(0 < len(_repeated(_values(unmatched, key, side))) <= MAX_NAMES for side in SIDES):
            continue
        met = _names_met(unmatched, key)
        for side in sorted(SIDES, key=lambda each: (_map_step(unmatched, key, each) is None, each == "a")):
            if values := _aliases(unmatched, key, side, met):
                yield _unmapped(unmatched, key, side, values)


def _repeated(values: pl.Series) -> pl.Series:
    return values.value_counts().filter(pl.col("count") >= LEAST_TO_SHARE)["value"]


def _names_met(unmatched: Unmatched, key: FieldPair) -> pl.DataFrame:
    """Each side's value on the pairs that the tier would make without this key."""
    comparison = unmatched.comparison()  # Groups keep the key, or they would not be the same groups.
    without = replace(
        unmatched.tier, keys=tuple(each for each in unmatched.tier.keys if each != key), on_ambiguous="match"
    )
    if (found := within_limits(replace(comparison, tier=without))) is None:
        return pl.DataFrame(schema={"a": pl.String, "b": pl.String})
    choice, column = choose(found), unmatched.sides.column(key)
    return pl.DataFrame(
        {
            "a": column.gather(comparison.a.row[choice.left]),
            "b": column.gather(comparison.b.row[choice.right]),
        }
    )


def _aliases(unmatched: Unmatched, key: FieldPair, side: SideName, met: pl.DataFrame) -> dict[str, str]:
    pairs, there = pl.col("len"), other(side)
    agreed = (
        met.group_by(side, there)
        .len()
        .filter(pairs >= LEAST_TO_SHARE, pairs >= AGREEING * pairs.sum().over(side))
    )
    if agreed.is_empty():
        return {}
    known = fold(unmatched.result.side_rows(unmatched.sides.stage.name, there)[key.of(there)].unique())
    return dict(agreed.filter(~fold(agreed[side]).is_in(known.implode())).sort(side).drop("len").iter_rows())


def _map_step(unmatched: Unmatched, key: FieldPair, side: SideName) -> str | None:
    """The value map that the field ends with, if it does."""
    steps = unmatched.sides.stage.side(side).fields[key.of(side)].steps
    return steps[-1].table if steps else None


def _unmapped(unmatched: Unmatched, key: FieldPair, side: SideName, values: dict[str, str]) -> Lead:
    step, table = {"op": "map", "values": values}, _map_step(unmatched, key, side)
    listed = ", ".join(f"{old!r} to {new!r}" for old, new in values.items())

    def fix(_: int) -> Fix:
        if table is None:
            return _step_fix(unmatched, key, side, step, f"In {{}}, map {listed}.")
        return Fix(
            f"In the value map {table!r}, map {listed}.", unmatched.result.rule_set.document, {table: values}
        )

    return Lead(
        kind="unmapped_value",
        title=f"{unmatched.label(side)} has a {key.of(side)} that is not mapped: "
        f"{', '.join(map(repr, values))}",
        advice="Its rows agree in everything else with rows that the other side files under another name.",
        comparison=_stepped(unmatched, key, side, step),
        fix=fix,
    )
