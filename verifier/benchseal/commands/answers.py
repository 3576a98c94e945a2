"""Names that have moved."""

from benchseal.commands.judged_folder import JUDGED_ANSWERS, JudgedAnswers, part_of

__all__ = ["JUDGED_ANSWERS", "JudgedAnswers", "part_of"]
