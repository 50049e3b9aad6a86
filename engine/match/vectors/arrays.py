"""The few integer-array operations that every step of the matcher is made of."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import or_
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

T = TypeVar("T")
U = TypeVar("U")

WORTH_A_THREAD = 50_000  # rows
ROWS_AT_ONCE = 130_000
NONE = -1
EMPTY: Ints = np.empty(0, np.int64)

# polars loads NumPy when it first meets an array, and fails if two threads make it do so at once.
pl.Series(EMPTY)


def at_once(rows: int, one: Callable[[], T], other: Callable[[], U]) -> tuple[T, U]:
    """NumPy and polars let go of the interpreter, so two passes over many rows can take a core each."""
    if rows < WORTH_A_THREAD:
        return one(), other()
    with ThreadPoolExecutor(1) as thread:
        second = thread.submit(other)
        return one(), second.result()


def in_parts(rows: int, task: Callable[[slice], T]) -> list[T]:
    """The task on an even number of stretches, each short enough for its arrays to stay in the cache."""
    count = 2 * math.ceil(rows / ROWS_AT_ONCE / 2) if rows >= WORTH_A_THREAD else 1
    return map_at_once(rows, task, [slice(rows * n // count, rows * (n + 1) // count) for n in range(count)])


def map_at_once(rows: int, task: Callable[[T], U], items: Sequence[T]) -> list[U]:
    """The task on each item, two at a time if each goes over many rows."""
    if rows < WORTH_A_THREAD:
        return list(map(task, items))
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(task, items))


def first_equal(*columns: pl.Series | NDArray[Any]) -> Ints:
    """For each position, the first position at which all the columns hold the same values.

    Sorting hashes is twice as quick as a hash table here. Values are then compared, and the few that
    shared a hash by chance go round again.
    """
    frame = _side_by_side(columns).rechunk()
    first = _first_with_hash(frame)

    def strangers(part: slice) -> Ints:
        followers = np.flatnonzero(first[part] != np.arange(part.start, part.stop)) + part.start
        own, leaders = frame[followers], frame[first[followers]]
        differ = reduce(or_, (column.ne_missing(leaders[column.name]) for column in own))
        return np.asarray(followers[differ.to_numpy()])

    if len(again := np.concatenate(in_parts(len(first), strangers))):
        first[again] = again[first_equal(*frame[again])]
    return first


def first_equal_within(group: Ints, *columns: pl.Series | NDArray[Any]) -> Ints:
    """`first_equal(group, *columns)` for small codes, and quicker where most rows of a group are alike."""
    first = first_of(group)
    differs = np.zeros(len(first), bool)
    for each in columns:
        differs |= (
            each.ne_missing(each.gather(first)).to_numpy()
            if isinstance(each, pl.Series)
            else each != each[first]
        )
    if len(again := np.flatnonzero(differs)):
        first[again] = again[first_equal(group[again], *(each[again] for each in columns))]
    return first


def _first_with_hash(frame: pl.DataFrame) -> Ints:
    """A hash's low bits give way to its position, so that one plain sort orders both."""
    low, first = (1 << frame.height.bit_length()) - 1, np.empty(frame.height, np.int64)

    def pack(part: slice) -> None:
        first[part] = frame[part].hash_rows().to_numpy().view(np.int64) & ~low | np.arange(
            part.start, part.stop
        )

    in_parts(len(first), pack)
    packed = in_order(first)
    in_parts(len(first), lambda part: np.copyto(first[part], np.arange(part.start, part.stop)))

    def number(part: Ints) -> None:
        later = np.flatnonzero((part[1:] ^ part[:-1]).view(np.uint64) <= low)
        leader = np.maximum.accumulate(later * (np.diff(later, prepend=-2) > 1))
        first[part[1:][later] & low] = part[leader] & low

    map_at_once(len(first), number, np.split(packed, np.searchsorted(packed, [0])))
    return first


def in_order(numbers: Ints) -> Ints:
    """For many numbers, polars takes half of NumPy's time, and shares it among the cores."""
    return np.sort(numbers) if len(numbers) < WORTH_A_THREAD else pl.Series(numbers).sort().to_numpy()


def first_of(group: Ints) -> Ints:
    """`first_equal` for codes that are small and not negative."""
    return least(group, np.arange(len(group)), int(group.max(initial=0)) + 1)[group]


def cells_at(column: pl.Series, places: pl.Series) -> pl.Series:
    """For many places, it is quicker to join the column's chunks first than to find each one's chunk."""
    return (column.rechunk() if 4 * len(places) > len(column) else column).gather(places)


def varying(columns: Sequence[pl.Series], places: Ints, leaders: Ints) -> list[pl.Series]:
    """The columns in which some place has another value than its leader."""
    if not len(places):
        return []
    own, theirs = pl.Series(places), pl.Series(leaders)
    return [each for each in columns if cells_at(each, own).ne_missing(cells_at(each, theirs)).any()]


def rank_by(*columns: pl.Series | NDArray[Any]) -> Ints:
    """The place that each position would have if they were sorted by the columns."""
    frame = _side_by_side(columns)
    rank = np.empty(frame.height, np.int64)
    rank[frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy()] = np.arange(frame.height)
    return rank


def order_by(code: Ints, rank: Ints) -> Ints:
    """The positions in order of both, which are small and not negative. No two have one rank.

    A plain sort of the two as one number is several times quicker than a sort of positions.
    """
    bits = int(rank.max(initial=0)).bit_length()
    position = np.empty(1 << bits, np.int64)
    position[rank] = np.arange(len(rank))
    return position.take(in_order(code << bits | rank) & (1 << bits) - 1)


