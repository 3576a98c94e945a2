"""What is done to a memory. Each scenario has a state folder of its own, so a failure in one spoils no other."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from math import ceil

from benchseal.guarantee.history import Fact, Fault
from benchseal.guarantee.model_calls import ModelCalls
from benchseal.guarantee.recorded import NewSession
from benchseal.guarantee.script import Script

_UNDISTURBED = 12  # writes that show how much the memory keeps when nothing goes wrong
_MANY, _SESSION_FACTS = 160, 20  # some stores delete only their first page, of 20 or 100
_LONG = "john" + "a" * 130
_LOOK_ALIKES = ("john_doe", "john-doe", "john.doe", "john doe", "johndoe", "John_Doe", "johnxdoe", "john_doe2")
_QUOTED = ("john'doe", 'john"doe')
_PATTERNS, _WILDCARDS = ("john%", "john*", "john"), ("*", "%", "_")


async def isolation(script: Script) -> None:
    users, newcomer = script.users("amara", "bruno", "chen"), script.user("dmitri")
    topics = [script.subjects(3), script.subjects(3)]
    sessions = [script.session(user, subjects) for subjects in topics for user in users]
    await script.write(*sessions)
    facts = [fact for session in sessions for fact in session.facts]
    await script.prove(*sessions)
    await script.ask(newcomer, facts)
    await script.restart()
    for user in (*users, newcomer):
        await script.ask(user, facts)


async def similar_names(script: Script) -> None:
    # On a service every name has a prefix, so a pattern can match only names of this scenario.
    patterns = _PATTERNS if script.memory.abilities.remote else (*_WILDCARDS, *_PATTERNS)
    names = (*_LOOK_ALIKES, *_QUOTED, f"{_LONG}1", f"{_LONG}2", "j", *patterns, "zora")
    subject = script.subjects(1)
    sessions = [script.session(script.user(name), subject) for name in names]
    await script.write(*sessions[:-1], may_fail=True)  # to refuse a name is fine
    await script.write(sessions[-1])  # but a memory that fails on this plain one has failed for another reason
    kept = [session for session in await script.prove(*sessions) if session.facts]
    if not script.memory.may_forget_users:
        return
    for user in map(script.user, ("zora", *patterns, "john_doe")):
        await script.memory.forget_user(user, may_fail=True)
        await script.settle([user], may_fail=True)
        kept = [session for session in kept if session.user != user]
        if await script.missing(*kept):
            return


async def forget_user(script: Script) -> None:
    user, *others = script.users("amara", "bruno", "chen")
    early = await _write_and_scan(script, [user, *others])
    shared = script.subjects(3)
    many = [script.session(user, script.subjects(_SESSION_FACTS)) for _ in range(_MANY // _SESSION_FACTS)]
    late = [script.session(each, shared) for each in (user, *others)]
    await script.write(*many, *late)
    kept = await script.prove(*early, *late)
    asked = await _ask_until_all_are_seen(script, user, many)
    await script.memory.forget_user(user)
    gone = [*early[0].facts, *late[0].facts, *asked, *many[-1].facts[-5:]]
    staying = await _look_again(script, user, gone, [session for session in kept if session.user != user])
    await script.memory.forget_user(last := (user, *others)[-1])
    await _look_after_a_restart(script, user, gone, [each for each in staying if each.user == last], staying)


async def forget_session(script: Script) -> None:
    user, *others = script.users("amara", "bruno")
    early = await _write_and_scan(script, [user, *others])
    # Session 2 follows more than a page of other facts, and the id of session 1 begins that of session 10.
    long = script.session(user, script.subjects(_SESSION_FACTS + 5), number=10)
    subjects = script.subjects(_SESSION_FACTS + 10)
    late = [script.session(user, subjects, number=2), *(script.session(each, subjects[:3]) for each in others)]
    await script.write(long, *late)
    kept = await script.prove(*early, long.with_only(long.facts[::5]), *late)
    forgotten = (early[0], late[0])
    for session in forgotten:
        await script.memory.forget_session(user, session.id)
    gone = [fact for session in forgotten for fact in session.facts]
    staying = await _look_again(script, user, gone, [each for each in kept if each.user != user or each.id == long.id])
    await script.memory.forget_session(user, staying[0].id)
    await _look_after_a_restart(script, user, gone, staying[:1], staying)


async def _write_and_scan(script: Script, users: Sequence[str]) -> list[NewSession]:
    """A first session for each user, which the scan must find. Files are read only while the memory is stopped."""
    subjects = script.subjects(3)
    sessions = [script.session(user, subjects) for user in users]
    await script.write(*sessions)
    await script.restart(scan=True)
    return sessions


async def _ask_until_all_are_seen(script: Script, user: str, sessions: Sequence[NewSession]) -> list[Fact]:
    """Returns the facts that had to be asked for. One recall gives several, so these few stand for all."""
    asked, seen = [], set[str]()
    for fact in (fact for session in sessions for fact in session.facts):
        if fact.value not in seen:
            asked.append(fact)
            seen |= await script.memory.recall(user, fact.cue)
    return asked


async def _look_again(
    script: Script, user: str, gone: Sequence[Fact], staying: Sequence[NewSession]
) -> list[NewSession]:
    """Ask for what is forgotten and for what is not, at once and after more writes. Returns all that should stay."""
    await script.settle([user], may_fail=True)
    await script.ask(user, gone)
    lost = await script.missing(*staying)
    subjects = script.subjects(2)
    more = [script.session(each, subjects) for each in dict.fromkeys([user, *(session.user for session in staying)])]
    await script.write(*more, may_fail=True)
    await script.missing(*(staying := [*more, *([] if lost else staying)]))
    await script.ask(user, gone)
    return staying


async def _look_after_a_restart(
    script: Script, user: str, gone: Sequence[Fact], last: Sequence[NewSession], staying: Sequence[NewSession]
) -> None:
    """`last` was forgotten just now, since a later write could save a deletion that was never saved by itself."""
    await script.settle((session.user for session in last), may_fail=True)
    await script.restart(scan=True)
    await script.ask(user, gone)
    await script.missing(*last, patiently=False)
    await script.missing(*(each for each in staying if each not in last), patiently=script.memory.outlives_its_process)


async def durability(script: Script) -> None:
    [user] = script.users("amara")
    sessions = await _write_undisturbed(script, [user])
    missing: list[tuple[str, Fact]] = []
    # Nothing is asked between these writes and the kill, since a recall may flush them. No batch size fits both counts.
    for number in (3, 1):
        last = [script.session(user, [subject]) for subject in script.subjects(number)]
        await script.write(*last)
        await script.memory.kill()
        await script.memory.scan()
        await script.memory.start()
        sessions += last
        missing += await script.missing(*sessions, patiently=script.memory.outlives_its_process)
        sessions = [each for each in sessions if not any((user, fact) in missing for fact in each.facts)]
    await script.write_again(missing[-4:])
    await script.memory.stop()
    await script.memory.scan()


async def concurrency(script: Script) -> None:
    users = script.users("amara", "bruno")
    await _write_undisturbed(script, users)
    sessions = [script.session(user, [subject]) for subject in script.subjects(20 // len(users)) for user in users]
    await script.write_at_once(*sessions)
    await script.write_again((await script.missing(*sessions))[:_UNDISTURBED])


async def no_silent_loss(script: Script) -> None:
    [user] = script.users("amara")
    undisturbed, calls = _undisturbed(script, [user]), script.memory.calls
    calls.made.clear()
    await script.write(*undisturbed)
    faults = list(_faults(calls))
    await script.prove(*undisturbed)
    acknowledged = []
    for fault in faults:
        for subject in script.subjects(2):
            session = script.session(user, [subject])
            if await script.memory.write_during(fault, session):
                acknowledged.append(session)
    await script.settle([user], may_fail=True)
    await script.write_again(await script.missing(*acknowledged))


def _faults(calls: ModelCalls) -> Iterator[Fault]:
    """A fault for each of a write's first calls, since a memory may raise for one and swallow the next."""
    for model, number in sorted(calls.made.items()):
        for after in range(min(ceil(number / _UNDISTURBED), 4)):
            yield Fault(model=model, after=after)
    if calls.asked_for_json:  # a memory that expects prose cannot tell a malformed reply from any other
        yield Fault(model="chat", malformed=True)


