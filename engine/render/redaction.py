"""Copies of a run's inputs without their full card numbers, which replay to the very same outcomes.

Cards that share their first six and last four digits are numbered, in order, inside the mask. Equal keys
therefore stay equal, different ones stay different, and ties break as they did.
"""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import polars as pl
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from engine.errors import TieoutError
from engine.ingest.formats.detect import read_grids
from engine.ingest.grid import Grid
from engine.ingest.read import members
from engine.ingest.reading import InputFile
from engine.ingest.text import decoded
from engine.pipeline.carry import as_file
from engine.pipeline.digest import digest
from engine.pipeline.manifest import Manifest, manifest_from
from engine.pipeline.result import Result
from engine.pipeline.run import run
from engine.render.masking import card_numbers, mask_of
from engine.rules.document import Document
from engine.rules.template import Layout

# Stars are plainest. Zeros keep a number's length for a template that takes its digits or checks its shape.
FILLERS = ("*", "0")
ENCODINGS = ("utf-8", "latin-1", "utf-16-le", "utf-16-be")
WORKBOOKS = ("xlsx", "xls", "xlsb", "ods")

Masks = Mapping[str, str]


class MaskingError(TieoutError):
    code = "CANNOT_MASK"


@dataclass(frozen=True)
class Redacted:
    """`originals` gives, by the hash of each masked copy, the hash of the file that it was made from."""

    manifest: Manifest
    masks: Masks
    originals: Mapping[str, str]


def redacted(manifest: Manifest, result: Result) -> Redacted:
    if not (cards := _cards_in(manifest, result)):
        return Redacted(manifest, {}, {})
    for filler in FILLERS:
        copy = _with_masks(manifest, _masks_for(cards, filler))
        if _replays(copy, manifest.sha256, result):
            return copy
    raise MaskingError(
        "This run's rules depend on the hidden digits of card numbers, so masked inputs do not "
        "replay to the same outcomes. Its pack needs --full-card-numbers, and is then card data."
    )


def masked_document(document: Document, masks: Masks) -> Document:
    text = json.dumps(document, ensure_ascii=False)
    copy: Document = json.loads(_swapped(pl.Series([text]), masks).item())
    return copy


def _swapped(text: pl.Series, masks: Masks) -> pl.Series:
    longest_first = sorted(masks, key=len, reverse=True)
    return (
        text.str.replace_many(longest_first, [masks[c] for c in longest_first], leftmost=True)
        if masks
        else text
    )


def _texts(rows: pl.DataFrame) -> Iterator[pl.Series]:
    return (column for column in rows if column.dtype == pl.String)


def _cards_in(manifest: Manifest, result: Result) -> set[str]:
    """Rows are judged by their named columns. Titles, other sheets and unread fields are searched too."""
    columns = [column for rows in result.source_rows.values() for column in _texts(rows)]
    cards = {card for column in columns for card in card_numbers(column)}
    elsewhere = [
        column for file in manifest.seen.values() for column in _texts(pl.read_parquet(file.content))
    ]
    for source, files in manifest.files.items():
        layout = manifest.rule_set.sources[source].template.layout
        elsewhere += [column for file in members(files) for column in _all_text(file, layout)]
    suspects = list({card for column in elsewhere for card in card_numbers(column)} - cards)
    judged = (column.str.extract_many(suspects, overlapping=True).explode() for column in columns if suspects)
    return cards | (set(suspects) - {number for found in judged for number in found})


def _grids(file: InputFile, layout: Layout) -> list[Grid]:
    return read_grids(file, replace(layout, sheet=None))


def _all_text(file: InputFile, layout: Layout) -> Iterator[pl.Series]:
    for grid in _grids(file, layout):
        yield from _texts(grid.cells)
        if grid.is_statement:
            yield pl.Series(decoded(file).splitlines(), dtype=pl.String)


def _masks_for(cards: set[str], filler: str) -> Masks:
    digits = {card: re.sub(r"\D", "", card) for card in cards}
    alike, counted, middles = Counter(map(mask_of, set(digits.values()))), Counter[str](), {}
    for number in sorted(set(digits.values())):
        counted[plain := mask_of(number)] += 1
        serial = str(counted[plain]).zfill(len(str(alike[plain]))) if alike[plain] > 1 else ""
        middles[number] = serial.rjust(len(number), filler)
    return {card: mask_of(card, middles[number]) for card, number in digits.items()}


