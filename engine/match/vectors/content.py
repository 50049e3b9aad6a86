"""What a side's rows say, apart from their ids. It breaks ties, so that none goes by a place in a file."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.match.vectors import arrays
from engine.match.vectors.arrays import Ints
from engine.match.vectors.texts import fold
from engine.rules.template import Field


class Content:
    """Its rows are numbered from `first_row`."""

    def __init__(self, rows: pl.DataFrame, fields: Mapping[str, Field], first_row: int) -> None:
        self._columns = [rows[name] for name in sorted(fields.keys() - {"id"})]
        self._ids = [rows["id"]] if "id" in rows.columns else []
        self._fields, self._first_row = fields, first_row
        self._every_hash: NDArray[np.uint64] | None = None

    def copies(self, rows: Ints, group: Ints) -> Ints:
        """For each row, the first of its group that is equal to it in every field."""
        return arrays.first_equal_within(group, *self._telling(rows - self._first_row, group))

    def rank(self, rows: Ints, group: Ints | None = None) -> Ints:
        """The rows' order by their fields and then their ids. With a `group`, it holds within each."""
        places = rows - self._first_row
        ids = (arrays.cells_at(each, pl.Series(places)) for each in self._ids)
        return arrays.rank_by(*self._telling(places, group), *ids, rows)

    def _telling(self, places: Ints, group: Ints | None) -> list[pl.Series]:
        """The fields at those places, without any that differs within no group."""
        columns = self._columns
        if columns and group is not None:
            # Copies are told by a 64-bit hash, which spares looking up each one's leader in every column.
            first, hashes = arrays.first_of(group), self._hashes(places)
            unlike = np.flatnonzero(hashes != hashes[first])
            columns = arrays.varying(columns, places[unlike], places[first[unlike]])
        cells = (arrays.cells_at(column, pl.Series(places)) for column in columns)
        return [
            fold(c) if c.dtype == pl.String and not self._fields[c.name].case_sensitive else c for c in cells
        ]

    def _hashes(self, places: Ints) -> NDArray[np.uint64]:
        frame = pl.DataFrame(self._columns)
        if self._every_hash is None and 4 * len(places) < frame.height:
            return frame[places].hash_rows().to_numpy()
        if self._every_hash is None:
            self._every_hash = frame.hash_rows().to_numpy()
        return self._every_hash[places]
