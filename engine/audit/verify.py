"""Whether a record is as it was written, and whether its run comes out the same again."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from decimal import Decimal, localcontext
from itertools import product
from pathlib import Path
from typing import Literal, get_args

import polars as pl

from engine.accounting.bridge import total_read
from engine.audit.pack import CONTENTS, LOG, RULES, RUN, STATEMENT_ITEMS, STATEMENTS, Pack, hashes, sha256_of
from engine.distributed.room import NoRoomError
from engine.errors import NotFoundError, TieoutError
from engine.model.decision import Decision
from engine.model.frames.blocks import BlockReader
from engine.model.frames.evidence import PROBABILITY
from engine.model.frames.outcome import SIDES
from engine.model.frames.reading import FILE, LINE
from engine.model.money import moneys
from engine.model.places import line_in_words
from engine.model.run import SignOff
from engine.model.statement import Heading
from engine.model.summary import Summary
from engine.model.words import counted
from engine.pipeline.result import Result
from engine.pipeline.stored import NewerFormatError, Recorded, replayed_digest
from engine.pipeline.summary.digest import NAMED, NUMBERED, digest_of_blocks
from engine.pipeline.summary.totals import DIGITS
from engine.rules.document import Document, canonical
from engine.version import __version__

ITEMS_AT_ONCE = 250_000
_SUMMED = ["statement", "heading", "amount"]
_MALFORMED = (ValueError, ArithmeticError, LookupError, TypeError, AttributeError, pl.exceptions.PolarsError)
_UNREADABLE = (OSError, TieoutError, *_MALFORMED)


@dataclass(frozen=True)
class Verification:
    """What verifying found. With "replays_differently" the record is intact, and this version differs."""

    status: Literal["verified", "changed", "replays_differently"]
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == "verified"

    def with_notes(self, *notes: str) -> "Verification":
        return replace(self, notes=[*self.notes, *notes])


def verify_replay(
    summary: Summary, manifest_sha256: str, outcomes: Recorded, replay: Callable[[], Result]
) -> Verification:
    """For a record whose hashes hold. `replay` performs the run again."""
    on_record = {stage.stage: outcomes(stage.stage) for stage in summary.stages}
    intact, version = digest_of_blocks(manifest_sha256, on_record) == summary.digest, summary.tool_version
    try:
        replayed = replay()
        differences = [*_other_readings(summary, replayed.summary), *_differences(outcomes, replayed)]
        differences += _other_statements(summary, replayed.summary)
        found = replayed_digest(manifest_sha256, outcomes, replayed)
        if found != summary.digest and not differences:
            differences = [f"The replay's digest is {found}, and the run's is {summary.digest}."]
    except NoRoomError:
        raise
    except TieoutError as error:
        differences = [f"The replay stops: {error}"]
    if not intact:
        return Verification(
            "changed", ["The recorded outcomes and manifest do not give the run's digest.", *differences]
        )
    if differences and version != __version__:
        note = f"The record is intact. Verify its pack with version {version}, which made it."
        return Verification("replays_differently", differences, [note])
    if differences:
        return Verification(
            "changed", ["The version that made this run gives other outcomes from its inputs.", *differences]
        )
    return Verification("verified", notes=[f"The run replays to its digest, {summary.digest}."])


def verify_pack(folder: Path, seal: str | None = None) -> Verification:
    """`seal` is the pack's hash as it was handed over. Only that tells a pack from one rewritten whole."""
    if not any((folder / name).is_file() for name in (CONTENTS, RUN)):
        raise NotFoundError(f"{folder} is not an evidence pack: it has no {CONTENTS}.")
    try:
        found = sha256_of(folder / CONTENTS)
        if seal and seal.strip().lower() != found:
            return Verification(
                "changed", [f"{CONTENTS} has changed: the pack's seal is {found}, not {seal}."]
            )
        problems = list(_changed_files(Pack(folder)))
    except _UNREADABLE:
        return Verification("changed", [f"{CONTENTS} is missing or has been damaged."])
    with closing(Pack(folder)) as pack:
        records = verify_records(pack)
    if problems:
        return Verification("changed", problems + (records.problems if records.status == "changed" else []))
    return records.with_notes(f"Every file has its listed hash. The pack's seal is {found}.")


