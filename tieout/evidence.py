"""A run's evidence, and the checks that an auditor makes of it."""

import shutil
import weakref
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

import polars as pl

from engine.render import listings, sections
from engine.render.row_lines import MATCHED, MATCHES_OF_KIND, MatchKind
from engine.render.side_columns import identifying
from engine.render.text.sign_offs import sign_offs
from engine.workflow import close, history
from tieout.charts import bridge_chart
from tieout.reconciliation import Reconciliation
from tieout.statements import statement_lines
from tieout.totals import Totals

if TYPE_CHECKING:
    from decimal import Decimal

    import pandas as pd
    import plotly.graph_objects as go


class Audit(Totals["pd.DataFrame"]):
    """The evidence in a pack's folder, or that of a stored run. Its figures are the ones on record."""

    def __init__(self, evidence: str | PathLike[str] | Reconciliation) -> None:
        if isinstance(evidence, Reconciliation):
            self.folder = Path(mkdtemp(prefix="tieout-"))
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
            close.gather(*evidence._stored, self.folder)
        else:
            self.folder = Path(evidence).expanduser()
        self._pack = close.Pack(self.folder)
        self.replay: close.Verification = close.verify_records(self._pack)
        if not self.replay.ok:
            raise close.VerificationError(
                " ".join(["This does not tie:", *self.replay.problems, *self.replay.notes])
            )
        super().__init__(self._pack.recorded, self._pack.words)

    @property
    def title(self) -> str:
        return str(self._pack.record["heading"])

    @property
    def provenance(self) -> list[str]:
        """Who made the run and when, by which rules and version."""
        return list(sections.provenance(self._pack.run))

    def control_totals(self) -> "pd.DataFrame":
        """Each count and sum on record beside what pandas makes of the rows, and whether it `ties`."""
        return close.control_totals(self._result, self._words)

    def recheck(self) -> "pd.DataFrame":
        """Every match checked against its rule without the matcher, and how many are `failing`."""
        manifest = self._pack.manifest
        checks = close.recheck_matches(self._result, manifest.pairings, manifest.explained)
        return checks.assign(stage=checks["stage"].map(self._words.stage))

    def bridges(self) -> Iterator[tuple["go.Figure", "Decimal"]]:
        """Each bridge's chart, and what it leaves unexplained."""
        for bridge in history.run_bridges(self._result):
            yield bridge_chart(bridge, self._words), bridge.unexplained

    @property
    def statement(self) -> "pd.DataFrame":
        """The statements on record. It is empty if the run has none."""
        statements = self._pack.statements
        return self._frame(statement_lines(statements) if statements else pl.DataFrame())

    def matches(self, kind: MatchKind) -> Iterator[tuple[str, listings.Listing]]:
        """By stage, the matches of one kind, for `tieout.show`."""
        for stage in self.stages:
            yield self._listed(stage, MATCHES_OF_KIND[kind])

    def sample(self, size: int, seed: int) -> Iterator[tuple[str, listings.Listing]]:
        """By stage, matches drawn at random. The same seed draws the same ones."""
        for stage in self.stages:
            blocks = (each.filter(MATCHED)["match"] for each in self._result.outcome_blocks(stage))
            every = pl.concat(blocks).unique(maintain_order=True).to_pandas()
            drawn = every.sample(min(size, len(every)), random_state=seed)
            yield self._listed(stage, drawn.tolist())

    @property
    def decisions(self) -> "pd.DataFrame":
        return self._frame(sections.decisions_table(self._pack.decisions))

    @property
    def attachments(self) -> list[str]:
        """What became of each decision's attachment."""
        return self._pack.attachment_notes

    @property
    def sign_offs(self) -> list[str]:
        """Who signed the period, and where the audit log ended."""
        return [*sign_offs(self._pack.period), *self._pack.log_notes]

    def _listed(self, name: str, which: pl.Expr | list[int]) -> tuple[str, listings.Listing]:
        """Of a large run's matches it holds the first, and says how many lines there are."""
        stage, words = self._result.rule_set.stage(name), self._words
        shown = identifying(self._result, words, stage)

        def lines(part: "history.Result") -> list[pl.DataFrame]:
            chosen = part.place(name, pl.col("match")).is_in(which) if isinstance(which, list) else which
            return [listings.matches(part, words, stage, chosen, shown).with_turns]

        blocks = self._result.in_order(lines, matched=True)
        first = next(blocks)
        headers = listings.side_headers(words, stage, first)
        return words.stage(name), listings.Listing(first, headers, lines=first.height + sum(map(len, blocks)))
