"""How cells look, and the part of a workbook that lists those looks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

FIRST_OWN_FORMAT = 164  # Lower numbers are Excel's own.
_RESERVED_FILLS = [f'<fill><patternFill patternType="{name}"/></fill>' for name in ("none", "gray125")]


@dataclass(frozen=True)
class CellStyle:
    """Colours are written as #RRGGBB. Text that `wraps` is set at the top, unless it `is_centred`."""

    number_format: str = ""
    is_bold: bool = False
    size: int = 11
    colour: str = "#000000"
    fill: str = ""
    wraps: bool = False
    is_centred: bool = False


class Styles:
    """A workbook's styles, numbered as its sheets come to use them."""

    def __init__(self) -> None:
        self._numbers = {CellStyle(): 0}

    def attribute(self, style: CellStyle | None, name: str = "s") -> str:
        return f' {name}="{self._numbers.setdefault(style, len(self._numbers))}"' if style else ""

    def xml(self) -> str:
        styles = list(self._numbers)
        codes = _distinct(style.number_format for style in styles)
        fonts, fills = _distinct(map(_font, styles)), _RESERVED_FILLS + _distinct(map(_fill, styles))
        formats = {code: number for number, code in enumerate(codes, FIRST_OWN_FORMAT)}
        numbered = [f'<numFmt numFmtId="{formats[code]}" formatCode="{escape(code)}"/>' for code in codes]
        cells = [
            f'<xf numFmtId="{formats.get(style.number_format, 0)}" fontId="{fonts.index(_font(style))}" '
            f'fillId="{fills.index(_fill(style)) if style.fill else 0}" borderId="0" xfId="0" '
            f'applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1">{_alignment(style)}</xf>'
            for style in styles
        ]
        return (
            listed("numFmts", numbered)
            + listed("fonts", fonts)
            + listed("fills", fills)
            + listed("borders", ["<border><left/><right/><top/><bottom/><diagonal/></border>"])
            + listed("cellStyleXfs", ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'])
            + listed("cellXfs", cells)
            + listed("cellStyles", ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'])
        )


def listed(tag: str, elements: Sequence[str]) -> str:
    """Excel takes an empty list for damage."""
    return f'<{tag} count="{len(elements)}">{"".join(elements)}</{tag}>' if elements else ""


def _distinct(elements: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, elements)))


def _font(style: CellStyle) -> str:
    return (
        f'<font>{"<b/>" * style.is_bold}<sz val="{style.size}"/><color rgb="FF{style.colour[1:]}"/>'
        '<name val="Calibri"/><family val="2"/></font>'
    )


def _fill(style: CellStyle) -> str:
    colours = f'<fgColor rgb="FF{style.fill[1:]}"/><bgColor indexed="64"/>'
    return style.fill and f'<fill><patternFill patternType="solid">{colours}</patternFill></fill>'


def _alignment(style: CellStyle) -> str:
    place = 'horizontal="center" vertical="center"' if style.is_centred else 'vertical="top"'
    return f'<alignment {place} wrapText="{style.wraps:d}"/>' if style.wraps or style.is_centred else ""
