"""A stage's rows for a reader: the two sides next to each other, each with its own file's columns."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from engine.model.frames.columns import ROW, TURN, optional, stacked
from engine.model.frames.exchange import FX_CURRENCY, SHOWN
from engine.model.frames.outcome import SIDES
from engine.model.frames.places import shown_lines
from engine.model.frames.reading import FILE, LINE
from engine.pipeline.result import Result
from engine.pipeline.summary.sums import with_own_differences
from engine.pipeline.tables.outcomes import reference
from engine.pipeline.tables.sentences import explained
from engine.render.report import RunReport
from engine.render.side_columns import SideColumns
from engine.render.text.wording import Wording, plain
from engine.rules.ruleset import Stage

_LEADS = pl.col(":nth") == 0


@dataclass(frozen=True, eq=False)
class Listing:
    """A table, and the headers of those of its columns that are not named by a word of the product.

    `turns` put its lines in order among those of the other parts of a run. `lines` is how many there are in
    all, if the table has only the first.
    """

    table: pl.DataFrame
    headers: dict[str, str]
    turns: pl.Series | None = None
    lines: int | None = None

    @property
    def with_turns(self) -> pl.DataFrame:
        return self.table.with_columns(pl.Series(TURN, self.turns))


def matches(result: Result, words: Wording, stage: Stage, which: pl.Expr, shown: SideColumns) -> Listing:
    """A match's figures stand on its first line alone, so that their columns add up."""
    chosen = result.outcomes[stage.name].with_row_index(":place").filter(which)
    if stage.fx:  # Across currencies, only B's rows have the figures.
        chosen = chosen.with_columns(pl.col("difference", "fee", *SHOWN).last().over("match")).cast(
            {FX_CURRENCY: pl.String}
        )
    lines = _side_by_side(with_own_differences(chosen))
    tiers = {tier: plain(tier) for tier in lines["tier"].unique().drop_nulls()}
    lead = lines.select(
        reference(result, stage, "M", "match").alias("match_id"),
        pl.col("tier").cast(pl.String).replace(tiers),
        *(pl.when(_LEADS).then(name).alias(name) for name in ("difference", "fee", "days_apart")),
        *(pl.when(_LEADS).then(name).alias(name) for name in (SHOWN if stage.fx else ())),
        ambiguous=pl.when("ambiguous").then(pl.lit("Yes")),
    )
    unused = [name for name in ("fee", "ambiguous") if not (lines[name].cast(pl.Float64) != 0).any()]
    return _with_sides(result, words, stage, lead.drop(unused), lines, shown)


def exceptions(report: RunReport, stage: Stage, shown: SideColumns) -> Listing:
    result, words = report.result, report.words
    wanted = result.outcomes[stage.name]["status"] == "exception"
    sentences = explained(result, stage.name, wanted).group_by(pl.col("first").alias(":unit"))
    queued = report.rows.filter(stage=stage.name).select(
        "side", "row", "item", "state", "decision", "at_stake"
    )
    queued = queued.join(report.items.select("item", "timing", "age_days", "owner"), on="item")
    queued = queued.join(
        report.posted_to.filter(stage=stage.name).drop("stage"), on=["side", "row"], how="left"
    )
    outcomes = result.outcomes[stage.name].with_row_index(":place").filter(wanted)
    outcomes = outcomes.with_columns(pl.col("side").cast(pl.String))
    outcomes = outcomes.join(queued, on=["side", "row"], how="left", maintain_order="left")
    unit, mixed = pl.coalesce("match", ":place"), pl.col("currency").n_unique() > 1
    outcomes = outcomes.with_columns(
        pl.col("at_stake").sum().over(unit, "currency"),
        # Sides in two currencies stand on separate lines, each with its own sum.
        ((pl.col("side") == "a").sum() * mixed).over(unit).alias(":below"),
    )
    lines = _side_by_side(outcomes).join(
        sentences.agg(pl.col("sentence").str.join(" ")), on=":unit", how="left", maintain_order="left"
    )
    lead = lines.select(
        pl.col("reason").cast(pl.String).replace(words.reasons(stage.name)),
        state=in_words(lines["state"], plain).fill_null("See another stage"),
        posted_to="posted_to",
        timing=pl.when(state="open").then(in_words(lines["timing"], plain)),
        age_days="age_days",
        currency=pl.col("currency").cast(pl.String).replace("", None),
        at_stake=pl.when(pl.struct(":unit", "currency").is_first_distinct()).then("at_stake"),
        difference=pl.when(_LEADS).then("difference"),
        owner="owner",
        decision="decision",
        explanation=pl.when(_LEADS).then("sentence"),
        match_id=reference(result, stage, "M", "match"),
    )
    unused = [name for name in ("posted_to", "currency", "owner", "decision") if not lead[name].count()]
    return _with_sides(result, words, stage, lead.drop(unused), lines, shown)


