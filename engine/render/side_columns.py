"""Which columns a listing shows of each side's rows. That is decided on all of them, a block at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from operator import and_

import polars as pl

from engine.ingest.values.headers import folded
from engine.model.frames.outcome import SIDES, SideName
from engine.model.frames.places import shown_lines
from engine.model.frames.reading import FILE, LINE, OWN, problem_column
from engine.pipeline.result import Result
from engine.render.text.wording import Wording
from engine.rules.ruleset import Side, Stage
from engine.rules.template import Field

MAX_DATE_CHARS = 11  # Anything longer has a time of day too.
_DECIMAL = r"^-?(?:0|[1-9][0-9]{0,8}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3})\.[0-9]{2}$"

SideColumns = Mapping[SideName, Callable[[pl.DataFrame], Iterator[pl.Series]]]


@dataclass(frozen=True)
class _Cells:
    """What some rows have in common.

    `copies` are the fields that are no more than a typed copy of one of the file's columns, each with that.
    `plain` are the other columns whose every cell is plainly an amount, and `blank` those with no cell.
    """

    files: frozenset[str]
    copies: frozenset[tuple[str, str]]
    plain: frozenset[str]
    blank: frozenset[str]

    def __and__(self, other: "_Cells") -> "_Cells":
        shared = (getattr(self, name) & getattr(other, name) for name in ("copies", "plain", "blank"))
        return _Cells(self.files | other.files, *shared)


def in_full(result: Result, words: Wording, stage: Stage) -> SideColumns:
    """The report's columns, the file's own, the fields worked out from those, and where the row is."""
    first = result.rule_set.report.columns
    return {
        side: partial(_in_full, stage.side(side), first, words, _cells_of(result, stage, side))
        for side in SIDES
    }


def identifying(result: Result, words: Wording, stage: Stage) -> SideColumns:
    """Just enough to find the row in its file."""
    return {
        side: partial(_identifying, stage.side(side), words, _cells_of(result, stage, side)) for side in SIDES
    }


def as_in_file(rows: pl.DataFrame, side: Side, words: Wording) -> list[pl.Series]:
    """The file's own columns and the fields worked out from those, for rows that are all at hand."""
    return list(_contents(side, (), words, _cells(side, rows), rows))


def _in_full(
    side: Side, first: tuple[str, ...], words: Wording, cells: _Cells, rows: pl.DataFrame
) -> Iterator[pl.Series]:
    return chain(_contents(side, first, words, cells, rows), _origin(cells, rows))


def _contents(
    side: Side, first: tuple[str, ...], words: Wording, cells: _Cells, rows: pl.DataFrame
) -> Iterator[pl.Series]:
    own = {name: rows[name].alias(name.removeprefix(OWN)) for name in rows.columns if name.startswith(OWN)}
    copies = dict(cells.copies)
    for field in side.fields.values():
        if name := copies.get(field.name):
            own[name] = rows[field.name].alias(own[name].name)
        elif field.value is None or field.name == "currency" or field.name in first:
            own[field.name] = rows[field.name].alias(words.word(field.name))
    headers = [column.name.casefold() for column in own.values()]
    for name in dict.fromkeys([*(copies.get(name, name) for name in first), *own]):
        if name in cells.plain - cells.blank - {*copies.values()}:
            yield own[name].str.replace_all(",", "").cast(pl.Decimal(38, 2))
        elif name in own:
            twice = not name.startswith(OWN) and headers.count(own[name].name.casefold()) > 1
            yield own[name].alias(f"{own[name].name} as read") if twice else own[name]


def _identifying(side: Side, words: Wording, cells: _Cells, rows: pl.DataFrame) -> Iterator[pl.Series]:
    fields = (name for name in ("id", "reference", side.date, side.amount) if name and name in rows.columns)
    yield from (rows[name].alias(words.word(name)) for name in fields)
    yield from _origin(cells, rows)


def _origin(cells: _Cells, rows: pl.DataFrame) -> Iterator[pl.Series]:
    if len(cells.files) > 1:
        yield rows[FILE].alias("File")
    yield shown_lines(rows, FILE, LINE).alias("Line")


def _cells_of(result: Result, stage: Stage, side: SideName) -> _Cells:
    return reduce(and_, result.side_blocks(stage.name, side, lambda rows, _: _cells(stage.side(side), rows)))


def _cells(side: Side, rows: pl.DataFrame) -> _Cells:
    own = [column for column in rows if column.name.startswith(OWN)]
    return _Cells(
        frozenset(rows[FILE].unique()),
        frozenset((field.name, name) for field in side.fields.values() if (name := _own_column(field, rows))),
        frozenset(column.name for column in own if _is_plain_amounts(column)),
        frozenset(column.name for column in own if not column.count()),
    )


def _own_column(field: Field, rows: pl.DataFrame) -> str | None:
    aliases = [folded(alias) for alias in field.columns]
    found = [
        name for name in rows.columns if name.startswith(OWN) and folded(name.removeprefix(OWN)) in aliases
    ]
    unreadable = field.type != "text" and problem_column(field.name) in rows.columns
    if len(found) != 1 or field.sign or field.minor_units or unreadable:
        return None
    cells = rows[found[0]]
    if rows[field.name].filter(cells.is_null()).count():  # It was carried from a partner.
        return None
    if field.steps and not cells.equals(rows[field.name]):
        return None
    if field.type == "date" and (cells.str.strip_suffix(" 00:00:00").str.len_bytes() > MAX_DATE_CHARS).any():
        return None
    return found[0]


def _is_plain_amounts(column: pl.Series) -> bool:
    return column.head(1).str.contains(_DECIMAL).all() and column.str.contains(_DECIMAL).all()
