"""The frames that go back to the caller: the library's own tables, and slices of the caller's rows."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from typing_extensions import TypeVar

from engine.errors import UsageError
from engine.model.frames.columns import ENTERS, optional
from engine.model.frames.reading import FILE, LINE
from engine.workflow import runs

if TYPE_CHECKING:
    import pandas as pd

Frame = TypeVar("Frame", bound="pd.DataFrame | pl.DataFrame", default="pd.DataFrame")

Cells = Mapping[Hashable, Any]

FLOAT_DIGITS = 15


def one_row(row: Any) -> tuple[Hashable, Cells]:
    """The label and the cells of a pandas row, or of a frame that has just one."""
    is_frame = hasattr(row, "columns")
    if (is_frame and len(row) != 1) or not (is_frame or hasattr(row, "iloc")):
        raise UsageError("Give one row, as in `frame.iloc[0]` or Polars' `frame[0]`, or a row's label.")
    if isinstance(row, pl.DataFrame):
        labels = [name for name in row.columns if name.rstrip("_") in ("row", "line")]
        return row[labels[0]].item() if labels else None, dict(zip(row.columns, row.row(0), strict=True))
    row = row.iloc[0] if is_frame else row
    return row.name, row.to_dict()


def handed_back(table: pl.DataFrame, as_polars: bool) -> Any:
    """Amounts become floats, since pandas cannot describe a decimal, nor Polars compare one with 99.99.

    A column stays decimal if it has an amount that a float would not give back digit for digit.
    """
    table = table.with_columns(column.cast(pl.Float64) for column in table if _fits_a_float(column)).cast(
        {pl.selectors.integer(): pl.Int64, pl.selectors.enum() | pl.selectors.categorical(): pl.String}
    )
    if as_polars:
        return table
    gaps = [column for column in table if column.has_nulls() and column.dtype in (pl.Int64, pl.Boolean)]
    return table.to_pandas().astype({c.name: "Int64" if c.dtype == pl.Int64 else "boolean" for c in gaps})


def _fits_a_float(column: pl.Series) -> bool:
    return column.dtype == pl.Decimal and bool((column.to_physical().abs() < 10**FLOAT_DIGITS).all())


def or_empty(table: pl.DataFrame, texts: Sequence[str], figures: Sequence[str]) -> pl.DataFrame:
    """A table with no lines still has its main columns, so that code which groups by them works."""
    schema = dict.fromkeys(texts, pl.String) | dict.fromkeys(figures, pl.Float64)
    return table if table.height else pl.DataFrame(schema=schema)


def named_apart(names: Iterable[str], taken: Collection[Hashable] = ()) -> list[str]:
    """A name that is taken gains an underscore, so that no column of the caller's is overwritten."""
    apart: list[str] = []
    for name in names:
        while name in taken or name in apart:
            name += "_"
        apart.append(name)
    return apart


def side_by_side(parts: Sequence[Any]) -> Any:
    """Frames of one library and one length. The last keep their names."""
    taken: list[str] = []
    for part in reversed(parts):
        part.columns = named_apart(part.columns, taken)
        taken += list(part.columns)
    if isinstance(parts[0], pl.DataFrame):
        return pl.concat(parts, how="horizontal")
    import pandas as pd

    return pd.concat(parts, axis=1)


@dataclass(frozen=True, eq=False)
class PolarsRows:
    """A source's rows as the caller has them. `places` says where in `frame` each of the run's rows is."""

    frame: pl.DataFrame
    places: pl.Series
    index: pl.DataFrame

    def with_added(self, places: pl.Series, added: pl.DataFrame) -> pl.DataFrame:
        index, added = self.index[places], handed_back(added, as_polars=True)
        index.columns = named_apart(index.columns, self.frame.columns)
        added.columns = named_apart(added.columns, [*self.frame.columns, *index.columns])
        return pl.concat([index, self.frame[places], added], how="horizontal")

    def with_suffix(self, places: pl.Series, suffix: str) -> pl.DataFrame:
        """A blank place gives a blank row."""
        both = side_by_side([self.index[places], self.frame[places]])
        return pl.DataFrame(column.alias(f"{column.name}_{suffix}") for column in both)

    def labelled(self, label: Hashable) -> list[int]:
        is_label = isinstance(label, int | np.integer)
        return (self.index.to_series(-1) == label).arg_true().to_list() if is_label else []

    def label_at(self, place: int) -> Hashable:
        label: Hashable = self.index.to_series(-1)[place]
        return label

    def label_in(self, cells: Cells, suffix: str) -> Hashable:
        """From a line that `with_suffix` gave."""
        return cells.get(f"{self.index.columns[-1]}_{suffix}")


