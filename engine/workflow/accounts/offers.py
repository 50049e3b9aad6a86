"""Offering a posting rule for rows that people keep posting alike."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from engine.errors import NotFoundError
from engine.model.frames.columns import optional, stacked
from engine.model.frames.outcome import SIDES
from engine.pipeline.tables.picking import rows_at
from engine.rules.document import Document
from engine.rules.postings import accounts_in_words
from engine.workflow.access import Caller, Role, reading, require
from engine.workflow.history.listed import AnyRun
from engine.workflow.history.parts import stored_result
from engine.workflow.history.series import run_record, series_of
from engine.workflow.queue.load import load_queue
from engine.workflow.queue.postings import share_written_off
from engine.workflow.setup.documents import Saved, latest_version, save_document

RUNS_CONSULTED, MOST_WORDS, FEWEST_LETTERS = 12, 12, 4
NO_OFFER = (
    "No rule is on offer. One needs two rows posted alike whose descriptions share some words, "
    "and no row with those words that matched or was dealt with in another way."
)

_WORD = re.compile(r"(?<!\w)[^\W\d_]+(?!\w)")
_TEXT = pl.col("description").str.to_lowercase()


@dataclass(frozen=True)
class RuleOffer:
    """`rule` goes under a rule set's `postings`. It would have taken `posted` rows that people posted."""

    rule: Document
    posted: int
    sentence: str
    rule_set: Document  # with the rule
    based_on: int | None  # the stored version that it adds to


def rule_offer(caller: Caller, run_id: str) -> RuleOffer | None:
    """A rule for the date's latest posting, if others were posted alike and no row speaks against it."""
    with reading(caller) as tx:
        run = run_record(tx, run_id)
        series, saved = series_of(tx, run), latest_version(tx, "rule_set", run.rule_set)
        if not (posts := series.on(run.day, ["post"])) or series.state(run) in ("replaced", "withdrawn"):
            return None
        last, runs = posts[-1], [*series.before(run.day), series.latest(run)][-RUNS_CONSULTED:]
        alike = [each.number for each in series.decisions if each.posting == last.posting]
    rule_set, posting = stored_result(caller, run).rule_set, dict(last.posting or {})
    own = _decided(caller, run).filter(decision=last.number, state="posted").drop_nulls("description")
    if own.is_empty() or (len(alike) == own.height == 1) or share_written_off(caller, rule_set, posting):
        return None  # A rule would write off any amount, whatever the limit.
    source, body = own["source"][0], saved.body if saved else rule_set.document
    rows = stacked(_dealt_with(caller, each, source, alike) for each in runs)
    if source not in body["sources"] or not (found := _words_in_common(own["description"][0], rows)):
        return None
    return _offer(body, saved.version if saved else None, source, posting, *found)


def accept_rule_offer(caller: Caller, run_id: str) -> Saved:
    """Saves it as the rule set's next version. Rules that were run from a file are stored with it."""
    require(caller, Role.ANALYST)
    if (offer := rule_offer(caller, run_id)) is None:
        raise NotFoundError(NO_OFFER)
    note = f"Added the posting rule {offer.rule['name']}"
    return save_document(caller, "rule_set", offer.rule_set, note, offer.based_on)


def _decided(caller: Caller, run: AnyRun) -> pl.DataFrame:
    return load_queue(caller, run.id).lines.rows_about(pl.lit(False))


def _dealt_with(caller: Caller, run: AnyRun, source: str, alike: Sequence[int]) -> pl.DataFrame:
    """The source's rows that matched or that a person decided, each saying whether it was `posted_so`."""
    result, queued = stored_result(caller, run), _decided(caller, run).filter(source=source)
    paired = [
        outcomes.filter(pl.col("match").is_not_null(), side=side).select("row")
        for stage in result.rule_set.stages
        for side in SIDES
        if stage.side(side).source == source
        for outcomes in result.outcome_blocks(stage.name)
    ]
    decided = queued.filter(pl.col("decision").is_not_null() | pl.col("reopened"))
    posted_so = pl.col("decision").is_in(alike).fill_null(False) & (pl.col("state") == "posted")
    rows = stacked([decided.select("row", posted_so=posted_so), *paired]).unique("row", keep="first")
    own = rows_at(result, source, rows["row"], _narrated) if rows.height else _narrated(pl.DataFrame())
    return own.with_columns(rows["posted_so"].fill_null(False))


def _narrated(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(
        optional(rows, "description").cast(pl.String), optional(rows, "amount", pl.Decimal(38, 0))
    )


def _words_in_common(description: str, rows: pl.DataFrame) -> tuple[str, str | None, int] | None:
    """The longest words that the most postings have and no other row, with their sign and their count."""
    best = None
    for words in sorted(set(_phrases(description.lower())), key=lambda words: (-len(words), words)):
        taken = rows.filter(_TEXT.str.contains(words, literal=True))
        if taken["posted_so"].all() and taken.height > (best[2] if best else 1):
            amounts = taken["amount"].fill_null(0)
            sign = "lt" if (amounts < 0).all() else "gt" if (amounts > 0).all() else None
            best = words, sign, taken.height
    return best


def _phrases(description: str) -> Iterator[str]:
    """Runs of whole words. Figures are left out, since they are dates and numbers that never come again."""
    words = list(_WORD.finditer(description))[:MOST_WORDS]
    for place, first in enumerate(words):
        for last in words[place:]:
            phrase = description[first.start() : last.end()]
            if sum(map(str.isalpha, phrase)) >= FEWEST_LETTERS and not any(map(str.isdigit, phrase)):
                yield phrase


def _offer(
    body: Document,
    version: int | None,
    source: str,
    posting: Document,
    words: str,
    sign: str | None,
    posted: int,
) -> RuleOffer | None:
    where: list[Document] = [{"field": "description", "op": "contains", "value": words}]
    where += [{"field": "amount", "op": sign, "value": 0}] if sign else []
    rules = body.get("postings", [])
    if any((each["source"], each["where"]) == (source, where) for each in rules):
        return None
    stem, names = " ".join(_WORD.findall(words))[:50].strip(), {each["name"] for each in rules}
    name = next(
        each for n in range(len(names) + 1) if (each := f"{stem} {n + 1}" if n else stem) not in names
    )
    rule = {"name": name, "source": source, "where": where} | posting
    amounts = {"lt": " and a negative amount", "gt": " and a positive amount", None: ""}[sign]
    sentence = (
        f"{posted:,} rows of {source} with “{words}” in their description{amounts} have been posted to "
        f"{accounts_in_words(posting)}. A rule could post such rows from now on."
    )
    return RuleOffer(rule, posted, sentence, body | {"postings": [*rules, rule]}, version)
