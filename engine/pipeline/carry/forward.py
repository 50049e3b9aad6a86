"""Carry-forward: what a run hands on, and how the next one takes it in."""

import io
from collections.abc import Collection, Iterator, Mapping
from functools import partial

import polars as pl

from engine.errors import UsageError
from engine.model.frames.allocation import open_column, whole_column
from engine.model.frames.columns import (
    ALIKE,
    DUPLICATE,
    ENTERS,
    KEY,
    OVERLAP,
    ROW,
    carried_prefix,
    optional,
    place,
    stacked,
)
from engine.model.frames.outcome import SIDES, SideName
from engine.model.frames.reading import field_names, problem_column
from engine.model.input_file import InputFile
from engine.pipeline.items import still_open
from engine.pipeline.keys import row_keys
from engine.pipeline.result import Result
from engine.rules.ruleset import RuleSet, Stage

Lines = Mapping[tuple[str, SideName], pl.DataFrame]
_LEFT = ":left"


def as_file(name: str, rows: pl.DataFrame) -> InputFile:
    rows.write_parquet(content := io.BytesIO())
    return InputFile(name, content.getvalue())


def brought_forward(
    previous: Result, closed: Mapping[str, Collection[str]], resolved: pl.DataFrame | None = None
) -> dict[str, InputFile]:
    """By source, the rows still open or only suggested, apart from those whose keys people have closed.

    A row with two faults may be `resolved` at one stage and side. It then goes on at the other alone.
    """
    parts = previous.keyed.each_part(partial(_of_part, closed, resolved), matched=True)
    handed = {source: [own for part in parts if (own := part.pop(source)).height] for source in [*parts[0]]}
    return {
        source: as_file(f"{source} brought forward", _in_order(own)) for source, own in handed.items() if own
    }


def _in_order(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return (stacked(parts).sort(ROW) if parts[1:] else parts[0]).drop(ROW)


def _of_part(
    closed: Mapping[str, Collection[str]], resolved: pl.DataFrame | None, part: Result
) -> dict[str, pl.DataFrame]:
    lines = still_open(part.flow)
    if resolved is not None:
        resolved = part.in_part(resolved)
        lines = {
            (stage, side): left.join(
                resolved.filter(stage=stage, side=side), on="row", how="anti", maintain_order="left"
            )
            for (stage, side), left in lines.items()
        }
    return {source: _handed_on(part, lines, source, closed.get(source, ())) for source in part.source_rows}


def _handed_on(result: Result, lines: Lines, source: str, closed: Collection[str]) -> pl.DataFrame:
    rows = result.source_rows[source]
    stops = [
        _stopped(result, lines, stage, side)
        for stage in result.rule_set.stages
        for side in SIDES
        if stage.side(side).source == source
    ]
    if not any(stop.height for stop in stops):
        return rows.clear()
    entries = stacked(stops).group_by(ROW).agg(ENTERS, pl.exclude(ENTERS).drop_nulls().first()).sort(ROW)
    own = [
        name
        for name in rows.columns
        if name not in (ENTERS, DUPLICATE, OVERLAP, ALIKE) and not name.startswith(":carried:")
    ]
    handed = rows.select(own).with_columns(row_keys(rows).alias(KEY))[entries[ROW]].hstack(entries.drop(ROW))
    placed = result.in_whole(entries.select(row=ROW, source=pl.lit(source)))
    handed = handed.with_columns(placed["row"].alias(ROW))
    return handed.filter(~pl.col(KEY).is_in(pl.Series(list(closed), dtype=pl.String).implode()))


def _stopped(result: Result, lines: Lines, stage: Stage, name: SideName) -> pl.DataFrame:
    """The rows that enter here next time. One that enters an earlier stage will flow here by itself."""
    side = stage.side(name)
    duplicate = pl.col("reason").eq_missing("DUPLICATE_KEY").alias(DUPLICATE)
    stopped = lines[stage.name, name].select(
        pl.col("row").alias(ROW), duplicate, pl.col("amount").alias(_LEFT)
    )
    for earlier in _upstream(result, stage, name):
        stopped = stopped.join(lines[earlier].select(pl.col("row").alias(ROW)), on=ROW, how="anti")
    rows = result.side_rows(stage.name, name).drop(DUPLICATE, strict=False).join(stopped, on=ROW)
    carried = {
        field
        for key in _upstream(result, stage, name)
        for field in result.rule_set.stage(key[0]).carry_fields
    }
    columns = [c for f in side.fields if f in carried for c in (f, problem_column(f)) if c in rows.columns]
    prefix = carried_prefix(stage.name, name)
    kept = [*(pl.col(c).alias(prefix + c) for c in columns), *_open_amounts(rows, stage, name)]
    return rows.select(ROW, DUPLICATE, *kept).with_columns(pl.lit(place(stage.name, name)).alias(ENTERS))


def _open_amounts(rows: pl.DataFrame, stage: Stage, name: SideName) -> Iterator[pl.Expr]:
    """What is left of the rows that are part paid, if there are any."""
    side = stage.side(name)
    if side.amount:
        left = -pl.col(_LEFT) if side.negate else pl.col(_LEFT)
        whole = pl.coalesce(optional(rows, whole_column(side.amount), pl.Null), side.amount)
        if rows.select((left != whole).any()).item():
            yield pl.when(left != whole).then(left).alias(open_column(place(stage.name, name)))


def _upstream(result: Result, stage: Stage, side: SideName) -> Iterator[tuple[str, SideName]]:
    feed = stage.side(side).feed
    while feed:
        yield feed.stage, feed.side
        feed = result.rule_set.stage(feed.stage).side(feed.side).feed


def with_brought(rows: pl.DataFrame, brought: InputFile | None) -> pl.DataFrame:
    """A field that the template has gained since is blank on the old rows, and one that it has lost goes."""
    if brought is None:
        return rows
    earlier = pl.read_parquet(brought.content)
    earlier = earlier.drop(name for name in field_names(earlier) if name not in rows.columns)
    for name in field_names(earlier):
        if earlier.schema[name].base_type() != rows.schema[name].base_type():
            raise UsageError(
                f"The field {name!r} has another type than it has on the {brought.name}. "
                "Give it its old type, or run the earlier days again with this template."
            )
    return stacked([rows.clear(), earlier, rows])


def check_entries(rule_set: RuleSet, source_rows: Mapping[str, pl.DataFrame]) -> None:
    """A row that entered nowhere would vanish from the books, so a renamed stage stops the run."""
    places = {(stage.side(s).source, place(stage.name, s)) for stage in rule_set.stages for s in SIDES}
    for source, rows in source_rows.items():
        for entry in rows[ENTERS].explode().drop_nulls().unique().sort() if ENTERS in rows.columns else ():
            if (source, entry) not in places:
                stage, _, side = entry.partition(":")
                raise UsageError(
                    f"Rows of {source} are brought forward on side {side.upper()} of stage {stage!r}, "
                    "which the rule set no longer has. Restore the stage, close those items, "
                    "or run the earlier days again."
                )
