"""From bytes to text."""

import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable
from itertools import chain, islice
from threading import RLock

from engine.errors import UnreadableFileError
from engine.model.input_file import InputFile

# Escapes that plain ASCII can spell by chance, and encodings whose files really use a Windows superset.
_NEVER_MEANT = ("utf-7", "hz", "iso8859-1", "iso8859-9", "tis-620", "euc_kr")
_WITHIN_UTF8 = ("ascii", "utf-8", "utf-8-sig")
_WORD_BEYOND_ASCII = re.compile(rb"(?<![@-\xff])[@-\x7f]*+[\x80-\xff][@-\xff]*")
_WORDS_COMPARED = 1000
_SHOWN_CHARS = 30
# Making text ready holds the interpreter. Taken in turn, one file is split while the next is made ready.
IN_TURN = RLock()


def decoded(file: InputFile, encoding: str | None = None) -> str:
    encoding = encoding or encoding_of(file)
    try:
        return file.content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise UnreadableFileError(
            f"{file.name} is not valid {encoding} text. Save it as UTF-8, or name its encoding "
            "in the template's file.encoding."
        ) from None


def as_utf8(file: InputFile, encoding: str | None = None) -> bytes:
    if encoding is None:
        return guessed_text(file)[0]
    text = decoded(file, encoding)
    return file.content.removeprefix(BOM_UTF8) if encoding == "utf-8" else text.encode(errors="replace")


def guessed_text(file: InputFile) -> tuple[bytes, tuple[str, ...]]:
    """The file in UTF-8, and any warning about the guess at its encoding."""
    encoding = encoding_of(file)
    # chardet has checked every character but a last one that is cut short.
    if encoding.lower() in _WITHIN_UTF8 and file.content[-1:].isascii():
        return file.content.removeprefix(BOM_UTF8).removeprefix(BOM_UTF8), ()  # Some programs add a second.
    return as_utf8(file, encoding), guess_warnings(file.name, [file.content], encoding)


def guess_warnings(name: str, blocks: Iterable[bytes], encoding: str) -> tuple[str, ...]:
    """A table has too few words to prove an old encoding. Most are Western, so any other reading is shown."""
    if encoding.lower().startswith("utf"):
        return ()
    for found in islice(chain.from_iterable(map(_WORD_BEYOND_ASCII.finditer, blocks)), _WORDS_COMPARED):
        if (word := found[0].decode(encoding, "ignore")) != found[0].decode("cp1252", "ignore"):
            # In EBCDIC the digits are beyond ASCII too, and a card number that is cut short escapes masking.
            shown = re.sub(r"\d", "", word)[:_SHOWN_CHARS]
            return (
                f"{name} does not say how its text is encoded. It was read as {encoding}, which gives "
                f"{shown!r}. If that is garbled, save the file as UTF-8, or name its encoding "
                "in the template's file.encoding.",
            )
    return ()


def encoding_of(file: InputFile) -> str:
    import chardet

    with IN_TURN:  # No limit, since the first accent may be on the last line.
        found = chardet.detect(file.content, max_bytes=sys.maxsize, exclude_encodings=_NEVER_MEANT)
    if (encoding := found["encoding"]) is None:
        raise UnreadableFileError(
            f"{file.name} is not text, a workbook or a bank statement. Export it again as CSV or Excel."
        )
    if file.content.startswith(BOM_UTF8) and encoding.lower() not in _WITHIN_UTF8:
        raise UnreadableFileError(
            f"{file.name} is marked as UTF-8, but has text in another encoding. Export it again."
        )
    return encoding
