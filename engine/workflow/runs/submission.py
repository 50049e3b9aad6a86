"""A request for a run, once its files have been read and its account and date are known."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from engine.accounting.direction import roles_of
from engine.model.close import month_of
from engine.model.frames.reading import FileProof, Reading, field_names
from engine.model.money import decimal_text
from engine.pipeline.manifest import Manifest, opening_of
from engine.pipeline.rates import wanted_for
from engine.pipeline.run import Runner
from engine.rules.ruleset import RuleSet, Stage
from engine.store.tables import RunRecord
from engine.store.transaction import Transaction
from engine.version import __version__
from engine.workflow.access import Caller, Role, checked_name, reading
from engine.workflow.accounts.declarations import known_accounts
from engine.workflow.accounts.trial_balances import books_of, is_month_end, trial_balance_of
from engine.workflow.history.listed import ListedRun
from engine.workflow.history.parts import manifest_as_stored, stored_files
from engine.workflow.history.series import Series, account_named, load_series, run_record, summaries_of
from engine.workflow.history.spans import DateRange, day_covered, spans_read
from engine.workflow.runs.rates import with_rates
from engine.workflow.runs.request import RunRequest
from engine.workflow.setup.documents import maps_used_by, stored_chart

Proofs = Mapping[str, Sequence[FileProof]]


@dataclass(frozen=True)
class Submission:
    """`manifest` has nothing yet from the series. `day` is the manifest's, or was taken from the files."""

    request: RunRequest
    manifest: Manifest
    readings: Mapping[str, Reading]
    spans: Mapping[str, DateRange]
    account: str
    day: date
    revises: RunRecord | None
    runner: Runner

    @property
    def rule_set(self) -> RuleSet:
        return self.manifest.rule_set

    @property
    def fingerprint(self) -> str:
        """The same for a repeated submit."""
        return hashlib.sha256(f"{self.manifest.sha256} {__version__}".encode()).hexdigest()

    @property
    def file_list(self) -> list[dict[str, str]]:
        return [
            {"source": source, "name": file.name, "sha256": file.sha256}
            for source, files in self.manifest.files.items()
            for file in files
        ]

    @property
    def sources_with_rows(self) -> list[str]:
        return [source for source, read in self.readings.items() if any(each.rows for each in read.proofs)]

    @property
    def undated(self) -> dict[str, list[str]]:
        """The fields of each source that has rows and no dates."""
        sources = (source for source in self.sources_with_rows if source not in self.spans)
        return {source: sorted(field_names(self.readings[source].rows)) for source in sources}

    def series(self, tx: Transaction) -> Series:
        return load_series(tx, self.rule_set.name, self.account)


def submit(
    caller: Caller,
    request: RunRequest,
    manifest: Manifest,
    runner: Runner,
    read: Callable[[Manifest], Mapping[str, Reading]],
    revises: RunRecord | None = None,
) -> Submission:
    """Admits the caller, reads the files with the store's value maps, and finds the account and the date."""
    name = request.rule_set.name
    checked_name(name, "rule set")
    with reading(caller, Role.VIEWER if request.dry_run else Role.ANALYST) as tx:
        stored_chart(tx).refuse_unknown(request.rule_set.document)
        account = account_named(tx, name, request.account)
        manifest = replace(manifest, value_maps=maps_used_by(tx, request.rule_set))
    readings = read(manifest)
    spans, day = spans_read(readings), revises.day if revises else request.day
    with reading(caller) as tx:
        series = load_series(tx, name, account)
        day = day or day_covered(series, spans, date.today())
        if replaced := series.runs.get(day):
            is_first = not (request.rule_set.carry_forward and series.previous(day))
            manifest = _with_given_before(tx, manifest, run_record(tx, replaced.id), is_first)
        if request.rule_set.converts:
            manifest = with_rates(tx, series, day, manifest, wanted_for(manifest, readings, runner))
        submission = Submission(request, manifest, readings, spans, account, day, revises, runner)
        return replace(submission, manifest=_with_trial_balance(tx, series, submission))


def _with_given_before(tx: Transaction, manifest: Manifest, replaced: RunRecord, is_first: bool) -> Manifest:
    """A revision keeps the opening items, and the typed balance of a source whose files are the same."""
    then, now = manifest_as_stored(tx, replaced).document, manifest.document
    balances = {
        source: amounts
        for source, amounts in then.get("balances", {}).items()
        if source in manifest.rule_set.balanced_sources
        and source not in then.get("trial_balance", ())
        and then["files"][source] == now["files"].get(source)
    }
    names = (opening_of(source) for source in manifest.rule_set.used_sources if is_first)
    opening = {
        name: stored_files(tx, replaced, name)
        for name in names
        if name in then["files"].keys() - now["files"]
    }
    return replace(manifest, files={**manifest.files, **opening}, balances={**balances, **manifest.balances})


def _with_trial_balance(tx: Transaction, series: Series, submission: Submission) -> Manifest:
    """Books that have no typed balance take the trial balance's. A locked run keeps the one that it took."""
    manifest, run = submission.manifest, series.runs.get(submission.day)
    if run and series.lock_on(run.day):
        then = manifest_as_stored(tx, run_record(tx, run.id)).document
        offered = {source: then["balances"][source] for source in then.get("trial_balance", ())}
    else:
        proofs = {source: read.proofs for source, read in submission.readings.items()}
        offered = dict(
            in_trial_balance(tx, series, submission.rule_set, submission.account, submission.day, proofs)
        )
    taken = {source: each for source, each in offered.items() if not manifest.balances.get(source)}
    return replace(manifest, balances={**manifest.balances, **taken}, trial_balance=tuple(taken))


def in_trial_balance(
    tx: Transaction, series: Series, rule_set: RuleSet, account: str, day: date, proofs: Proofs
) -> Iterator[tuple[str, dict[str, str]]]:
    """The balances that the month's trial balance has for a run of these files, by source."""
    trial_balance = trial_balance_of(tx, month_of(day))
    if trial_balance is None or not is_month_end(day, rule_set.calendar, series.runs):
        return
    formats = [(name, proof.format) for name, own in proofs.items() for proof in own]
    previous = series.previous(day) if rule_set.carry_forward else None
    for books in books_of(rule_set, roles_of(rule_set, formats), account, known_accounts(tx)):
        if found := books.in_stage(trial_balance, _currencies(tx, previous, proofs, books.stage)):
            yield books.source, {code: decimal_text(each) for code, each in books.in_source(found).items()}


def _currencies(tx: Transaction, previous: ListedRun | None, by_source: Proofs, stage: Stage) -> set[str]:
    """Those that the stage's statements will be in: its files', and those that it brings forward."""
    proofs = [proof for side in (stage.a, stage.b) for proof in by_source.get(side.source, ())]
    before = summaries_of(tx, [previous])[0].statements if previous else None
    return {
        *(code for proof in proofs for code in proof.totals),
        *(each.currency for proof in proofs for each in proof.balances),
        *(each.currency for each in before or () if each.stage == stage.name),
    }