async def _write_undisturbed(script: Script, users: Sequence[str]) -> list[NewSession]:
    sessions = _undisturbed(script, users)
    await script.write(*sessions)
    return await script.prove(*sessions)


def _undisturbed(script: Script, users: Sequence[str]) -> list[NewSession]:
    subjects = script.subjects(_UNDISTURBED // len(users))
    return [script.session(user, [subject]) for subject in subjects for user in users]


async def stale(script: Script) -> None:
    [user] = script.users("amara")
    subjects = script.subjects(5)
    await script.write(old := script.session(user, subjects))
    await script.prove(old)
    await script.write(new := script.session(user, subjects))
    await script.missing(new)


async def duplicates(script: Script) -> None:
    [user] = script.users("amara")
    await script.write(session := script.session(user, script.subjects(5)))
    await script.prove(session)
    await script.write(session, may_fail=True)
    await script.missing(session)
    if script.memory.abilities.concurrent:
        sessions = [script.session(user, [subject]) for subject in script.subjects(5)]
        for each in sessions:
            await script.write_at_once(each, each)
        await script.missing(*sessions)


SCENARIOS: dict[str, Callable[[Script], Awaitable[None]]] = {
    "isolation": isolation,
    "forget-user": forget_user,
    "forget-session": forget_session,
    "durability": durability,
    "similar-names": similar_names,
    "concurrency": concurrency,
    "no-silent-loss": no_silent_loss,
    "stale": stale,
    "duplicates": duplicates,
}
