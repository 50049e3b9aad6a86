"""Reading a source: its files, through its template, into typed rows with a proof for each file."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import polars as pl

from engine.errors import UsageError
from engine.ingest.controls import controls_of
from engine.ingest.fields import scale_of, with_fields
from engine.ingest.filters import passes
from engine.ingest.formats.archives import unpacked
from engine.ingest.formats.parquet import parquet_of
from engine.ingest.limits import MAX_FILE_BYTES, check_limit
from engine.ingest.lines import Anchors, anchors_of, other_lines, with_continuations
from engine.ingest.misfits import check_one_layout, check_signs
from engine.ingest.proof import days_of, is_invalid, totals_of, warnings_of
from engine.ingest.reading import (
    FILE,
    LINE,
    FileProof,
    InputFile,
    Reading,
    own_column,
    problem,
    problem_column,
)
from engine.ingest.steps import ValueMaps
from engine.ingest.table import Table, check_columns, find_table, overlong
from engine.rules.template import Field, Template

if TYPE_CHECKING:
    import pandas as pd

_OVERLONG = "the line has more cells than the header, so its values may be in the wrong columns"


def read_source(
    template: Template, files: Sequence[InputFile], value_maps: ValueMaps | None = None
) -> Reading:
    if not files:
        raise UsageError(f"No file was given for the template {template.name!r}.")
    return combined(
        [
            read_table(template, file, find_table(file, template.layout, template.fields), value_maps or {})
            for file in members(files)
        ]
    )


def frame_file(name: str, frame: "pd.DataFrame") -> InputFile:
    """A file that reads back as the frame. Its floats are read to 15 digits, as number cells are."""
    return InputFile(name, parquet_of(frame))


def members(files: Sequence[InputFile]) -> Iterator[InputFile]:
    """Each file, or each file inside it."""
    for file in files:
        check_limit(file.name, len(file.content), MAX_FILE_BYTES, "bytes")
        yield from unpacked(file)


def combined(readings: Sequence[Reading]) -> Reading:
    if len(readings) == 1:
        return readings[0]
    frames = [reading.rows for reading in readings]
    numeric = [name for name, dtype in frames[0].schema.items() if isinstance(dtype, pl.Decimal)]
    dtypes = {name: pl.Decimal(38, max(scale_of(frame[name]) for frame in frames)) for name in numeric}
    aligned = [
        frame.with_columns(frame[name].cast(dtype) for name, dtype in dtypes.items()) for frame in frames
    ]
    return Reading(
        pl.concat(aligned, how="diagonal"), tuple(p for reading in readings for p in reading.proofs)
    )


def read_table(template: Template, file: InputFile, table: Table, value_maps: ValueMaps) -> Reading:
    check_columns(table, template.fields)
    anchors = anchors_of(table, template.fields)
    every_row, others = _rows_and_others(template, table, anchors, value_maps)
    rows, skipped = every_row, [table.titles[LINE], table.header[LINE].slice(1), others[LINE]]
    if template.layout.keep:
        is_kept = every_row.select(passes(template.layout.keep, every_row, template.fields)).to_series()
        rows, skipped = every_row.filter(is_kept), [*skipped, every_row[LINE].filter(~is_kept)]
    check_one_layout(others, table)
    check_signs(rows, table, template)
    controls = list(table.grid.controls)
    if anchors.amount and not table.grid.is_statement:
        controls += controls_of(
            table, others, [rows, every_row][: 1 + (rows is not every_row)], anchors.amount.name
        )
    first_date, last_date, dominant_date = days_of(rows, anchors.date or template.fields.get("txn_date"))
    proof = FileProof(
        name=file.name,
        sha256=file.sha256,
        format=table.grid.format,
        rows=rows.height,
        invalid_rows=rows.select(is_invalid(rows, template.fields).sum()).item(),
        totals=totals_of(rows, template.fields.get("amount")),
        first_date=first_date,
        last_date=last_date,
        dominant_date=dominant_date,
        skipped_lines=tuple(pl.concat(skipped).sort()),
        controls=tuple(controls),
        warnings=tuple(warnings_of(rows, table, template.fields, anchors)),
    )
    return Reading(_published(rows, table, template), (proof,))


def _rows_and_others(
    template: Template, table: Table, anchors: Anchors, value_maps: ValueMaps
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Amounts and dates tell rows from other lines, so they are read first. Narrations wait to be joined."""
    fields = template.in_order()
    early = _with_parts([f for f in fields if f.type != "text" or f.name == "currency"], fields)
    frame = with_fields(table.body, table, early, value_maps)
    others = other_lines(frame, table, anchors)
    rows = frame.filter(~pl.col(LINE).is_in(others[LINE].implode())) if others.height else frame
    if narration := table.column(template.fields.get("description", Field("description")).columns):
        rows = with_continuations(rows, others, table, narration.key)
    rows = with_fields(rows, table, [field for field in fields if field not in early], value_maps)
    return _with_overlong_lines_marked(rows, table, fields), others


def _with_parts(wanted: list[Field], fields: list[Field]) -> list[Field]:
    names = {field.name for field in wanted}
    for field in reversed(fields):
        if field.name in names:
            names.update(field.parts)
    return [field for field in fields if field.name in names]


def _with_overlong_lines_marked(rows: pl.DataFrame, table: Table, fields: list[Field]) -> pl.DataFrame:
    """The first column cannot have moved, so a row keeps that as its name."""
    is_overlong = overlong(table)
    if is_overlong is None or not rows.select(is_overlong.any()).item():
        return rows
    moved = [
        f for f in fields if f.value is None and (f.is_numeric or table.column(f.columns) != table.columns[0])
    ]
    return rows.with_columns(
        *(pl.when(~is_overlong).then(rows[f.name]).alias(f.name) for f in moved if f.type != "text"),
        *(
            pl.when(is_overlong)
            .then(pl.lit(_OVERLONG))
            .otherwise(problem(rows, f.name))
            .alias(problem_column(f.name))
            for f in moved
        ),
    )


def _published(rows: pl.DataFrame, table: Table, template: Template) -> pl.DataFrame:
    problems = [rows.get_column(problem_column(name), default=None) for name in template.fields]
    return pl.DataFrame(
        [
            *(rows[name] for name in template.fields),
            pl.repeat(table.file, rows.height, dtype=pl.String, eager=True).alias(FILE),
            rows[LINE],
            *(found for found in problems if found is not None and found.null_count() < rows.height),
            *(rows[column.key].alias(own_column(column.name)) for column in table.columns),
        ]
    )
