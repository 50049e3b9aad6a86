"""Text that compares whatever its case."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.ingest.values.characters import codes_of
from engine.match.vectors import arrays


def fold(text: pl.Series) -> pl.Series:
    return pl.concat(arrays.in_parts(len(text), lambda part: text[part].str.to_uppercase()))


def in_one_case(text: pl.Series) -> bool:
    """Whether it has no small letters, or is ASCII with no capitals."""
    small = capital = False
    for codes in codes_of(text):
        highest = codes.max(initial=0)
        beyond_ascii = codes[codes > 127].tobytes().decode() if highest > 127 else ""
        small = small or (highest >= ord("a") and _has_letters(codes, "a"))
        small = small or bool(beyond_ascii and pl.Series([beyond_ascii]).str.contains(r"\p{CWU}").item())
        capital = capital or bool(beyond_ascii) or _has_letters(codes, "A")
        if small and capital:
            return False
    return True


def _has_letters(codes: NDArray[np.uint8], first: str) -> bool:
    return bool((codes - np.uint8(ord(first)) < 26).any())
