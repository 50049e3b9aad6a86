"""A large delimited file, stored as no more than its table of rows leaves out.

That table has every cell as the file wrote it, so most lines are only those cells joined up again. Each line
is compared with its row, and any that differs by a byte, such as a title or a total, is stored as it stands.
What is read back rests on the joining alone, and on no reader of files.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from engine.model.frames.reading import FILE, LINE, OWN
from engine.model.input_file import InputFile
from engine.store.frames import frame_from, parquet_bytes
from engine.store.packing import CHUNK_BYTES, Packed

SAMPLE_ROWS = 25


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
    """None for a file of one chunk, and for one that is not its rows' cells in lines of UTF-8."""
    if len(file.content) <= CHUNK_BYTES:
        return None
    cells = pl.DataFrame(column for column in rows if column.name.startswith(OWN))
    if (places := (rows[FILE] == file.name).arg_true()).is_empty() or cells.width < 2:
        return None
    numbers = rows[LINE].gather(places)
    row_of_line = pl.zeros(numbers.top_k(1).item(), pl.UInt32, eager=True).scatter(numbers - 1, places)
    try:
        first = next(rest := _with_rows(file.content, row_of_line))
        if not (form := _usual_form(first, cells, has_quotes=b'"' in file.content)):
            return None
        chunks = [_left_out(lines, cells, form) for lines in chain([first], rest)]
    except pl.exceptions.ComputeError:
        return None
    return Packed(file.sha256, False, chunks, {"columns": cells.columns, "form": asdict(form)})


def resting_on(packed: Packed, table_sha256: str | None) -> Packed:
    """A file that was packed beside its rows, with the hash under which those are stored."""
    return (
        replace(packed, made_from=packed.made_from | {"table": table_sha256}) if packed.made_from else packed
    )


def rebuilt(chunks: Iterable[bytes], made_from: Mapping[str, Any], table: bytes) -> Iterator[bytes]:
    """The file's bytes, a chunk at a time. Chunks that cannot be read raise a ValueError."""
    try:
        cells, form = frame_from(table, made_from["columns"]), LineForm(**made_from["form"])
        for number, lines in enumerate(map(frame_from, chunks)):
            texts = lines["text"].fill_null(form.lines(cells[lines["row"]]))
            yield b"\n" * bool(number) + texts.str.join("\n").cast(pl.Binary).item()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise ValueError(error) from None


def _with_rows(content: bytes, row_of_line: pl.Series) -> Iterator[pl.DataFrame]:
    """A chunk's lines, each with the row that was read from it, or else with any row."""
    start = count = 0
    while start <= len(content):
        end = content.find(b"\n", start + CHUNK_BYTES)
        end = len(content) if end < 0 else end
        chunk = pl.Series("text", [content[start:end]], pl.Binary).cast(pl.String)
        texts = chunk.str.split("\n").explode(empty_as_null=False)
        rows = row_of_line.slice(count, len(texts))
        yield pl.DataFrame({"row": rows.extend_constant(0, len(texts) - len(rows)), "text": texts})
        start, count = end + 1, count + len(texts)


def _left_out(lines: pl.DataFrame, cells: pl.DataFrame, form: LineForm) -> bytes:
    differs = lines["text"] != form.lines(cells[lines["row"]])
    return parquet_bytes(lines.with_columns(pl.when(differs).then("text").alias("text")))


def _usual_form(lines: pl.DataFrame, cells: pl.DataFrame, has_quotes: bool) -> LineForm | None:
    sample = lines.gather_every(max(lines.height // SAMPLE_ROWS, 1))
    forms = Counter(map(partial(_form_of, has_quotes), sample["text"], cells[sample["row"]].iter_rows()))
    return next((form for form, _ in forms.most_common() if form), None)


def _form_of(has_quotes: bool, line: str, cells: tuple[str | None, ...]) -> LineForm | None:
    quoted, end = [], -1
    for cell in cells:
        quoted.append(line.startswith('"', end + 1))
        written = f'"{cell or ""}"' if quoted[-1] else cell or ""
        if not line.startswith(written, end + 1):
            return None
        end += 1 + len(written)
    delimiter = line[len(cells[0] or "") + 2 * quoted[0]]
    return LineForm(delimiter, tuple(quoted), has_quotes, line[end:])
