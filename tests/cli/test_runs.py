from tests.cli.test_commands import RUN, tieout  # noqa: F401


def test_a_runs_count_is_of_items_raised_and_does_not_claim_that_they_are_open(tieout):  # noqa: F811
    tieout(RUN)
    tieout("decide latest write_off --row a=a3 --reason small")
    assert tieout("queue latest --json")["count"] == 3
    assert "Items raised 4" in tieout("runs show latest")
    assert "Items raised" in tieout("runs list").splitlines()[0]


def test_latest_in_an_empty_store_says_how_to_make_a_run(tieout):  # noqa: F811
    assert "tieout demo" in tieout("runs show latest", 2)
