"""What performs the tasks of a run in blocks, and holds their results out of memory."""

import pickle
import secrets
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from engine.distributed.pieces import pieces_from
from engine.distributed.room import needing_room

T = TypeVar("T")
Handle = Any  # A task's result, wherever it is held. A task that is passed one gets the value.

RESULTS_AHEAD = 4
LOCAL_PARTITION_ROWS = 200_000
LOCAL_BLOCK_BYTES = 12 * 2**20


@dataclass(frozen=True)
class Workers(ABC):
    partition_rows: int
    block_bytes: int

    @property
    def most_rows(self) -> int | None:
        """The largest partition that may be matched, if there is a limit."""
        return None

    @abstractmethod
    def start(self, task: Callable[..., object], *arguments: object) -> Handle: ...

    @abstractmethod
    def later(self, task: Callable[..., object], *arguments: object, results: int | None = None) -> Handle:
        """A task that may wait for `started`, so that a whole chain of shuffles can be planned at once."""

    @abstractmethod
    def started(self, waiting: Sequence[Handle]) -> list[Handle]: ...

    @abstractmethod
    def gather(self, handles: Iterable[Handle]) -> list[Any]: ...

    @abstractmethod
    def shuffle(self, cut: Sequence[Handle], count: int) -> list[Handle]:
        """Partition `n` of the result, which is for `later`, has every piece whose target is `n`."""

    def each(self, task: Callable[[Any], T], items: Sequence[object]) -> list[T]:
        return self.gather(self.start(task, item) for item in items)

    def with_notes(self, waiting: Sequence[Handle]) -> tuple[list[Handle], list[Any]]:
        """Starts tasks of two results. The first of each stays where it is, and the second is fetched."""
        results = self.started([each[number] for each in waiting for number in (0, 1)])
        return results[::2], self.gather(results[1::2])

    def stream(self, handles: Iterable[Handle]) -> Iterator[Any]:
        """The results in order, of tasks that `handles` starts no further ahead than keeps workers busy."""
        ahead: deque[Handle] = deque()
        for handle in handles:
            ahead.append(handle)
            if len(ahead) > RESULTS_AHEAD:
                yield self.gather([ahead.popleft()]).pop()
        while ahead:
            yield self.gather([ahead.popleft()]).pop()


class _Spilled:
    """Values in a file, which goes when nothing refers to it."""

    def __init__(self, folder: Path) -> None:
        self._path, self._count = folder / secrets.token_hex(), 0
        weakref.finalize(self, self._path.unlink, missing_ok=True)

    def add(self, value: object) -> "_Spilled":
        with needing_room(self._path.parent), self._path.open("ab") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        self._count += 1
        return self

    def values(self) -> list[Any]:
        if not self._count:
            return []
        with self._path.open("rb") as file:
            return [pickle.load(file) for _ in range(self._count)]


@dataclass(frozen=True)
class OneProcess(Workers):
    """Performs each task at once, and keeps its result in a private folder."""

    folder: Path

    def start(self, task: Callable[..., object], *arguments: object) -> Handle:
        return self.later(task, *arguments)

    def later(self, task: Callable[..., Any], *arguments: object, results: int | None = None) -> Handle:
        made = task(*map(_loaded, arguments))
        return [self._held(each) for each in made] if results else self._held(made)

    def started(self, waiting: Sequence[Handle]) -> list[Handle]:
        return list(waiting)

    def gather(self, handles: Iterable[Handle]) -> list[Any]:
        return list(map(_loaded, handles))

    def shuffle(self, cut: Sequence[Handle], count: int) -> list[Handle]:
        partitions = [_Spilled(self.folder) for _ in range(count)]
        for table in map(_loaded, cut):
            for piece in table.itertuples(index=False, name=None):
                partitions[piece[0]].add(piece)
        return [self._held(pieces_from(partitions.pop(0).values())) for _ in range(count)]

    def _held(self, value: object) -> _Spilled:
        return _Spilled(self.folder).add(value)


def _loaded(argument: Any) -> Any:
    if isinstance(argument, _Spilled):
        return argument.values()[0]
    if isinstance(argument, dict):
        return {name: _loaded(each) for name, each in argument.items()}
    return list(map(_loaded, argument)) if isinstance(argument, list) else argument


@contextmanager
def one_process() -> Iterator[OneProcess]:
    with TemporaryDirectory(prefix="tieout-", ignore_cleanup_errors=True) as folder:
        yield OneProcess(LOCAL_PARTITION_ROWS, LOCAL_BLOCK_BYTES, Path(folder))
