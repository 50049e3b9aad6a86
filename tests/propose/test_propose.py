from datetime import date, timedelta

import pytest

import engine
from engine.ingest.questions import OpenQuestionError
from engine.pipeline.manifest import Manifest
from engine.pipeline.run import run
from engine.propose.drafts import draft_from
from engine.propose.files import NothingToMatchError, propose, propose_between
from engine.rules.load import rule_set_from
from tests.benchmarks.labelled import second
from tests.benchmarks.labelled.score import score
from tests.ledgers import file_of, in_words

CENTS = [1_000 + (n * n * 7_919 + n * 104_729) % 90_000 for n in range(40)]


def table(header, line, count=12):
    """`line` makes a row from its number, its amount and its day."""
    days = [date(2026, 3, 2) + timedelta(n % 26) for n in range(count)]
    return file_of("\n".join([header, *(line(n, CENTS[n] / 100, days[n]) for n in range(count))]))


def reference(n):
    return 1_000 + n * 7_321 % 9_000


def stage_of(a, b, **answers):
    return propose(a, b, answers).document["stages"][0]


def outcomes(a, b):
    return in_words(run(Manifest(rule_set_from(propose(a, b).document), {"a": (a,), "b": (b,)})), "a_vs_b")


def all_matched(count=12):
    return sorted(f"matched a{n} b{n}" for n in range(count))


LEDGER = table("id,date,amount,Beleg", lambda n, amount, day: f"a{n},{day},{amount:.2f},DOC-00{reference(n)}")


@pytest.mark.parametrize(
    "spelling", ["DOC-00{}", "doc00{}", "{}", "00{}", "WEB/DOC-00{}", "PAYMENT 77 FOR DOC-00{} THANKS"]
)
def test_a_key_is_found_by_its_values_however_the_other_file_writes_it(spelling):
    bank = table(
        "id,date,amount,Col 9", lambda n, x, day: f"b{n},{day},{x:.2f},{spelling.format(reference(n))}"
    )
    assert outcomes(LEDGER, bank) == all_matched()


def test_the_gross_file_becomes_side_a_and_the_sign_and_fee_are_found():
    def line(n, _, day):
        net = CENTS[n] - (CENTS[n] * 29 + 500) // 1000 - 30
        return f"b{n},{day},{-net / 100:.2f},{reference(n)}"

    stage = stage_of(table("id,date,amount,ref", line), LEDGER)
    assert (stage["side_a"], stage["side_b"]) == ({"source": "b"}, {"source": "a", "negate": True})
    keyed, scored = stage["tiers"]
    assert [keyed["fee"]] == scored["fees"] == [{"pct": 2.9, "fixed": 0.3}]


def test_rows_whose_references_disagree_are_only_suggested():
    bank = table("id,date,amount,ref", lambda n, x, day: f"b{n},{day},{x:.2f},{reference(n) + (n < 15)}", 40)
    ledger = table("id,date,amount,ref", lambda n, x, day: f"a{n},{day},{x:.2f},{reference(n)}", 40)
    assert outcomes(ledger, bank) == sorted(
        f"{'suggested' if n < 15 else 'matched'} a{n} b{n}" for n in range(40)
    )


def test_a_lone_difference_stays_a_mismatch():
    bank = table("id,date,amount,ref", lambda n, x, day: f"b{n},{day},{x + (n == 3) / 2:.2f},{reference(n)}")
    assert "AMOUNT_MISMATCH a3 b3" in outcomes(LEDGER, bank)


def test_a_second_rate_with_the_same_fixed_charge_needs_only_two_rows():
    def line(n, _, day):
        net = CENTS[n] - (CENTS[n] * (14 if n in (3, 8) else 29) + 500) // 1000 - 25
        return f"b{n},{day},{net / 100:.2f},{reference(n)}"

    assert outcomes(LEDGER, table("id,date,amount,ref", line)) == all_matched()


