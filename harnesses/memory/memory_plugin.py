"""Load the memory's file and call its class, whether that is sync or async."""

import ast
import inspect
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from kit.errors import under_test
from kit.memory import Hit, Session, StoreError

FOLDER = Path(__file__).with_name("chosen_memory")  # --memory puts this here, or else one file
FILE = FOLDER / "memory.py" if FOLDER.is_dir() else FOLDER.with_suffix(".py")
METHODS = ("retain", "recall", "wait_ready", "forget_user", "forget_session", "store_version", "close", "cleanup")

_T = TypeVar("_T")
Settings = Mapping[str, Any]


class NonsenseError(StoreError):
    """A method returned something that it may not return."""


class _Interruption(BaseException):
    """Not an `Exception`, so that a loop which retries does not swallow it."""


class _StandIn:
    """Takes the place of a memory whose store a dry run does not call. Its hits have a usual length."""

    def __init__(self) -> None:
        self.passages: list[Hit] = []

    def retain(self, session: Session) -> None:
        self.passages += session.passages

    def recall(self, question: str, k: int) -> list[Hit]:
        return self.passages[:: max(1, len(self.passages) // k)]


@contextmanager
def _blaming_the_memory() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        under_test(error)
        raise


class Plugin:
    """The one instance of the memory's class."""

    def __init__(self, settings: Settings, *, stand_in: bool) -> None:
        self.module = ModuleType(FILE.stem) if stand_in else _run_file(settings)
        kind = _StandIn if stand_in else _memory_class(self.module)
        self._loop: Any = None
        is_async = any(_is_async(getattr(kind, name, None)) for name in METHODS)
        self.instance: Any = self._wait(_inside_loop(kind)) if is_async else kind()
        self.is_concurrent = getattr(self.instance, "concurrent", getattr(self.module, "concurrent", False)) is True
        methods = {name: getattr(self.instance, name, None) for name in METHODS}
        self._parameters: dict[str, Mapping[str, inspect.Parameter]] = {
            name: inspect.signature(each).parameters for name, each in methods.items() if callable(each)
        }
        self._is_recalling = False
        signal.signal(signal.SIGUSR2, self._on_interruption)

    def description(self) -> dict[str, Any]:
        version = self.call("store_version")
        return {
            "methods": list(self._parameters),
            "with_user": [name for name in self._parameters if self.takes(name, "user")],
            "concurrent": self.is_concurrent,
            "store_version": None if version is None else " ".join(str(version).split())[:200],
        }

    def has(self, method: str) -> bool:
        return method in self._parameters

    def takes(self, method: str, name: str) -> bool:
        """Unless both `retain` and `recall` know users, a `user` with a default is the memory's own affair."""
        parameter = self._parameters.get(method, {}).get(name)
        if parameter and name == "user" and not all(name in self._parameters[each] for each in ("retain", "recall")):
            return parameter.default is parameter.empty
        return bool(parameter)

    @_blaming_the_memory()
    def call(self, method: str, *arguments: object, **offered: object) -> Any:
        """Does nothing if the memory lacks that method. Of what is offered, the method gets what it names."""
        if not self.has(method):
            return None
        parameters = self._parameters[method]
        if named := {name: value for name, value in offered.items() if self.takes(method, name)}:
            others = (name for name in parameters if name not in named)  # they may stand before or after those
            arguments, named = (), named | dict(zip(others, arguments, strict=False))
        result = getattr(self.instance, method)(*arguments, **named)
        if inspect.isasyncgen(result):
            result = _collect(result)
        return self._wait(result) if inspect.isawaitable(result) else result

    @_blaming_the_memory()
    def recall(self, question: str, k: int, user: str, date: str | None) -> list[Hit]:
        try:
            self._is_recalling = True
            return _as_hits(self.call("recall", question, k, user=user, date=date))[:k]
        except _Interruption:
            raise StoreError(
                "recall() took too long, and was interrupted. A larger --timeout gives it longer."
            ) from None
        finally:
            self._is_recalling = False

    def interrupt_recall(self) -> None:
        """Makes a recall that hangs on the main thread fail. Call this from another thread."""
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR2)

    def _on_interruption(self, *_: object) -> None:
        if self._is_recalling:
            raise _Interruption

    def close(self) -> None:
        """A memory without close() lets go of its files and connections only when it is collected."""
        self.call("close")
        if self._loop:
            self._loop.close()
        if not self.has("close"):
            self.instance = None

    def while_idle(self, wait: Callable[[], _T]) -> _T:
        """The result of `wait`. Meanwhile the tasks of an async memory go on."""
        result: _T = self._wait(self._loop.get_loop().run_in_executor(None, wait)) if self._loop else wait()
        return result

    def _wait(self, awaitable: Awaitable[Any]) -> Any:
        import asyncio

        if threading.current_thread() is not threading.main_thread():
            if not self._loop:
                return asyncio.run(_result_of(awaitable))
            return asyncio.run_coroutine_threadsafe(_result_of(awaitable), self._loop.get_loop()).result()
        self._loop = self._loop or asyncio.Runner()
        task = asyncio.ensure_future(awaitable, loop=self._loop.get_loop())
        try:
            return self._loop.get_loop().run_until_complete(task)
        finally:
            task.cancel()  # if it was interrupted


def _is_async(method: object) -> bool:
    return inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method)


async def _inside_loop(make: Callable[[], object]) -> object:
    return make()


async def _result_of(awaitable: Awaitable[_T]) -> _T:
    return await awaitable


async def _collect(hits: Any) -> list[object]:
    return [hit async for hit in hits]


def _as_hits(found: object) -> list[Hit]:
    if isinstance(found, str | Hit):
        found = [found]
    if isinstance(found, Mapping) or not isinstance(found, Iterable):
        raise NonsenseError(f"recall() returned {type(found).__name__}. Return a list of strings or kit.memory.Hit.")
    return [hit for hit in map(_as_hit, found) if hit.text.strip() or hit.ids]


def _as_hit(found: object) -> Hit:
    match found:
        case str():
            return Hit(found)
        case Hit(text=str(text), ids=str(one)):
            return Hit(text, (one,))
        case Hit(text=str(text), ids=Collection() as many) if all(isinstance(each, str) for each in many):
            return Hit(text, tuple(many))
    raise NonsenseError(f"recall() returned the hit {found!r:.200}. Return a string or kit.memory.Hit(text, ids).")


def neighbours() -> dict[str, ModuleType]:
    """The other modules of the memory's folder that are imported by now."""
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    inside = [name for name, file in files.items() if str(file).startswith(f"{FOLDER}/") and file != str(FILE)]
    return {name: sys.modules[name] for name in inside}


def _run_file(settings: Settings) -> ModuleType:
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
