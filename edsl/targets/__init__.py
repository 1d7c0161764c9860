"""The languages that a shader can be traced into. Each is a module with a subclass of Target."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from ..errors import ShadeloomError

if TYPE_CHECKING:
    from ..tracer.trace import Trace
    from .base import Target

NAMES = ("wgsl", "osl", "cuda", "glsl", "hlsl", "slang")


def create(name: str | type[Target], trace: Trace) -> Target:
    """The target of that name or class, writing into the trace."""
    if isinstance(name, type):
        return name(trace)
    if name not in (*NAMES, "spirv"):  # which only bundles are built with
        raise ShadeloomError(f"the target must be one of {', '.join(NAMES)}, not {name!r}")
    target: Target = getattr(importlib.import_module(f".{name}", __name__), name.upper())(trace)
    return target
