import pytest

from engine.model.input_file import InputFile
from engine.propose.files import propose
from tests.benchmarks.labelled import kinds, later_kinds, second
from tests.benchmarks.labelled.score import labelled, pairs_of, score, scored
from tests.benchmarks.labelled.targets import misses


@pytest.mark.parametrize(
    "kind",
    [
        *kinds.KINDS,
        later_kinds.takings,
        later_kinds.two_shops,
        later_kinds.cash_book,
        later_kinds.supplier_statement,
    ],
    ids=lambda kind: kind.__name__,
)
def test_each_kind_meets_the_targets(kind):
    files = labelled(kind, rows=120, seed=1)
    found, told = score(files), files.told and scored(files, files.told)
    # Equal payments to one party are paired by luck, which one small pair of files does not even out.
    assert set(misses(found, told)) <= {"F1"}
    assert not found.true or found.f1 > told.f1 - 0.04


@pytest.mark.parametrize(
    ("make", "kind", "seed"),
    [
        (labelled, later_kinds.two_shops, 219),
        (second.labelled, second.other_firm, 210),
        (labelled, kinds.unrelated, 225),
        (labelled, kinds.unrelated, 23),
        (labelled, kinds.unrelated, 107),
        (labelled, kinds.unrelated, 1280),
    ],
    ids=[
        "one price list",
        "one supplier",
        "invoices numbered alike",
        "numbers and amounts alike",
        "customers at one price",
        "invoices numbered alike, at one price",
    ],
)
def test_short_unrelated_files_with_something_in_common_only_suggest(make, kind, seed):
    found = score(make(kind, 10, seed))
    assert found.offered > found.outright == 0
    assert all(probability <= 0.5 for probability, _ in found.forecasts)


def test_one_flat_at_one_rent_in_two_buildings_is_no_match():
    for seed in (48, 417):
        assert score(second.labelled(second.other_building, 10, seed)).offered == 0
    assert score(second.labelled(second.other_building, 10, 1130)).outright == 0


@pytest.mark.parametrize(
    ("make", "kind", "seed"),
    [(second.labelled, second.checking, 649), (labelled, kinds.bank_to_ledger, 742)],
    ids=["of one type", "of one party"],
)
def test_two_groups_that_happen_to_add_up_found_no_tier_of_batches(make, kind, seed):
    found = score(make(kind, 10, seed))
    assert found.offered == found.offered_right == found.true
    assert found.outright_share > 0.75


@pytest.mark.parametrize("seed", [709, 1149], ids=["receipt", "credit note"])
def test_a_document_with_no_reference_on_the_first_line_is_a_row(seed):
    assert score(labelled(later_kinds.supplier_statement, 10, seed)).f1 == 1


def test_one_shared_word_does_not_make_two_amounts_a_mismatch():
    found = score(second.labelled(second.checking, 10, 629))  # US Postal Service, and a service fee
    assert found.offered == found.offered_right == found.true


def test_a_batch_counts_as_a_pair_for_each_of_its_rows():
    assert len(pairs_of([("a", 0, 1), ("a", 1, 1), ("b", 0, 1), ("b", 1, 2), ("a", 2, 3), ("a", 3, 3)])) == 3


def test_the_order_of_rows_changes_nothing():
    def shuffled(file):
        header, *lines = file.content.splitlines(keepends=True)
        return InputFile(file.name, b"".join([header, *lines[1::2], *lines[::2]]))

    files = labelled(kinds.bank_to_ledger, rows=80, seed=2)
    proposal = propose(files.a, files.b, files.answers)
    assert propose(shuffled(files.a), shuffled(files.b), files.answers) == proposal


def test_large_files_are_judged_on_samples_and_matched_whole():
    found = score(labelled(kinds.orders, rows=12_000, seed=3))
    assert not misses(found)


def test_row_numbers_that_meet_card_digits_by_luck_do_not_veto_the_real_reference():
    found = score(labelled(kinds.card, 3_000, seed=101))
    assert found.outright_right > 0.99 * found.true


def test_one_price_and_a_near_date_do_not_pair_two_members_where_hundreds_of_names_agree():
    found = score(labelled(kinds.subscriptions, 300, 1043))
    assert found.offered == found.offered_right == found.true
