"""Compiling a CUDA program in this process, for a machine that may have no GPU."""

from __future__ import annotations

from ..edsl.program import Program
from .diagnostics import compile_error
from .errors import BadArgument, NoDevice
from .foreign import text_of
from .worker.backend import missing_package
from .worker.wire import Refusal


def compile(program: Program, architecture: str = "sm_75") -> bytes:
    """A cubin for an architecture such as "sm_90", or PTX text for one such as "compute_90"."""
    if program.target != "cuda":
        raise BadArgument(f"A program for NVRTC must be cuda, not {program.target}")
    try:
        from .worker import nvrtc

        nvrtc.load()
    except ImportError as error:
        raise NoDevice(missing_package("cuda", error)) from None
    try:
        image = nvrtc.compile_source(text_of(program), program.entry, architecture)
    except Refusal as refusal:
        raise compile_error(program, str(refusal)) from None
    return image.rstrip(b"\0") if architecture.startswith("compute_") else image
