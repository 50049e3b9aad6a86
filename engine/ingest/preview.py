"""A look at a file before it is read: its headers and first lines, and which templates it suits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.formats.detect import read_grids
from engine.ingest.grid import Grid
from engine.ingest.questions import OpenQuestionError
from engine.ingest.read import members, read_source
from engine.ingest.reading import LINE, InputFile
from engine.ingest.steps import ValueMaps, looked_up, values_of
from engine.ingest.table import find_table, table_among, wanted_columns
from engine.rules.template import Layout, Template

_PREVIEW_LINES = 20


@dataclass(frozen=True)
class Preview:
    format: str
    sheet: str
    header_line: int | None
    headers: tuple[str, ...]
    lines: pl.DataFrame  # LINE, and the cells as they are written under each header


@dataclass(frozen=True)
class Fit:
    """How a template suits a file's headers."""

    found: tuple[str, ...]  # the file's columns that the template reads
    missing: tuple[str, ...]  # the columns that it needs and the file lacks
    unused: tuple[str, ...]

    @property
    def score(self) -> float:
        """0 if the template cannot read the file, and else the share of the file's columns that it reads."""
        return (
            0.0 if self.missing or not self.found else len(self.found) / (len(self.found) + len(self.unused))
        )


def preview(
    file: InputFile, template: Template | None = None, sheet: str | None = None, lines: int = _PREVIEW_LINES
) -> Preview:
    layout, fields = (template.layout, template.fields) if template else (Layout(), {})
    table = find_table(next(members([file])), replace(layout, sheet=sheet or layout.sheet), fields)
    shown = table.body.head(lines).select(
        LINE, *(pl.col(c.key).alias(c.name) for c in table.columns if c.name != LINE)
    )
    headers = tuple(column.name for column in table.columns)
    return Preview(table.grid.format, table.grid.sheet, next(iter(table.header[LINE]), None), headers, shown)


def fits(file: InputFile, templates: Mapping[str, Template]) -> dict[str, Fit]:
    """Each template's fit, the best first. The file is parsed once for all that open it alike."""
    member = next(members([file]))
    grids: dict[Layout, list[Grid]] = {}
    found = {}
    for name, template in templates.items():
        opening = Layout(delimiter=template.layout.delimiter, encoding=template.layout.encoding)
        try:
            grids[opening] = grids.get(opening) or read_grids(member, opening)
        except UnreadableFileError:
            if opening == Layout():
                raise
        found[name] = _fit(member.name, grids.get(opening, []), template)
    return dict(sorted(found.items(), key=lambda item: (-item[1].score, len(item[1].missing))))


def _fit(name: str, grids: list[Grid], template: Template) -> Fit:
    wanted = wanted_columns(template.fields)
    try:
        table = table_among(name, grids, template.layout, template.fields)
    except OpenQuestionError as question:  # Several sheets fit equally, so any of them will show how well.
        return _fit(name, [grid for grid in grids if grid.sheet == question.answers[0]][:1], template)
    except UnreadableFileError:
        return Fit((), tuple(aliases[0] for aliases in wanted), ())
    read = {
        table.column(aliases) for aliases in [*wanted, *(field.columns for field in template.fields.values())]
    }
    return Fit(
        found=tuple(column.name for column in table.columns if column in read),
        missing=tuple(aliases[0] for aliases in wanted if not table.column(aliases)),
        unused=tuple(column.name for column in table.columns if column not in read),
    )


def unmapped_values(
    template: Template, file: InputFile, value_map: str, value_maps: ValueMaps
) -> dict[str, int]:
    """The values that reach a value map and are not in it, with their rows, the commonest first."""
    missed = [pl.Series("value", [], pl.String)]
    for field in template.fields.values():
        for at, step in enumerate(field.steps):
            if step.table == value_map:
                cut = replace(field, name=f"{field.name} before its map", type="text", steps=field.steps[:at])
                probe = replace(template, fields={**template.fields, cut.name: cut})
                values = read_source(probe, [file], value_maps).rows.select(value=cut.name).drop_nulls()
                mapped = looked_up(pl.col("value"), values_of(step, value_maps), field.case_sensitive)
                missed.append(values.filter(mapped.is_null())["value"])
    return dict(pl.concat(missed).value_counts().sort("count", "value", descending=[True, False]).iter_rows())
