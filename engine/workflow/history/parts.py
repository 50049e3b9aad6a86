"""A run's bulk: its manifest, inputs and frames, on their way into the store and back."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import TypeVar

import polars as pl

from engine.model.frames.columns import optional
from engine.model.frames.ordering import row_turn
from engine.model.frames.outcome import SIDES
from engine.model.frames.reading import LINE
from engine.model.input_file import InputFile
from engine.model.summary import summary_from
from engine.pipeline.manifest import Manifest, Pairing
from engine.pipeline.result import Result, typed_open_rows
from engine.pipeline.stored import FIRST_FORMAT, StoredManifest
from engine.store.blobs import get_blob
from engine.store.frames import frame_from, parquet_bytes
from engine.store.packing import Packed, pack
from engine.store.tables import RunRecord
from engine.store.transaction import Transaction
from engine.workflow.access import Caller, Role, reading
from engine.workflow.history.inputs import pack_input
from engine.workflow.history.listed import AnyRun
from engine.workflow.history.series import run_record

MANIFEST = "manifest"
FINDINGS = "table of findings"
OPEN_ROWS = "table of open rows"
SOURCE_ROWS = "table of rows of {}"
BROUGHT = "table of rows brought forward to {}"
SEEN = "table of rows of {} seen before"
EXPLAINED = "table of items explained before"
OUTCOMES = "table of outcomes of {}"

CACHED_RUNS = 3
CACHED_FRAMES = 12

T = TypeVar("T")
Parts = Iterator[tuple[str, Packed]]
Load = Callable[[str, str, str], InputFile]  # from a file's name, its hash, and what to call it if damaged


def pack_frame(frame: pl.DataFrame) -> Packed:
    return pack(parquet_bytes(frame), compress=False)


def pack_result(
    threads: Executor, manifest: Manifest, result: Result, open_rows: Callable[[], Iterator[pl.DataFrame]]
) -> Parts:
    """A result in memory is packed by the time this returns. One in blocks is packed as it is fetched."""
    tables = {
        SOURCE_ROWS.format(source): [threads.submit(result.source_blocks, source, pack_frame)]
        for source in result.source_rows
    } | {
        OUTCOMES.format(stage): [
            threads.submit(result.side_blocks, stage, side, _pack_outcomes) for side in SIDES
        ]
        for stage in result.outcomes
    }
    blocks = {OPEN_ROWS: _pack_blocks(open_rows()), FINDINGS: _pack_blocks(result.finding_blocks())}
    whole = {
        MANIFEST: pack(json.dumps(manifest.document).encode()),  # Not canonical, which would sort fields.
        **{BROUGHT.format(source): pack_input(file) for source, file in manifest.brought.items()},
        **{SEEN.format(source): pack_input(file) for source, file in manifest.seen.items()},
        **({EXPLAINED: pack_input(manifest.explained)} if manifest.explained else {}),
    }
    blocks |= {name: chain(*(each.result() for each in packing)) for name, packing in tables.items()}
    numbered = ((_block(name, number), each) for name in blocks for number, each in enumerate(blocks[name]))
    return chain(whole.items(), numbered)


def _pack_blocks(blocks: Iterator[pl.DataFrame]) -> Iterator[Packed]:
    return chain([pack_frame(next(blocks))], map(pack_frame, blocks))


def _pack_outcomes(rows: pl.DataFrame, outcomes: pl.DataFrame) -> Packed:
    return pack_frame(outcomes)


def _block(part: str, number: int) -> str:
    """A table's first block goes by the table's own name. No source or stage has a colon in its name."""
    return f"{part}: block {number + 1}" if number else part


def stored_files(
    tx: Transaction, run: RunRecord, source: str, load: Load | None = None
) -> tuple[InputFile, ...]:
    load = load or (lambda name, sha256, about: InputFile(name, get_blob(tx, sha256, about)))
    return tuple(
        load(each["name"], each["sha256"], f"input {each['name']} of run {run.id}")
        for each in run.files
        if each["source"] == source
    )


def stored_manifest(tx: Transaction, run: RunRecord, load: Load | None = None) -> Manifest:
    sources = dict.fromkeys(each["source"] for each in run.files)
    files = {name: stored_files(tx, run, name, load) for name in sources}
    carried = (_carried(tx, run, part.format(source)) for part in (BROUGHT, SEEN) for source in files)
    inputs = filter(None, chain(*files.values(), carried, [stored_explained(tx, run)]))
    return replace(
        manifest_as_stored(tx, run).with_files({file.sha256: file for file in inputs}), files=files
    )


def stored_explained(tx: Transaction, run: RunRecord) -> InputFile | None:
    return _carried(tx, run, EXPLAINED)


def stored_seen(tx: Transaction, run: RunRecord, source: str) -> InputFile | None:
    return _carried(tx, run, SEEN.format(source))


def _carried(tx: Transaction, run: RunRecord, part: str) -> InputFile | None:
    sha256 = run.parts.get(part)
    return InputFile(part, get_blob(tx, sha256, f"{part} in run {run.id}")) if sha256 else None


def stored_pairings(tx: Transaction, run: RunRecord) -> list[Pairing]:
    return manifest_as_stored(tx, run).pairings


def manifest_as_stored(tx: Transaction, run: RunRecord) -> StoredManifest:
    content = get_blob(tx, run.parts[MANIFEST], f"manifest of run {run.id}")
    return StoredManifest(json.loads(content), run.format or FIRST_FORMAT)


def stored_result(caller: Caller, run: AnyRun) -> Result:
    return _result(any_viewer(caller), run.id)


def block_count(run: RunRecord, part: str) -> int:
    return next(number for number in count() if _block(part, number) not in run.parts)


def stored_frame(caller: Caller, run: RunRecord, part: str) -> pl.DataFrame:
    """A whole table, which stays in memory for a while."""
    blocks = tuple(run.parts[_block(part, number)] for number in range(block_count(run, part) or 1))
    return _frame(any_viewer(caller), blocks, f"{part} in run {run.id}")


def stored_block(
    caller: Caller, run: RunRecord, part: str, number: int, only: Collection[str] | None = None
) -> pl.DataFrame:
    with reading(caller) as tx:
        content = get_blob(tx, run.parts[_block(part, number)], f"{part} in run {run.id}")
    return frame_from(content, only)


def stored_blocks(
    caller: Caller, run: RunRecord, part: str, only: Collection[str] | None = None
) -> Iterator[pl.DataFrame]:
    """A table a block at a time, for one that may be larger than memory."""
    return (stored_block(caller, run, part, number, only) for number in range(block_count(run, part)))


def stored_open_rows(caller: Caller, run: RunRecord) -> pl.DataFrame:
    if block_count(run, OPEN_ROWS) == 1:
        return stored_frame(caller, run, OPEN_ROWS)
    return in_row_order(run, list(stored_blocks(caller, run, OPEN_ROWS)))


def in_row_order(run: RunRecord, blocks: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Blocks of open rows as one table. They are cut by item, so only each by itself is in this order."""
    stages = [stage["stage"] for stage in run.summary["stages"]]
    return pl.concat(blocks).sort(row_turn(stages)) if blocks[1:] else blocks[0]


