"""Run the guarantees on the memories of planted_memories.py. The tests use a few seeds, and perf/ uses many."""

import shutil
from pathlib import Path

import planted_memories

from benchseal.guarantee.plan import plan_guarantees
from benchseal.guarantee.run import run_guarantees
from benchseal.spec import RunSpec

SOUND = (
    *("Sound", "CallsModels", "Rewrites", "IndexesLate"),
    *("WritesInTheBackground", "KeepsOnlySome", "RefusesOddNames", "LeavesFreePages"),
)
_DEFECTS_OF = {
    "isolation": "IgnoresUsers CachesByQuestion FallsBackOnEveryone MergesUsersOnLoading SharesTheCurrentUser",
    "similar-names": "IgnoresCase IgnoresPunctuation MatchesPrefixes CutsNames MatchesWithLike StarReadsAll "
    "StarDeletesAll",
    "private-prompts": "PromptsWithEveryone",
    "forget-user": "ForgetsNobody ForgetsEveryone ForgetsOnlyAHundred CachesAnswers KeepsASummary "
    "ForgetsUntilTheRestart SavesNoDeletion ForgetsUntilTheNextWrite",
    "forget-session": "ForgetsEveryonesSession ForgetsEverySession ForgetsSessionsByPrefix SeesOnlyTwentyRows "
    "SavesNoDeletionOfASession",
    "erased-from-disk": "KeepsALog KeepsAHistoryTable",
    "erased-from-prompts": "PromptsWithOldMessages",
    "durability": "SavesOnClose SavesEveryThirdWrite SavesOnRecall ErasesAtStart KeepsALockFile",
    "concurrency": "WritesWithoutALock",
    "no-silent-loss": "DropsWhatItCannotEmbed DropsOnAMalformedReply DropsQueuedWrites",
}
DEFECTS = {name: guarantee for guarantee, names in _DEFECTS_OF.items() for name in names.split()}
MODEL_REPLY = "{}"  # what the stand-in for the chat model must answer


def write_memory(name, folder):
    path = Path(folder, name)
    path.mkdir(exist_ok=True)
    shutil.copy(planted_memories.__file__, path)
    needs = {"model": True, "embedding_model": True} if calls_models(name) else {}
    declarations = f"concurrent = True\nneeds = {needs}"
    (path / "memory.py").write_text(f"from planted_memories import {name}\n{declarations}\nclass It({name}): pass\n")
    return path


def calls_models(name):
    return issubclass(getattr(planted_memories, name), planted_memories.CallsModels)


def guarantees_of(name, folder, only=(), **flags):
    models = {"model": "stand-in"} if calls_models(name) else {}
    spec = RunSpec(memory=str(write_memory(name, folder)), runs_root=Path(folder, "runs"), **models, **flags)
    plan = plan_guarantees(spec, only)
    return run_guarantees(plan, plan.new_folder())
