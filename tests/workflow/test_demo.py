from decimal import Decimal

import polars as pl

from engine.bundled import DEMO_DATA
from engine.workflow.access import local_caller
from engine.workflow.demo import load_demo
from engine.workflow.profile import Profile, load_profile, save_profile
from engine.workflow.queue import load_queue


def timings(caller, run, fault):
    key = pl.read_csv(DEMO_DATA / "answer_key.csv", infer_schema=False).filter(fault=fault, month="2026-03")
    rows = load_queue(caller, run.id).rows.join(key, on=["source", "id"], how="semi")
    return set(rows["timing"])


def test_the_demo_loads_once_and_its_second_month_tells_timing_from_loss(tmp_path):
    caller = local_caller(f"sqlite:///{tmp_path}/tieout.db")
    save_profile(caller, Profile("A real shop"))
    march, april = load_demo(caller)
    assert [run.id for run in load_demo(caller)] == [march.id, april.id]
    assert load_profile(caller).business_name == "A real shop"
    assert (timings(caller, march, "month_end"), timings(caller, april, "month_end")) == (
        {"not_yet_due"},
        set(),
    )
    assert timings(caller, march, "lost_capture") == {"not_yet_due"}
    assert timings(caller, april, "lost_capture") == {"overdue"}
    at_stake = load_queue(caller, april.id).items["at_stake"].sum()
    assert at_stake == Decimal(april.summary["totals"]["total_discrepancy"]["AUD"])
