"""Copies of a run's inputs without their full card numbers, which replay to the very same outcomes.

Cards that share their first six and last four digits are numbered, in order, inside the mask. Equal keys
therefore stay equal, different ones stay different, and ties break as they did.
"""

import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from pathlib import PurePosixPath
from typing import Any, TypeVar

import polars as pl
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from engine.audit.file_text import (
    all_text,
    in_pieces,
    is_parquet,
    is_table,
    is_workbook,
    texts_of,
    unread_in_archive,
)
from engine.distributed.room import FileOnDisk, NoRoomError, put_on_disk
from engine.errors import TieoutError
from engine.ingest.read import members
from engine.ingest.values.cells import cells_from, shown
from engine.model.input_file import InputFile
from engine.pipeline.carry.forward import as_file
from engine.pipeline.manifest import Manifest, manifest_from, source_of
from engine.pipeline.result import Result
from engine.pipeline.run import Runner
from engine.pipeline.stored import replay
from engine.pipeline.summary.digest import digest_of_blocks
from engine.render.masking import LONGEST, SHORTEST, card_numbers, cards_in_rows, mask_of
from engine.rules.document import Document
from engine.rules.template import Layout
from engine.version import __version__

# Stars are plainest. Zeros keep a number's length for a template that takes its digits or checks its shape.
FILLERS = ("*", "0")
ENCODINGS = ("utf-8", "latin-1", "utf-16-le", "utf-16-be")
# What a file may put inside a number: a gap in any spelling, a line's end, an MT940 subfield's mark.
_BREAK = rb"[\0\s\xc2\xa0-]|\\u00[aA]0|&nbsp;|&#160;|&#x[aA]0;|\?[0-9]{2}"
_BROKEN_NUMBER = re.compile(rb"[0-9](?:(?:%b)*+[0-9]){%d,}" % (_BREAK, SHORTEST - 1))

Masks = Mapping[str, str]
T = TypeVar("T")


class MaskingError(TieoutError):
    code = "CANNOT_MASK"


@dataclass(frozen=True)
class Redacted:
    """`originals` gives, by the hash of each masked copy, the hash of the file that it was made from."""

    manifest: Manifest
    masks: Masks
    originals: Mapping[str, str]


def redacted(manifest: Manifest, result: Result, runner: Runner) -> Redacted:
    if not (cards := _cards_in(manifest, result)):
        return Redacted(manifest, {}, {})
    if result.summary.tool_version != __version__:  # This one may read the originals otherwise too.
        result = replay(runner, manifest)
    for filler in FILLERS:
        try:
            if _replays(copy := _with_masks(manifest, _masks_for(cards, filler)), result, runner):
                return copy
        except NoRoomError:
            raise
        except TieoutError:  # Stars can make a file unreadable, as in a JSON number.
            continue
    raise MaskingError(
        "This run's rules depend on the hidden digits of card numbers, so masked inputs do not "
        "replay to the same outcomes. Its pack needs --full-card-numbers, and is then card data."
    )


def masked_copy(member: InputFile, cards: set[str]) -> InputFile:
    """For a file that no run reads, whose text need not be a table."""
    masks = _masks_for(cards, FILLERS[0])
    return _masked_file(member, Layout(), masks) if is_table(member) else _masked_bytes(member, masks)


def masked_document(document: Document, masks: Masks) -> Document:
    text = json.dumps(document, ensure_ascii=False)
    copy: Document = json.loads(_swapped(pl.Series([text]), masks).item())
    return copy


def masked_frame(frame: pl.DataFrame, masks: Masks) -> pl.DataFrame:
    """A few rows, taken from their files, may not show by themselves that a number is a card's."""
    return frame.with_columns(_swapped(column, masks) for column in frame if column.dtype == pl.String)


def _swapped(text: pl.Series, masks: Masks) -> pl.Series:
    longest_first = sorted(masks, key=len, reverse=True)
    return (
        text.str.replace_many(longest_first, [masks[c] for c in longest_first], leftmost=True)
        if masks
        else text
    )


