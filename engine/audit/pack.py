"""An evidence pack: a folder that holds a run whole, and can be checked with no store.

`CONTENTS` gives the hash of every other file. Its own hash is the pack's seal, which the store's audit
log records. The run's digest covers the hash of the original manifest, so the pack gives that hash, and
a replay of masked inputs is held to the same digest.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl
from pydantic import TypeAdapter

from engine.distributed.room import FileOnDisk, is_large, put_on_disk
from engine.model.decision import Decision
from engine.model.frames.columns import stacked
from engine.model.frames.places import with_pages
from engine.model.input_file import InputFile
from engine.model.json import as_json
from engine.model.run import Period, Run
from engine.model.statement import RunStatement
from engine.pipeline.manifest import Manifest
from engine.pipeline.result import Result
from engine.pipeline.run import IN_MEMORY, Runner
from engine.pipeline.stored import FIRST_FORMAT, StoredManifest, replay
from engine.render.exports import csv_bytes, inert
from engine.render.masking import masked, masked_text
from engine.render.report import RunReport
from engine.render.text.wording import Wording
from engine.rules.document import Document
from engine.version import __version__

if TYPE_CHECKING:
    from engine.distributed.workers import OneProcess

CONTENTS = "manifest.json"
RUN, REPLAY, RULES = "run.json", "replay.json", "rules.json"
DECISIONS, LOG = "decisions.json", "audit-log.json"
WORKBOOK, JOURNAL, NOTEBOOK, PAGE = "report.xlsx", "journal.csv", "audit.ipynb", "audit.html"
NOT_REPLAYED = "not-replayed.txt"
STATEMENTS, STATEMENT_ITEMS = "statements.json", "statement-items.csv"
OUTCOMES = "outcomes/stage-{}.parquet"
MAX_NAME_CHARS = 50
OUTCOMES_AT_ONCE = 500_000
COPIED_AT_ONCE = 2**22  # bytes
PEOPLES_WORDS = ("reason", "note", "attachment", "name", "waiver")


@dataclass(frozen=True, eq=False, repr=False)
class Pack:
    """A large run's replay waits on disk, until the pack is closed or let go."""

    folder: Path
    _held: ExitStack = field(default_factory=ExitStack, init=False)

    def close(self) -> None:
        self._held.close()

    def document(self, name: str) -> Document:
        document: Document = json.loads((self.folder / name).read_bytes())
        return document

    @cached_property
    def record(self) -> Document:
        """The run and its period, and what the pack says of its own files."""
        return self.document(RUN)

    @cached_property
    def run(self) -> Run:
        return TypeAdapter(Run).validate_python(self.record)

    @cached_property
    def period(self) -> Period:
        period = self.record["period"]
        not_in_format_1 = {"own_state": period["state"], "held_by": None, "failed_gates": ()}
        return TypeAdapter(Period).validate_python(not_in_format_1 | period)

    @cached_property
    def stored(self) -> StoredManifest:
        return StoredManifest(self.document(REPLAY), self.record.get("format", FIRST_FORMAT))

    @cached_property
    def manifest(self) -> Manifest:
        """What a replay starts from, with masked copies in place of any inputs that had card numbers."""
        return self.stored.with_files({each["sha256"]: self._input(each) for each in self.record["inputs"]})

    def _input(self, listed: Document) -> InputFile:
        name, path = listed["name"], self.folder / listed["path"]
        if not is_large(self.run.summary):
            return InputFile(name, path.read_bytes())
        return put_on_disk(self._workers.folder, name, FileOnDisk(path, name).chunks(COPIED_AT_ONCE))

    @cached_property
    def _workers(self) -> "OneProcess":
        from engine.distributed.workers import one_process

        return self._held.enter_context(one_process())

    def outcome_blocks(self, stage: str) -> Iterator[pl.DataFrame]:
        number = 1 + [each.stage for each in self.run.summary.stages].index(stage)
        lines = pl.scan_parquet((self.folder / OUTCOMES.format(number)).absolute(), glob=False)
        for first in range(0, lines.select(pl.len()).collect().item() or 1, OUTCOMES_AT_ONCE):
            yield lines.slice(first, OUTCOMES_AT_ONCE).collect()

    @cached_property
    def replayed(self) -> Result:
        if not is_large(self.run.summary):
            return replay(IN_MEMORY, self.manifest)
        from engine.distributed.run import InBlocks

        return replay(InBlocks(self._workers), self.manifest)

    @cached_property
    def recorded(self) -> Result:
        """The stored run's outcomes and summary, over rows that have been read afresh from the inputs.

        A scored tier, and the order of allocations, are checked against all the rows at once.
        """
        rows, stages = self.replayed, self.manifest.rule_set.stages
        if is_large(self.run.summary) and any(stage.scores or stage.allocates for stage in stages):
            rows = replay(IN_MEMORY, self.manifest)
        return replace(rows.with_outcomes(self.outcome_blocks), summary=self.run.summary)

    @property
    def words(self) -> Wording:
        return Wording(self.manifest.rule_set, self.record["labels"])

    @property
    def decisions(self) -> list[Decision]:
        return TypeAdapter(list[Decision]).validate_python(self.document(DECISIONS)["decisions"])

    @property
    def statements(self) -> list[RunStatement]:
        """A pack that an earlier version wrote has none."""
        listed = self.document(STATEMENTS)["statements"] if (self.folder / STATEMENTS).exists() else []
        return TypeAdapter(list[RunStatement]).validate_python(listed)

    @property
    def attachment_notes(self) -> list[str]:
        return [
            " ".join([f"Decision {each['decision']} has {each['name']}.", each["note"], *each["paths"]])
            for each in self.record.get("attachments", ())
        ]

    @property
    def log_notes(self) -> list[str]:
        """A pack of format 1 does not say where the log ended."""
        if not (log := self.record.get("log")):
            return []
        return [f"The audit log ended with entry {log['entries']}, {log['head']}.", *log["notes"]]


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """What the store has on a run. `log_end` has the whole log's `entries`, `head` and `notes`.

    `runner` can perform the manifest, and each statement's items come in blocks.
    """

    report: RunReport
    stored: StoredManifest
    manifest: Manifest
    runner: Runner
    statements: Sequence[tuple[RunStatement, Iterator[pl.DataFrame]]]
    log: Sequence[Document]
    log_end: Document
    attachments: Iterable[tuple[int, InputFile]]