def verify_records(pack: Pack) -> Verification:
    """What holds between a pack's files, whatever its list of hashes says."""
    try:
        if problems := [*_changed_inputs(pack), *_changed_history(pack), *_changed_statements(pack)]:
            return Verification("changed", problems)
        sha256 = pack.record["manifest_sha256"]
        found = verify_replay(pack.run.summary, sha256, pack.outcome_blocks, lambda: pack.replayed)
    except (NewerFormatError, NoRoomError):
        raise
    except _UNREADABLE as error:
        return Verification("changed", [f"The pack's records cannot be read: {error}"])
    copies = [each for each in pack.record["inputs"] if each["original_sha256"]]
    notes = [f"{c['path']} is a masked copy of the file with SHA-256 {c['original_sha256']}." for c in copies]
    return found.with_notes(*notes)


def _changed_files(pack: Pack) -> Iterator[str]:
    listed, found = pack.document(CONTENTS)["files"], hashes(pack.folder)
    for name in sorted(listed | found):
        if listed.get(name) != found.get(name):
            fate = "is missing" if name not in found else "has changed" if name in listed else "was added"
            yield f"{name} {fate}."


def _changed_inputs(pack: Pack) -> Iterator[str]:
    found, inputs = hashes(pack.folder), pack.record["inputs"]
    if changed := [each for each in inputs if found.get(each["path"]) != each["sha256"]]:
        yield from (f"The input {each['path']} is not the file that the run read." for each in changed)
    elif pack.document(RULES) != pack.stored.rule_set.document:
        yield f"{RULES} is not the rule set that the run used."
    elif (
        not any(each["original_sha256"] for each in inputs)
        and pack.stored.sha256 != pack.record["manifest_sha256"]
    ):
        yield "The rules, pairing decisions or other settings are not those that the run had."


def _changed_statements(pack: Pack) -> Iterator[str]:
    """A run of format 1 recorded no figures, so only its items can be held to its statements."""
    statements, recorded = (
        [each.figures for each in pack.statements],
        pack.record["summary"].get("statements"),
    )
    if (
        recorded is not None
        and [each["figures"] for each in pack.document(STATEMENTS)["statements"]] != recorded
    ):
        yield f"{STATEMENTS} does not have the figures of the run's statements."
    for step in (step for step in pack.period.steps if recorded and step.run == pack.run.id):
        if step.statements and [each.figures for each in step.statements] != statements:
            yield f"The statement that {step.actor} signed is not the run's."
    if not statements:
        return
    sums = _sums_of_items(pack.folder / STATEMENT_ITEMS)
    for (number, statement), heading in product(enumerate(statements, 1), get_args(Heading)):
        if sums[str(number), heading] != getattr(statement, heading):
            yield f"The items of {heading} in {STATEMENT_ITEMS} do not add up to statement {number}."


def _sums_of_items(path: Path) -> defaultdict[tuple[str, str], Decimal]:
    """By statement and heading."""
    import pandas as pd

    sums = defaultdict[tuple[str, str], Decimal](Decimal)
    with path.open(encoding="utf-8-sig", newline="") as file, localcontext(prec=DIGITS):
        for block in pd.read_csv(
            file, dtype=str, usecols=_SUMMED, keep_default_na=False, chunksize=ITEMS_AT_ONCE
        ):
            for (statement, heading), amounts in block.groupby(["statement", "heading"])["amount"]:
                sums[str(statement), str(heading)] += sum(map(Decimal, amounts))
    return sums


def _changed_history(pack: Pack) -> Iterator[str]:
    entries: Sequence[Document] = pack.document(LOG)["entries"]
    by_number = {entry["number"]: entry for entry in entries}
    for entry in entries:
        content = {key: value for key, value in entry.items() if key != "hash"}
        if "masked" not in entry and hashlib.sha256(canonical(content)).hexdigest() != entry["hash"]:
            yield f"Audit log entry {entry['number']} ({entry['action']}) has changed."
        elif (before := by_number.get(entry["number"] - 1)) and before["hash"] != entry["previous"]:
            yield f"Audit log entry {entry['number']} does not follow from the one before it."
    stored = [
        e["details"]["digest"] for e in entries if (e["action"], e["run"]) == ("run.stored", pack.run.id)
    ]
    if stored != [pack.run.summary.digest] or stored != [pack.run.digest]:
        yield "The run's digest is not the one in the audit log."
    for decision in pack.decisions:
        if not _logs(by_number.get(decision.number), decision):
            yield f"Decision {decision.number} is not as the audit log recorded it."
    for step in pack.period.steps:
        if not any(_records(entry, step) for entry in entries):
            yield f"The sign-off by {step.actor} is not as the audit log recorded it."
    yield from _left_out(pack, entries)


def _logs(entry: Document | None, decision: Decision) -> bool:
    logged = entry and (entry["action"], entry["actor"], entry["details"]["reason"], entry["details"]["rows"])
    return logged == (f"decision.{decision.kind}", decision.actor, decision.reason, decision.rows)


