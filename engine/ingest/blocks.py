"""Reading a huge delimited file a block at a time, to the same rows and proof as reading it whole."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from engine.ingest.controls.proof import RowSums, proof_of, sums_of
from engine.ingest.formats.delimited import delimiter_of, read_delimited
from engine.ingest.formats.detect import is_lines_of_text
from engine.ingest.formats.spans import ByteRange, Each, spans_of
from engine.ingest.grid import CellGrid
from engine.ingest.questions import OpenQuestionError, UndecidedError
from engine.ingest.read import read_source
from engine.ingest.table.fields import cells_to_parse, line_with
from engine.ingest.table.find import END_LINES, Table, Whole, check_columns, table_among, with_block
from engine.ingest.table.header_line import HEAD_LINES
from engine.ingest.table.lines import anchors_of
from engine.ingest.table.rows import Rows, published, rows_of
from engine.ingest.text import as_utf8, encoding_of, guess_warnings
from engine.ingest.values.dates import days_in, order_evidence, order_from, order_of
from engine.ingest.values.numbers import mark_evidence, mark_from
from engine.ingest.values.steps import ValueMaps
from engine.model.frames.reading import LINE, FileProof
from engine.model.input_file import InputFile
from engine.rules.template import Field, Template

Held = TypeVar("Held")
# A parallel map for a function that gives something small and some rows. The rows are held elsewhere.
Keep = Callable[[Callable[[Any], tuple[Any, pl.DataFrame]], Sequence[Any]], list[tuple[Any, Held]]]

_START_BYTES = 2**17


@dataclass(frozen=True)
class _Text:
    """How the spans of one file are turned into cells."""

    delimiter: str
    encoding: str | None

    def cells(self, span: ByteRange) -> pl.DataFrame:
        file = InputFile(span.path.name, span.read())
        text = as_utf8(file, "ascii" if span.is_ascii else self.encoding)
        return read_delimited(file.name, text, self.delimiter, span.first_line).cells


@dataclass(frozen=True)
class _Plan:
    """All that is needed to read any block. It is small, since it goes to every worker."""

    template: Template
    value_maps: ValueMaps
    text: _Text
    table: Table  # with no body
    whole: Whole

    def styled(self, styles: dict[str, str | None]) -> "_Plan":
        return replace(self, whole=replace(self.whole, styles=styles))


@dataclass(frozen=True)
class _Survey:
    sums: RowSums
    evidence: dict[str, Any]  # by field, about its decimal mark or its order of day and month
    amounts: tuple[Decimal, int]


def read_in_blocks(
    template: Template,
    path: Path,
    sha256: str,
    value_maps: ValueMaps | None,
    block_bytes: int,
    each: Each,
    keep: Keep[Held],
) -> tuple[list[FileProof], list[Held]]:
    """The file's proof, and each block's rows as `keep` holds them. `each` is a parallel map."""
    start, value_maps = ByteRange(path, 0, _START_BYTES).read(), value_maps or {}
    if not is_lines_of_text(start):
        return _read_whole(template, value_maps, path, keep)
    delimiter = template.layout.delimiter or delimiter_of(path.name, start)
    has_amounts = any(field.is_numeric for field in template.fields.values())
    spans = spans_of(path, delimiter, block_bytes, has_amounts, each)
    encoding, warnings = (template.layout.encoding, ()) if template.layout.encoding else _guessed(spans)
    plan = _plan(template, value_maps, _Text(delimiter, encoding), spans)
    if plan is None:
        return _read_whole(template, value_maps, path, keep)
    surveys, blocks = _surveyed(plan, spans, keep)
    # Blocks are first read as the top of the table suggests, and again only if the rest shows otherwise.
    if (styles := _styles(plan, surveys, spans)) != plan.whole.styles:
        surveys, blocks = _surveyed(plan := plan.styled(styles), spans, keep)
    table = replace(with_block(plan.table, plan.table.body, plan.whole), warnings=warnings)
    proof = proof_of(table, template, sha256, [survey.sums for survey in surveys])
    return [proof], blocks


def _read_whole(
    template: Template, value_maps: ValueMaps, path: Path, keep: Keep[Held]
) -> tuple[list[FileProof], list[Held]]:
    ((proofs, rows),) = keep(partial(_all, template, value_maps), [path])
    return proofs, [rows]


def _all(template: Template, value_maps: ValueMaps, path: Path) -> tuple[list[FileProof], pl.DataFrame]:
    reading = read_source(template, [InputFile(path.name, path.read_bytes())], value_maps)
    return list(reading.proofs), reading.rows


def _guessed(spans: Sequence[ByteRange]) -> tuple[str | None, tuple[str, ...]]:
    """The encoding of the first block that is more than ASCII, and any warning about how all of them read."""
    if not (beyond := [span for span in spans if not span.is_ascii]):
        return None, ()
    encoding = encoding_of(InputFile(name := beyond[0].path.name, beyond[0].read()))
    return encoding, guess_warnings(name, (span.read() for span in beyond), encoding)


def _plan(template: Template, value_maps: ValueMaps, text: _Text, spans: list[ByteRange]) -> _Plan | None:
    """None for a ledger report, in which a row's account is named in an earlier block."""
    layout = template.layout
    head = _at_least(
        max(layout.skip_rows + HEAD_LINES, layout.header_row or 0) + END_LINES, map(text.cells, spans)
    )
    table = table_among(spans[0].path.name, [CellGrid("csv", head)], layout, template.fields)
    check_columns(table, template.fields)
    if table.report:
        return None
    bottom = _under_header(_at_least(END_LINES, map(text.cells, reversed(spans))), table).tail(END_LINES)
    whole = Whole(_copied(table.top), _copied(bottom), {})
    empty = table.body.clear()
    bare = Table(
        table.file, CellGrid("csv", empty), table.columns, _copied(table.titles), _copied(table.header), empty
    )
    plan = _Plan(template, value_maps, text, bare, whole)
    try:
        return plan.styled(_styles(plan, [_read(plan, with_block(bare, table.top, whole))[0]], []))
    except OpenQuestionError:
        return plan  # Later lines may decide it.


