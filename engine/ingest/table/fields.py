"""From a table's cells to a template's typed fields, each with what is wrong with it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.grid import Cells, cells_at
from engine.ingest.questions import UndecidedError
from engine.ingest.table.find import Table
from engine.ingest.values.dates import DateStyle, days_in, decide_order, order_of, read_dates, swapped_day
from engine.ingest.values.headers import folded
from engine.ingest.values.noise import without_noise
from engine.ingest.values.numbers import decide_mark, read_numbers, scale_of
from engine.ingest.values.steps import PADDING, ValueMaps, after_sign_steps, after_text_steps, trimmed
from engine.ingest.values.typed import as_dates, as_decimals
from engine.ingest.values.usable import plain_text, unusable
from engine.model.frames.reading import LINE, problem, problem_column
from engine.rules.document import exact
from engine.rules.template import SIGN_STEPS, Derive, Field, Sign

_QUOTED_CHARS = 80
_DASHES = ("-", "--", "–", "—")  # An accountant's blank.
_KINDS = {"money": "an amount", "number": "a number", "date": "a date"}


@dataclass(frozen=True)
class _Parsed:
    values: pl.Series
    problems: pl.Series | None = None


def with_fields(
    frame: pl.DataFrame, table: Table, fields: Iterable[Field], value_maps: ValueMaps
) -> pl.DataFrame:
    """`frame`, which holds lines of the table, with each field added. A field comes after its parts."""
    for field in fields:
        parsed = _parsed(frame, table, field, value_maps)
        frame = frame.with_columns(parsed.values.alias(field.name))
        if parsed.problems is not None and parsed.problems.null_count() < frame.height:
            frame = frame.with_columns(parsed.problems.alias(problem_column(field.name)))
    return frame


def _parsed(frame: pl.DataFrame, table: Table, field: Field, value_maps: ValueMaps) -> _Parsed:
    if field.derive and field.is_computed:
        found = _sum(frame, field.derive) if field.derive.op == "sum" else _first(frame, field.derive, field)
        return _adjusted(found, frame, table, field) if field.is_numeric else found
    cells, place, inherited = _origin(frame, table, field)
    if field.type == "text":
        seek_accents = table.grid.may_have_loose_accents or bool(field.derive)
        found = _text(*plain_text(cells.text, field, seek_accents), place, field, value_maps)
    else:
        found = _typed(frame, table, _stepped(cells, field, value_maps), place, field)
    return replace(found, problems=_either(inherited, found.problems))


def cells_to_parse(frame: pl.DataFrame, table: Table, field: Field, value_maps: ValueMaps) -> Cells:
    return _stepped(_origin(frame, table, field)[0], field, value_maps)


def _origin(frame: pl.DataFrame, table: Table, field: Field) -> tuple[Cells, str, pl.Series | None]:
    """A field's cells, the name that messages give them, and the problems that they bring."""
    if field.derive:
        found = (
            _joined(frame, field.derive)
            if field.derive.op == "concat"
            else _first(frame, field.derive, field)
        )
        return Cells(found.values), field.name, found.problems
    if column := table.column(field.columns):
        return cells_at(frame, column.key), column.name, None
    is_number = isinstance(field.value, int | float)
    value = f"{exact(field.value or 0):f}" if is_number else field.value
    same = [
        pl.repeat(v, frame.height, dtype=t, eager=True)
        for v, t in ((value, pl.String), (is_number, pl.Boolean))
    ]
    return Cells(*same), field.name, None


def _either(first: pl.Series | None, second: pl.Series | None) -> pl.Series | None:
    return second if first is None else first if second is None else first.fill_null(second)


def _message(place: str, text: pl.Series, why: pl.Series | str) -> pl.Series:
    """Null where the text or the reason is."""
    cell = pl.lit(text).str.strip_chars(PADDING).str.head(_QUOTED_CHARS)
    return pl.select(pl.lit(f"column {place!r} has '") + cell + "', which " + pl.lit(why)).to_series()


