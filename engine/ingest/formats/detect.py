"""The list of file formats. A file's is told by its content, since a name such as .xls is often untrue."""

import codecs
import re
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

from engine.errors import UnreadableFileError
from engine.ingest.formats.archives import GZIP, ZIP, workbook_format
from engine.ingest.formats.delimited import delimited, grid_of
from engine.ingest.formats.encrypted import unprotected
from engine.ingest.formats.parquet import read_parquet
from engine.ingest.formats.refused import kind_of_xml, kind_refused, refusal
from engine.ingest.grid import CellGrid, check_cell_lengths
from engine.ingest.text import IN_TURN, as_utf8, guessed_text
from engine.model.input_file import InputFile
from engine.rules.template import Layout

_START_BYTES = 2**15
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xfe\xff"
_DOS_END_OF_FILE = b"\x1a"
# JSON under a comment or a Markdown fence is still no table of text. It is refused as JSON, with its line.
_JSON = rb'(?:(?://|/\*|#|```).*+\s*+)*+(?:\{\s*(?:"|\}|\Z)|\[\s*(?:[\[\]{]|\Z))'
_MARKUP = rb"<[?!]|<[\w:]+(?:\s[^<>]*)?>\s*(?:<|$)"
_MT940 = rb'(?:[^",;\t]{0,2000}?[\r\n:\x01])?:20:[^"]{0,500}?[\r\n]:(?:25|28|60)[A-Z]?:'
_CAMT = rb"<(?s:.*?)[<:]BkToCstmr(?:Stmt|AcctRpt|DbtCdtNtfctn)[\s>]"
_OFX = rb"(?i)OFXHEADER\s*:|(?:<(?s:.*?))?<OFX[\s>]"
_BAI2 = rb"01,(?:[^,\r\n]*,){2}\d{6},[^\r\n]*(?:/ *(?:[\r\n]|\Z)|[\r\n]+02,(?:[^,]*,){2}\d,\d{6},)"
_CODA = rb"0000[0-9][0-9]{6}[0-9 ]{3}05[^\r\n]{60,}[\r\n]*1[0-3 ][0-9 ]{3}[^\r\n]{37}[01][0-9]{21}"
_NORMA_43 = rb"(?:00[^\r\n]{0,78}[\r\n]*)?11[0-9 ]{18}[0-9]{12}[12][0-9]{17}"
_CFONB = rb"01[0-9]{5}[0-9A-Z ]{27}[0-9]{6}[^\r\n]{50}[0-9]{13}[{}A-R\xc3]"
_UNDER_COMMENTS = rb"(?:[^!\r\n]{0,200}+[\r\n]++){0,20}?"
_QIF = (
    _UNDER_COMMENTS + rb"!(?i:type?:|account\s|option:|clear:)"
    rb"|D *[0-9][-/.'0-9A-Za-z ]{4,20}[\r\n]+(?:[A-Z$][^\r\n]*+[\r\n]++){1,40}\^"  # with no section
)
_IIF = _UNDER_COMMENTS + (
    rb'(?i:"?!(?:HDR|TRNS|ACCNT|CUST|VEND|CLASS|INVITEM|OTHERNAME|EMP) ?"?[\t,;])'
    rb'|[^!\r\n]{0,500}[\t,;]"?!TRNS"?[\t,;\r\n]'  # with its columns moved in a spreadsheet
)
_DATEV = _UNDER_COMMENTS + rb'"?(?:EXTF|DTVF)[ "]*[;,\t|][ "]*[0-9]{3}[ "]*[;,\t|][ "]*21\b'
_TALLY = rb"(?:<\?xml[^>]*>\s*)?(?:<!--(?s:.*?)-->\s*)?<ENVELOPE[\s>]"
_HTML = re.compile(rb"<(?:!doctype\s+html|html|table|body)\b", re.IGNORECASE)


class FileFormat(NamedTuple):
    """A format, and how to read it.

    `signature` is a pattern for the start of the file, so a table that quotes one in a cell stays a table.
    A format that `is_text` gets its file in UTF-8, and gives way to a template that names a delimiter.
    """

    signature: bytes
    read: Callable[[InputFile, Layout], list[CellGrid]]
    is_text: bool = False


def _workbook(file: InputFile, layout: Layout) -> list[CellGrid]:
    from engine.ingest.formats.workbooks import read_workbook

    file = unprotected(file)
    kind = workbook_format(file) if file.content.startswith(ZIP) else None
    return read_workbook(file, kind or "xls", layout.sheet)