def _holds_a_card(columns: Iterable[pl.Series], masks: Masks) -> bool:
    cards = [card for card, mask in masks.items() if card != mask]
    return bool(cards) and any(column.str.contains_any(cards).any() for column in columns)


def _cards_in(manifest: Manifest, result: Result) -> set[str]:
    """Rows are judged by their named columns. Whatever else the files hold is searched too."""
    cards = set(cards_in_rows(result))
    suspects = list({card for column in _elsewhere(manifest) for card in card_numbers(column)} - cards)
    judged = set[str]().union(*_of_rows(result, partial(_found_among, suspects)) if suspects else ())
    return cards | (set(suspects) - judged)


def _of_rows(result: Result, task: Callable[[list[pl.Series]], T]) -> Iterator[T]:
    """What the task makes of the columns of text in each block of each source."""
    for source in result.source_rows:
        yield from result.source_blocks(source, lambda rows: task(list(texts_of(rows))))


def _found_among(numbers: list[str], columns: Iterable[pl.Series]) -> set[str]:
    found = (column.str.extract_many(numbers, overlapping=True).explode().unique() for column in columns)
    return {number for each in found for number in each}


def _elsewhere(manifest: Manifest) -> Iterator[pl.Series]:
    for carried in filter(None, [*manifest.seen.values(), manifest.explained]):
        yield from texts_of(pl.read_parquet(carried.content))
    for source, file in ((source, file) for source, files in manifest.files.items() for file in files):
        pieces, layout = in_pieces(file, manifest.rule_set.sources[source_of(source)].template.layout)
        for piece in pieces:
            yield from (column for member in members([piece]) for column in all_text(member, layout))
            yield from unread_in_archive(piece)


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

    def listed(original: InputFile, copy: InputFile) -> str:
        files[copy.sha256] = copy
        if copy.sha256 != original.sha256:
            originals[copy.sha256] = original.sha256
        return copy.sha256

    for source, given in manifest.files.items():
        layout = manifest.rule_set.sources[source_of(source)].template.layout
        document["files"][source] = [
            listed(file, copy) for file in given for copy in _copies(file, layout, masks)
        ]
    for part, by_source in (("brought", manifest.brought), ("seen", manifest.seen)):
        document[part] = {
            source: listed(file, _masked_rows(file, masks)) for source, file in by_source.items()
        }
    if manifest.explained:
        document["explained"] = listed(manifest.explained, _masked_rows(manifest.explained, masks))
    return Redacted(manifest_from(document, files), masks, originals)


def _copies(file: InputFile, layout: Layout, masks: Masks) -> list[InputFile]:
    """A file with no card in it stays as it is. An archive that has one is unpacked."""
    if isinstance(file, FileOnDisk):
        return _copies_on_disk(file, layout, masks)
    inside = list(members([file]))
    copies = [_masked_file(member, layout, masks) for member in inside]
    is_clean = copies == inside and not _holds_a_card(unread_in_archive(file), masks)
    return [file] if is_clean else copies


def _copies_on_disk(file: FileOnDisk, layout: Layout, masks: Masks) -> list[InputFile]:
    """They are put beside it. A delimited file is masked a piece at a time."""
    (pieces, layout), folder = in_pieces(file, layout), file.path.parent
    copies = _copies(next(pieces), layout, masks)
    rest = (_masked_file(piece, layout, masks).content for piece in pieces)
    return [put_on_disk(folder, copy.name, chain([copy.content], rest)) for copy in copies]


def _masked_file(file: InputFile, layout: Layout, masks: Masks) -> InputFile:
    file = InputFile(_swapped(pl.Series([file.name]), masks).item(), file.content)
    if not _holds_a_card(all_text(file, layout), masks):
        return file
    if is_workbook(file):
        return _masked_workbook(file, masks)
    if is_parquet(file):
        return _masked_parquet(file, masks)
    if file.is_pdf:
        return _masked_pdf(file, masks)
    copy = _masked_bytes(file, masks)
    return _masked_across_breaks(copy, masks) if _holds_a_card(all_text(copy, layout), masks) else copy


