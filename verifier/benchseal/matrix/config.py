"""The keys of a matrix file. docs/experiments.md describes them."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, JsonValue, field_serializer

from benchseal import limits
from benchseal.model import DEFAULT_DATASET, Delivery, Stored, Value

Text = Annotated[str, Field(min_length=1, pattern=r"^[^\x00]*$")]
Count = Annotated[int, Field(ge=1)]
OneOrMore = Annotated[
    tuple[Text, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value, str | list[str]),
]


def _switched(value: object) -> object:
    return ({} if value else None) if isinstance(value, bool) else value


class Evaluator(Value):
    judge_model_id: OneOrMore = Field(min_length=1)
    judge_prompt: Text | None = None
    judge_controls: bool = False


class Part(Value):
    """A third of an experiment. It may be a file of its own, which is why it takes a format."""

    format: Literal[1] = Field(1, exclude=True)


class Benchmark(Part):
    type: OneOrMore = Field((DEFAULT_DATASET,), min_length=1)
    tasks: OneOrMore = ()
    questions: OneOrMore = ()
    limit: Count | None = None
    sample: Count | None = None
    trials: Count = Field(1, le=limits.TRIALS)
    presentation: str | None = None
    agent_conversation: Delivery = "independent"
    answer_prompt: Text | None = None
    answer_prompt_file: Text | None = None
    evaluator: Evaluator | None = None

    @field_serializer("type")
    def _one_as_text(self, datasets: tuple[str, ...]) -> str | tuple[str, ...]:
        return datasets[0] if len(datasets) == 1 else datasets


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


class Guarantees(Value):
    """`guarantees: true` stands for all of them, with none allowed to break."""

    only: OneOrMore = ()
    allow: OneOrMore = ()


class Parts(Value):
    benchmark: Benchmark | None = None
    benchmark_config_file: Text | None = None
    agent: Agent | None = None
    agent_config_file: Text | None = None
    memory_system: MemorySystem | None = None
    memory_system_config_file: Text | None = None
    guarantees: Annotated[Guarantees | None, BeforeValidator(_switched, Guarantees | bool | None)] = None


class Experiment(Parts):
    name: Text


class Matrix(Parts, Stored):
    """A matrix file, and also experiment_config.json. Its own parts serve the experiments that give none."""

    run_name: Text | None = None
    experiments: tuple[Experiment, ...] = Field(min_length=1, max_length=limits.EXPERIMENTS)