def test_a_few_references_in_the_narration_match_outright_in_a_short_file():
    def line(n, amount, day):
        return f"b{n},{day},{amount:.2f},PAID DOC-00{reference(n)}" if n < 4 else f"b{n},{day},-{n}.50,FEE"

    books = table("id,date,amount,Beleg", lambda n, x, day: f"a{n},{day},{x:.2f},DOC-00{reference(n)}", 7)
    assert set(all_matched(4)) <= set(outcomes(books, table("id,date,amount,Text", line, 7)))


def test_a_short_number_is_a_key_only_after_the_word_that_it_mostly_follows():
    def line(n, amount, day):
        return f"b{n},{day},{amount:.2f},{'ROWAN STORE #' if n == 5 else 'CHECK '}{reference(n)}"

    def entry(n, amount, day):
        return f"a{n},{day},{amount:.2f},{reference(n)},{'Quill Studio' if n == 5 else 'Tansy'}"

    books = table("id,date,amount,no,payee", entry)
    found = outcomes(books, table("id,date,amount,Text", line))
    assert set(all_matched()) - set(found) == {"matched a5 b5"}


def test_row_numbers_are_no_key_though_they_agree_until_a_row_is_missing():
    a = table("id,no,date,amount", lambda n, x, day: f"a{n},{n + 1},{day},{x:.2f}", 30)
    b = table("id,no,date,amount", lambda n, x, day: f"b{n},{n + (n < 10)},{day},{x:.2f}" * (n != 10), 30)
    assert outcomes(a, b) == sorted([*set(all_matched(30)) - {"matched a10 b10"}, "MISSING_IN_B a10"])


@pytest.mark.parametrize("prefix", ["R0", "10"])
def test_a_serial_number_is_not_an_amount_whatever_its_header(prefix):
    a, b = (
        table(
            "id,date,amount,Payout",
            lambda n, x, day, s=side: f"{s}{n},{day},{x * ord(s) % 97:.2f},{prefix}{n * 7 % 30:03}",
            30,
        )
        for side in "ab"
    )
    assert not any(line.startswith("matched") for line in outcomes(a, b))


def test_a_batch_is_matched_by_the_id_in_a_narration_and_a_reversal_cancels_out():
    sales = file_of("""
        id,date,amount,payout
        a1,2026-03-02,10.00,po_7Hq2
        a2,2026-03-02,25.50,po_7Hq2
        a3,2026-03-03,81.00,po_9Lm4
        a4,2026-03-03,4.25,po_9Lm4
        a5,2026-03-04,60.00,po_2Xc8
        a6,2026-03-04,-60.00,po_2Xc8
    """)
    bank = file_of("""
        id,date,amount,text
        b1,2026-03-04,35.50,TRANSFER PO_7HQ2
        b2,2026-03-05,85.25,TRANSFER PO_9LM4
    """)
    assert outcomes(sales, bank) == ["matched a1 a2 b1", "matched a3 a4 b2", "suggested a5 a6"]


GROSS_AND_NET = table(
    "id,date,Gross,Net,ref", lambda n, x, day: f"b{n},{day},{x * 1.5:.2f},{x:.2f},{reference(n)}"
)


def test_the_other_file_settles_which_column_is_the_amount():
    fields = propose(LEDGER, GROSS_AND_NET).document["sources"]["b"]["template"]["fields"]
    assert fields["amount"]["columns"] == ["Net"]


def test_the_amount_is_asked_where_the_other_file_cannot_settle_it():
    with pytest.raises(OpenQuestionError, match="'Gross' or 'Net'"):
        propose(GROSS_AND_NET, GROSS_AND_NET)


