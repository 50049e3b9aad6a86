"""Flows of several shapes: their stages, and one item for each fault."""

import polars as pl
import pytest

from engine.bundled import DEMO_DATA, RULE_SETS
from engine.errors import UsageError
from engine.ingest.questions import OpenQuestionError
from engine.model.input_file import InputFile
from engine.pipeline.manifest import Manifest
from engine.pipeline.run import run
from engine.propose.flow.proposal import files_left_out, propose_for
from engine.rules.load import rule_set_from
from tests.propose.flow.businesses import marketplace, practice, restaurant, strangers, web_shop

pytestmark = pytest.mark.slow


def reconciled(files, **answers):
    document = propose_for({source: [file] for source, file in files.items()}, answers).document
    return run(
        Manifest(rule_set_from(document), {source: (files[source],) for source in document["sources"]})
    )


def steps(result):
    return {(stage.a.source, stage.b.source) for stage in result.rule_set.stages}


def at_stake(result):
    items = result.open_rows.group_by("item").agg(pl.col("at_stake").sum())
    return sorted(int(100 * each) for each in items["at_stake"])


def with_lines(file, change):
    header, *lines = file.content.decode().splitlines()
    return InputFile(file.name, "\n".join([header, *change(lines)]).encode())


@pytest.mark.parametrize(
    ("business", "expected"),
    [
        (web_shop, "orders>payflow payflow>bank"),
        (marketplace, "orders>bazaar bazaar>bank cash_book>bank"),
        (restaurant, "till>north till>south north>bank south>bank till>bank"),
        (practice, "invoices>tapco tapco>bank invoices>bank"),
    ],
)
def test_the_flow_is_found_from_the_values_alone_and_each_fault_is_one_item(business, expected):
    month = business(seed=1)
    nameless = {name: f"file_{'zyxw'[place]}" for place, name in enumerate(month.files)}
    result = reconciled(
        {new: InputFile(f"{new}.csv", month.files[old].content) for old, new in nameless.items()}
    )
    assert steps(result) == {tuple(nameless[name] for name in step.split(">")) for step in expected.split()}
    assert at_stake(result) == sorted(month.faults)
    assert [stage.statement for stage in result.rule_set.stages].count(True) == ("cash_book" in month.files)


def test_neither_the_order_of_the_files_nor_of_their_rows_matters():
    files = web_shop(seed=2, count=60).files
    turned = {
        name: with_lines(files[name], reversed) if name != "bank" else files[name] for name in reversed(files)
    }
    first, second = (propose_for({name: [file] for name, file in each.items()}) for each in (files, turned))
    assert first == second


def test_a_kind_of_row_with_no_partners_is_filtered_only_where_it_has_a_reason():
    files = web_shop(seed=3, count=60).files
    unpaid = [
        f"WS-9{n}00,2026-03-1{n},Gill,1{n}.00,{kind}"
        for n, kind in enumerate(["Leeds,Card", "York,Cash"] * 3)
    ]
    header, *lines = files["orders"].content.decode().splitlines()
    orders = "\n".join([f"{header},Store,Paid by", *(f"{line},York,Card" for line in lines), *unpaid])
    result = reconciled(files | {"orders": InputFile("orders.csv", orders.encode())})
    assert at_stake(result) == [700, 1_000, 1_200, 1_400, 1_500, 12_345]
    assert (
        "3 rows of orders followed no further (39.00)" in result.rule_set.document["stages"][0]["description"]
    )


def test_sales_that_are_called_subscriptions_are_not_taken_for_the_processors_own_lines():
    files = web_shop(seed=3, count=60).files
    header, first, *lines = files["payflow"].content.decode().splitlines()
    report = "\n".join([f"{header},type", f"{first},subscription", *(f"{line},charge" for line in lines)])
    orders = with_lines(files["orders"], lambda lines: lines[1:])
    result = reconciled(
        files | {"orders": orders, "payflow": InputFile("payflow.csv", report.encode())}, sign="as-written"
    )
    assert at_stake(result) == sorted([700, 1_500, 12_345, int(first.split(",")[3].replace(".", ""))])


