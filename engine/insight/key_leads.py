"""Keys that two systems write differently: lost zeros, a prefix, or names that need a value map."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from engine.ingest.steps import after_text_steps
from engine.insight.edits import Fix, source_of, with_field
from engine.insight.leads import LEAST_TO_SHARE, Lead, Scene, commonest, within_limits
from engine.match.arrays import as_ints
from engine.match.board import fold
from engine.match.choose import choose
from engine.match.conditions import Contest
from engine.rules.document import Document
from engine.rules.template import Field, Step
from engine.rules.tier import SIDES, FieldPair, SideName, other

MAX_NAMES = 2_000  # A field with more values is no list of locations.
AGREEING = 0.8  # of a name's pairs must have one name on the other side


def _keys(scene: Scene) -> Iterator[tuple[FieldPair, SideName]]:
    return ((key, side) for key in scene.board.stage.text_keys(scene.tier) for side in SIDES)


def _values(scene: Scene, key: FieldPair, side: SideName) -> pl.Series:
    column = scene.board.frame(side)[key.of(side)]
    return column.filter(scene.open_rows[scene.board.span(side)]).drop_nulls().alias("value")


def _stepped(scene: Scene, key: FieldPair, side: SideName, step: Document) -> Contest:
    name, frame = key.of(side), scene.board.frame(side)
    changed = after_text_steps(frame[name], Field(name, steps=(Step(**step),)), {})
    return scene.with_rows(side, frame.with_columns(changed.alias(name))).contest()


def _step_fix(scene: Scene, key: FieldPair, side: SideName, step: Document, words: str) -> Fix:
    """`words` has a place for the field."""
    rule_set, own, name = scene.result.rule_set, scene.board.stage.side(side), key.of(side)
    before, _, after = words.partition("{}")
    field = f"{name} of {source_of(rule_set, own, name)}"
    return Fix(before + field + after, with_field(rule_set, own, name, {"steps": [step]}))


def lost_zeros(scene: Scene) -> Iterator[Lead]:
    for key, side in _keys(scene):
        theirs = _values(scene, key, other(side))
        widths = as_ints(theirs.filter(theirs.str.starts_with("0")).str.len_chars())
        width, count = commonest(widths)
        if count == len(widths) > 0 and (_values(scene, key, side).str.len_chars() < width).any():
            yield _zeros(scene, key, side, side, {"op": "lpad", "width": width, "char": "0"})
        elif count < len(widths):
            yield _zeros(scene, key, side, other(side), {"op": "strip_zeros"})


def _zeros(scene: Scene, key: FieldPair, lost: SideName, mended: SideName, step: Document) -> Lead:
    words = f"Pad {{}} with zeros to {step['width']}." if "width" in step else "Strip leading zeros from {}."
    return Lead(
        kind="lost_zeros",
        title=f"The {key.of(lost)} has lost its leading zeros in {scene.label(lost)}",
        advice="A spreadsheet drops them when it takes a code for a number.",
        contest=_stepped(scene, key, mended, step),
        fix=lambda _: _step_fix(scene, key, mended, step, words),
        least=1,
    )


def prefixes(scene: Scene) -> Iterator[Lead]:
    for key, side in _keys(scene):
        own, theirs = _values(scene, key, side), _values(scene, key, other(side))
        for prefix in _likely_prefixes(own, theirs):
            yield _prefix(scene, key, side, prefix)


def _likely_prefixes(own: pl.Series, theirs: pl.Series) -> list[str]:
    """What makes a value longer than the other side's, or comes before a dash or the first digit."""
    extra = commonest(as_ints(own.str.len_chars()))[0] - commonest(as_ints(theirs.str.len_chars()))[0]
    heads = [own.str.extract(r"^([\pL\pN]*[-_/:#. ]+)."), own.str.extract(r"^([^0-9]+)[0-9]")]
    heads += [own.str.head(extra)] if extra > 0 else []
    tallies = (head.drop_nulls().value_counts().sort("count", "value").tail(1) for head in heads)
    usual = [prefix for tally in tallies for prefix, count in tally.iter_rows() if count >= LEAST_TO_SHARE]
    rarer = (p for p in usual if 2 * theirs.str.starts_with(p).sum() < own.str.starts_with(p).sum())
    return [prefix for prefix in dict.fromkeys(rarer) if prefix.strip("0")]


