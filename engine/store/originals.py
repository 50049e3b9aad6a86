"""A large delimited file, stored as no more than its table of rows leaves out.

That table has every cell as the file wrote it, so most lines are only those cells joined up again. Each line
is compared with its row, and any that differs by a byte, such as a title or a total, is stored as it stands.
What is read back rests on the joining alone, and on no reader of files.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from statistics import mode
from typing import Any

import polars as pl

from engine.model.frames.reading import FILE, LINE, OWN
from engine.model.input_file import InputFile
from engine.store.frames import frame_from, parquet_bytes
from engine.store.packing import CHUNK_BYTES, Packed, pack

BLOCK_LINES = 2**15
SAMPLE_LINES = 200


@dataclass(frozen=True)
class LineForm:
    """How a file writes a row's cells. It is stored, so what it means can never change."""

    delimiter: str
    quoted: tuple[bool, ...]  # by column. Any other cell has quotes only if it holds the delimiter.
    has_quotes: bool
    ending: str  # what follows the last cell, up to the line feed

    def lines(self, cells: pl.DataFrame) -> pl.Series:
        written = (self._cell(pl.nth(n).fill_null(""), quoted) for n, quoted in enumerate(self.quoted))
        *others, last = written
        last = last + self.ending if self.ending else last
        return cells.select(pl.concat_str(*others, last, separator=self.delimiter)).to_series()

    def _cell(self, text: pl.Expr, quoted: bool) -> pl.Expr:
        if not self.has_quotes:
            return text
        needs_quotes = pl.lit(True) if quoted else text.str.contains(self.delimiter, literal=True)
        return pl.when(needs_quotes).then('"' + text + '"').otherwise(text)


def pack_beside(file: InputFile, rows: pl.DataFrame) -> Packed | None:
    """A table of the file's lines, each with its `row`, and its `text` where that row does not give it.

    None for a file of one chunk, and for one that is not its rows' cells in lines of UTF-8.
    """
    if len(file.content) <= CHUNK_BYTES:
        return None
    cells = pl.DataFrame(column for column in rows if column.name.startswith(OWN))
    if (places := (rows[FILE] == file.name).arg_true()).is_empty() or cells.width < 2:
        return None
    numbers = rows[LINE].gather(places)
    row_of_line = pl.zeros(numbers.top_k(1).item(), pl.UInt32, eager=True).scatter(numbers - 1, places)
    try:
        if not (form := _usual_form(file.content, cells[row_of_line.head(SAMPLE_LINES)])):
            return None
        lines = pl.concat(_left_out(file.content, row_of_line, cells, form), rechunk=True)
    except pl.exceptions.ComputeError:
        return None
    packed = pack(parquet_bytes(lines), file.sha256, compress=False)
    return replace(packed, made_from={"columns": cells.columns, "form": asdict(form)})


def resting_on(packed: Packed, table_sha256: str | None) -> Packed:
    """A file that was packed beside its rows, with the hash under which those are stored."""
    return (
        replace(packed, made_from=packed.made_from | {"table": table_sha256}) if packed.made_from else packed
    )


def rebuilt(stored: bytes, made_from: Mapping[str, Any], table: bytes) -> Iterator[bytes]:
    """The file's bytes, a block of lines at a time. What cannot be read raises a ValueError."""
    try:
        cells, form = frame_from(table, made_from["columns"]), LineForm(**made_from["form"])
        for number, lines in enumerate(frame_from(stored).iter_slices(BLOCK_LINES)):
            texts = lines["text"].fill_null(form.lines(_taken(cells, lines["row"])))
            yield b"\n" * bool(number) + _joined(texts)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(error) from None


def _left_out(
    content: bytes, row_of_line: pl.Series, cells: pl.DataFrame, form: LineForm
) -> Iterator[pl.DataFrame]:
    """A line from which no row was read has any row. Only a block that differs is split into its lines."""
    start = 0
    for block in row_of_line.to_frame("row").iter_slices(BLOCK_LINES):
        given = form.lines(_taken(cells, block["row"]))
        text = _joined(given)
        if content.startswith(text, start) and content.startswith(b"\n", start + len(text)):
            yield block.with_columns(text=pl.lit(None, pl.String))
            start += len(text) + 1
            continue
        text = _whole_lines(content, start, block.height)
        lines = _split(text).head(-1)
        yield block.head(len(lines)).with_columns(text=lines.set(lines == given.head(len(lines)), None))
        start += len(text)
    yield _split(content[start:]).to_frame("text").select(row=pl.lit(0, pl.UInt32), text="text")


def _taken(cells: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    """Rows that follow each other need not be copied."""
    is_run = rows.equals(pl.int_range(rows[0], rows[0] + len(rows), dtype=pl.UInt32, eager=True))
    return cells.slice(rows[0], len(rows)) if is_run else cells[rows]


def _joined(lines: pl.Series) -> bytes:
    return bytes(lines.str.join("\n").cast(pl.Binary).item())


def _split(text: bytes) -> pl.Series:
    return pl.Series([text], dtype=pl.Binary).cast(pl.String).str.split("\n").explode(empty_as_null=False)


def _whole_lines(content: bytes, start: int, most: int) -> bytes:
    return next(re.compile(rb"(?:.*+\n){0,%d}+" % most).finditer(content, start))[0]


def _usual_form(content: bytes, cells: pl.DataFrame) -> LineForm | None:
    """`cells` are those of the file's first lines. Needless quotes on one stand for its column."""
    lines = _split(_whole_lines(content, 0, cells.height)).head(-1)
    forms = list(filter(None, map(partial(_form_of, b'"' in content), lines, cells.iter_rows())))
    quoted = tuple(map(any, zip(*(form.quoted for form in forms), strict=True)))
    return mode(replace(form, quoted=quoted) for form in forms) if forms else None


def _form_of(has_quotes: bool, line: str, cells: tuple[str | None, ...]) -> LineForm | None:
    quoted, end = [], -1
    for cell in cells:
        quoted.append(line.startswith('"', end + 1))
        written = f'"{cell or ""}"' if quoted[-1] else cell or ""
        if not line.startswith(written, end + 1):
            return None
        end += 1 + len(written)
    delimiter = line[len(cells[0] or "") + 2 * quoted[0]]
    needless = (has and delimiter not in (cell or "") for has, cell in zip(quoted, cells, strict=True))
    return LineForm(delimiter, tuple(needless), has_quotes, line[end:])