def write_records(folder: Path, evidence: Evidence, full_card_numbers: bool) -> None:
    """Everything that a replay and a verification read."""
    from engine.audit.redaction import Redacted, masked_document, redacted

    report, stored, manifest = evidence.report, evidence.stored, evidence.manifest
    copy = (
        Redacted(manifest, {}, {})
        if full_card_numbers
        else redacted(manifest, report.result, evidence.runner)
    )
    inputs = _write_inputs(folder, copy.manifest, copy.originals)
    about = {"heading": report.heading, "labels": dict(report.words.labels), "period": asdict(report.period)}
    attachments = [
        _write_attachment(folder, number, file, full_card_numbers, bool(copy.masks))
        for number, file in evidence.attachments
    ]
    record = asdict(report.run) | {"summary": as_json(report.run.summary)} | about
    record |= {"format": stored.format, "manifest_sha256": stored.sha256}
    record |= {"inputs": inputs, "attachments": attachments, "log": evidence.log_end}
    decisions = list(map(asdict, report.decisions))
    records = {RUN: record, DECISIONS: {"decisions": decisions}, LOG: {"entries": evidence.log}}
    for name, document in records.items():
        text = json.dumps(document, default=str)
        plain = json.loads(text, object_hook=None if full_card_numbers else _masked)
        _write_json(folder / name, masked_document(plain, copy.masks))
    _write_json(folder / REPLAY, copy.manifest.document if copy.masks else stored.document)
    _write_json(folder / RULES, copy.manifest.rule_set.document)
    _write_statements(folder, evidence, copy.masks)
    (folder / OUTCOMES).parent.mkdir()
    for number, stage in enumerate(manifest.rule_set.stages, 1):
        _write_outcomes(report.result.outcome_blocks(stage.name), folder / OUTCOMES.format(number))


