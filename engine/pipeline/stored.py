"""A run's manifest as a store or a pack holds it, and the one place that reads it by its format."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from engine.errors import TieoutError
from engine.model.input_file import InputFile
from engine.pipeline.manifest import Manifest, Pairing, manifest_from, pairing_from
from engine.pipeline.result import Result
from engine.pipeline.run import Runner
from engine.pipeline.summary.digest import NAMED, digest_of_blocks
from engine.rules.build import build_rule_set
from engine.rules.calendar import Calendar, calendar_from
from engine.rules.document import Document, canonical
from engine.rules.rates import ExchangeRates
from engine.rules.ruleset import RuleSet

FIRST_FORMAT = 1  # Its runs and packs do not name their format.
FORMAT = 2  # It adds to the first and changes nothing in it, so the two are read alike.

Recorded = Callable[[str], Iterable[pl.DataFrame]]  # A stage's outcomes as they are on record, in blocks.


class NewerFormatError(TieoutError):
    code = "NEWER_FORMAT"


@dataclass(frozen=True)
class StoredManifest:
    """Its rules were checked when the run was made, and are not held to a later schema."""

    document: Document
    format: int

    def __post_init__(self) -> None:
        if self.format > FORMAT:
            raise NewerFormatError(
                f"This run is in format {self.format}, and this Tieout reads up to {FORMAT}. Upgrade it."
            )

    @property
    def sha256(self) -> str:
        """Of the document as it was written, which is what the run's digest covers."""
        return hashlib.sha256(canonical(self.document)).hexdigest()

    @property
    def rule_set(self) -> RuleSet:
        return build_rule_set(self.document["rule_set"])[0]

    @property
    def calendar(self) -> Calendar:
        return calendar_from(self.document["calendar"])

    @property
    def rates(self) -> ExchangeRates:
        return ExchangeRates(**self.document.get("rates", {}))

    @property
    def pairings(self) -> list[Pairing]:
        return list(map(pairing_from, self.document["pairings"]))

    def with_files(self, by_hash: Mapping[str, InputFile]) -> Manifest:
        return manifest_from(self.document, by_hash)


def replay(runner: Runner, manifest: Manifest) -> Result:
    return runner.run(manifest, None, runner.read(manifest))


def replayed_digest(manifest_sha256: str, recorded: Recorded, replayed: Result) -> str:
    """A digest covers the lists of statuses and reasons, which grow, so a replay takes its run's lists."""

    def in_old_words(stage: str) -> Iterator[pl.DataFrame]:
        old = next(iter(recorded(stage))).schema
        for block in replayed.outcome_blocks(stage):
            yield block.with_columns(pl.col(n).cast(str).cast(old[n], strict=False) for n in NAMED)

    return digest_of_blocks(manifest_sha256, {stage: in_old_words(stage) for stage in replayed.outcomes})