def _records(entry: Document, step: SignOff) -> bool:
    """Whether it is the sign-off's entry. One of format 1 has no head and no waiver."""
    logged = (entry["action"], entry["actor"], entry["details"].get("note"), entry["details"].get("waiver"))
    signed = (f"period.{step.step}", step.actor, step.note, step.waiver)
    return logged == signed and step.head in (None, entry["previous"])


def _left_out(pack: Pack, entries: Sequence[Document]) -> Iterator[str]:
    """The log also has entries of later revisions, and of the run that the period was signed on."""
    day = str(pack.run.day)
    revisions = [e for e in entries if e["action"] == "run.stored" and e["details"]["day"] == day]
    runs = {e["run"] for e in revisions if e["details"]["revision"] <= pack.run.revision}
    own = [e for e in entries if e["run"] in runs and e["action"].startswith("decision.")]
    undone = {e["details"].get("undoes") for e in own}
    listed = {each.number: each.standing == "undone" for each in pack.decisions}
    for number in (e["number"] for e in own if e["action"] != "decision.undo"):
        if listed.get(number) != (number in undone):
            yield f"Decision {number} is missing, or does not stand as the audit log has it."
    period = pack.period
    span = f" to {period.last_day}"
    logged = [e["action"] for e in entries if e["details"].get("period", "").endswith(span)]
    locked = logged[-1:] == ["period.approved"] or bool(period.held_by)
    if logged != [f"period.{s.step}" for s in period.steps] or locked != (period.state == "locked"):
        yield "The period's sign-offs are not those in the audit log."


def _other_readings(recorded: Summary, replayed: Summary) -> Iterator[str]:
    """A file can come to another total while each of its rows has the same outcome."""
    for source in dict.fromkeys(file.source for file in recorded.files):
        old, fresh = total_read(recorded, source), total_read(replayed, source)
        if old != fresh:
            yield f"The files of {source} come to {moneys(old)} on record and {moneys(fresh)} on replay."


def _other_statements(recorded: Summary, replayed: Summary) -> Iterator[str]:
    """The digest covers rows, and not the balances that a file states."""
    if recorded.statements is None:
        return
    old, fresh = (
        {(s.stage, s.currency): vars(s) for s in each.statements or ()} for each in (recorded, replayed)
    )
    for place in sorted(old | fresh):
        was, now = old.get(place, {}), fresh.get(place, {})
        if name := next((name for name in was | now if was.get(name) != now.get(name)), None):
            subject = f"The statement of {' in '.join(filter(None, place))}"
            yield f"{subject} has {name} {was.get(name)} on record and {now.get(name)} on replay."


def _differences(recorded: Recorded, replayed: Result) -> Iterator[str]:
    for stage in replayed.summary.stages:
        old, fresh = sum(map(len, recorded(stage.stage))), stage.a.rows + stage.b.rows
        if old != fresh:
            yield f"Stage {stage.stage} has {counted(old, 'row')} on record and {fresh:,} on replay."
        elif found := list(_other_outcomes(BlockReader(recorded(stage.stage)), replayed, stage.stage)):
            count = sum(count for count, _ in found)
            yield f"Stage {stage.stage} has another outcome on {counted(count, 'row')}. {found[0][1]}"


def _other_outcomes(recorded: BlockReader, replayed: Result, stage: str) -> Iterator[tuple[int, str]]:
    """For each block that has any: how many there are, and the first in words."""
    figures = (*NAMED, *NUMBERED, "difference", "amount", "fee", PROBABILITY)
    for side in SIDES:
        for origins, fresh in replayed.side_blocks(
            stage, side, lambda rows, lines: (rows[[FILE, LINE]], lines)
        ):
            old = recorded.take(fresh.height)
            compared = [name for name in figures if name in old.columns]
            unequal = (_comparable(old[name]).ne_missing(_comparable(fresh[name])) for name in compared)
            if len(
                places := pl.DataFrame(unequal).select(pl.any_horizontal(pl.all()).arg_true()).to_series()
            ):
                yield (
                    len(places),
                    _row_in_words(*(each.row(places[0], named=True) for each in (origins, old, fresh))),
                )


def _comparable(column: pl.Series) -> pl.Series:
    return column if column.dtype.is_numeric() else column.cast(pl.String)


def _row_in_words(origin: Document, old: Document, fresh: Document) -> str:
    name = next(name for name in ("status", *old) if old[name] != fresh[name])
    place = f"{line_in_words(origin[FILE], origin[LINE])} of {origin[FILE]}"
    return f"First, {place}: its {name} is {old[name]} on record and {fresh[name]} on replay."