def in_order_of(code: Ints) -> Ints:
    """A stable `argsort` of codes that are small and not negative, and several times quicker."""
    bits = len(code).bit_length()
    return in_order(code << bits | np.arange(len(code))) & (1 << bits) - 1


def _side_by_side(columns: Iterable[pl.Series | NDArray[Any]]) -> pl.DataFrame:
    return pl.DataFrame({str(number): exact_series(column) for number, column in enumerate(columns)})


def exact_series(column: pl.Series | NDArray[Any]) -> pl.Series:
    if isinstance(column, pl.Series):
        return column
    return pl.Series(column.tolist(), dtype=pl.Int128) if column.dtype == object else pl.Series(column)


def as_ints(series: pl.Series, blank: int = NONE) -> Ints:
    if series.has_nulls():
        return series.cast(pl.Int64).fill_null(blank).to_numpy()
    return series.to_numpy().astype(np.int64, copy=False)


def as_series(
    values: NDArray[np.signedinteger[Any]], dtype: type[pl.DataType] = pl.UInt32, blank: int = NONE
) -> pl.Series:
    """The reverse of `as_ints`."""
    filled = np.count_nonzero(values != blank)
    if not filled:
        return pl.repeat(None, len(values), dtype=dtype, eager=True)
    series = pl.Series(values)
    whole = series.cast(dtype, wrap_numerical=True)
    return whole if filled == len(values) else pl.select(pl.when(series != blank).then(whole)).to_series()


def looked_up(sets: pl.Series, values: pl.Series) -> pl.Series:
    """Lists of lists of positions, with the value at each. A gather would copy all values for each list."""
    used = sets.explode().explode().drop_nulls().unique()
    # A blanked list still holds its old positions, and polars looks those up too.
    value = pl.element().replace_strict(used, values.gather(used), default=None, return_dtype=values.dtype)
    return sets.list.eval(pl.element().list.eval(value))


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Every position in a set of ranges, as (which range, position)."""
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (starts - offsets(counts))[which]


def zeros(size: int) -> Ints:
    """They take no memory, and cannot be changed."""
    return np.broadcast_to(np.int64(0), size)


def as_slice(places: Ints) -> Ints | slice:
    """A slice where the places follow one another, since it takes values without copying them."""
    is_unbroken = (
        len(places) and places[-1] - places[0] + 1 == len(places) and (places[1:] > places[:-1]).all()
    )
    return slice(places[0], places[-1] + 1) if is_unbroken else places


def offsets(counts: Ints) -> Ints:
    """Where each of a series of runs starts, given their lengths."""
    return np.cumsum(counts) - counts


def least(owner: Ints, values: Ints, size: int) -> Ints:
    result = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(result, owner, values)
    return result


def greatest(owner: Ints, values: Ints, size: int) -> Ints:
    result = np.full(size, np.iinfo(np.int64).min)
    np.maximum.at(result, owner, values)
    return result


def total(owner: Ints, values: Ints, size: int) -> Ints:
    result = np.zeros(size, values.dtype)
    np.add.at(result, owner, values)
    return result


def running_total(owner: Ints, values: Ints) -> Ints:
    """Each value, with all those before it that have the same owner."""
    order = np.argsort(owner, kind="stable")
    sums = np.cumsum(values[order])
    before = (sums - values[order])[np.searchsorted(owner[order], owner[order])]
    return with_values(values, order, sums - before)


def with_values(values: NDArray[Any], places: Ints, others: NDArray[Any]) -> NDArray[Any]:
    """A copy with those places changed, of a type that can hold both."""
    changed = values.astype(np.result_type(values, others))
    changed[places] = others
    return changed


def marked(positions: Ints, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[positions] = True
    return mask


def unrepeated(codes: Ints, size: int) -> Mask:
    """Marking is much quicker than counting, and mostly shows that nothing is repeated."""
    if np.count_nonzero(marked(codes, size)) == len(codes):
        return np.ones(len(codes), bool)
    return np.asarray(np.bincount(codes)[codes] == 1)


def renumber(codes: Ints) -> tuple[Ints, int]:
    """Codes that are not negative, as 0, 1, 2 and so on in the same order, and how many there are."""
    used = marked(codes, int(codes.max(initial=0)) + 1)
    return (np.cumsum(used) - 1)[codes], int(used.sum())


def batches(costs: Ints, budget: int) -> Iterator[slice]:
    """Consecutive slices that each cost about `budget`, so that memory stays bounded."""
    cuts = np.flatnonzero(np.diff(offsets(costs) // budget, prepend=-1)).tolist()
    return map(slice, cuts, [*cuts[1:], len(costs)])


def components(left: Ints, right: Ints, size: int) -> Ints:
    """A label for each of `size` nodes, shared by those that the edges connect, in order of their first.

    SciPy has this, and takes longer to load than a month's files take to match. In each round, every
    leader that has a lower neighbour follows the lowest, so their number soon halves.
    """
    leader, ends = np.arange(size), np.flatnonzero(marked(np.concatenate([left, right]), size))
    while (apart := left != right).any():
        left, right = left[apart], right[apart]
        np.minimum.at(leader, np.maximum(left, right), np.minimum(left, right))
        moving = ends
        while len(moving := moving[leader[moving] != leader[leader[moving]]]):
            leader[moving] = leader[leader[moving]]
        left, right = leader[left], leader[right]
    return renumber(leader)[0]
