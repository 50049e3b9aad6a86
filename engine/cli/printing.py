"""Results go to stdout. Progress, warnings and errors go to stderr. Card numbers are masked in both."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from engine.model.json import as_json as plain
from engine.model.money import money

if TYPE_CHECKING:
    import polars as pl

# A file's text must not be able to move the cursor or retitle the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_BEYOND_ASCII = re.compile(r"[^\x00-~]+")
_NUMBER = re.compile(r"-?[\d,]+(\.\d+)?%?")
_LONG_NUMBER = re.compile(r"\d(?:\W?\d){12}")


def say(text: str) -> None:
    print(_printable(_masked(text)))


def warn(text: str) -> None:
    print(_printable(_masked(text)), file=sys.stderr)


def print_json(document: object) -> None:
    """Records become objects, amounts decimal strings, and dates ISO text."""
    print_exactly(_masked(json.loads(json.dumps(document, default=plain))))


def print_records(records: "pl.DataFrame") -> None:
    """A JSON list with a row on each line, for frames too long for `print_json`. They come masked."""
    print(_records(records))


def print_with_records(document: object) -> None:
    """Plain values among which are frames, each of which is printed as `print_records` does."""
    from engine.render.masking import masked_json

    print(_indented(masked_json(document), ""))


def print_exactly(document: object) -> None:
    """For a document that will be read back in, which masking would break."""
    print(json.dumps(document, indent=2, default=plain))


def print_done(sentence: str, document: object, as_json: bool) -> None:
    print_json(document) if as_json else say(sentence)


def ask_for_password(file: str, is_again: bool) -> str:
    """Nothing, if no one is there to ask."""
    from getpass import getpass

    if is_again:
        warn("That is not its password.")
    with suppress(EOFError):
        return getpass(_printable(f"Password for {file}: ")) if sys.stdin and sys.stdin.isatty() else ""
    return ""


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of numbers are aligned right."""
    lines = [list(headers), *([_cell(value) for value in row] for row in rows)]
    columns = (_masked({column[0]: list(column)})[column[0]] for column in zip(*lines, strict=True))
    for line in zip(*map(_aligned, columns), strict=True):
        print(_printable("  ".join(line).rstrip()))


def print_amounts(
    headers: Sequence[str], rows: Iterable[Sequence[object]], currencies: Iterable[str]
) -> None:
    """A table in which each row's decimals are money in its currency, and are written to its minor unit."""

    def written(value: object, currency: str) -> object:
        return money(value, currency).split()[-1] if currency and isinstance(value, Decimal) else value

    lines = zip(rows, currencies, strict=True)
    print_table(headers, ([written(value, currency) for value in row] for row, currency in lines))


def when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def _aligned(column: Sequence[str]) -> list[str]:
    filled = [cell for cell in column[1:] if cell]
    pad = str.rjust if filled and all(map(_NUMBER.fullmatch, filled)) else str.ljust
    width = max(map(len, column))
    return [pad(cell, width) for cell in column]


def _cell(value: object) -> str:
    if isinstance(value, Decimal):
        return f"{value:,f}"
    if type(value) is int:
        return f"{value:,}"
    return "" if value is None else " ".join(str(value).splitlines())


def _indented(value: Any, margin: str) -> str:
    inner = margin + "  "
    if isinstance(value, dict) and value:
        lines = (f"{inner}{json.dumps(key)}: {_indented(each, inner)}" for key, each in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + _indented(each, inner) for each in value) + f"\n{margin}]"
    return _records(value, margin, inner) if hasattr(value, "write_ndjson") else json.dumps(value)


def _records(records: "pl.DataFrame", margin: str = "", inner: str = "") -> str:
    text = records.write_ndjson().removesuffix("\n").replace("\n", f",\n{inner}")
    if not text.isascii() or "\x7f" in text:
        text = _BEYOND_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], text)
    return f"[\n{inner}{text}\n{margin}]" if text else "[]"


def _masked(document: object) -> Any:
    """Most output has no long number, and need not wait for the libraries that judge one."""
    if not _LONG_NUMBER.search(json.dumps(document, ensure_ascii=False)):
        return document
    from engine.render.masking import masked_json

    return masked_json(document)


def _printable(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)
