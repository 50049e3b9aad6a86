"""Each exception's reason as a sentence, with the values that are at odds."""

import polars as pl

from engine.match.reasons import differing
from engine.match.sides import Sides
from engine.match.vectors.arrays import as_ints, looked_up
from engine.model.frames.columns import optional, rows_where, stacked
from engine.model.frames.outcome import SIDES, SideName, other
from engine.model.frames.places import place_in_words
from engine.model.frames.reading import FILE, LINE, OWN, problem
from engine.pipeline.result import Result
from engine.pipeline.tables.evidence import in_favour
from engine.rules.rates import MAX_AGE_DAYS
from engine.rules.ruleset import Side, Stage
from engine.rules.tier import FieldPair

MAX_IDS_LISTED = 20
SHOWN = "^shown:(?s:.*)$"
ON_A, ON_B = pl.col("side") == "a", pl.col("side") == "b"


def explained(result: Result, stage_name: str, wanted: pl.Series) -> pl.DataFrame:
    """One line for each wanted exception of the stage, and for a MISMATCH one for each field that differs.

    `first` is the place of its first row among the stage's outcomes, and `shown:<field>` has the identity
    and report fields, each from the first of its rows that has it.
    """
    stage = result.rule_set.stage(stage_name)
    outcomes = rows_where(result.outcomes[stage_name], wanted).insert_column(
        0, wanted.arg_true().alias("first")
    )
    a, b = (result.side_rows(stage_name, side).drop(pl.selectors.starts_with(OWN)) for side in SIDES)
    sides = Sides(stage, a.filter(wanted[: a.height]), b.filter(wanted[a.height :]), result.calendar)
    lines = outcomes.hstack(stacked(_details(result, sides, side) for side in SIDES).rechunk())
    lone = lines.filter(pl.col("match").is_null())
    lone = lone.with_columns(source_a_id=pl.when(ON_A).then("name"), source_b_id=pl.when(ON_B).then("name"))
    parts = [
        lone.with_columns(sentence=_lone_sentence(result, stage, lone)),
        _mismatches(result, sides, lines),
    ]
    return stacked(parts).sort("first", maintain_order=True) if parts[1].height else stacked(parts)


def shown_fields(result: Result, stage: Stage) -> dict[str, FieldPair]:
    return {key.a: key for key in stage.identity} | {
        f: FieldPair(f, f) for f in result.rule_set.report.columns
    }


def label_of(result: Result, stage: Stage, side: SideName) -> str:
    source = result.rule_set.sources[stage.side(side).source]
    return source.label or source.name


def _searched(result: Result, stage: Stage, side: SideName) -> str:
    """A partner may well be in the source, and have stopped before it got to this stage."""
    feed = stage.side(side).feed
    if feed is None:
        return label_of(result, stage, side)
    earlier = result.rule_set.stage(feed.stage)
    passed = "matched in" if feed.matched else "was left over from"
    return f"{label_of(result, stage, side)} that {passed} {earlier.label or earlier.name}"


def _name(rows: pl.DataFrame) -> pl.Expr:
    return pl.coalesce(optional(rows, "id").cast(pl.String), place_in_words(FILE, LINE))


def _details(result: Result, sides: Sides, side: SideName) -> pl.DataFrame:
    stage, rows = sides.stage, sides.frame(side)
    unreadable = [problem(rows, name) for name in stage.parsed_fields(side)]
    keys = dict.fromkeys(key.of(side) for tier in stage.enabled_tiers for key in tier.keys if key.of(side))
    blanks = [
        pl.coalesce(problem(rows, key), pl.when(pl.col(key).is_null()).then(pl.lit(f"{key} is blank")))
        for key in keys
    ]
    identity = [pl.lit(f"{key.of(side)} ") + pl.col(key.of(side)).cast(pl.String) for key in stage.identity]
    return rows.select(
        *(
            optional(rows, pair.of(side)).cast(pl.String).alias(f"shown:{name}")
            for name, pair in shown_fields(result, stage).items()
        ),
        file=FILE,
        line=LINE,
        name=_name(rows),
        unreadable=pl.coalesce(*unreadable, pl.lit(f"{_amount_column(stage.side(side))} is blank")),
        blank_keys=pl.concat_str(blanks, separator="; ", ignore_nulls=True) if blanks else pl.lit(""),
        identity=pl.concat_str(identity, separator=" and ") if identity else pl.lit(None, pl.String),
    )


