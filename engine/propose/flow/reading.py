"""Each source's draft. A question about one source is put to the others before it is put to a person."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from engine.ingest.questions import OpenQuestionError
from engine.ingest.suggest.template import Answers
from engine.model.input_file import InputFile
from engine.propose.accounts import with_account_chosen
from engine.propose.drafts import Draft
from engine.propose.flow.charges import with_charges_named
from engine.propose.flow.ties import tie_between
from engine.propose.sources import SourceFiles, as_answered, asks_which_way, draft_of_files, has_a_near_copy


def drafts_of(files: SourceFiles, answers: Answers) -> dict[str, Draft]:
    def read(source: str) -> Draft | OpenQuestionError:
        try:
            draft = draft_of_files(source, files[source], answers)
        except OpenQuestionError as question:
            return _with_gross_amounts(source, files[source], question, answers) or question
        return as_answered(draft, answers) if _is_what_was_paid(draft) else draft

    with ThreadPoolExecutor() as pool:
        found = dict(zip(files, pool.map(read, files), strict=True))
    drafts = {source: each for source, each in found.items() if isinstance(each, Draft)}
    for source, question in found.items():
        if isinstance(question, OpenQuestionError):
            settle = _of_the_account if question.option == "only_account" else _in_the_others_sense
            drafts[source] = settle(source, files[source], question, answers, drafts)
    return {source: with_charges_named(drafts[source]) for source in sorted(drafts)}


def _answered(source: str, files: Sequence[InputFile], option: str, answer: str, answers: Answers) -> Draft:
    return draft_of_files(source, files, {**answers, f"{source}:{option}": answer})


def _is_what_was_paid(draft: Draft) -> bool:
    """Such an amount serves every stage. Of a gross and a net column each has its own, whichever is named."""
    return has_a_near_copy(draft) and _gross_of(draft, draft.money) != "amount"


def _gross_of(draft: Draft, names: Iterable[str]) -> str:
    return max(names, key=lambda name: draft.rows[name].abs().sum())


def _with_gross_amounts(
    source: str, files: Sequence[InputFile], question: OpenQuestionError, answers: Answers
) -> Draft | None:
    """Of a gross and a net column both are read, and each stage takes the one that its other source has."""
    if question.option != "amount" or asks_which_way(question):
        return None
    first = _answered(source, files, "amount", question.answers[0], answers)
    names = {first.header(name): name for name in first.money}
    if not names.keys() >= set(question.answers) or has_a_near_copy(first):
        return None
    gross = first.header(_gross_of(first, (names[answer] for answer in question.answers)))
    return first if gross == question.answers[0] else _answered(source, files, "amount", gross, answers)


def _in_the_others_sense(
    source: str,
    files: Sequence[InputFile],
    question: OpenQuestionError,
    answers: Answers,
    others: Mapping[str, Draft],
) -> Draft:
    """Debits and credits pair alike whichever is money in, so they are read in a neighbour's sense."""
    for answer in question.answers if asks_which_way(question) else ():
        own = _answered(source, files, question.option, answer, answers)
        ties = (tie_between(own, others[name]) for name in sorted(others))
        if (tie := next(filter(None, ties), None)) and len(set(tie.relation.negated)) == 1:
            return own
    raise question


def _of_the_account(
    source: str,
    files: Sequence[InputFile],
    question: OpenQuestionError,
    answers: Answers,
    others: Mapping[str, Draft],
) -> Draft:
    """Of a whole ledger, the account that has the lines of the file that is most like a bank's."""
    if not others:
        raise question
    bank = max((others[name] for name in sorted(others)), key=lambda draft: draft.bank_likeness)
    return draft_of_files(source, files, with_account_chosen(bank, source, files[0], question, answers))