def _text(
    written: pl.Series, why: pl.Series | None, place: str, field: Field, value_maps: ValueMaps
) -> _Parsed:
    values = after_text_steps(_as_codes(written) if field.name == "currency" else written, field, value_maps)
    if field.steps or field.pattern:
        why = _either(why, unusable(values, field, field.pattern))
    return _Parsed(values, None if why is None else _message(place, written, why))


def _as_codes(currencies: pl.Series) -> pl.Series:
    """'EUR.' and 'ＥＵＲ' must not each get a total of their own."""
    if (currencies.str.len_bytes() == 3).all():
        return currencies
    return currencies.str.normalize("NFKC").str.replace(r"^([A-Za-z]{3})\.$", "$1")


def _stepped(cells: Cells, field: Field, value_maps: ValueMaps) -> Cells:
    if field.blank_values:
        cells = Cells(cells.text.set(_is_among(cells.text, field.blank_values), None), cells.is_number)
    if all(step.op in SIGN_STEPS for step in field.steps):
        return cells
    written = pl.select(trimmed(pl.lit(cells.text))).to_series()
    return Cells(after_text_steps(written, field, value_maps), cells.is_number)


def _typed(frame: pl.DataFrame, table: Table, cells: Cells, place: str, field: Field) -> _Parsed:
    try:
        values = _dates(cells, table, place, field) if field.type == "date" else _numbers(cells, table, field)
    except UndecidedError as doubt:
        raise doubt.asked(table.file, place, line_with(frame, cells.text, doubt.value)) from None
    found = _Parsed(values, _unread(cells.text, values, place, field))
    return _adjusted(found, frame, table, field) if field.is_numeric else found


def line_with(frame: pl.DataFrame, text: pl.Series, value: str) -> int | None:
    return next(iter(frame[LINE].filter(text.str.contains(value, literal=True)).head(1)), None)


def _is_among(text: pl.Series, words: Iterable[str]) -> pl.Series:
    return (
        text.str.strip_chars(PADDING)
        .str.to_lowercase()
        .is_in([w.strip().lower() for w in words])
        .fill_null(False)
    )


def _dates(cells: Cells, table: Table, place: str, field: Field) -> pl.Series:
    if not (field.timezone or field.format) and (dates := as_dates(cells.typed)) is not None:
        return dates
    days = days_in(cells.text)
    order = table.whole.styles.get(field.name) if table.whole else decide_order(days, order_of(field.format))
    if table.grid.sheet and (swapped := swapped_day(days, order)):
        raise UnreadableFileError(
            f"{table.file}, column {place!r}: a spreadsheet seems to have swapped the day and month of some "
            f"dates, such as {swapped}, and left the others as text. Use the file as it was first exported."
        )
    return read_dates(days, DateStyle(order, field.format, field.timezone, table.grid.dates_from_1904))


def _numbers(cells: Cells, table: Table, field: Field) -> pl.Series:
    numbers = None if field.unsigned == "negative" else as_decimals(cells.typed)
    if numbers is None:
        whole = table.whole
        mark = whole.styles.get(field.name) if whole else decide_mark(cells.written, field.decimal)
        numbers = read_numbers(cells, mark, field.unsigned or "positive")
    return without_noise(numbers) if field.type == "money" else numbers


def _unread(text: pl.Series, values: pl.Series, place: str, field: Field) -> pl.Series | None:
    if values.null_count() == text.null_count():
        return None
    at = (values.is_null() & text.is_not_null()).arg_true()
    at = at.filter(~_is_among(text.gather(at).str.strip_chars(PADDING + "$€£₹"), ("", *_DASHES)))
    messages = _message(place, text.gather(at), f"is not {_KINDS[field.type]}") if len(at) else None
    return None if messages is None else text.clear(len(text)).scatter(at, messages)


def _adjusted(found: _Parsed, frame: pl.DataFrame, table: Table, field: Field) -> _Parsed:
    if field.sign and (flags := table.column([field.sign.column])):
        found = _signed(found, frame[flags.key], flags.name, field.sign)
    values = found.values
    if field.minor_units:
        wider = values.cast(pl.Decimal(38, min(scale_of([values]) + field.minor_units, 19)))
        values = wider * Decimal(10) ** -field.minor_units
    if field.decimals is not None:
        values = values.round(field.decimals, mode="half_away_from_zero").cast(pl.Decimal(38, field.decimals))
    return replace(found, values=after_sign_steps(values, field))