def _amount_column(side: Side) -> str | None:
    """What the file calls the amount. A derived one has only its field's name."""
    columns = side.fields[side.amount].columns if side.amount else ()
    return f"column {' or '.join(map(repr, columns))}" if columns else side.amount


def _lone_sentence(result: Result, stage: Stage, lines: pl.DataFrame) -> pl.Expr:
    own = (
        pl.when(ON_A)
        .then(pl.lit(label_of(result, stage, "a")))
        .otherwise(pl.lit(label_of(result, stage, "b")))
    )
    in_a, in_b = (pl.lit(_searched(result, stage, side)) for side in SIDES)
    opposite = pl.when(ON_A).then(in_b).otherwise(in_a)
    same = "amount and " if stage.a.amount and stage.b.amount else ""
    this = pl.format("this one ({})", "identity").fill_null("this one")
    sentences = {
        "INVALID_VALUE": pl.format("{}, {}: {}.", "file", place_in_words(), "unreadable"),
        "AMBIGUOUS": pl.coalesce(
            pl.format(
                "More than one answer would do for this row, such as {}.", _rivals(result, stage, lines)
            ),
            pl.lit("Several rows compete for the same partner, and the tier does not choose among them."),
        ),
        "SEARCH_LIMIT": pl.format(_search_limit(stage), opposite),
        "DUPLICATE_KEY": pl.format(f"Another row in {{}} has the same {same}{{}}.", own, "identity"),
        "PART_MATCHED": pl.format("A part of this row is allocated, and {} is still open.", "amount"),
        "NO_RATE": pl.format(
            "A row in {} might match this one, but its currency is not {} and an exchange rate is lacking.",
            opposite,
            pl.col("currency").cast(pl.String).replace("", "blank"),
        ),
        "INVALID_KEY": pl.format("The row has no usable key: {}.", "blank_keys"),
    }
    present = sentences.keys() & set(lines["reason"].unique())
    specific = (pl.when(reason=reason).then(sentences[reason]) for reason in present)
    return pl.coalesce(*specific, pl.format("No row in {} matches {}.", opposite, this))


def _search_limit(stage: Stage) -> str:
    of_sums = "Too many sets of rows in {} could add up to this one. Narrow the tier."
    if not stage.scores:
        return of_sums
    group = "too large to work out exactly and was left as suggestions, none of which has this row."
    if any(tier.mode in ("subset_sum", "allocate") for tier in stage.enabled_tiers):
        return f"{of_sums} Or else its group of look-alike rows was {group}"
    return f"Many rows in {{}} could be this one's partner. Their group was {group}"


def _rivals(result: Result, stage: Stage, lines: pl.DataFrame) -> pl.Expr:
    def listed(side: SideName) -> pl.Expr:
        rows = result.source_rows[stage.side(other(side)).source]
        sets = lines.select(pl.when(side=side).then("alternatives")).to_series()
        named = looked_up(sets, rows.select(_name(rows)).to_series())
        return pl.lit(named).list.eval(pl.element().list.join(" + ")).list.join(", or ")

    return pl.coalesce(map(listed, SIDES)) if lines["alternatives"].count() else pl.lit(None, pl.String)


def _mismatches(result: Result, sides: Sides, lines: pl.DataFrame) -> pl.DataFrame:
    members = lines.with_row_index("place").drop_nulls("match")
    currency, amount, day = pl.col("currency").cast(pl.String), pl.col("amount"), pl.col("date")
    of_currency = pl.col("reason").first().is_in(["CURRENCY_MISMATCH", "NO_RATE"])
    values = [
        pl.when(of_currency).then(currency.filter(on).first())
        .when(pl.col("reason").first() == "AMOUNT_MISMATCH").then(amount.filter(on).sum().cast(pl.String))
        .when(pl.col("reason").first() == "DATE_MISMATCH").then(day.filter(on).max().cast(pl.String))
        for on in (ON_A, ON_B)
    ]  # fmt: skip
    matches = members.group_by("match").agg(
        pl.exclude("amount", SHOWN).first(),
        pl.col(SHOWN).drop_nulls().first(),
        amount=pl.when(amount.first().is_not_null()).then(amount.filter(ON_A).sum()),
        source_a_id=_listed(pl.col("name").filter(ON_A)),
        source_b_id=_listed(pl.col("name").filter(ON_B)),
        source_a_value=values[0],
        source_b_value=values[1],
        day_a=day.filter(ON_A).min(),
        day_b=day.filter(ON_B).max(),
    )
    plain = matches.filter(pl.col("reason") != "MISMATCH").with_columns(
        field=pl.col("reason")
        .cast(pl.String)
        .str.strip_suffix("_MISMATCH")
        .str.to_lowercase()
        .replace("no_rate", "currency")
    )
    by_field = matches.filter(reason="MISMATCH").drop("source_a_value", "source_b_value")
    by_field = by_field.join(
        _fields_at_odds(sides, members.filter(reason="MISMATCH")),
        on="match",
        how="left",
        maintain_order="left_right",
    )
    return (
        stacked([plain, by_field])
        .with_columns(sentence=_mismatch_sentence(result, sides.stage))
        .drop("place")
    )


