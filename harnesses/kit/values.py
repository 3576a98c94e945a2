"""Frozen values that pass for dataclasses, without the import.

A run may start thousands of sandboxes, and `dataclasses` and `typing` together take longer to import than Python takes
to start. So the modules that every harness loads use this, and import `typing` only for a type checker.
"""

from __future__ import annotations

from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda kind: kind


class _AsOfADataclass:
    """An attribute that `dataclasses` looks for. It is taken from a real one, which is made when it is first wanted."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, value: object, kind: type) -> object:
        return getattr(_as_a_dataclass(kind), self._name)


@cache
def _as_a_dataclass(kind: type[Value]) -> type:
    from dataclasses import MISSING, field, make_dataclass

    fields = [(name, object, field(default=getattr(kind, name, MISSING))) for name in kind.__match_args__]
    return make_dataclass(kind.__name__, fields, frozen=True)


@dataclass_transform(frozen_default=True)
class Value:
    """Its fields are the annotated names of its class."""

    __match_args__: ClassVar[tuple[str, ...]] = ()
    __dataclass_fields__: ClassVar[Any] = _AsOfADataclass()
    __dataclass_params__: ClassVar[Any] = _AsOfADataclass()

    def __init_subclass__(cls) -> None:
        if cls.__module__.partition(".")[0] != "kit":
            return  # a user's subclass is an ordinary class, or a real dataclass
        names = cls.__match_args__ = (*cls.__match_args__, *cls.__annotations__)  # type: ignore[misc]
        parameters = ", ".join(f"{name}=kind.{name}" if hasattr(cls, name) else name for name in names)
        fields = ", ".join(f"{name}={name}" for name in names)
        scope: dict[str, Any] = {"kind": cls}
        exec(f"def __init__(self, {parameters}): self.__dict__.update({fields})", scope)
        cls.__init__ = scope["__init__"]  # type: ignore[method-assign]

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to field {name!r}")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"
