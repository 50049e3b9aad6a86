"""The zip that a workbook is: its sheets, and the parts that list them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from html import escape
from itertools import chain
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from engine.render.excel.xlsx.sheet import SheetContent, sheet_xml
from engine.render.excel.xlsx.styles import Styles

DEFLATE_LEVEL = 2  # The next takes nearly twice as long, and saves a tenth.
# Past 2 GiB a part needs Zip64, which older programs cannot open, and its header must say so beforehand.
MAX_PLAIN_PART_BYTES = 2**30
MARKUP_BYTES = 40  # about each cell
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats"


def write_package(sheets: Iterable[SheetContent], file: IO[bytes]) -> None:
    """Each sheet is written before the next is asked for."""
    styles, names, ranges, kinds = Styles(), list[str](), list[str](), dict[str, str]()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=DEFLATE_LEVEL) as archive:
        for place, sheet in enumerate(sheets):
            kinds[part := f"worksheets/sheet{place + 1}.xml"] = "worksheet"
            _write_sheet(archive, f"xl/{part}", sheet, styles, is_first=not place)
            names.append(sheet.name)
            ranges += _named_ranges(sheet, place)
        kinds["styles.xml"] = "styles"
        parts = {
            "xl/styles.xml": f"<styleSheet {_MAIN}>{styles.xml()}</styleSheet>",
            "xl/workbook.xml": _workbook(names, ranges),
            "xl/_rels/workbook.xml.rels": _links(kinds),
            "_rels/.rels": _links({"xl/workbook.xml": "officeDocument"}),
            "[Content_Types].xml": _content_types(kinds | {"workbook.xml": "sheet.main"}),
        }
        for name, xml in parts.items():
            with archive.open(name, "w") as stream:
                stream.write((_DECLARATION + xml).encode())


def _write_sheet(archive: ZipFile, name: str, sheet: SheetContent, styles: Styles, is_first: bool) -> None:
    """One core deflates a block of rows while the other makes the next."""
    size = sheet.table.estimated_size() + sheet.table.height * sheet.table.width * MARKUP_BYTES
    with (
        archive.open(name, "w", force_zip64=size > MAX_PLAIN_PART_BYTES) as stream,
        ThreadPoolExecutor(1) as thread,
    ):
        writing = thread.submit(stream.write, f"{_DECLARATION}<worksheet {_MAIN}>".encode())
        for block in chain(sheet_xml(sheet, styles, is_first), [b"</worksheet>"]):
            writing.result()
            writing = thread.submit(stream.write, block)
        writing.result()


def _named_ranges(sheet: SheetContent, place: int) -> Iterator[str]:
    quoted, top = escape(sheet.name.replace("'", "''"), quote=False), sheet.header_row
    if sheet.layout.has_filter:
        yield (
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{place}" hidden="1">'
            f"'{quoted}'!$A${top}:${sheet.last_column}${sheet.last_row}</definedName>"
        )
    yield (
        f'<definedName name="_xlnm.Print_Titles" localSheetId="{place}">'
        f"'{quoted}'!${top}:${top}</definedName>"
    )


def _workbook(names: Sequence[str], ranges: Sequence[str]) -> str:
    sheets = (
        f'<sheet name="{escape(name)}" sheetId="{n}" r:id="rId{n}"/>' for n, name in enumerate(names, 1)
    )
    return (
        f'<workbook {_MAIN} xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{''.join(sheets)}</sheets><definedNames>{''.join(ranges)}</definedNames>"
        '<calcPr fullCalcOnLoad="1"/></workbook>'
    )


def _links(kinds: Mapping[str, str]) -> str:
    links = (
        f'<Relationship Id="rId{number}" Type="{_LINKS}/{kind}" Target="{part}"/>'
        for number, (part, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'


def _content_types(kinds: Mapping[str, str]) -> str:
    parts = (
        f'<Override PartName="/xl/{part}" ContentType="{_TYPES}-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in kinds.items()
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPES}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{"".join(parts)}</Types>'
    )