def _at_least(lines: int, blocks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    taken: list[pl.DataFrame] = []
    for block in blocks:
        taken.append(block)
        if sum(frame.height for frame in taken) >= lines:
            break
    return pl.concat(sorted(taken, key=lambda frame: frame[LINE][0]), how="diagonal")


def _copied(frame: pl.DataFrame) -> pl.DataFrame:
    """A slice would keep its whole block in memory."""
    return pl.DataFrame(frame.to_dict(as_series=False), schema=frame.schema)


def _under_header(cells: pl.DataFrame, table: Table) -> pl.DataFrame:
    return cells.slice(max(table.titles.height + table.header.height + 1 - cells[LINE][0], 0))


def _block(plan: _Plan, span: ByteRange) -> Table:
    return with_block(plan.table, _under_header(plan.text.cells(span), plan.table), plan.whole)


def _surveyed(plan: _Plan, spans: list[ByteRange], keep: Keep[Held]) -> tuple[list[_Survey], list[Held]]:
    """The block with the last amount is read again with the sum of the others, which that amount may be."""
    read: list[tuple[_Survey, Held]] = keep(partial(_read_span, plan), spans)
    for last in [at for at, (survey, _) in enumerate(read) if survey.amounts[1]][-1:]:
        earlier = [survey.amounts for survey, _ in read[:last]]
        before = sum((total for total, _ in earlier), Decimal(0)), sum(count for _, count in earlier)
        ending = replace(plan, whole=replace(plan.whole, amounts_before=before))
        (read[last],) = keep(partial(_read_span, ending), [spans[last]])
    return [survey for survey, _ in read], [rows for _, rows in read]


def _read_span(plan: _Plan, span: ByteRange) -> tuple[_Survey, pl.DataFrame]:
    return _read(plan, _block(plan, span))


def _read(plan: _Plan, table: Table) -> tuple[_Survey, pl.DataFrame]:
    rows = rows_of(table, plan.template, plan.value_maps)
    sums, amount = sums_of(rows, table, plan.template), anchors_of(table, plan.template.fields).amount
    survey = _Survey(
        replace(sums, sample=_copied(sums.sample), stating=_copied(sums.stating)),
        {field.name: _evidence(plan, rows, table, field) for field in _parsed_fields(plan.template)},
        (Decimal(rows.lines[amount.name].sum()), rows.lines[amount.name].count())
        if amount
        else (Decimal(0), 0),
    )
    return survey, published(rows.kept, table, plan.template)


def _parsed_fields(template: Template) -> list[Field]:
    return [field for field in template.fields.values() if field.type != "text" and not field.is_computed]


def _evidence(plan: _Plan, rows: Rows, table: Table, field: Field) -> Any:
    cells = cells_to_parse(rows.lines, table, field, plan.value_maps)
    return order_evidence(days_in(cells.text)) if field.type == "date" else mark_evidence(cells.written)


def _styles(plan: _Plan, surveys: Sequence[_Survey], spans: Sequence[ByteRange]) -> dict[str, str | None]:
    styles = {}
    for field in _parsed_fields(plan.template):
        evidence = reduce(add, (survey.evidence[field.name] for survey in surveys))
        try:
            is_date = field.type == "date"
            styles[field.name] = (
                order_from(evidence, order_of(field.format))
                if is_date
                else mark_from(evidence, field.decimal) or "."
            )
        except UndecidedError as doubt:
            column = plan.table.column(field.columns)
            line = _first_line_with(plan, spans, column.key, doubt.value) if column else None
            raise doubt.asked(plan.table.file, column.name if column else field.name, line) from None
    return styles


def _first_line_with(plan: _Plan, spans: Sequence[ByteRange], key: str, value: str) -> int | None:
    bodies = (_block(plan, span).body for span in spans)
    return next(filter(None, (line_with(body, body[key], value) for body in bodies)), None)