@dataclass(frozen=True, eq=False)
class PandasRows:
    """The same in pandas, where the frame has its own index."""

    frame: "pd.DataFrame"
    places: pl.Series

    def with_added(self, places: pl.Series, added: pl.DataFrame) -> "pd.DataFrame":
        rows, columns = self.frame.iloc[places.to_numpy()], handed_back(added, as_polars=False)
        taken = [*self.frame.columns.get_level_values(0), *self.frame.index.names]
        below = [""] * (rows.columns.nlevels - 1)
        for name, own in zip(named_apart(added.columns, taken), added.columns, strict=True):
            rows[(name, *below) if below else name] = columns[own].array
        return rows

    def with_suffix(self, places: pl.Series, suffix: str) -> "pd.DataFrame":
        import pandas as pd

        index, frame = self.frame.index, self.frame.reset_index(drop=True)
        levels = {
            self._level_names[n]: index.get_level_values(n)
            for n, name in enumerate(index.names)
            if name is None or name not in frame.columns
        }
        frame = frame.set_axis(named_apart(map(runs.header_of, frame.columns)), axis=1)
        both: pd.DataFrame = side_by_side([pd.DataFrame(levels, frame.index), frame]).add_suffix(f"_{suffix}")
        if places.has_nulls():  # A blank would make floats of whole numbers, and damage long ids.
            whole = [str(name) for name, dtype in both.dtypes.items() if dtype.kind in "iub"]
            both[whole] = both[whole].convert_dtypes()
        return both.reindex(places.cast(pl.Int64).fill_null(-1).to_numpy()).reset_index(drop=True)

    def labelled(self, label: Hashable) -> list[int]:
        if label not in self.frame.index:
            return []
        return list(map(int, np.atleast_1d(np.arange(len(self.frame))[self.frame.index.get_loc(label)])))

    def label_at(self, place: int) -> Hashable:
        label: Hashable = self.frame.index[place : place + 1].tolist()[0]
        return label

    def label_in(self, cells: Cells, suffix: str) -> Hashable:
        import pandas as pd

        levels = tuple(cells.get(f"{name}_{suffix}") for name in self._level_names)
        if any(pd.isna(level) is True for level in levels):
            return None
        return levels if levels[1:] else levels[0]

    @property
    def _level_names(self) -> list[str]:
        names = enumerate(self.frame.index.names)
        return [runs.header_of(f"index{n or ''}" if name is None else name) for n, name in names]


OwnRows = PolarsRows | PandasRows


def is_all_in(frames: Collection[str], rows: pl.DataFrame) -> bool:
    """Whether these frames have every row of a source, with none from a file or an earlier run."""
    return bool(frames) and bool(_is_in(frames, rows).all())


def _is_in(frames: Collection[str], rows: pl.DataFrame) -> pl.Series:
    return rows.select(pl.col(FILE).is_in(list(frames)) & optional(rows, ENTERS).is_null()).to_series()


def rows_of_frames(frames: dict[str, Any], rows: pl.DataFrame, as_polars: bool) -> OwnRows:
    """`frames` go by the names of the files that they were read as."""
    places = _places(frames, rows)
    if as_polars:
        frame = pl.concat(frames.values(), how="diagonal_relaxed")
        return PolarsRows(frame, places, pl.select(row=pl.int_range(frame.height)))
    return PandasRows(_in_pandas(frames), places)


def _places(frames: dict[str, Any], rows: pl.DataFrame) -> pl.Series:
    starts = np.cumsum([0, *map(len, frames.values())])[:-1].tolist()
    start = rows[FILE].replace_strict(list(frames), starts, return_dtype=pl.Int64)
    return start + rows[LINE].cast(pl.Int64) - runs.FIRST_LINE


def _in_pandas(frames: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    own = [each.to_pandas() if isinstance(each, pl.DataFrame) else each for each in frames.values()]
    return pd.concat(own) if own[1:] else own[0]


def with_own_labels(typed: OwnRows, frames: dict[str, Any], rows: pl.DataFrame) -> OwnRows:
    """The frames' rows keep their labels. Other rows get ones that cannot be taken for the caller's."""
    is_own = _is_in(frames, rows)
    places = _places(frames, rows.filter(is_own))
    if isinstance(typed, PolarsRows):
        index = pl.repeat(None, rows.height, dtype=pl.Int64, eager=True).scatter(is_own.arg_true(), places)
        return replace(typed, index=index.to_frame("row"))
    import pandas as pd

    told = pl.format("{} line {}", FILE, LINE)
    told = pl.when(optional(rows, ENTERS).is_null()).then(told).otherwise("earlier " + told)
    labels = rows.select(told).to_series().to_numpy(writable=True)
    labels[is_own.to_numpy()] = _in_pandas(frames).index.to_numpy(object)[places.to_numpy()]
    return replace(typed, frame=typed.frame.set_axis(pd.Index(labels, dtype=object, tupleize_cols=False)))


def rows_of_files(columns: Sequence[pl.Series], rows: pl.DataFrame, as_polars: bool) -> OwnRows:
    """Each goes by its line, and by its file where there are several."""
    names = named_apart(column.name for column in columns)
    frame = handed_back(pl.DataFrame(dict(zip(names, columns, strict=True))), as_polars)
    index = rows.select(file=FILE, line=LINE) if rows[FILE].n_unique() > 1 else rows.select(line=LINE)
    index, places = handed_back(index, as_polars), pl.int_range(rows.height, eager=True)
    if as_polars:
        return PolarsRows(frame, places, index)
    return PandasRows(frame.set_axis(index.set_index(list(index.columns)).index), places)
