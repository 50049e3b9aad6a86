"""Text whose cells are separated by commas, semicolons, tabs or the like."""

import re
from codecs import BOM_UTF8
from collections import Counter
from statistics import multimode
from typing import NamedTuple

import polars as pl

from engine.errors import UnreadableFileError
from engine.ingest.formats.quotes import check_no_lines_swallowed, overlapping_stretches, soundly_quoted
from engine.ingest.grid import WIDTH, CellGrid, cell_key, check_cell_lengths, numbered
from engine.ingest.limits import MAX_CELL_CHARS, MAX_COLUMNS, check_limit, check_shape
from engine.ingest.values.dates import DATE_SHAPE, PACKED_ROW
from engine.ingest.values.shapes import shape_of
from engine.ingest.values.usable import may_have_loose_accents

# On equal evidence the earlier wins: a tab or semicolon is seldom there by chance, and a comma often is.
_DELIMITERS = "\t;|,~^"
_NO_DELIMITER = "\x1f"
_SAMPLE_BYTES = 2**17
_SAMPLE_LINES = 300
_SNIFFED_LINES = 60
_SNIFFED_CELLS = 40
_QUOTED = r'"[^"]*"'
_WRAPPED_LINE = re.compile(rb'^"((?:[^"\n]++|"")*+)"\r?$', re.MULTILINE)


class Delimited(NamedTuple):
    """Text that is ready to be split. `widths` counts the cells of its first lines."""

    name: str
    text: bytes
    delimiter: str
    first_line: int
    lines: int
    widths: pl.Series
    has_quotes: bool


def read_delimited(name: str, text: bytes, delimiter: str | None, first_line: int = 1) -> CellGrid:
    return grid_of(delimited(name, text, delimiter, first_line))


def delimited(name: str, text: bytes, delimiter: str | None, first_line: int = 1) -> Delimited:
    text = _unwrapped(_with_plain_line_ends(text))
    delimiter = delimiter or delimiter_of(name, text)
    if has_quotes := b'"' in text:
        text = soundly_quoted(name, text, delimiter, first_line)
    widths = _widths(text[: text.rfind(b"\n", 0, _SAMPLE_BYTES) + 1 or None], delimiter).head(_SAMPLE_LINES)
    return Delimited(name, text, delimiter, first_line, _line_ends(text), widths, has_quotes)


def grid_of(file: Delimited) -> CellGrid:
    cells, widths = _cells(file)
    if cells.height < file.lines:
        check_no_lines_swallowed(file.name, cells, file.delimiter, file.first_line)
    widths = widths.head(cells.height).alias(WIDTH).rechunk()
    widths = widths.extend_constant(None, cells.height - len(widths))
    # The first column is in one piece. Were it in chunks, polars would copy every column to line them up.
    frame = pl.DataFrame([numbered(cells.height, file.first_line), *cells, widths])
    grid = CellGrid("csv", frame, may_have_loose_accents=may_have_loose_accents(file.text))
    if cells.height < file.lines or _may_have_a_long_line(file.text):
        check_cell_lengths(file.name, grid)
    return grid


def _may_have_a_long_line(text: bytes) -> bool:
    """A line that could hold too long a cell fills one of these stretches."""
    size = MAX_CELL_CHARS // 2
    return any(text.find(b"\n", start, start + size) < 0 for start in range(0, len(text) - size, size))


def line_count(name: str, text: bytes, delimiter: str) -> int:
    """The lines that a spreadsheet shows, where a quoted line end starts none."""
    text = soundly_quoted(name, _with_plain_line_ends(text), delimiter, 1)
    return (b"".join(text.split(b'"')[::2]) if b'"' in text else text).count(b"\n")


def _line_ends(text: bytes) -> int:
    """Several times as fast as `bytes.count`, and other files are read meanwhile."""
    lines = pl.scan_csv(_plainly(text), has_header=False, quote_char=None, schema={"line": pl.String})
    return int(lines.select(pl.len()).collect().item())


def delimiter_of(name: str, text: bytes) -> str:
    sample = _sample(_unwrapped(_with_plain_line_ends(text[:_SAMPLE_BYTES]).replace(b"\r", b"")))
    delimiter = _declared(sample[0]) or _likeliest(sample)
    if delimiter == _NO_DELIMITER and any(re.search(rf"{DATE_SHAPE} .* [-(]?\d", line) for line in sample):
        raise UnreadableFileError(f"{name} has its columns lined up with spaces. Export it as CSV or Excel.")
    return delimiter