def _masked_bytes(file: InputFile, masks: Masks) -> InputFile:
    """Digit for digit, so that the encoding, the line numbers and any fixed widths stay as they were."""
    spelt = {
        card.encode(encoding).decode("latin-1"): mask.encode(encoding).decode("latin-1")
        for card, mask in masks.items()
        for encoding in ENCODINGS
    }
    text = _swapped(pl.Series([file.content.decode("latin-1")]), spelt).item()
    return InputFile(file.name, text.encode("latin-1"))


def _masked_across_breaks(file: InputFile, masks: Masks) -> InputFile:
    """For the few numbers that a file does not spell as they read, as when a statement wraps its lines."""
    bare = {
        re.sub(r"\D", "", card).encode(): re.sub(r"[^\d*]", "", mask).encode() for card, mask in masks.items()
    }

    def masked(found: re.Match[bytes]) -> bytes:
        text = bytearray(found[0])
        places = [each.start() for each in re.finditer(_BREAK + rb"|([0-9])", text) if each[1]]
        digits = bytes(text[place] for place in places)
        for start, length in product(range(len(digits)), range(SHORTEST, LONGEST + 1)):
            for offset, character in enumerate(bare.get(digits[start : start + length], b"")):
                text[places[start + offset]] = character
        return bytes(text)

    return InputFile(file.name, _BROKEN_NUMBER.sub(masked, file.content))


def _masked_pdf(file: InputFile, masks: Masks) -> InputFile:
    """The words in their places, and nothing else. A box drawn over a number would leave it in the file."""
    from engine.ingest.pdf.text.document import PrintedWord, retyped, text_of
    from engine.ingest.pdf.text.lines import lines_of

    originals = text_of(file).pages
    lines = lines_of(file.name, originals)
    pages: list[list[PrintedWord]] = [[] for _ in originals]
    for line, text in zip(lines, _swapped(pl.Series([line.text for line in lines]), masks), strict=True):
        pages[line.page - 1] += [w._replace(text=t) for w, t in zip(line.words, text.split(), strict=True)]
    return retyped(file, pages)


def _masked_parquet(file: InputFile, masks: Masks) -> InputFile:
    """The values alone, without the file's metadata."""
    columns = [_masked_values(column, masks) for column in pl.read_parquet(file.content)]
    return as_file(file.name, pl.DataFrame(columns))


def _masked_rows(file: InputFile, masks: Masks) -> InputFile:
    has_a_card = _holds_a_card(texts_of(pl.read_parquet(file.content)), masks)
    return _masked_parquet(file, masks) if has_a_card else file


def _masked_values(column: pl.Series, masks: Masks) -> pl.Series:
    name = _swapped(pl.Series([column.name]), masks).item()
    if column.dtype == pl.Struct:
        fields = pl.DataFrame([_masked_values(each, masks) for each in column.struct.unnest()])
        return fields.to_struct(name)
    text = cells_from(column).text
    return (_swapped(text, masks) if _holds_a_card([text], masks) else column).alias(name)


def _masked_workbook(file: InputFile, masks: Masks) -> InputFile:
    """The cells' values in their places, and nothing else: a note or a pivot cache may hold cards too."""
    original, copy = CalamineWorkbook.from_filelike(io.BytesIO(file.content)), Workbook(write_only=True)
    for about in original.sheets_metadata:
        name = _swapped(pl.Series([about.name]), masks).item()
        sheet = copy.create_sheet(re.sub(r"[\[\]:*?/\\]", " ", name))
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
    return shown(value) if isinstance(value, float) else str(value)


def _cell(sheet: Any, value: Any) -> Any:
    cell = WriteOnlyCell(sheet, value)
    if cell.data_type == "f":
        cell.data_type = "s"
    return cell


def _replays(copy: Redacted, result: Result, runner: Runner) -> bool:
    replayed = replay(runner, copy.manifest)
    if any(_of_rows(replayed, partial(_holds_a_card, masks=copy.masks))):
        return False
    old, fresh = (
        {stage: each.outcome_blocks(stage) for stage in each.outcomes} for each in (result, replayed)
    )
    return digest_of_blocks("", old) == digest_of_blocks("", fresh)
