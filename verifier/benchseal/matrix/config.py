"""The keys of a matrix file. docs/experiments.md describes them."""

from typing import Annotated, Literal, TypeVar

from pydantic import BeforeValidator, Field, JsonValue

from benchseal import limits
from benchseal.model import DEFAULT_DATASET, Delivery, Stored, Value

T = TypeVar("T")

Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=1)]
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Evaluator(Value):
    judge_model_id: OneOrMore[Text] = Field(min_length=1)
    judge_prompt: Text
    judge_controls: bool = False


class Part(Value):
    """A third of an experiment. It may be a file of its own, which is why it takes a format."""

    format: Literal[1] = Field(1, exclude=True)


class Benchmark(Part):
    type: Text = DEFAULT_DATASET
    tasks: OneOrMore[Text] = ()
    questions: OneOrMore[Text] = ()
    limit: Count | None = None
    trials: Count = Field(1, le=limits.TRIALS)
    presentation: str | None = None
    agent_conversation: Delivery = "independent"
    answer_prompt: Text | None = None
    answer_prompt_file: Text | None = None
    evaluator: Evaluator | None = None


class Agent(Part):
    model_id: Text | None = None
    embedding_model_id: Text | None = None
    instructions: str | None = None
    memory_strategy: Literal["deterministic", "tool_use"] | None = None
    harness: Text | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)


class MemorySystem(Part):
    type: Text
    model_id: Text | None = None
    top_k: Count | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    services: dict[str, str] = Field(default_factory=dict)


class Parts(Value):
    benchmark: Benchmark | None = None
    benchmark_config_file: Text | None = None
    agent: Agent | None = None
    agent_config_file: Text | None = None
    memory_system: MemorySystem | None = None
    memory_system_config_file: Text | None = None


class Experiment(Parts):
    name: Text


class Matrix(Parts, Stored):
    """A matrix file, and also experiment_config.json. Its own parts serve the experiments that give none."""

    run_name: Text | None = None
    experiments: tuple[Experiment, ...] = Field(min_length=1, max_length=limits.EXPERIMENTS)
