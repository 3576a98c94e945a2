"""What a bubblewrap sandbox can see and do, as arguments for `bwrap`. Only what is listed here exists inside."""

import os
import platform
import py_compile
import shutil
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchseal.base import locations
from benchseal.execution.harness.runtime import Runtime
from benchseal.execution.sandboxes.protocol import Layout, Limits, SandboxError

INIT = "/benchseal/init"
SAME_USER = 65534  # what we are called inside, where we cannot become another user

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SYSTEM_EXTRAS = ("/etc/ld.so.cache", "/etc/alternatives", "/etc/ssl/certs", "/sys/devices/system/cpu")
_ISOLATION = (
    *("--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--hostname", "sandbox", "--new-session", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL"),
)
# A user namespace would leave root as root to the kernel, which then ignores the process limit. So when we are
# root, process 1 keeps just enough to start the harness as a user who owns nothing.
_AS_OTHER_USER = ("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID")
_AS_SAME_USER = ("--unshare-user", "--uid", str(SAME_USER), "--gid", str(SAME_USER))


@dataclass(frozen=True)
class Bwrap:
    """The start of a `bwrap` command line that works on this machine."""

    command: tuple[str, ...]
    switches_user: bool


def find_bwrap() -> Bwrap:
    program = shutil.which("bwrap")
    if not program:
        raise SandboxError("bubblewrap is not installed. Run `benchseal doctor` for the commands.")
    return _try_out(program)


@cache
def _try_out(program: str) -> Bwrap:
    ways = [_AS_OTHER_USER] if os.geteuid() == 0 else []
    for way in [*ways, (*_AS_SAME_USER, "--disable-userns"), _AS_SAME_USER]:
        command = (program, *_ISOLATION, *way)
        trial = [*command, *_system(), "--proc", "/proc", *_writable("/tmp", 4096), "/bin/sh", "-c", ":"]
        ended = subprocess.run(trial, env={}, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if ended.returncode == 0:
            return Bwrap(command, switches_user=way == _AS_OTHER_USER)
    raise SandboxError(
        f"bubblewrap cannot start here ({ended.stderr.decode(errors='replace').strip()}). It needs version 0.7 or "
        "later and unprivileged user namespaces. Run `benchseal doctor` for the commands."
    )


def view(staging: Path, runtime: Runtime, private: Collection[Path], caps: Limits) -> list[str]:
    """Every mount but the task's."""
    inside = Layout()
    (staging / "hosts").write_text("127.0.0.1 localhost sandbox\n")
    (staging / "hosts").chmod(0o644)
    read_only = {
        "/etc/hosts": staging / "hosts",
        INIT: _init_for(runtime, staging),
        inside.harness: staging / "harness",
        inside.library: staging / "lib",
        inside.packages: runtime.packages,
        inside.node_modules: runtime.node_modules,
        inside.models: runtime.models,
    }
    return [
        *("--proc", "/proc", "--dev", "/dev", *_writable("/dev/shm", caps.tmp), "--remount-ro", "/dev"),
        *_writable(inside.tmp, caps.tmp),
        *_writable(inside.state, caps.state),
        *_writable(inside.out, caps.output),
        *_system(),
        *_interpreter_without(private, runtime),
        *("--dir", "/benchseal/bin"),
        *(
            word
            for name, program in runtime.programs().items()
            for word in ("--symlink", str(program), f"/benchseal/bin/{name}")
        ),
        *(word for target, source in read_only.items() if source for word in _bind(source, target)),
        *("--chdir", inside.harness),
    ]


def _init_for(runtime: Runtime, staging: Path) -> Path:
    """Compiled if the sandbox has our Python, which would otherwise compile it at every start."""
    source = Path(__file__).with_name("init.py")
    if runtime.environment.python != platform.python_version():
        return source
    py_compile.compile(str(source), str(staging / "init.pyc"), "init.py", doraise=True)
    (staging / "init.pyc").chmod(0o644)
    return staging / "init.pyc"


def _system() -> list[str]:
    words = []
    for path in map(Path, _SYSTEM + _SYSTEM_EXTRAS):
        if path.is_symlink() and str(path) in _SYSTEM:
            words += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            words += _bind(path, str(path))
    return words


def _interpreter_without(private: Collection[Path], runtime: Runtime) -> list[str]:
    """Mount the interpreters, and cover whatever is private in it or in the system's folders.

    Either may lie inside the other, so the mounts go from the outside in.
    """
    shown = {runtime.prefix / name for name in ("lib", "lib64")} | set(runtime.programs().values())
    if runtime.node:  # conda's Node keeps its code in a library
        shown |= {library.parent for library in runtime.node.parent.parent.glob("lib/libnode.so*")}
    shown = {path for path in shown if path.exists()}
    visible = [Path(path).resolve() for path in _SYSTEM] + [path.resolve() for path in shown]
    secrets = {
        *private,
        Path.home(),
        locations.ROOT,
        locations.cache(),
        *runtime.prefix.glob("lib/python3*/site-packages"),
    }
    covered = {
        path
        for path in map(Path.resolve, secrets)
        if path.is_dir() and path not in visible and any(folder in path.parents for folder in visible)
    }
    words = []
    for path in sorted(shown | covered, key=lambda path: len(path.parts)):
        words += ["--dir", str(path.parent), "--tmpfs", str(path)] if path in covered else _bind(path, str(path))
    return words + [word for path in covered for word in ("--remount-ro", str(path))]


def _bind(source: Path, target: str) -> list[str]:
    # Without --dir, bwrap makes the missing parents private to the user who started it.
    return ["--dir", str(Path(target).parent), "--ro-bind", str(source), target]


def _writable(target: str, size: int) -> list[str]:
    return ["--perms", "0777", "--size", str(size), "--tmpfs", target]
