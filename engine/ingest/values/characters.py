"""A column's text as plain bytes, which are searched several times as fast as many short cells."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

CELLS_AT_ONCE = 100_000


def stretches_of(text: pl.Series, separator: str = "") -> Iterator[bytes]:
    """The cells that are not blank, end to end in UTF-8."""
    for start in range(0, len(text), CELLS_AT_ONCE):
        yield text.slice(start, CELLS_AT_ONCE).str.join(separator).cast(pl.Binary).item()


def codes_of(text: pl.Series, separator: str = "") -> "Iterator[NDArray[np.uint8]]":
    import numpy as np

    return (np.frombuffer(stretch, np.uint8) for stretch in stretches_of(text, separator))
