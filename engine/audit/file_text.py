"""All the text that an input file holds, whether or not a run reads it. A card number may be in any of it."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from engine.distributed.room import FileOnDisk
from engine.ingest.formats.archives import ZIP, check_unpacked_size, entry_bytes, opened
from engine.ingest.formats.delimited import delimiter_of
from engine.ingest.formats.detect import is_lines_of_text, read_grids
from engine.ingest.formats.spans import ByteRange, spans_of
from engine.ingest.limits import unpacking_room
from engine.ingest.read import members
from engine.ingest.text import decoded
from engine.model.input_file import InputFile
from engine.render.masking import SHORTEST
from engine.rules.template import Layout

PIECE_BYTES = 16 * 2**20
START_BYTES = 2**17  # which show what kind of file it is
_COMPOUND_FILE, _PARQUET = b"\xd0\xcf\x11\xe0", b"PAR1\x15"
# The digits of a long fraction pass for a card number one time in ten.
_FRACTION = r"[0-9]\.[0-9]+"
_LONG_NUMBER = rf"(?:[A-Za-z]+[^A-Za-z0-9]{{0,3}})?[0-9][0-9 \u00a0-]{{{SHORTEST - 1},}}"


def is_workbook(member: InputFile) -> bool:
    return member.content.startswith((ZIP, _COMPOUND_FILE))


def is_parquet(member: InputFile) -> bool:
    return member.content.startswith(_PARQUET)


def is_table(member: InputFile) -> bool:
    """Whether its text is in cells, and cannot be had by decoding it."""
    return is_workbook(member) or is_parquet(member)


def in_pieces(file: InputFile, layout: Layout) -> tuple[Iterator[InputFile], Layout]:
    """A delimited file on disk as stretches of whole lines, or any other as it is, and how to read each."""
    if not isinstance(file, FileOnDisk):
        return iter([file]), layout
    if not is_lines_of_text(start := ByteRange(file.path, 0, START_BYTES).read()):
        return iter([InputFile(file.name, file.content)]), layout
    delimiter = layout.delimiter or delimiter_of(file.name, start)
    spans = spans_of(file.path, delimiter, PIECE_BYTES, False, lambda task, items: list(map(task, items)))
    return (InputFile(file.name, span.read()) for span in spans), replace(layout, delimiter=delimiter)


def texts_of(rows: pl.DataFrame) -> Iterator[pl.Series]:
    return (column for column in rows if column.dtype == pl.String)


def all_text(member: InputFile, layout: Layout) -> Iterator[pl.Series]:
    """Its cells, and what stands around them: notes, sheets' names, metadata, a feed's heading."""
    grids = read_grids(member, replace(layout, sheet=None))
    yield from (column for grid in grids for column in texts_of(grid.cells))
    if is_workbook(member):
        yield from map(numbers_in_bytes, parts_of(member))
    elif is_parquet(member):
        yield _numbers_in(str(pl.read_parquet_metadata(member.content)))
        yield pl.Series(grids[0].headers, dtype=pl.String)
    elif member.is_pdf:
        yield _printed_in(member)
    elif any(grid.format != "csv" for grid in grids):
        yield _numbers_in(decoded(member, layout.encoding))


def _printed_in(pdf: InputFile) -> pl.Series:
    from engine.ingest.pdf.text.document import text_of
    from engine.ingest.pdf.text.lines import lines_of

    text = text_of(pdf)
    lines = [line.text for line in lines_of(pdf.name, text.pages)]
    return pl.Series(
        [*lines, *(" ".join(page.askew) for page in text.pages), *text.properties], dtype=pl.String
    )


def unread_in_archive(file: InputFile) -> Iterator[pl.Series]:
    """Hidden files are left out of a run, but not out of the zip that it was given."""
    read = [member.name for member in members([file])]
    if file.content.startswith(ZIP) and read != [file.name]:
        with opened(file) as archive:
            yield numbers_in_bytes(b"\n".join([archive.comment, *map(str.encode, archive.namelist())]))
            for entry in archive.infolist():
                if not any(name.startswith(f"{file.name}/{entry.filename}") for name in read):
                    yield numbers_in_bytes(entry_bytes(archive, entry))


def parts_of(workbook: InputFile) -> Iterator[bytes]:
    if not workbook.content.startswith(ZIP):
        yield workbook.content
        return
    with opened(workbook) as archive:
        check_unpacked_size(workbook.name, archive, unpacking_room(len(workbook.content)))
        yield from (entry_bytes(archive, entry) for entry in archive.infolist())


def numbers_in_bytes(content: bytes) -> pl.Series:
    """Digits are the same in every encoding that a workbook uses, but for the zero bytes between them."""
    return _numbers_in(content.replace(b"\0", b"").decode(errors="replace"))


def _numbers_in(text: str) -> pl.Series:
    whole = pl.Series([text]).str.replace_all(_FRACTION, "#")
    return whole.str.extract_all(_LONG_NUMBER).explode().drop_nulls()
