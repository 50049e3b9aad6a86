"""A run as a workbook that a controller can send on as it is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO

import polars as pl

from engine.accounting.aging import total_of
from engine.accounting.bridge import bridges
from engine.accounting.parties import aging_from, aging_totals, owed_by_party, party_stages
from engine.match.vectors.arrays import at_once
from engine.model.frames.columns import stacked
from engine.model.words import counted
from engine.render import listings, sections
from engine.render.excel.matches import matches_listing
from engine.render.excel.sheets import Sheet, write_xlsx
from engine.render.excel.statement import Itemised, statement_sheets
from engine.render.masking import NO_CARDS, cards_across_blocks, masked, masked_text
from engine.render.report import RunReport
from engine.render.side_columns import SideColumns, in_full
from engine.render.text.sign_offs import sign_offs
from engine.rules.ruleset import Stage

MAX_WARNINGS = 20
LINES_AT_ONCE = 400_000  # of a listing that is made in blocks. It then goes on in another sheet.


def write_report(
    report: RunReport, statements: Iterable[Itemised], file: IO[bytes], full_card_numbers: bool = False
) -> None:
    cards = NO_CARDS if full_card_numbers else cards_across_blocks(report.result)

    def finished(sheets: Iterable[Sheet]) -> Iterator[Sheet]:
        worded = (_worded(sheet, report) for sheet in sheets)
        return worded if full_card_numbers else (_masked(sheet, cards) for sheet in worded)

    def leading() -> Iterator[Sheet]:
        return finished(chain(statement_sheets(report, list(statements)), _summaries(report)))

    if report.of_part:  # A large run's sheets are made one at a time, as they are written.
        return write_xlsx(chain(leading(), finished(_listings(report))), file)
    rows = report.result.summary.totals.rows
    return write_xlsx(
        chain(*at_once(rows, lambda: list(leading()), lambda: list(finished(_listings(report))))), file
    )


def _summaries(report: RunReport) -> Iterator[Sheet]:
    result, words = report.result, report.words
    yield Sheet("Summary", sections.by_stage(result, words), above=[report.heading, *_headlines(report)])
    for name in result.rule_set.report.sections:
        yield from (sheet for sheet in _section(report, name) if sheet.table.height)


def _listings(report: RunReport) -> Iterator[Sheet]:
    result, words = report.result, report.words
    for stage in result.rule_set.stages:
        yield from _stage_sheets(report, stage)
    if report.decisions:
        yield Sheet("Decisions", sections.decisions_table(report.decisions))
    if any(count for stage in result.summary.stages for count in stage.duplicate_groups.values()):
        yield from _filled_sheets(report, "Duplicates", lambda part: listings.duplicates(part.result, words))
    if any(source.set_aside for source in result.summary.totals.sources.values()):
        yield from _filled_sheets(report, "Set aside", listings.set_aside)
    yield Sheet("Files", sections.files(result, words), above=["Files", *sections.provenance(report.run)])


def _headlines(report: RunReport) -> Iterator[str]:
    summary = report.result.summary
    rate = summary.totals.match_rate_pct
    yield "There were no rows to match." if rate is None else f"{rate}% of rows matched."
    standings = {"Overdue": "overdue", "Not yet due": "not_yet_due", "Suggestions": "suggested"}
    for label, standing in standings.items():
        yield f"{label}: {sections.worth(total_of(report.items, standing=standing))}."
    yield from sections.resolved(report.items)
    yield from sign_offs(report.period)
    if notice := sections.OUT_OF_DATE.get(report.run.state):
        yield notice
    warnings = sections.warnings(summary)
    yield from warnings[:MAX_WARNINGS]
    if (more := len(warnings) - MAX_WARNINGS) > 0:
        yield f"And {counted(more, 'more warning')}."


def _section(report: RunReport, name: str) -> Iterator[Sheet]:
    result, words = report.result, report.words

    def titled(title: str, table: pl.DataFrame, note: str) -> Sheet:
        return Sheet(title, table, above=[title, report.heading, note])

    match name:
        case "tier_breakdown":
            note = "Tiers run in order. Rows are of both sides."
            yield titled("By tier", sections.by_tier(result, words), note)
        case "location_summary":
            note = "Rows are of both sides. Side A is a stage's first source, and side B its second."
            yield titled(f"By {words.word('location').lower()}", sections.by_location(result, words), note)
            for level, groups in report.roll_ups.items():
                yield titled(f"By {level.lower()}", sections.by_group(result, words, groups), note)
        case "reasons":
            note = "Exceptions as the run left them. A fault that shows in several stages counts once."
            yield titled("By reason", sections.by_reason(result, words), note)
        case "bridge":
            yield from _bridge_sheets(report)
        case "aging":
            note = "Exceptions that are still open. Net is side A less side B, so credits offset debts."
            yield titled("Aging", sections.aging(report.items), note)
            if party_stages(result.rule_set):
                note = (
                    "In days overdue. Credit notes and payments that are not allocated reduce what is owed."
                )
                yield titled("Aging by party", _by_party(report), note)
        case "gates":
            yield titled("Gates", sections.gates(result, words), "Checks on the quality of the data.")
        case "findings" if report.findings.height:
            yield from _filled_sheets(report, "Findings", listings.findings)


def _by_party(report: RunReport) -> pl.DataFrame:
    owed = report.each_part(lambda part: owed_by_party(part.result, part.rows, part.run.day))
    lines = aging_from(report.result.rule_set, stacked(owed))
    lines = pl.concat([lines, aging_totals(lines)]).drop("rows")
    ledgers = listings.in_words(lines["ledger"], report.words.source)
    return lines.with_columns(ledgers) if ledgers.n_unique() > 1 else lines.drop("ledger")


def _bridge_sheets(report: RunReport) -> Iterator[Sheet]:
    found = bridges(report.result)
    chains = len({bridge.bars[0].key for bridge in found})
    for bridge in found:
        table, title = sections.bridge_table(bridge, report.words), report.words.bridge(bridge)
        totals = [number for number, bar in enumerate(bridge.bars) if bar.kind == "total"]
        name = f"Bridge {title if chains > 1 else bridge.currency}" if len(found) > 1 else "Bridge"
        resolved = sections.resolved_on(bridge, report.items)
        yield Sheet(name, table, above=[f"Bridge: {title}", report.heading, *resolved], totals=totals)


def _stage_sheets(report: RunReport, stage: Stage) -> Iterator[Sheet]:
    result, words = report.result, report.words
    label = f" {words.stage(stage.name)}" if len(result.rule_set.stages) > 1 else ""
    counts = result.summary.stages[result.rule_set.stages.index(stage)]
    sheets = partial(_listing_sheets, report, stage, in_full(result, words, stage))
    yield from sheets(stage.matched_sheet or f"Matched{label}", partial(matches_listing, status="matched"))
    if counts.a.suggested or counts.b.suggested:
        yield from sheets(f"Suggested{label}", partial(matches_listing, status="suggested"))
    yield from sheets(stage.unmatched_sheet or f"Unmatched{label}", listings.exceptions)


def _listing_sheets(
    report: RunReport,
    stage: Stage,
    shown: SideColumns,
    name: str,
    listing_of: Callable[[RunReport, Stage, SideColumns], listings.Listing],
) -> Iterator[Sheet]:
    for table in _sheetfuls(report.in_order(lambda part: listing_of(part, stage, shown).with_turns)):
        yield Sheet(name, table, listings.side_headers(report.words, stage, table))


def _filled_sheets(
    report: RunReport, name: str, lines: Callable[[RunReport], pl.DataFrame]
) -> Iterator[Sheet]:
    """Without the columns that are blank."""
    for table in (table for table in _sheetfuls(report.in_order(lines)) if table.height):
        yield Sheet(name, pl.DataFrame(column for column in table if column.count()))


def _sheetfuls(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for first in blocks:
        taken = [first]
        while sum(map(len, taken)) < LINES_AT_ONCE and (block := next(blocks, None)) is not None:
            taken.append(block)
        yield pl.concat(taken)


def _worded(sheet: Sheet, report: RunReport) -> Sheet:
    words = {name: report.words.word(name) for name in sheet.table.columns}
    return replace(sheet, headers={**words, **sheet.headers})


def _masked(sheet: Sheet, cards: pl.Series) -> Sheet:
    return replace(sheet, table=masked(sheet.table, cards), above=list(map(masked_text, sheet.above)))