def duplicates(result: Result, words: Wording) -> pl.DataFrame:
    """Rows that share an identity on their own side, whether or not they matched."""
    return stacked(
        _placed(result, words, stage.side(side).source, rows).with_columns(
            (rows["duplicate"].cast(pl.Int64) + (number << 32)).alias(TURN),
            group=rows.select(reference(result, stage, "D", "duplicate")).to_series(),
            stage=pl.lit(words.stage(stage.name)),
            status=in_words(rows["status"], plain),
            currency=rows["currency"].cast(pl.String),
            amount=rows["amount"],
        )
        for number, stage in enumerate(result.rule_set.stages)
        for side in SIDES
        for rows in [
            result.flow.side_outcomes(stage.name, side).drop_nulls("duplicate").sort("duplicate", "row")
        ]
    ).select("group", "stage", pl.exclude("group", "stage"))


def findings(report: RunReport) -> pl.DataFrame:
    """Source by source."""
    result, found = report.result, report.findings.with_row_index()
    turn = pl.col("index").min().over("source").cast(pl.Int64) * 2**32 + pl.col("index")
    own = result.in_part(found.with_columns(turn.alias(TURN)))
    return stacked(
        pl.concat(
            [
                rows.select("check"),
                _placed(result, report.words, source, rows),
                rows.select("currency", "expected", "found", TURN, difference="amount"),
            ],
            how="horizontal",
        )
        for source in found["source"].unique(maintain_order=True)
        for rows in [own.filter(source=source)]
    )


def set_aside(report: RunReport) -> pl.DataFrame:
    stages = pl.Enum([stage.name for stage in report.result.rule_set.stages])
    place = pl.col("stage").cast(stages).to_physical().cast(pl.Int64) * 2 + (pl.col("side") == "b")
    turns = report.result.in_whole(report.set_aside.select("stage", "side", "source", "row"))
    rows = report.set_aside.select("source", "file", "line", "id", "date", "reference", "currency", "amount")
    rows = rows.hstack(turns.select((place * 2**32 + pl.col("row")).alias(TURN)))
    return rows.with_columns(in_words(rows["source"], report.words.source), shown_lines(rows))


def in_words(codes: pl.Series, word: Callable[[str], str]) -> pl.Series:
    return codes.cast(pl.String).replace({code: word(code) for code in codes.unique().drop_nulls()})


def _placed(result: Result, words: Wording, source: str, lines: pl.DataFrame) -> pl.DataFrame:
    rows = result.source_rows[source][lines["row"]]
    return rows.select(
        pl.repeat(words.source(source), pl.len()).alias("source"),
        pl.col(FILE).alias("file"),
        shown_lines(rows, FILE, LINE).alias("line"),
        *(optional(rows, name) for name in ("id", "txn_date", "location", "reference")),
    )


def _side_by_side(outcomes: pl.DataFrame) -> pl.DataFrame:
    """The nth row of a match's side A beside the nth of its side B. `:a` and `:b` are their source rows."""
    rows = outcomes.drop("alternatives").with_columns(pl.coalesce("match", ":place").alias(":unit"))
    sides = [rows.filter(side=side).sort(":unit", maintain_order=True) for side in SIDES]
    place = pl.int_range(pl.len())
    nth = place - pl.when(pl.col(":unit").is_first_distinct()).then(place).forward_fill()
    a, b = (side.with_columns(nth.alias(":nth")) for side in sides)
    if ":below" in b.columns:
        b = b.with_columns(pl.col(":nth") + pl.col(":below"))
    line = [":unit", ":nth"]
    paired = a.with_columns(pl.col("row").alias(":a")).join(
        b.select(*line, pl.col("row").alias(":b")), on=line, how="left"
    )
    extra = b.join(a, on=line, how="anti").with_columns(pl.col("row").alias(":b"))
    return stacked([paired, extra]).sort(line)


def _with_sides(
    result: Result, words: Wording, stage: Stage, lead: pl.DataFrame, lines: pl.DataFrame, shown: SideColumns
) -> Listing:
    columns = lead.get_columns()
    for side in SIDES:
        rows, places, alike = result.side_rows(stage.name, side), lines[f":{side}"], Counter[str]()
        if rows.height < result.source_rows[stage.side(side).source].height:
            places = rows[ROW].search_sorted(places).set(places.is_null(), None)
        for column in shown[side](rows):
            alike[column.name] += 1
            columns.append(column.gather(places).alias(f":{side}{alike[column.name]} {column.name}"))
    table, turns = pl.DataFrame(columns), lines.select(result.place(stage.name, pl.col(":unit"))).to_series()
    return Listing(table, side_headers(words, stage, table), turns.cast(pl.Int64))


def side_headers(words: Wording, stage: Stage, table: pl.DataFrame) -> dict[str, str]:
    """Such as "Bank: Amount", for the columns of a listing that are one side's."""
    return {
        name: f"{label}: {name.partition(' ')[2]}"
        for side, label in words.sides(stage.name).items()
        for name in table.columns
        if name.startswith(f":{side}")
    }
