"""What a person, a job or a program asks to have reconciled."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from engine.distributed.room import FileOnDisk
from engine.errors import NotFoundError
from engine.model.input_file import InputFile

if TYPE_CHECKING:
    from engine.rules.ruleset import RuleSet

FILES_AT_ONCE = 2

Files = Mapping[str, Sequence[InputFile]]
Balances = Mapping[str, Sequence[str]]  # By source, as typed: "7,334.75", or "EUR 120.00" for each currency.


@dataclass(frozen=True)
class Outputs:
    """Where a run's summary and tables are written. They never replace a file that the run reads."""

    folder: Path
    detail: str = "all"
    table_format: str = "csv"


@dataclass(frozen=True)
class RunRequest:
    """All that there is to say about a run before it starts."""

    rule_set: "RuleSet"
    files: Mapping[str, Sequence[InputFile | Path]]
    day: date | None = None  # Left out, it is the date that the files run up to.
    account: str = ""
    dry_run: bool = False
    dates_apart: bool = False  # A person's word that files of different periods belong together.
    rules_file: Path | None = None  # Where the rule set came from, if not from the store.
    without_history: bool = False  # A dry run of these files alone, such as a proposal's.
    scheduler: str | None = None  # Dask's address, or "local". Left out, the run is made in memory.
    memory_limit: str | None = None
    outputs: Outputs | None = None
    balances: Balances = field(default_factory=dict)  # Closing balances.
    opening: Mapping[str, Sequence[InputFile | Path]] = field(
        default_factory=dict
    )  # Outstanding at the start.
    rates: InputFile | Path | None = None  # Left out, exchange rates come from the stored table.

    @property
    def uses_value_maps(self) -> bool:
        return any(source.template.value_maps for source in self.rule_set.sources.values())

    @property
    def uses_stored_rates(self) -> bool:
        return self.rule_set.converts and self.rates is None

    @property
    def stands_alone(self) -> bool:
        """A dry run that takes nothing from earlier runs, and so may leave the store closed."""
        return self.dry_run and (self.without_history or bool(self.rules_file and not self.uses_value_maps))


def hashed_files(
    given: Mapping[str, Sequence[InputFile | Path]], on_disk: bool = False
) -> dict[str, tuple[InputFile, ...]]:
    """The files, read side by side. They are still being hashed when this returns, on another core."""

    def read(each: InputFile | Path) -> InputFile:
        return read_file(each, on_disk) if isinstance(each, Path) else each

    threads = ThreadPoolExecutor(FILES_AT_ONCE)
    try:
        reading = {s: [threads.submit(copy_context().run, read, f) for f in given[s]] for s in given}
        files = {source: tuple(each.result() for each in pending) for source, pending in reading.items()}
        threads.submit(lambda: [file.sha256 for each in files.values() for file in each])
        return files
    finally:
        threads.shutdown(wait=False)


def read_file(path: Path, on_disk: bool = False) -> InputFile:
    """A run's input from its path. `on_disk` leaves the bytes where they are, for Dask to read in blocks."""
    from engine.ingest.limits import MAX_FILE_BYTES, check_limit
    from engine.ingest.passwords import may_be_locked, passwords_at_hand, unlocked

    name, passwords = path.name.encode(errors="replace").decode(), passwords_at_hand()
    try:
        if on_disk and not (passwords and may_be_locked(path)):
            return FileOnDisk(path, name)
        check_limit(path.name, path.stat().st_size, MAX_FILE_BYTES, "bytes")
        return unlocked(InputFile(name, path.read_bytes()), passwords)
    except OSError as error:
        raise NotFoundError(f"Cannot read {path}: {error.strerror}.") from None
