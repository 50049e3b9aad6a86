"""A stored run with what people have done about it: all that a report is made from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from engine.accounting.roll_up import RollUps
from engine.model.decision import Decision
from engine.model.run import Period, Run
from engine.pipeline.result import Result
from engine.render.text.wording import Wording, accounts_of, as_at
from engine.rules.postings import Split, splits_from

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class RunReport:
    """A run with its decisions and sign-offs. `rows`, `items`, `seen` and `closed` are the queue's.

    A large run's has no `rows` or `set_aside`, and its `items` are added up. `of_part` makes a part's.
    """

    result: Result
    words: Wording
    business_name: str
    run: Run
    period: Period
    rows: pl.DataFrame
    gather: Callable[[], pl.DataFrame]
    seen: int
    closed: pl.DataFrame
    set_aside: pl.DataFrame
    decisions: Sequence[Decision]
    roll_ups: RollUps
    findings: pl.DataFrame
    of_part: "Callable[[RunReport, Result], RunReport] | None" = None

    def each_part(self, task: Callable[["RunReport"], T], matched: bool = False) -> list[T]:
        return self.result.each_part(lambda part: task(self._about(part)), matched)

    def in_order(self, task: Callable[["RunReport"], pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """One table, in blocks, of the lines that the task gives for each part with their `TURN`."""
        return self.result.in_order(lambda part: [task(self._about(part))], matched=True)

    def _about(self, part: Result) -> "RunReport":
        return self.of_part(self, part) if self.of_part else self

    @property
    def postings(self) -> dict[str, tuple[Split, ...]]:
        """Where posted rows go, by their `posting` in `closed`."""
        by_rule = {f"rule {rule.name}": rule.splits for rule in self.result.rule_set.postings}
        decided = {f"decision {d.number}": splits_from(dict(d.posting)) for d in self.decisions if d.posting}
        return by_rule | decided

    @property
    def posted_to(self) -> pl.DataFrame:
        """The stage, side and row of each posted row, and its accounts in words."""
        accounts = {name: accounts_of(splits) for name, splits in self.postings.items()}
        named = pl.col("posting").replace_strict(accounts, default=None, return_dtype=pl.String)
        return self.closed.drop_nulls("posting").select("stage", "side", "row", posted_to=named)

    @property
    def items(self) -> pl.DataFrame:
        return self.gather()

    @property
    def heading(self) -> str:
        account = f" ({self.run.account})" if self.run.account else ""
        subject = f"{self.words.word(self.run.rule_set)}{account}, {as_at(self.run.day)}"
        return f"{self.business_name}: {subject}" if self.business_name else subject
