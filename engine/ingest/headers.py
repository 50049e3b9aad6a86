"""Headers compare without case, accents, spaces or punctuation."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=8192)
def folded(header: str) -> str:
    letters = "".join(filter(_is_kept, unicodedata.normalize("NFKD", header.casefold())))
    return letters or header.strip()  # "#" and "+/-" are headers too.


def _is_kept(character: str) -> bool:
    return character.isalnum() or character == "%"  # "Fee %" is not the fee.


def tidied(header: str | None) -> str:
    return " ".join((header or "").replace("\ufeff", "").split())
