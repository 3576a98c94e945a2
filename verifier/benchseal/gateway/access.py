"""The models and remote stores that a harness may reach."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from benchseal.errors import UsageError
from benchseal.gateway.providers.provider import Provider, find_provider
from benchseal.gateway.services import Service, find_service


@dataclass(frozen=True)
class Models:
    """The flags that name models and stores."""

    model: str | None = None
    memory_model: str | None = None
    embedding_model: str | None = None
    services: Mapping[str, str] = field(default_factory=dict)
    concurrency: int = 32


@dataclass(frozen=True)
class Access:
    """All that a harness may reach."""

    chat: Provider | None = None
    embedding: Provider | None = None
    services: tuple[Service, ...] = ()
    concurrency: int = 32
    memory: Provider | None = None  # a second chat model, under another name

    @classmethod
    def of(cls, models: Models) -> "Access":
        """Finds the servers and keys for these names in the environment."""
        services = tuple(find_service(name, url) for name, url in models.services.items())
        chat, memory = find_provider(models.model), find_provider(models.memory_model, "MEMORY")
        if chat and memory and chat.model == memory.model and chat != memory:
            raise UsageError(
                f"{chat.model} is on two servers, and a request names only its model. Drop --memory-model."
            )
        embedding = find_provider(models.embedding_model, "EMBEDDING")
        return cls(chat, embedding, services, models.concurrency, None if memory == chat else memory)

    @property
    def providers(self) -> list[Provider]:
        return [provider for provider in (self.chat, self.memory, self.embedding) if provider]

    def lacks(
        self, model: str | None, embedding_model: str | None, services: Iterable[str], memory_model: str | None = None
    ) -> list[str]:
        """The flags that are missing to run again what ran with these."""
        models = (
            ("--model", model, self.chat),
            ("--memory-model", memory_model, self.memory),
            ("--embedding-model", embedding_model, self.embedding),
        )
        given = {service.name for service in self.services}
        return [
            *(f"{flag} {name}" for flag, name, provider in models if name and not provider),
            *(f"--service {name}=URL" for name in services if name not in given),
        ]
