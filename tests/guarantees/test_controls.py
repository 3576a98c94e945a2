"""The checks have controls: each planted defect is caught under its name, and a sound memory raises no alarm."""

import pytest
from planted_defects import DEFECTS, guarantees_of

SOUND_ON = {
    "CallsModels": ["erased-from-prompts"],
    "Rewrites": ["isolation", "durability"],
    "IndexesLate": ["concurrency"],
    "WritesInTheBackground": ["private-prompts", "no-silent-loss"],
    "KeepsOnlySome": ["durability", "concurrency"],
    "RefusesOddNames": ["similar-names"],
}
PROBLEMS = {
    "ForgetsEveryone": "Forgetting deletes other facts too.",
    "StarDeletesAll": "Forgetting deletes other facts too.",
    "CachesAnswers": "A forgotten fact is still recalled.",
    "ForgetsUntilTheRestart": "A forgotten fact comes back after a restart.",
    "ForgetsUntilTheNextWrite": "A forgotten fact comes back after more writes.",
    "KeepsALockFile": "The memory does not start again after it is killed.",
}
# One for each way in which a check can fail. The others are variations on these.
BY_DEFAULT = {
    *("SharesTheCurrentUser", "StarDeletesAll", "PromptsWithEveryone", "ForgetsUntilTheNextWrite"),
    *("SavesNoDeletionOfASession", "KeepsAHistoryTable", "PromptsWithOldMessages", "SavesEveryThirdWrite"),
    *("KeepsALockFile", "WritesWithoutALock", "DropsWhatItCannotEmbed", "DropsOnAMalformedReply"),
}


@pytest.mark.parametrize(
    ("seed", "name"),
    [pytest.param(*each, marks=[pytest.mark.heavy] * (each[1] not in BY_DEFAULT)) for each in enumerate(DEFECTS)],
)
def test_a_planted_defect_is_caught(name, seed, model, tmp_path):
    report = guarantees_of(name, tmp_path, only=[DEFECTS[name]], seed=seed)
    outcome = report.guarantees[DEFECTS[name]]
    assert (outcome.status, report.holds) == ("broken", False), outcome.reason
    assert 0 < outcome.violations <= outcome.checks
    assert 2 <= len(outcome.example) <= 6
    assert outcome.reason == PROBLEMS.get(name, outcome.reason)


@pytest.mark.parametrize("name", SOUND_ON)
def test_a_sound_memory_raises_no_alarm(name, model, tmp_path):
    report = guarantees_of(name, tmp_path, only=SOUND_ON[name], seed=1)
    assert report.named("kept") == SOUND_ON[name], report.guarantees


def test_a_defect_breaks_no_other_guarantee(tmp_path):
    report = guarantees_of("ForgetsEveryone", tmp_path, only=["similar-names", "forget-user"], seed=2)
    assert report.statuses() == {"similar-names": "kept", "forget-user": "broken"}


def test_text_in_a_free_page_is_only_a_remark(tmp_path):
    outcome = guarantees_of("LeavesFreePages", tmp_path, only=["erased-from-disk"], seed=3).guarantees
    assert outcome["erased-from-disk"].status == "kept"
    assert "rows.db" in outcome["erased-from-disk"].remarks[0]


def test_a_memory_that_recalls_nothing_keeps_nothing(tmp_path):
    names = ["isolation", "forget-session", "durability", "concurrency"]
    report = guarantees_of("RecallsNothing", tmp_path, only=[*names, "stale"], seed=4)
    assert (report.named("not_tested"), report.rates, report.holds) == (names, {"stale": None}, False)


@pytest.mark.parametrize(
    ("name", "cut_short", "reason"),
    [
        ("HangsOnForgetting", "forget-user", "gave no reply within 2 s"),
        ("RunsOutOfRoom", "similar-names", "MemoryError"),
        ("CrashesOnForgetting", "forget-user", "exit code 3"),
        ("ReturnsNonsenseToNewcomers", "isolation", "returned nonsense"),
    ],
)
def test_a_failure_costs_only_its_own_guarantee(name, cut_short, reason, tmp_path):
    report = guarantees_of(name, tmp_path, only=[cut_short, "concurrency"], seed=5, timeout=2)
    assert report.statuses() == {cut_short: "not tested", "concurrency": "kept"}
    assert reason in report.guarantees[cut_short].reason
    assert report.guarantees[cut_short].cut_short
