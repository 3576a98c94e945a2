"""The names that a benchmark in another package may import. docs/benchmarks.md has an example."""

from benchseal.benchmarks.benchmark import Benchmark, Mark, Marking
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.model import Conversation, Session, Turn

__all__ = ["AnswerKey", "Benchmark", "Conversation", "Gold", "Mark", "Marking", "Session", "Turn"]
