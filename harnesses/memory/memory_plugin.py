"""Load the memory's file and call its class, whether that is sync or async."""

import ast
import gc
import inspect
import sys
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from kit.blame import under_test
from kit.memory import Hit, StoreError

FOLDER = Path(__file__).with_name("chosen_memory")  # --memory puts this here, or else one file
FILE = FOLDER / "memory.py" if FOLDER.is_dir() else FOLDER.with_suffix(".py")
METHODS = ("retain", "recall", "wait_ready", "close", "cleanup")


@contextmanager
def _blaming_the_memory() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        under_test(error)
        raise


class Plugin:
    """A new instance from a new run of the file, so that it shares no variable with an earlier one."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.module = _run_file(settings)
        kind = _memory_class(self.module)
        self._loop: Any = None
        is_async = any(inspect.iscoroutinefunction(getattr(kind, name, None)) for name in METHODS)
        self.instance: Any = self._wait(_inside_loop(kind)) if is_async else kind()

    @_blaming_the_memory()
    def call(self, method: str, *arguments: object) -> Any:
        """Does nothing if the memory lacks that method."""
        result = getattr(self.instance, method)(*arguments) if hasattr(self.instance, method) else None
        if inspect.isasyncgen(result):
            result = _collect(result)
        return self._wait(result) if inspect.isawaitable(result) else result

    @_blaming_the_memory()
    def recall(self, question: str, k: int) -> list[Hit]:
        found = self.call("recall", question, k)
        if isinstance(found, str | Hit):
            found = [found]
        if isinstance(found, Mapping) or not isinstance(found, Iterable):
            raise StoreError(f"recall() returned {type(found).__name__}. Return a list of strings or kit.memory.Hit.")
        return [hit for hit in map(_as_hit, found) if hit.text.strip() or hit.ids][:k]

    def close(self) -> None:
        self.call("close")
        if self._loop:
            self._loop.close()

    def _wait(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio

        self._loop = self._loop or asyncio.Runner()
        return self._loop.get_loop().run_until_complete(awaitable)


async def _inside_loop(make: Callable[[], object]) -> object:
    return make()


async def _collect(hits: Any) -> list[object]:
    return [hit async for hit in hits]


def _as_hit(found: object) -> Hit:
    match found:
        case str():
            return Hit(found)
        case Hit(text=str(text), ids=str(one)):
            return Hit(text, (one,))
        case Hit(text=str(text), ids=Collection() as many) if all(isinstance(each, str) for each in many):
            return Hit(text, tuple(many))
    raise StoreError(f"recall() returned the hit {found!r:.200}. Return a string or kit.memory.Hit(text, ids).")


def neighbours() -> dict[str, ModuleType]:
    """The other modules of the memory's folder that are imported by now."""
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    inside = [name for name, file in files.items() if str(file).startswith(f"{FOLDER}/") and file != str(FILE)]
    return {name: sys.modules[name] for name in inside}


def _run_file(settings: Mapping[str, Any]) -> ModuleType:
    """The file's `settings = {...}` holds defaults. Here that line assigns the run's values instead."""
    if not FILE.is_file():
        raise StoreError("No memory is chosen. Run with --harness memory --memory NAME.")
    tree = ast.parse(FILE.read_bytes(), FILE)
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name("settings")]) | ast.AnnAssign(target=ast.Name("settings")):
                statement.value = ast.copy_location(ast.Name("__settings__", ast.Load()), statement)
    module = sys.modules[FILE.stem] = ModuleType(FILE.stem)
    if FOLDER.is_dir():
        for name in neighbours():  # an earlier instance's, whose files and locks go when they are collected
            del sys.modules[name]
        gc.collect()
        sys.path.insert(0, str(FOLDER))  # both `import store` and `from . import store` find a neighbour
        vars(module).update(__path__=[str(FOLDER)], __package__=FILE.stem)
    vars(module).update(__file__=str(FILE), __settings__=dict(settings))
    exec(compile(tree, FILE, "exec"), vars(module))
    return module


def _memory_class(module: ModuleType) -> Any:
    own = {kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ == module.__name__}
    memories = {kind for kind in own if hasattr(kind, "retain") and hasattr(kind, "recall")}
    last = memories - {base for kind in memories for base in kind.__mro__[1:]}
    if len(last) != 1:
        raise StoreError(f"The memory's file has {len(last)} classes with retain() and recall(). It needs one.")
    return last.pop()
