"""Two files in, an ordinary rule set out."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from engine.errors import UsageError
from engine.ingest.questions import OpenQuestionError
from engine.ingest.suggest.signs import AS_WRITTEN
from engine.ingest.suggest.template import Answers
from engine.model.input_file import InputFile
from engine.propose.accounts import with_account_chosen
from engine.propose.currencies import RatesAtHand, relation_across, with_payments_abroad
from engine.propose.dates import order_shown_by
from engine.propose.drafts import NET, Draft
from engine.propose.invoices import aging_fields, invoicing_in, with_payments_signed
from engine.propose.names import MAX_NAME_CHARS
from engine.propose.relation.finding import Relation, relation_of
from engine.propose.roles import role_of
from engine.propose.signs import doubted_columns, go_one_way
from engine.propose.sources import SourceFiles, as_answered, asks_which_way, draft_of_files, has_a_near_copy
from engine.propose.tiers import proposed_tiers
from engine.rules.document import Document
from engine.rules.rates import NO_RATES
from engine.rules.ruleset import ORIGINAL
from engine.rules.template import template_from

STAGE = "a_vs_b"
_BUILT_IN = ("id", "amount", "currency", "txn_date", "credit", "debit", *ORIGINAL)


class NothingToMatchError(UsageError):
    code = "NOTHING_TO_MATCH"


@dataclass(frozen=True)
class Proposal:
    """A rule set for some files, with the evidence for each of its tiers."""

    document: Document
    pairs_rows: bool

    @property
    def is_founded(self) -> bool:
        """Whether a tier is on: the rows pair better than chance, or at least share their references."""
        return any(tier.get("enabled", True) for tier in self.document["stages"][0]["tiers"])

    @property
    def evidence(self) -> Mapping[str, str]:
        """A sentence for each tier of the first stage, by its name. It is the tier's description."""
        return {tier["name"]: tier["description"] for tier in self.document["stages"][0]["tiers"]}


def propose(
    a: InputFile, b: InputFile, answers: Answers | None = None, rates: RatesAtHand = lambda: NO_RATES
) -> Proposal:
    """A rule set for two files. One that can be read in two ways raises OpenQuestionError until answered."""
    return propose_pair({"a": [a], "b": [b]}, answers or {}, rates)


def propose_pair(files: SourceFiles, answers: Answers, rates: RatesAtHand) -> Proposal:
    """The same for two sources, each of any number of files."""

    def drafted(source: str) -> Draft:
        return as_answered(draft_of_files(source, files[source], answers), answers)

    with ThreadPoolExecutor(len(files)) as pool:
        pending = {source: pool.submit(drafted, source) for source in files}
    for source, theirs in zip(pending, reversed(pending.values()), strict=True):
        question = pending[source].exception()
        if not isinstance(question, OpenQuestionError) or theirs.exception():
            continue
        if question.option == "only_account":
            chosen = with_account_chosen(theirs.result(), source, files[source][0], question, answers)
            return propose_pair(files, chosen, rates)
        if order := order_shown_by(theirs.result(), source, files[source], question, answers):
            return propose_pair(files, {**answers, f"{source}:order": order}, rates)
        if question.option == "amount" or asks_which_way(question):
            return _answered_by(theirs.result(), source, files, question, answers, rates)
        if headers := doubted_columns(question):
            as_written = {**answers, f"{source}:sign": AS_WRITTEN}
            if go_one_way(draft_of_files(source, files[source], as_written), theirs.result(), headers):
                return propose_pair(files, as_written, rates)
    a, b = (each.result() for each in pending.values())
    return propose_between(a, b, rates)


