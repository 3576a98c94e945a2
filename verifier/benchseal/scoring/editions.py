"""Editions of the rules that turn a run's files into its report, so that a report is checked by those that wrote it.

A new key needs no edition, as only the keys that a report states are checked. To correct a figure, add a member here
and its words below, and keep the old way behind `edition < Edition.NEW_MEMBER`.
"""

from enum import IntEnum


class Edition(IntEnum):
    FIRST = 1
    FAILURES_RECALL_NOTHING = 2


CURRENT = max(Edition)

_CORRECTIONS = {
    Edition.FAILURES_RECALL_NOTHING: "a failed question now has recall 0, where it used to be left out",
}


def corrections_since(edition: int) -> str:
    return "; ".join(words for later, words in _CORRECTIONS.items() if later > edition)
