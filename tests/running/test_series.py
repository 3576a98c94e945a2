from benchseal.gateway.usage import Usage
from benchseal.running.plan import plan_run
from benchseal.running.series import new_or_resumed_series
from benchseal.spec import RunSpec


def test_what_is_spent_off_the_record_counts_against_the_budget_after_a_resume(tmp_path):
    def series(**flags):
        plan = plan_run(RunSpec(dataset="sample", sandbox="none", runs_root=tmp_path, **flags))
        return new_or_resumed_series(plan, "m", {"name": "m"})

    with series(budget=5) as first:
        for before in (0, 2):
            with first.spending_off_the_record() as ledger:
                assert (ledger.cap, ledger.spent, ledger.usage.requests) == (5, before, 0)
                ledger.add(Usage(requests=1, cost_usd=2))
    with series(resume=True) as resumed:
        assert (resumed.path, resumed.ledger.cap, resumed.ledger.spent) == (first.path, 5, 4)