def _with_masks(manifest: Manifest, masks: Masks) -> Redacted:
    document, files, originals = masked_document(manifest.document, masks), {}, {}

    def kept(original: InputFile, copy: InputFile) -> str:
        files[copy.sha256] = copy
        if copy.sha256 != original.sha256:
            originals[copy.sha256] = original.sha256
        return copy.sha256

    for source, given in manifest.files.items():
        layout = manifest.rule_set.sources[source].template.layout
        document["files"][source] = [
            kept(file, copy) for file in given for copy in _copies(file, layout, masks)
        ]
    for part, by_source in (("brought", manifest.brought), ("seen", manifest.seen)):
        document[part] = {
            source: kept(file, _masked_parquet(file, masks)) for source, file in by_source.items()
        }
    return Redacted(manifest_from(document, files), masks, originals)


def _copies(file: InputFile, layout: Layout, masks: Masks) -> list[InputFile]:
    """A file with no card in it stays as it is. An archive that has one is unpacked."""
    inside = list(members([file]))
    copies = [_masked_file(member, layout, masks) for member in inside]
    return [file] if copies == inside else copies


def _masked_file(file: InputFile, layout: Layout, masks: Masks) -> InputFile:
    if not any(column.str.contains_any(list(masks)).any() for column in _all_text(file, layout)):
        return file
    grid = _grids(file, layout)[0]
    if grid.format in WORKBOOKS and file.content[:1] in (b"P", b"\xd0"):
        return _masked_workbook(file, masks)
    return _masked_parquet(file, masks) if grid.format == "parquet" else _masked_bytes(file, masks)


def _masked_bytes(file: InputFile, masks: Masks) -> InputFile:
    """Digit for digit, so that the encoding, the line numbers and any fixed widths stay as they were."""
    spelt = {
        card.encode(encoding).decode("latin-1"): mask.encode(encoding).decode("latin-1")
        for card, mask in masks.items()
        for encoding in ENCODINGS
    }
    text = _swapped(pl.Series([file.content.decode("latin-1")]), spelt).item()
    return InputFile(file.name, text.encode("latin-1"))


def _masked_parquet(file: InputFile, masks: Masks) -> InputFile:
    rows = pl.read_parquet(file.content)
    texts = (column.cast(pl.String) for column in rows if not column.dtype.is_nested())
    changed = [_swapped(text, masks) for text in texts if text.str.contains_any(list(masks)).any()]
    return as_file(file.name, rows.with_columns(changed)) if changed else file


def _masked_workbook(file: InputFile, masks: Masks) -> InputFile:
    """The cells' values in their places, and nothing else: a note or a pivot cache may hold cards too."""
    original, copy = CalamineWorkbook.from_filelike(io.BytesIO(file.content)), Workbook(write_only=True)
    for about in original.sheets_metadata:
        sheet = copy.create_sheet(re.sub(r"[\[\]:*?/\\]", " ", about.name))
        sheet.sheet_state = "visible" if about.visible == SheetVisibleEnum.Visible else "hidden"
        cells = original.get_sheet_by_name(about.name, load_merged_cells=False)
        rows = cells.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        texts = pl.Series(list({_as_text(value) for row in rows for value in row}), dtype=pl.String)
        changed = {old: new for old, new in zip(texts, _swapped(texts, masks), strict=True) if old != new}
        for row in rows:
            sheet.append([_cell(sheet, changed.get(_as_text(value), value)) for value in row])
    copy.save(content := io.BytesIO())
    return InputFile(str(PurePosixPath(file.name).with_suffix(".xlsx")), content.getvalue())


def _as_text(value: object) -> str:
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)


def _cell(sheet: Any, value: Any) -> Any:
    cell = WriteOnlyCell(sheet, value)
    if cell.data_type == "f":
        cell.data_type = "s"
    return cell


def _replays(copy: Redacted, manifest_sha256: str, result: Result) -> bool:
    try:
        replayed = run(copy.manifest)
    except TieoutError:
        return False
    full = [card for card, mask in copy.masks.items() if card != mask]
    columns = (column for rows in replayed.source_rows.values() for column in _texts(rows))
    leaks = full and any(column.str.contains_any(full).any() for column in columns)
    return not leaks and digest(manifest_sha256, replayed.outcomes) == result.summary["digest"]