def any_viewer(caller: Caller) -> Caller:
    """What is cached is shared by a tenant's people, and by nobody else."""
    return replace(caller, actor="", role=Role.VIEWER, authenticated=False)


@dataclass(frozen=True, eq=False)
class _StoredFrames(Mapping[str, pl.DataFrame]):
    """Frames that stay in the store until they are asked for."""

    caller: Caller
    run: RunRecord
    part: str
    names: tuple[str, ...]

    def __getitem__(self, name: str) -> pl.DataFrame:
        return stored_frame(self.caller, self.run, self.part.format(name))

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.names if self.part.format(name) in self.run.parts)

    def __len__(self) -> int:
        return sum(1 for _ in self)


@dataclass(frozen=True, eq=False, repr=False)
class _StoredResult(Result):
    """Its open rows are those that the run stored, so a later version never moves its figures."""

    caller: Caller
    run: RunRecord

    def source_blocks(self, source: str, task: Callable[[pl.DataFrame], T]) -> Iterator[T]:
        if self._is_one_block(source):
            return super().source_blocks(source, task)
        return map(task, stored_blocks(self.caller, self.run, SOURCE_ROWS.format(source)))

    def outcome_blocks(self, stage: str) -> Iterator[pl.DataFrame]:
        if all(self._is_one_block(self.rule_set.stage(stage).side(side).source) for side in SIDES):
            return super().outcome_blocks(stage)
        return stored_blocks(self.caller, self.run, OUTCOMES.format(stage))

    def _is_one_block(self, source: str) -> bool:
        return block_count(self.run, SOURCE_ROWS.format(source)) == 1

    def locations(self, stage: str) -> pl.Series:
        """Where each side has its own, no other column of its rows is read."""
        sides = {name: self.rule_set.stage(stage).side(name) for name in SIDES}
        if any(side.feed or "location" not in side.fields for side in sides.values()):
            return super().locations(stage)
        return pl.concat(
            pl.concat(
                stored_blocks(self.caller, self.run, SOURCE_ROWS.format(side.source), [LINE, "location"])
            )
            .pipe(lambda rows: rows.select(optional(rows, "location").cast(pl.String)).to_series())
            .gather(self.flow.side_outcomes(stage, name)["row"])
            for name, side in sides.items()
        )

    @cached_property
    def open_rows(self) -> pl.DataFrame:
        return typed_open_rows(stored_open_rows(self.caller, self.run))


@lru_cache(CACHED_RUNS)
def _result(caller: Caller, run_id: str) -> Result:
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        manifest = manifest_as_stored(tx, run)
    rule_set = manifest.rule_set
    return _StoredResult(
        rule_set=rule_set,
        calendar=manifest.calendar,
        source_rows=_StoredFrames(caller, run, SOURCE_ROWS, tuple(rule_set.sources)),
        outcomes=_StoredFrames(caller, run, OUTCOMES, tuple(stage.name for stage in rule_set.stages)),
        findings=stored_frame(caller, run, FINDINGS),
        summary=summary_from(run.summary),
        rates=manifest.rates,
        caller=caller,
        run=run,
    )


@lru_cache(CACHED_FRAMES)
def _frame(caller: Caller, blocks: tuple[str, ...], name: str) -> pl.DataFrame:
    with reading(caller) as tx:
        return pl.concat(frame_from(get_blob(tx, sha256, name)) for sha256 in blocks)