def test_an_answer_is_pinned_and_reaches_only_the_file_that_asks():
    a = file_of("id,date,amount,ref\na1,03/04/2026,5.00,K71\na2,04/04/2026,6.00,K93")
    b = file_of("id,date,amount,ref\nb1,04/13/2026,5.00,K71\nb2,04/14/2026,6.00,K93")
    with pytest.raises(OpenQuestionError):
        propose(a, b)
    sources = propose(a, b, {"order": "day-first"}).document["sources"]
    assert [s["template"]["fields"]["txn_date"]["format"] for s in sources.values()] == [
        "%d/%m/%Y",
        "%m/%d/%Y",
    ]


def test_an_id_that_one_payment_quotes_is_evidence_and_a_column_of_types_is_none():
    books = table(
        "id,date,amount,Payee,Kind", lambda n, x, day: f"{7_301 + 17 * n},{day},{x:.2f},Quill,Expense", 7
    )
    bank = table(
        "id,date,amount,Text", lambda n, x, day: f"b{n},{day},{x:.2f},{'QUILL' if n else 'GIRO 7301'}", 7
    )
    texts = stage_of(books, bank)["tiers"][-1]["texts"]
    assert "id" in texts["a"]
    assert "kind" not in texts["a"]
    assert "id" not in texts["b"]


def test_a_few_quoted_invoice_numbers_are_a_reference_though_two_invoices_have_one_price():
    invoices = file_of("""
        id,date,customer,amount
        INV-1001,2026-03-02,Acme Ltd,500.00
        INV-1002,2026-03-03,Birch & Co,1200.00
        INV-1003,2026-03-05,Cedar Cafe,500.00
        INV-1004,2026-03-09,Acme Ltd,750.00
        INV-1005,2026-03-12,Delta Print,320.00
        INV-1006,2026-03-16,Birch & Co,500.00
        INV-1007,2026-03-20,Elm Dental,980.00
    """)
    bank = file_of("""
        id,date,text,amount
        b1,2026-03-10,FPI J SMITH inv 1001,500.00
        b2,2026-03-14,CARD STAPLES,-45.10
        b3,2026-03-25,TRANSFER REF 1003,500.00
        b4,2026-03-27,DD RENT,-900.00
        b5,2026-03-30,BGC 1005,320.00
        b6,2026-03-31,BANK FEE,-5.00
        b7,2026-03-31,INTEREST,0.12
    """)
    assert {f"matched INV-100{n} b{n}" for n in (1, 3, 5)} <= set(outcomes(invoices, bank))


def test_a_credit_note_under_its_invoices_number_is_no_returned_payment():
    def line(side):
        return lambda n, x, day: f"{side}{n},{day},{x:.2f},DOC{reference(n)}"

    invoices, paid = table("id,date,amount,Invoice", line("a")), table("id,date,amount,Paid", line("b"))
    credited = file_of(f"{invoices.content.decode().strip()}\na12,2026-03-20,-10.00,DOC1000")
    assert set(all_matched()) <= set(outcomes(credited, paid))


def test_two_systems_serial_numbers_are_no_key_where_the_members_numbers_contradict_them():
    def member(n):
        return 20_000 + n * 7_321 % 9_000

    dues = table(
        "id,date,amount,Entry,Member", lambda n, x, day: f"a{n},{day},25.00,TX{1_001 + n},M-{member(n)}"
    )
    bank = table(
        "id,date,amount,Trace,Text", lambda n, x, day: f"b{n},{day},25.00,TX{1_012 - n},DD {member(n % 11)}"
    )
    found = [line.split() for line in outcomes(dues, bank) if line.startswith("matched")]
    assert len(found) >= 10
    assert all(a[1:] == b[1:] for _, a, b in found)


def test_three_days_takings_show_their_fee_though_it_is_rounded_on_a_small_one():
    till = file_of("""
        id,date,amount
        a1,2026-07-20,10.00
        a2,2026-07-21,183.07
        a3,2026-07-21,249.45
        a4,2026-07-23,30.00
        a5,2026-07-23,38.90
    """)
    bank = file_of("id,date,amount\nb1,2026-07-21,9.77\nb2,2026-07-22,422.79\nb3,2026-07-24,67.35")
    assert stage_of(till, bank)["tiers"][0]["fees"] == [{"pct": 2.25}]


