"""Keeps Mesa's software driver from compiling a shader again whenever a parameter changes.

It bakes uniforms that steer control flow into the code, at a cost of up to a second a dispatch, and
it reads a uniform inside a branch or loop once for each thread. It does neither for a storage
buffer that is read once, at the top of the entry point.
"""

from __future__ import annotations

import re

_UNIFORM = "var<uniform> params: Params;"
_AS_STORAGE = "var<storage, read> params_given: Params; var<private> params: Params;"


def params_as_storage(source: str, entry: str) -> str | None:
    """The source, changed line for line, or None if it is not as the WGSL target writes it."""
    header = re.search(rf"^fn {re.escape(entry)}\(.*\{{$", source, re.MULTILINE)
    if header is None or source.count(_UNIFORM) != 1 or "params_given" in source:
        return None
    source = f"{source[: header.end()]} params = params_given;{source[header.end() :]}"
    return source.replace(_UNIFORM, _AS_STORAGE)
