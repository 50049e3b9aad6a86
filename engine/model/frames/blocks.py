"""A table that comes in blocks, read at the reader's own pace."""

from collections.abc import Callable, Iterable

import polars as pl

from engine.model.frames.columns import stacked


class BlockReader:
    """There must be a first block, though it need have no lines."""

    def __init__(self, blocks: Iterable[pl.DataFrame]) -> None:
        self._blocks = iter(blocks)
        self._block = next(self._blocks)

    def take(self, count: int) -> pl.DataFrame:
        """So many lines, or as many as are left."""
        return self._take(lambda block, taken: min(count - taken, block.height))

    def take_while(self, holds: pl.Expr) -> pl.DataFrame:
        def leading(block: pl.DataFrame, taken: int) -> int:
            beyond = block.select((~holds).arg_true().first()).item()
            return block.height if beyond is None else int(beyond)

        return self._take(leading)

    def _take(self, wanted: Callable[[pl.DataFrame, int], int]) -> pl.DataFrame:
        parts: list[pl.DataFrame] = []
        while True:
            count = wanted(self._block, sum(map(len, parts)))
            parts.append(self._block[:count])
            self._block = self._block[count:]
            if self._block.height or (following := next(self._blocks, None)) is None:
                return stacked(parts)
            self._block = following