def _with_plain_line_ends(text: bytes) -> bytes:
    text = text.rstrip(b"\0\x1a")  # Old systems pad a file, or end it with Ctrl-Z.
    text += b"" if text.endswith((b"\n", b"\r")) else b"\n"  # Polars is less strict with an unended line.
    if b"\r" not in text or not _has_a_lone_return(text):  # Polars reads CRLF.
        return text
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _has_a_lone_return(text: bytes) -> bool:
    return text.endswith(b"\r") or any(
        ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any() for codes in overlapping_stretches(text)
    )


def _unwrapped(text: bytes) -> bytes:
    """A spreadsheet that expects another delimiter takes each line for one cell, and saves it in quotes."""
    lines = _WRAPPED_LINE.findall(text, 0, _SAMPLE_BYTES) if b'"' in text[:_SAMPLE_BYTES] else []
    if not any(re.search(PACKED_ROW.encode(), line) for line in lines):
        return text
    return _WRAPPED_LINE.sub(lambda line: line[1].replace(b'""', b'"'), text)


def _sample(text: bytes) -> list[str]:
    """The first lines, with each quoted cell put on one line and its delimiters hidden."""
    start = b"\n".join(text[:_SAMPLE_BYTES].split(b"\n")[: 2 * _SNIFFED_LINES]).decode(errors="ignore")
    hidden = str.maketrans(dict.fromkeys(_DELIMITERS + '\n"'))
    lines = re.sub(
        rf"(?<![^\n{re.escape(_DELIMITERS)} ]){_QUOTED}", lambda cell: cell[0].translate(hidden), start
    )
    return lines.split("\n")[:_SNIFFED_LINES]


def _declared(first_line: str) -> str | None:
    found = re.match(r"(?i)sep=([\t!#-~])", first_line)
    return found[1] if found else None


def _likeliest(sample: list[str]) -> str:
    present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in sample)]
    if len(present) == 1 and present[0] in sample[0]:
        return present[0]
    return max([*present, _NO_DELIMITER], key=lambda delimiter: _evidence(sample, delimiter))


def _evidence(sample: list[str], delimiter: str) -> int:
    """The right delimiter gives lines of one width, and leaves dates and numbers whole."""
    lines = [line.split(delimiter) for line in sample if line.strip()]
    shapes = [set(map(shape_of, cells[:_SNIFFED_CELLS])) & {"date", "number"} for cells in lines]
    if delimiter == _NO_DELIMITER:
        unsplit_header = bool(lines) and not set(_DELIMITERS) & set(lines[0][0])
        return unsplit_header * (1 + 2 * sum(map(bool, shapes)))
    widths = Counter(len(cells) for cells in lines if len(cells) > 1)
    return max(widths.values(), default=0) + sum(map(len, shapes))


def _cells(file: Delimited) -> tuple[pl.DataFrame, pl.Series]:
    """The cells, and how many each line has. Only a file with overlong lines is counted to its end."""
    counts = file.widths.to_list()
    if (widest := max(counts)) in multimode(counts):
        check_shape(file.name, file.lines, widest, len(file.text))
        try:
            return _split(file, widest), file.widths
        except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):
            pass  # A later line is longer.
    check_shape(file.name, file.lines, 1)
    widths = _widths(file.text, file.delimiter)
    widest = int(widths.top_k(1).item())
    check_limit(file.name, widest, MAX_COLUMNS, "columns")
    check_shape(file.name, file.lines, widest, len(file.text))
    return _split(file, widest), widths


def _widths(text: bytes, delimiter: str) -> pl.Series:
    whole = pl.Series([text]).cast(pl.String)
    bare = whole.str.replace_all(_QUOTED, "") if b'"' in text else whole
    lines = bare.str.strip_suffix("\n").str.split("\n").explode(empty_as_null=False)
    return lines.str.count_matches(delimiter, literal=True) + 1


def _split(file: Delimited, width: int) -> pl.DataFrame:
    return pl.read_csv(
        _plainly(file.text),
        has_header=False,
        separator=file.delimiter,
        quote_char='"' if file.has_quotes else None,  # It is a sixth faster when it need not watch for one.
        schema={cell_key(position): pl.String for position in range(width)},
        missing_columns="insert",
    )


def _plainly(text: bytes) -> bytes:
    """Polars takes text that starts with x^ and the like for zlib, and skips a byte-order mark."""
    return BOM_UTF8 + text if text.startswith(b"x") else text