def _answered_by(
    theirs: Draft,
    source: str,
    files: SourceFiles,
    question: OpenQuestionError,
    answers: Answers,
    rates: RatesAtHand,
) -> Proposal:
    """Of a gross and a net column, the amount is the one that the other file has. Else it is asked.

    Debits and credits pair alike whichever is money in, so they are read in the other file's sense.
    """
    for answer in question.answers if theirs.amounts else ():
        try:
            own = draft_of_files(source, files[source], {**answers, f"{source}:{question.option}": answer})
        except OpenQuestionError as further:
            if further.option == "sign" and answer != question.answers[-1]:
                continue  # It may be a count of shares, beside a signed amount.
            raise
        if question.option == "amount" and has_a_near_copy(own):
            break
        a, b = (own if each == source else theirs for each in files)
        proposal = propose_between(a, b, rates)
        (stage,) = proposal.document["stages"]
        side = next(side for side in (stage["side_a"], stage["side_b"]) if side["source"] == source)
        is_a_sense = " - " in answer if question.option == "amount" else asks_which_way(question)
        is_reversed = is_a_sense and stage["side_a"].get("negate") != stage["side_b"].get("negate")
        if "amount" not in side and not is_reversed and proposal.pairs_rows:
            return proposal
    raise question


def propose_between(a: Draft, b: Draft, rates: RatesAtHand | None = None) -> Proposal:
    """Without `rates`, no pairs are sought across currencies."""
    relation = (rates and relation_across(a, b, rates)) or relation_of(a, b)
    if not (relation.keys or relation.amounts):
        raise NothingToMatchError(
            "The two files share no column of references, and do not both have amounts. "
            "See how each is read with `tieout inspect`."
        )
    invoicing = invoicing_in(relation)
    relation = with_payments_signed(relation, invoicing)
    relation = with_payments_abroad(relation, invoicing, rates) if rates else relation
    tiers = proposed_tiers(relation, invoicing)
    stage = _stage(relation, tiers.documents)
    grown = {draft.source: draft for draft in (relation.a, relation.b)}
    sources = {
        own.source: _role(own, theirs) | {"template": _template(own, grown[own.source], stage)}
        for own, theirs in ((a, b), (b, a))
    }
    for source, own in sources.items():
        own["template"]["fields"] |= aging_fields(invoicing, source)
    name = "_vs_".join(each.template["name"][:MAX_NAME_CHARS] for each in (a, b))
    return Proposal(
        {"name": name, "carry_forward": True, "sources": sources, "stages": [stage]}, tiers.pair_rows
    )


def _role(own: Draft, theirs: Draft) -> Document:
    role = role_of(own.bank_likeness, theirs.bank_likeness)
    return {"role": role} if role else {}


def _stage(relation: Relation, tiers: list[Document]) -> Document:
    """Only a reference gives a row an identity: two rows of one name need not be the same payment."""
    return {
        "stage": STAGE,
        "side_a": _side(relation, relation.a, 0),
        "side_b": _side(relation, relation.b, 1),
        "identity": [list(key.fields) for key in relation.references[:1]],
        "tiers": tiers,
    }


def _side(relation: Relation, draft: Draft, index: int) -> Document:
    side: Document = {"source": draft.source}
    if relation.amounts and relation.amounts[index] != "amount":
        side["amount"] = relation.amounts[index]
    if relation.lag and relation.lag.dates[index] != "txn_date":
        side["date"] = relation.lag.dates[index]
    return side | ({"negate": True} if relation.negated[index] else {})


def _template(first: Draft, grown: Draft, stage: Document) -> Document:
    """The template less the fields of tiers not chosen. A column that no tier needs may be absent."""
    needs = [{key: value for key, value in tier.items() if key != "texts"} for tier in stage["tiers"]]
    text = json.dumps([stage | {"tiers": needs}, grown.template.get("file", {}).get("keep")])
    used = {name for name in grown.fields if json.dumps(name) in text or name in _BUILT_IN}
    typed = template_from(grown.template).fields
    used |= {part for name in used for part in typed[name].parts}
    fields = {
        name: field if name in used or "columns" not in field else field | {"optional": True}
        for name, field in grown.fields.items()
        if name in used or json.dumps(name) in json.dumps(stage) or (name in first.fields and name != NET)
    }
    return grown.template | {"fields": fields}