def _prefix(scene: Scene, key: FieldPair, side: SideName, prefix: str) -> Lead:
    step = {"op": "extract", "pattern": f"^(?:{pl.escape_regex(prefix)})?(.*)$"}
    return Lead(
        kind="key_prefix",
        title=f"The {key.of(side)} starts with {prefix!r} in {scene.label(side)} alone",
        advice="One system adds the prefix, and the rest of the value is the same.",
        contest=_stepped(scene, key, side, step),
        fix=lambda _: _step_fix(scene, key, side, step, f"Take {prefix!r} off the start of {{}}."),
    )


def unmapped_values(scene: Scene) -> Iterator[Lead]:
    """A name that the other side never uses, on rows that otherwise meet those of one name there."""
    for key in scene.board.stage.text_keys(scene.tier):
        if not all(0 < len(_repeated(_values(scene, key, side))) <= MAX_NAMES for side in SIDES):
            continue
        met = _names_met(scene, key)
        for side in sorted(SIDES, key=lambda each: (_map_step(scene, key, each) is None, each == "a")):
            if values := _aliases(scene, key, side, met):
                yield _unmapped(scene, key, side, values)


def _repeated(values: pl.Series) -> pl.Series:
    return values.value_counts().filter(pl.col("count") >= LEAST_TO_SHARE)["value"]


def _names_met(scene: Scene, key: FieldPair) -> pl.DataFrame:
    """Each side's value on the pairs that the tier would make without this key."""
    contest = scene.contest()  # Groups keep the key, or they would not be the same groups.
    without = replace(
        scene.tier, keys=tuple(each for each in scene.tier.keys if each != key), on_ambiguous="match"
    )
    if (found := within_limits(replace(contest, tier=without))) is None:
        return pl.DataFrame(schema={"a": pl.String, "b": pl.String})
    choice, column = choose(found), scene.board.column(key)
    return pl.DataFrame(
        {"a": column.gather(contest.a.row[choice.left]), "b": column.gather(contest.b.row[choice.right])}
    )


def _aliases(scene: Scene, key: FieldPair, side: SideName, met: pl.DataFrame) -> dict[str, str]:
    pairs, there = pl.col("len"), other(side)
    agreed = (
        met.group_by(side, there)
        .len()
        .filter(pairs >= LEAST_TO_SHARE, pairs >= AGREEING * pairs.sum().over(side))
    )
    if agreed.is_empty():
        return {}
    known = fold(scene.result.side_rows(scene.board.stage.name, there)[key.of(there)].unique())
    return dict(agreed.filter(~fold(agreed[side]).is_in(known.implode())).sort(side).drop("len").iter_rows())


def _map_step(scene: Scene, key: FieldPair, side: SideName) -> str | None:
    """The value map that the field ends with, if it does."""
    steps = scene.board.stage.side(side).fields[key.of(side)].steps
    return steps[-1].table if steps else None


def _unmapped(scene: Scene, key: FieldPair, side: SideName, values: dict[str, str]) -> Lead:
    step, table = {"op": "map", "values": values}, _map_step(scene, key, side)
    listed = ", ".join(f"{old!r} to {new!r}" for old, new in values.items())

    def fix(_: int) -> Fix:
        if table is None:
            return _step_fix(scene, key, side, step, f"In {{}}, map {listed}.")
        return Fix(
            f"In the value map {table!r}, map {listed}.", scene.result.rule_set.document, {table: values}
        )

    return Lead(
        kind="unmapped_value",
        title=f"{scene.label(side)} has a {key.of(side)} that is not mapped: {', '.join(map(repr, values))}",
        advice="Its rows agree in everything else with rows that the other side files under another name.",
        contest=_stepped(scene, key, side, step),
        fix=fix,
    )
