"""The start and the end of the command's own process. From Python, call `main.main` instead."""

from __future__ import annotations

import atexit
import gc
import io
import os
import re
import shutil
import sys
import threading
from contextlib import suppress
from typing import NoReturn

# Python's own threshold has it search all that is imported for garbage, again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_WRITERS = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def run() -> NoReturn:
    """What `shadeloom` and `python -m shadeloom` call."""
    _restart_in_utf8()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from .main import main

    status = main()
    if (folder := blenders_folder()) and not sys.flags.inspect and not _is_observed():
        leave_at_once(status, folder)
    sys.exit(status)


def _restart_in_utf8() -> None:
    """In an ASCII locale Python could neither read an accent in an argument, nor write a file
    that is named after an object with one."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.environ["PYTHONUTF8"] = "1"  # for the processes that this one starts
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def blenders_folder() -> str | None:
    """The temporary folder that Blender has made for itself, if it runs in this process."""
    if "bpy" not in sys.modules:
        return None
    folder = os.path.normpath(sys.modules["bpy"].app.tempdir)
    # If it could make none, it names the system's, which is not ours to remove.
    return folder if re.fullmatch(r"blender_\w{6}", os.path.basename(folder)) else None


def _is_observed() -> bool:
    """Profilers and debuggers write their results after the program has returned to them."""
    monitoring = getattr(sys, "monitoring", None)  # from Python 3.12 on
    tools = map(monitoring.get_tool, range(6)) if monitoring else ()
    return bool(sys.getprofile() or sys.gettrace() or any(tools))


def leave_at_once(status: int, folder: str) -> None:
    """Do what an exit does, but for freeing Blender's data piece by piece, which is slow."""
    from .console import flush_streams

    if threading.active_count() > 1:
        threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for each in gc.get_objects():  # A script may have left a file open.
        if type(each) in _WRITERS:
            with suppress(OSError, ValueError):
                each.flush()
    with suppress(OSError, ValueError):
        flush_streams()
    shutil.rmtree(folder, ignore_errors=True)
    if sys.platform == "win32":  # where _exit still lets Blender's DLL list what it has not freed
        import _winapi

        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), status)
    os._exit(status)