def _json(file: InputFile, _: Layout) -> list[CellGrid]:
    from engine.ingest.formats.records import read_json

    return read_json(file.name, file.content)


def _markup(file: InputFile, _: Layout) -> list[CellGrid]:
    from engine.ingest.formats.markup import read_html, read_spreadsheet_xml

    name, start = file.name, file.content[:_START_BYTES].lstrip()
    if re.search(rb"<(?:ss:)?Workbook\b", start):
        return read_spreadsheet_xml(name, file.content)
    if _HTML.search(start) or not (start.startswith(b"<?xml") or b" xmlns" in start[:500]):
        return [read_html(name, file.content)]
    raise refusal(name, kind_of_xml(start))


def _read_by(module: str) -> Callable[[InputFile, Layout], list[CellGrid]]:
    """The module's `read`, which is imported only when a file needs it."""
    return lambda file, layout: [import_module(f"engine.ingest.{module}").read(file, layout)]


# The first that fits is taken. A file that fits none is delimited text, such as CSV.
FORMATS = (
    FileFormat(ZIP + b"|\xd0\xcf\x11\xe0", _workbook),
    FileFormat(b"PAR1\x15", lambda file, _: [read_parquet(file)]),
    FileFormat(b"%PDF-", _read_by("pdf.statement")),
    FileFormat(_MT940, _read_by("statements.mt940")),
    FileFormat(_CAMT, _read_by("statements.camt")),
    FileFormat(_OFX, _read_by("statements.ofx")),
    FileFormat(_BAI2, _read_by("statements.bai2")),
    FileFormat(_CODA, _read_by("statements.coda"), is_text=True),
    FileFormat(_NORMA_43, _read_by("statements.norma43"), is_text=True),
    FileFormat(_CFONB, _read_by("statements.cfonb"), is_text=True),
    FileFormat(_QIF, _read_by("books.qif"), is_text=True),
    FileFormat(_IIF, _read_by("books.iif"), is_text=True),
    FileFormat(_DATEV, _read_by("books.datev"), is_text=True),
    FileFormat(_TALLY, _read_by("books.tally"), is_text=True),
    FileFormat(_JSON, _json, is_text=True),
    FileFormat(_MARKUP, _markup, is_text=True),
)


def format_of(content: bytes, is_text: bool = False) -> FileFormat | None:
    start = content[:_START_BYTES]
    if not is_text:  # A statement's signature is ASCII, which UTF-16 only pads with zero bytes.
        start = start.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS)
    return next((f for f in FORMATS if f.is_text == is_text and re.match(f.signature, start.lstrip())), None)


def read_grids(file: InputFile, layout: Layout) -> list[CellGrid]:
    if kind := kind_refused(file.content):
        raise refusal(file.name, kind)
    found = format_of(file.content)
    return _grids_as(found, file, layout) if found else _text_grids(file, layout)


def _grids_as(found: FileFormat, file: InputFile, layout: Layout) -> list[CellGrid]:
    grids = found.read(file, layout)
    for grid in grids:
        check_cell_lengths(file.name, grid)
    return grids


def _text_grids(file: InputFile, layout: Layout) -> list[CellGrid]:
    file = InputFile(file.name, file.content.removesuffix(_DOS_END_OF_FILE))
    if not file.content:
        raise UnreadableFileError(f"{file.name} is empty.")
    with IN_TURN:
        text, warnings = (as_utf8(file, layout.encoding), ()) if layout.encoding else guessed_text(file)
        if not re.search(rb"[^\s\0\x1a]", text):
            raise UnreadableFileError(f"{file.name} is empty.")
        found = layout.delimiter is None and format_of(text, is_text=True)
        ready = found or delimited(file.name, text, layout.delimiter)
    utf8 = InputFile(file.name, text)
    grids = _grids_as(ready, utf8, layout) if isinstance(ready, FileFormat) else [grid_of(ready)]
    return [replace(grid, warnings=(*warnings, *grid.warnings)) for grid in grids]


def is_lines_of_text(start: bytes) -> bool:
    """Whether a file that starts so is delimited text in which the byte 10 always ends a line."""
    text = start.removeprefix(codecs.BOM_UTF8).lstrip()
    is_other = format_of(start) or format_of(text, is_text=True) or kind_refused(start)
    return b"\n" in text and b"\0" not in start and not is_other and not start.startswith(GZIP)
