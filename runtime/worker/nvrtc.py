"""Compiling CUDA source with NVRTC, which needs no GPU and no driver."""

from __future__ import annotations

import os
from typing import Any

from cuda.bindings import nvrtc

from .wire import Refusal


def load() -> tuple[int, int]:
    """NVRTC's version. Raises ImportError if the bindings are installed without the library."""
    try:
        _, major, minor = nvrtc.nvrtcVersion()
    except RuntimeError as error:
        raise ImportError(f"NVRTC could not be loaded: {error}") from None
    return major, minor


def choose_architecture(capability: int) -> str:
    """Machine code for a GPU that NVRTC knows, or PTX, which the driver of a newer one compiles."""
    known = [number for number in nvrtc.nvrtcGetSupportedArchs()[1] if number <= capability]
    if not known:
        raise Refusal(
            f"This GPU (compute capability {capability / 10}) is too old for NVRTC {load()[0]}: "
            "use the wgpu backend"
        )
    return f"sm_{capability}" if capability in known else f"compute_{max(known)}"


def compile_source(source: str, name: str, architecture: str) -> bytes:
    """A cubin for "sm_NN", or PTX for "compute_NN". A Refusal holds the compiler's log."""
    options = [f"--gpu-architecture={architecture}", "--std=c++17"]
    if os.environ.get("SHADELOOM_CUDA_DEBUG", "0") not in ("", "0"):
        options.append("--generate-line-info")
    status, program = nvrtc.nvrtcCreateProgram(source.encode(), f"{name}.cu".encode(), 0, [], [])
    if status:
        raise Refusal(status.name)
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
        if status:
            log = _fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
            raise Refusal(log.rstrip(b"\0").decode(errors="replace") or status.name)
        if architecture.startswith("compute_"):
            return _fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
        return _fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _fetch(program: Any, get_size: Any, get_data: Any) -> bytes:
    data = bytearray(get_size(program)[1])
    (status,) = get_data(program, data)
    if status:
        raise Refusal(status.name)
    return bytes(data)