def test_each_tier_has_a_sentence_of_evidence():
    bank = table("id,date,amount,Text", lambda n, x, day: f"b{n},{day},{-x:.2f},{reference(n)}")
    key = "'Beleg' of a (digits only, without leading zeros) equals 'Text' of b"
    assert list(propose(LEDGER, bank).evidence.values()) == [
        f"12 matches where {key} and the amounts agree with opposite signs.",
        "Weighs amounts with opposite signs, dates and the names and numbers in both files. Its weights were "
        "learned from about 12 likely matches, in which the dates are mostly the same.",
    ]


def test_a_key_builds_on_the_steps_of_a_template_that_exists():
    fields = {"amount": {}, "code": {"columns": ["Beleg"], "steps": [{"op": "remove", "chars": "-"}]}}
    bank = table("id,date,amount,Beleg", lambda n, x, day: f"b{n},{day},{x:.2f},{reference(n)}")
    drafts = (draft_from(s, {"name": s, "fields": fields}, file) for s, file in (("a", LEDGER), ("b", bank)))
    result = engine.reconcile(propose_between(*drafts).document, {"a": LEDGER, "b": bank}).result
    assert result.summary.stages[0].a.matched == 12


def test_a_file_with_no_rows_leaves_the_other_open():
    assert outcomes(LEDGER, file_of("id,date,amount\n")) == sorted(f"MISSING_IN_B a{n}" for n in range(12))


def test_files_with_nothing_in_common_are_refused():
    with pytest.raises(NothingToMatchError):
        propose(file_of("name\nAnna\nBen"), file_of("colour\nred\nblue"))


def test_a_shared_category_does_not_make_each_of_its_totals_one_match():
    def line(side):
        return lambda n, x, day: f"{side}{n},{day},{x:.2f},{('North', 'South')[n % 2]}"

    a, b = (table("Memo,date,amount,Region", line(side), 40) for side in ("xq", "y"))
    result = engine.reconcile(propose(a, b).document, {"a": a, "b": b}).result
    assert result.outcomes["a_vs_b"]["match"].drop_nulls().n_unique() == 40


def test_ids_that_only_count_rows_match_nothing_outright_at_one_price():
    a = table("id,date,amount", lambda n, _, day: f"a{n},{day},9.99" * (n != 4))
    b = table("id,date,amount", lambda n, _, day: f"b{n},2026-03-02,9.99")
    assert not any(line.startswith("matched") for line in outcomes(a, b))


def test_ids_that_two_systems_count_alike_give_way_to_a_members_number():
    def paying(n):
        return (n + (n > 3)) % 5

    books = table(
        "id,date,amount,member,entry", lambda n, _, day: f"a{n},{day},25,M-7{n % 5}0{n % 5}1,TX10{n:02}"
    )
    bank = table(
        "id,date,amount,text,entry",
        lambda n, _, day: f"b{n},{day},25,DD 7{paying(n)}0{paying(n)}1,TX10{n:02}",
    )
    assert not {f"matched a{n} b{n}" for n in range(4, 12)} & set(outcomes(books, bank))


def test_a_flats_number_is_no_key_where_it_joins_other_tenants_and_few_of_their_rents():
    (kind,) = (each for each in second.KINDS if each.__name__ == "other_building")
    assert score(second.labelled(kind, 300, seed=1714)).outright == 0