def end_to_end(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The frames one under another, with every decimal that any of them has."""
    numeric = [name for name, dtype in frames[0].schema.items() if isinstance(dtype, pl.Decimal)]
    dtypes = {name: pl.Decimal(38, scale_of(frame[name] for frame in frames)) for name in numeric}
    aligned = [
        frame.with_columns(frame[name].cast(dtype) for name, dtype in dtypes.items()) for frame in frames
    ]
    return pl.concat(aligned, how="diagonal")


def is_flagged(flags: pl.Series, words: Iterable[str]) -> pl.Series:
    """Flags compare as headers do, so that 'Dr.' is 'DR'. But -1 is not 1."""

    def key(flag: str) -> tuple[bool, str]:
        return flag.strip().startswith("-"), folded(flag)

    wanted, flags = set(map(key, words)), flags.fill_null("")
    return flags.is_in([flag for flag in flags.unique() if key(flag) in wanted])


def _signed(found: _Parsed, flags: pl.Series, place: str, sign: Sign) -> _Parsed:
    is_negative = is_flagged(flags, sign.negative)
    values = (-found.values.abs()).zip_with(is_negative, found.values)
    if sign.positive is None:
        return replace(found, values=values)
    is_unknown = (~is_negative & ~is_flagged(flags, sign.positive) & (values > 0)).fill_null(False)
    problems = _message(place, flags.fill_null("").set(~is_unknown, None), "is not a known sign")
    return _Parsed(values.set(is_unknown, None), _either(found.problems, problems))


def _on_one_scale(frame: pl.DataFrame, names: Iterable[str]) -> list[pl.Expr]:
    columns = [frame[name] for name in names]
    if not isinstance(columns[0].dtype, pl.Decimal):
        return [pl.lit(column) for column in columns]
    return [pl.lit(column).cast(pl.Decimal(38, scale_of(columns))) for column in columns]


def _first_problem(frame: pl.DataFrame, derive: Derive) -> pl.Expr:
    return pl.coalesce(problem(frame, name) for name in derive.parts)


def _selected(frame: pl.DataFrame, values: pl.Expr, problems: pl.Expr) -> _Parsed:
    both = frame.select(LINE, values=values, problems=problems)
    return _Parsed(both["values"], both["problems"])


def _sum(frame: pl.DataFrame, derive: Derive) -> _Parsed:
    parts, problems = _on_one_scale(frame, derive.parts), _first_problem(frame, derive)
    signed = [-part if name.startswith("-") else part for name, part in zip(derive.of, parts, strict=True)]
    is_known = pl.coalesce(parts).is_not_null() & problems.is_null()
    return _selected(frame, pl.when(is_known).then(pl.sum_horizontal(signed)), problems)


def _first(frame: pl.DataFrame, derive: Derive, field: Field) -> _Parsed:
    """A placeholder gives way to a later key. An amount or date that cannot be read does not."""
    parts = _on_one_scale(frame, derive.parts)
    values, problems = pl.coalesce(parts), _first_problem(frame, derive)
    for name, part in reversed(list(zip(derive.parts, parts, strict=True))):
        wrong = problem(frame, name)
        is_taken = (
            part.is_not_null() & wrong.is_null()
            if field.type == "text"
            else part.is_not_null() | wrong.is_not_null()
        )
        values = pl.when(is_taken).then(part).otherwise(values)
        problems = pl.when(is_taken).then(wrong).otherwise(problems)
    return _selected(frame, values, problems)


def _joined(frame: pl.DataFrame, derive: Derive) -> _Parsed:
    parts = [pl.lit(frame[name]).cast(pl.String) for name in derive.parts]
    joined = pl.concat_str(parts, separator=derive.separator, ignore_nulls=True)
    return _selected(frame, joined, _first_problem(frame, derive))