def _write_outcomes(blocks: Iterator[pl.DataFrame], path: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(blocks).to_arrow()
    with path.open("wb") as file, ParquetWriter(file, first.schema, compression="zstd") as writer:
        for table in chain([first], (block.to_arrow() for block in blocks)):
            writer.write_table(table)


def seal(folder: Path) -> str:
    """Lists every file's hash, and gives the hash of that list."""
    record = Pack(folder).record
    originals = {
        each["path"]: each["original_sha256"] for each in record["inputs"] if each["original_sha256"]
    }
    about = {"run": record["id"], "digest": record["digest"], "tool_version": __version__}
    about |= {"log_head": record["log"]["head"]}
    _write_json(folder / CONTENTS, about | {"files": hashes(folder), "originals_of_masked_inputs": originals})
    return sha256_of(folder / CONTENTS)


def hashes(folder: Path) -> dict[str, str]:
    """Apart from what Jupyter, Excel and file managers leave about."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    litter = re.compile(r"(?i)(^|/)(\.|~\$|thumbs\.db$|desktop\.ini$)")
    return {
        name: sha256_of(folder / name)
        for name in sorted(names)
        if name != CONTENTS and not litter.search(name)
    }


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_file(folder: Path, kind: str, number: int | str, file: InputFile, suffix: str = "") -> str:
    """Under a name that every system can hold, and that no other file of the pack has."""
    name = re.sub(r"[^A-Za-z0-9._-]+", "_", masked_text(file.name + suffix))[-MAX_NAME_CHARS:].rstrip(".")
    (folder / kind).mkdir(exist_ok=True)
    path = f"{kind}/{number}-{name}"
    if isinstance(file, FileOnDisk):
        shutil.copyfile(file.path, folder / path)
    else:
        (folder / path).write_bytes(file.content)
    return path


def _write_statements(folder: Path, evidence: Evidence, masks: Mapping[str, str]) -> None:
    from engine.audit.redaction import masked_document, masked_frame

    statements = [each for each, _ in evidence.statements]
    documents = [
        as_json(each) | {"explanations": list(map(masked_text, each.explanations))} for each in statements
    ]
    _write_json(folder / STATEMENTS, masked_document({"statements": documents}, masks))
    if statements:
        blocks = (masked_frame(items, masks) for items in _numbered_items(evidence))
        with (folder / STATEMENT_ITEMS).open("wb") as file:
            file.write(csv_bytes(next(blocks)))
            for items in blocks:
                inert(masked(items)).write_csv(file, include_header=False)


def _numbered_items(evidence: Evidence) -> Iterator[pl.DataFrame]:
    """Blocks with the same columns, in which each item has the number of its `statement`, from 1."""
    streams = [items for _, items in evidence.statements]
    firsts = list(map(next, streams))
    layout = stacked(each.clear().with_columns(statement=0) for each in firsts).select(
        "statement", pl.exclude("statement")
    )
    files = {name for each in firsts for name in each["file"].unique()}
    if is_large(evidence.report.run.summary):  # Its first blocks do not show every file.
        files |= {*evidence.report.result.file_names}
    for number, (first, rest) in enumerate(zip(firsts, streams, strict=True), 1):
        for items in chain([first], rest):
            yield with_pages(stacked([layout, items.with_columns(statement=number)]), files)


def _write_inputs(folder: Path, manifest: Manifest, originals: Mapping[str, str]) -> list[Document]:
    made = {file.sha256 for file in manifest.carried}
    return [
        {
            "name": file.name,
            "path": write_file(folder, "inputs", n, file, ".parquet" * (sha in made)),
            "sha256": sha,
            "original_sha256": originals.get(sha),
        }
        for n, (sha, file) in enumerate(manifest.inputs.items(), 1)
    ]


def _write_attachment(
    folder: Path, decision: int, file: InputFile, full_card_numbers: bool, beside_cards: bool
) -> Document:
    from engine.audit.attachments import AS_IT_IS, PackedAttachment, shown

    copy = PackedAttachment([file], AS_IT_IS) if full_card_numbers else shown(file, beside_cards)
    places = [f"{decision}.{n}" if n else decision for n in range(len(copy.files))]
    paths = [write_file(folder, "attachments", *each) for each in zip(places, copy.files, strict=True)]
    return {"decision": decision, "name": file.name, "sha256": file.sha256, "paths": paths, "note": copy.note}


def _masked(entry: Document) -> Document:
    return entry | {key: masked_text(entry[key]) for key in PEOPLES_WORDS if isinstance(entry.get(key), str)}


def _write_json(path: Path, document: Document) -> None:
    path.write_bytes(json.dumps(document, indent=2).encode() + b"\n")
