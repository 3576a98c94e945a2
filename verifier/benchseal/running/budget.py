"""The budget of work that goes on from where it stopped."""

from collections.abc import Iterable
from pathlib import Path

from benchseal.base.console import say
from benchseal.gateway.ledger import Ledger


def continued_ledger(
    given: float | None, stored: float | None, records: Iterable[Path], unrecorded: float = 0
) -> Ledger:
    """A ledger with what those calls and `unrecorded` ones cost. The stored cap holds unless a new one is given."""
    ledger = Ledger.after(stored if given is None else given, records)
    ledger.spent += unrecorded
    if given is None and stored is not None:
        say(f"The budget of ${stored:g} still holds, and ${ledger.spent:.4f} is spent. --budget sets a new one.")
    if ledger.cap is not None and ledger.usage.requests and ledger.usage.cost_usd is None:
        say("Some earlier calls had no price, so the budget cannot count them.")
    return ledger


def records_of_calls(run: Path) -> list[Path]:
    return [*run.glob("attempts/*/*/calls.jsonl"), *run.glob("judges/*/calls.jsonl")]