@pytest.mark.parametrize("missing", [7, 16, 18])
@pytest.mark.parametrize("prices", [1, 2])
@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("short", "ab")
def test_a_missing_row_puts_no_payer_under_the_next_ones_number(missing, prices, is_named, short):
    names = ("Okafor", "Lindqvist", "Brandt", "Moreau", "Tanaka")

    def file(side, header, prefix):
        def line(n, _, day):
            paid = n + (side == short and n >= missing)
            party = names[paid % 5] if is_named else f"7{paid % 5}0{paid % 5}1"
            day, price = date(2026, 3, 2) + timedelta(paid), 25 + 15 * (paid % 7 < prices - 1)
            return f"{side}{paid},{day},{price},{prefix}{party},TX10{n:02}"

        return table(header, line, count=20 - (side == short))

    books, bank = file("a", "id,date,amount,member,entry", ""), file("b", "id,date,amount,text,entry", "DD ")
    matched = [line for line in outcomes(books, bank) if line.startswith("matched")]
    assert matched == sorted(f"matched a{n} b{n}" for n in range(20) if n != missing)


@pytest.mark.parametrize(("cents", "is_a_key"), [({3: CENTS[4], 4: CENTS[3]}, False), ({3: 17, 4: 19}, True)])
def test_a_count_of_rows_is_told_from_a_reference_by_where_its_odd_amounts_are(cents, is_a_key):
    books = table("id,date,amount,entry", lambda n, x, day: f"a{n},{day},{x:.2f},TX10{n:02}")
    bank = table(
        "id,date,amount,entry", lambda n, _, day: f"b{n},{day},{cents.get(n, CENTS[n]) / 100:.2f},TX10{n:02}"
    )
    assert ("keys" in stage_of(books, bank)["tiers"][0]) == is_a_key
    assert ("AMOUNT_MISMATCH a3 b3" in outcomes(books, bank)) == is_a_key


@pytest.mark.parametrize(
    ("gaps", "outcome"), [((-5, -5, -5, -5), "suggested"), ((-5, 5, 5, -5), "AMOUNT_MISMATCH")]
)
def test_differences_under_one_reference_are_a_pattern_only_if_they_go_one_way(gaps, outcome):
    def line(n, amount, day):
        return f"b{n},{day},{amount + dict(enumerate(gaps, 2)).get(n, 0):.2f},DOC-00{reference(n)}"

    assert {f"{outcome} a{n} b{n}" for n in range(2, 6)} <= set(
        outcomes(LEDGER, table("id,date,amount,ref", line))
    )


def early_march(header, more=""):
    return table(header, lambda n, x, day: f"b{n},{day:%m/%d/%Y},{x:.2f},{reference(n)}{more}", count=9)


def test_the_other_files_dates_settle_the_order_of_day_and_month():
    template = propose(LEDGER, early_march("id,date,amount,ref")).document["sources"]["b"]["template"]
    assert template["fields"]["txn_date"]["format"] == "%m/%d/%Y"
    whole_year = table(
        "id,date,amount,ref", lambda n, x, _: f"a{n},2026-{n + 1:02}-03,{x:.2f},{reference(n)}"
    )
    with pytest.raises(OpenQuestionError, match="--day-first"):
        propose(whole_year, early_march("id,date,amount,ref"))


def test_a_due_date_settles_the_order_of_the_dates_beside_it():
    file = early_march("id,date,amount,ref,due date", ",03/31/2026")
    assert (
        propose(file, file).document["sources"]["a"]["template"]["fields"]["txn_date"]["format"] == "%m/%d/%Y"
    )


def test_what_was_claimed_is_not_taken_for_what_was_paid_since_it_agrees_more_often():
    paid = table(
        "id,date,ref,Claim Amount,Amount Paid",
        lambda n, x, day: f"b{n},{day},{reference(n)},{x:.2f},{x if n != 5 else 1:.2f}",
    )
    with pytest.raises(OpenQuestionError, match="'Claim Amount' or 'Amount Paid'"):
        propose(LEDGER, paid)
    proposal = propose(LEDGER, paid, {"b:amount": "Amount Paid"})
    result = run(Manifest(rule_set_from(proposal.document), {"a": (LEDGER,), "b": (paid,)}))
    assert "AMOUNT_MISMATCH a5 b5" in in_words(result, "a_vs_b")
    assert "The money compared is 'Amount Paid' of b." in proposal.evidence["beleg"]


