"""The worker's entry, run as a script. Its settings arrive on standard input, as a line of JSON."""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import socket
import sys
import threading
from pathlib import Path

_PACKAGE = "shadeloom_worker"


def _exit() -> None:
    """A driver may hang while it is torn down, and there is nothing to save."""
    if sys.platform == "win32":  # where _exit still calls each DLL
        import _winapi

        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), 0)
    os._exit(0)


def _take_standard_input() -> int:
    """On Windows, a DLL that looks at standard input as it loads waits for whoever reads that."""
    lifeline = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return lifeline


def _exit_with_host(lifeline: int) -> None:
    """The pipe closes when the host ends, even if it is killed while a shader hangs."""
    while os.read(lifeline, 1):
        pass
    _exit()


def _adopt_path(host_path: list[str]) -> None:
    """Finds packages where the host does, but never a user's module in place of a standard one."""
    standard = [entry for entry in sys.path if not entry.endswith("-packages")]
    sys.path[:] = dict.fromkeys([*standard, *host_path, *sys.path])


def _import_own_package() -> None:
    """Shadeloom's name depends on how it was installed, so this folder is imported by its path."""
    spec = importlib.util.spec_from_file_location(_PACKAGE, Path(__file__).with_name("__init__.py"))
    assert spec is not None
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)


def main() -> None:
    """Serves the host until it goes away."""
    settings = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_host, args=[_take_standard_input()], daemon=True).start()
    _adopt_path(settings["path"])
    _import_own_package()
    if sys.platform == "win32":
        connection = socket.fromshare(bytes.fromhex(settings["socket"]))
    else:
        connection = socket.socket(fileno=settings["socket"])
    importlib.import_module(f"{_PACKAGE}.server").serve(connection, settings["backend"])
    _exit()


if __name__ == "__main__":
    main()