def _listed(values: pl.Expr) -> pl.Expr:
    more = pl.when(values.len() > MAX_IDS_LISTED).then(
        pl.format(" and {} more", values.len() - MAX_IDS_LISTED)
    )
    return values.head(MAX_IDS_LISTED).str.join("; ") + more.fill_null("")


def _fields_at_odds(sides: Sides, members: pl.DataFrame) -> pl.DataFrame:
    """For rows that a tier paired, the compared fields. For the others, the tiers' own fields too."""
    stage = sides.stage
    tiers = [tier for tier in stage.enabled_tiers if tier.sides == SIDES]
    conditions = [
        p for t in tiers for p in (*t.keys, *t.unless_different, *([t.text.fields] if t.text else []))
    ]
    found = [members.clear().select("match", field="name", source_a_value="name", source_b_value="name")]
    for pair in dict.fromkeys([*stage.compare, *conditions]) if members.height else ():
        rows = members if pair in stage.compare else members.filter(pl.col("tier").is_null())
        places = as_ints(rows["place"])
        at_odds = differing(sides, pair, places, as_ints(rows["match"]))
        rows = rows.with_columns(value=sides.column(pair).gather(places).cast(pl.String))
        values = {
            f"source_{side}_value": _listed(
                pl.col("value").filter(pl.col("side") == side).unique(maintain_order=True)
            )
            for side in SIDES
        }
        found.append(
            rows.filter(pl.col("match").is_in(at_odds.tolist()))
            .group_by("match")
            .agg(field=pl.lit(pair.a), **values)
        )
    return stacked(found)


def _mismatch_sentence(result: Result, stage: Stage) -> pl.Expr:
    a, b = (pl.col(f"source_{side}_value").replace("", None).fill_null("blank") for side in SIDES)
    labels = [pl.lit(label_of(result, stage, side)) for side in SIDES]
    values = pl.format("The {} is {} in {} and {} in {}", "field", a, labels[0], b, labels[1])
    after_fee = pl.when(pl.col("fee") != 0).then(pl.format(" after a fee of {}", "fee")).fill_null("")
    gap = pl.when(pl.col("reason") == "AMOUNT_MISMATCH").then(
        pl.format(", a difference of {}{}", "difference", after_fee)
    )
    sentence = pl.concat_str(values, gap.fill_null(""), pl.lit("."))
    if stage.scores:
        ties = in_favour(
            {side: label_of(result, stage, side) for side in SIDES}, ("date", "name", "reference")
        )
        sentence += pl.format(" What ties them: {}.", ties).fill_null("")
    if stage.fx:
        sentence = pl.coalesce(_across_currencies(values, *labels), sentence)
    return sentence.fill_null("The rows have the same identity, and no tier may pair them.")


def _across_currencies(values: pl.Expr, a: pl.Expr, b: pl.Expr) -> pl.Expr:
    days = (pl.col(f"day_{side}").cast(pl.String).fill_null("a blank date") for side in SIDES)
    lacking = (
        f"{{}}. That takes rates for {{}} and {{}}, at most {MAX_AGE_DAYS} days old, and one is lacking."
    )
    own, theirs = (pl.col(name).cast(pl.String) for name in ("currency", "fx_currency"))
    converted = pl.format(
        "The amount is {} {} in {}, which comes to {} {}, and {} {} in {}.",
        *(own, "source_a_value", a, theirs, "converted_amount", theirs, "source_b_value", b),
    )
    return (
        pl.when(reason="NO_RATE")
        .then(pl.format(lacking, values, *days))
        .when(reason="AMOUNT_MISMATCH")
        .then(converted)
    )
