"""Ways round what is slow in Mesa's software driver. mirrors.py has another."""

from __future__ import annotations

import ctypes
import os
import re
from contextlib import suppress

_UNIFORM = "var<uniform> params: Params;"
_AS_STORAGE = "var<storage, read> params_given: Params; var<private> params: Params;"


def params_as_storage(source: str, entry: str) -> str | None:
    """The source, changed line for line, or None if it is not as the WGSL target writes it.

    The driver bakes uniforms that steer control flow into the code, at a cost of up to a second a
    dispatch, and it reads a uniform inside a branch or loop once for each thread. It does neither
    for a storage buffer that is read once, at the top of the entry point.
    """
    header = re.search(rf"^fn {re.escape(entry)}\(.*\{{$", source, re.MULTILINE)
    if header is None or source.count(_UNIFORM) != 1 or "params_given" in source:
        return None
    source = f"{source[: header.end()]} params = params_given;{source[header.end() :]}"
    return source.replace(_UNIFORM, _AS_STORAGE)


def keep_one_loop_counter() -> None:
    """Turns off LLVM's loop strength reduction in this process, if the driver links to LLVM.

    Mesa 22 counts the rounds of all loops in one variable. That pass gives each loop a copy for
    each later use, which in a material of many noises takes a third of the time.
    """
    with suppress(OSError, AttributeError):
        driver = ctypes.CDLL("libvulkan_lvp.so", vars(os).get("RTLD_NOLOAD", 0))
        arguments = (ctypes.c_char_p * 2)(b"shadeloom", b"-disable-lsr")
        driver.LLVMParseCommandLineOptions(len(arguments), arguments, None)
