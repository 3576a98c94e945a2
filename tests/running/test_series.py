from benchseal.running.plan import plan_run
from benchseal.running.series import new_or_resumed_series
from benchseal.spec import RunSpec


def test_what_is_spent_off_the_record_counts_against_the_budget_after_a_resume(tmp_path, capsys):
    def series(**flags):
        plan = plan_run(RunSpec(dataset="sample", sandbox="none", runs_root=tmp_path, **flags))
        return new_or_resumed_series(plan, "m", {"name": "m"})

    with series(budget=5) as first:
        for before in (0, 2):
            assert (first.ledger.cap, first.ledger.spent) == (5, before)
            first.spend_off_the_record(2)
    with series(resume=True) as resumed:
        assert (resumed.path, resumed.ledger.cap, resumed.ledger.spent) == (first.path, 5, 4)
    assert "$4.0000 is spent" in capsys.readouterr().err