def test_a_file_that_follows_no_other_is_named_and_left_out():
    month = web_shop(seed=4, count=60)
    files = {name: [file] for name, file in month.files.items()} | {"other": [strangers(seed=4)]}
    proposal = propose_for(files)
    assert list(proposal.document["sources"]) == ["orders", "payflow", "bank"]
    assert ["expenses.csv" in each for each in files_left_out(proposal, files)] == [True]
    apart = {"orders": files["orders"], "bank": [restaurant(seed=5).files["bank"]], "other": files["other"]}
    with pytest.raises(UsageError, match=r"No two of these files .* orders\.csv, bank\.csv, expenses\.csv"):
        propose_for(apart)


@pytest.mark.parametrize("without", ["", "bank"])
def test_files_of_a_row_or_two_are_too_short_to_show_a_flow(without):
    paths = sorted((RULE_SETS / "examples" / "hospital_group").glob("*.csv"))
    files = {path.stem: [InputFile(path.name, path.read_bytes())] for path in paths if path.stem != without}
    with pytest.raises(UsageError, match=r"too few rows in .*portal\.csv.* to tell which file follows which"):
        propose_for(files, {"sign": "as-written"})


def test_a_flow_with_one_named_currency_is_totalled_in_it():
    paths = (next(DEMO_DATA.glob(f"{name}_*2026-03.csv")) for name in ("gateway", "acquirer", "bank"))
    result = reconciled({path.name.split("_")[0]: InputFile(path.name, path.read_bytes()) for path in paths})
    assert [list(stage.totals) for stage in result.summary.stages] == [["AUD"], ["AUD"]]


def claims(header, figures):
    """Sixty claims, paid five at a time. `figures` gives a remittance's amounts, the paid one last."""
    own, remitted, paid = ["Claim No,Date,Amount"], [f"Claim No,Date,Remittance,{header}"], [0] * 12
    for n in range(60):
        run_no, cents = n // 5, 10_000 + n * 7_919 % 50_000
        columns = figures(n, cents)
        paid[run_no] += columns[-1]
        own.append(f"CL{70_001 + n},2026-03-{1 + 2 * run_no:02},{cents / 100:.2f}")
        money = ",".join(f"{each / 100:.2f}" for each in columns)
        remitted.append(f"CL{70_001 + n},2026-03-{2 + 2 * run_no:02},RA{5_501 + run_no},{money}")
    bank = ["Date,Description,Amount"]
    bank += [f"2026-03-{3 + 2 * n:02},INSURER RA{5_501 + n},{each / 100:.2f}" for n, each in enumerate(paid)]
    files = {"claims": own, "insurer": remitted, "bank": bank}
    return {name: InputFile(f"{name}.csv", "\n".join(lines).encode()) for name, lines in files.items()}


def test_a_claim_that_was_paid_short_is_not_lost_between_two_stages():
    files = claims("Claim Amount,Amount Paid", lambda n, cents: (cents, cents - 4_321 * (n == 17)))
    with pytest.raises(OpenQuestionError, match="'Claim Amount' or 'Amount Paid'"):
        reconciled(files)
    assert at_stake(reconciled(files, **{"insurer:amount": "Amount Paid"})) == [4_321]
    assert at_stake(reconciled(files, **{"insurer:amount": "Claim Amount"})) == []


def test_a_fee_and_its_tax_on_a_few_rows_raise_no_question():
    def figures(n, cents):
        fee, tax = (200, 36) if n % 4 == 0 else (0, 0)
        return cents, fee, tax, cents - fee - tax

    result = reconciled(claims("Gross Amount,Fee,GST,Net Amount", figures))
    assert (steps(result), at_stake(result)) == ({("claims", "insurer"), ("insurer", "bank")}, [])
