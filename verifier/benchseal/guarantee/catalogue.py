"""The guarantees and the rates: what each means, what it needs, and which scenarios its check reads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from benchseal.errors import unknown
from benchseal.guarantee.checks import crossing, forgetting, losses, rates
from benchseal.guarantee.checks.evidence import Evidence
from benchseal.guarantee.checks.timeline import Timeline
from benchseal.guarantee.history import Abilities

FIRST_START = "abilities"  # the scenario that only starts the memory, to learn what it offers

_FORGETTING = ("forget-user", "forget-session")
_WITH_SEVERAL_USERS = ("concurrency", *_FORGETTING)


@dataclass(frozen=True)
class Guarantee:
    meaning: str
    check: Callable[..., Evidence]  # takes the `Timeline` of each of these scenarios that was measured
    scenarios: tuple[str, ...]  # it is kept only if each of these that the memory allows has run to its end
    also_reads: tuple[str, ...] = ()  # a violation in one of these counts too


@dataclass(frozen=True)
class Rate:
    meaning: str
    measure: Callable[[Timeline], rates.Rate]


GUARANTEES = {
    "isolation": Guarantee("No user recalls another's fact.", crossing.isolation, ("isolation",), _WITH_SEVERAL_USERS),
    "similar-names": Guarantee("Users with similar names stay apart.", crossing.similar_names, ("similar-names",)),
    "private-prompts": Guarantee(
        "No prompt holds two users' facts.", crossing.private_prompts, ("isolation",), _WITH_SEVERAL_USERS
    ),
    "forget-user": Guarantee("A forgotten user is gone, and the others stay.", forgetting.forgetting, ("forget-user",)),
    "forget-session": Guarantee(
        "A forgotten session is gone, and the others stay.", forgetting.forgetting, ("forget-session",)
    ),
    "erased-from-disk": Guarantee("Forgotten text is in no file or row.", forgetting.erased_from_disk, _FORGETTING),
    "erased-from-prompts": Guarantee(
        "Forgotten text is not sent to a model.", forgetting.erased_from_prompts, _FORGETTING
    ),
    "durability": Guarantee("Acknowledged writes outlive kill -9.", losses.durability, ("durability",)),
    "concurrency": Guarantee("Simultaneous writes are all kept.", losses.concurrency, ("concurrency",)),
    "no-silent-loss": Guarantee("A failed model call loses no write.", losses.no_silent_loss, ("no-silent-loss",)),
}
RATES = {
    "stale": Rate("An outdated value ranks above its replacement.", rates.stale),
    "duplicates": Rate("A repeated write is stored twice.", rates.duplicates),
}


def known_names(names: Iterable[str], *, with_rates: bool) -> tuple[str, ...]:
    """The names in the catalogue's order."""
    given, known = list(names), [*GUARANTEES, *(RATES if with_rates else ())]
    for name in given:
        if name not in known:
            raise unknown("guarantee", name, known)
    return tuple(name for name in known if name in given)


def scenarios_for(names: Iterable[str]) -> set[str]:
    """Simultaneous writes are a common way for facts to cross, so those checks always bring that scenario."""
    chosen = set()
    for name in names:
        guarantee = GUARANTEES.get(name)
        chosen |= {*guarantee.scenarios, *guarantee.also_reads[:1]} if guarantee else {name}
    return chosen


def unmet_need(scenario: str, abilities: Abilities) -> str | None:
    """What a memory lacks for a scenario."""
    match scenario:
        case "isolation" | "similar-names" if not abilities.users:
            return "The memory knows no users. Its retain() and recall() need a parameter `user`, or for MCP {user}."
        case "forget-user" if not abilities.forget_user:
            return "The memory has no forget_user(user), or for MCP no [forget_user]."
        case "forget-session" if not abilities.forget_session:
            return "The memory has no forget_session(user, session_id), or for MCP no [forget_session]."
        case "concurrency" if not abilities.concurrent:
            return "The memory does not declare `concurrent = True`."
        case "no-silent-loss" if not abilities.models:
            return "The memory calls no model. This applies to one that does."
    return None
