"""Run in the default image: print a zip of just enough of its Python to run init.py in any other image."""

# ruff: noqa: F401  (a module is taken along by importing it)

import ctypes
import io
import os
import resource
import select
import socket
import struct
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path


def main() -> None:
    library = Path(os.__file__).parent
    loader = next(word for word in Path("/proc/self/maps").read_text().split() if Path(word).name.startswith("ld-"))
    modules = {Path(getattr(module, "__file__", None) or "/") for module in list(sys.modules.values())}
    modules = {path for path in modules if path.is_relative_to(library)}
    files = {f"lib/{path.relative_to(library.parent)}": path for path in modules}
    files |= {"loader": Path(loader), "bin/python": Path(sys.executable).resolve()}
    for program in (files["bin/python"], *(path for path in modules if path.suffix == ".so")):
        listing = subprocess.run([loader, "--list", program], capture_output=True, text=True, check=False).stdout
        files |= {f"lib/{Path(word).name}": Path(word) for word in listing.split() if word.startswith("/")}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, path in files.items():
            archive.writestr(name, path.read_bytes())
    sys.stdout.buffer.write(packed.getvalue())


if __name__ == "__main__":
    main()