def test_refused_payments_are_no_rows_and_other_odd_states_are_named():
    states = {3: "Recusada", 4: "Estornada"}
    cards = table(
        "id,date,amount,ref,Status",
        lambda n, x, day: f"b{n},{day},{x:.2f},{reference(n)},{states.get(n, 'Aprovada')}",
    )
    assert "MISSING_IN_B a3" in outcomes(LEDGER, cards)
    assert "Nothing leaves out 1 row of b marked 'Estornada'." in propose(LEDGER, cards).evidence["beleg"]


def test_a_count_of_shares_is_not_taken_for_the_amount():
    custody = table(
        "id,date,Transaction Type,Nominal,Settlement Amount,ref",
        lambda n, x, day: (
            f"b{n},{day},{'DVP' if n % 2 else 'RVP'},{50 * (n + 1)},{x if n % 2 else -x:.2f},{reference(n)}"
        ),
    )
    trades = table(
        "id,date,amount,ref", lambda n, x, day: f"a{n},{day},{x if n % 2 else -x:.2f},{reference(n)}"
    )
    assert outcomes(trades, custody) == all_matched()


def test_a_foreign_amount_beside_debits_and_credits_is_matched_with_no_rates():
    ours = table("id,date,amount,currency,ref", lambda n, x, day: f"a{n},{day},{x:.2f},USD,{reference(n)}")
    theirs = table(
        "id,date,ref,Currency,Amount (Foreign Currency),Debit (GBP),Credit (GBP)",
        lambda n, x, day: f"b{n},{day},{reference(n)},USD,{x:.2f},,{x * 0.78:.2f}",
    )
    assert outcomes(ours, theirs) == all_matched()


def test_shared_references_whose_amounts_all_differ_are_mismatches():
    bank = table("id,date,amount,Doc", lambda n, x, day: f"b{n},{day},{x * 100:.2f},DOC-00{reference(n)}")
    assert outcomes(LEDGER, bank) == sorted(f"AMOUNT_MISMATCH a{n} b{n}" for n in range(12))
    assert propose(LEDGER, bank).is_founded


def test_a_ledgers_debits_are_read_in_the_sense_of_the_other_file():
    book = table(
        "id,Journal,date,Debit,Credit,ref",
        lambda n, x, day: f"b{n},CB,{day},{f'{x:.2f},' if n % 3 else f',{x:.2f}'},{reference(n)}",
    )
    bank = table(
        "id,date,amount,ref", lambda n, x, day: f"a{n},{day},{x if n % 3 else -x:.2f},{reference(n)}"
    )
    with pytest.raises(OpenQuestionError, match="Debit - Credit"):
        propose(book, book)
    assert stage_of(bank, book)["side_b"] == {"source": "b"}
    assert outcomes(bank, book) == all_matched()


def test_the_other_file_shows_whether_an_unknown_column_gives_the_sign():
    book = table("id,date,amount,Kind", lambda n, x, day: f"a{n},{day},{x:.2f},{('Zug', 'Abg')[n % 2]}")

    def bank(sign):
        return table("id,date,amount", lambda n, x, day: f"b{n},{day},{x * sign(n):.2f}")

    assert outcomes(book, bank(lambda n: -1)) == all_matched()
    with pytest.raises(OpenQuestionError, match="may say which are money out"):
        propose(book, bank(lambda n: (1, -1)[n % 2]))


def test_the_next_months_statement_is_not_matched_by_its_standing_payments():
    book = table("id,date,amount", lambda n, x, day: f"a{n},{day},{x:.2f}", 26)
    bank = table("id,date,amount", lambda n, x, day: f"b{n},{day + timedelta(28)},{x:.2f}", 26)
    assert {line.split()[0] for line in outcomes(book, bank)} == {"suggested"}
    assert "another period" in propose(book, bank).evidence["all the evidence"]
