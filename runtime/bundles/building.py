"""Compiling source to artifacts, with the compilers that the machine has."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ...edsl.program import Program
from .. import cuda, slang
from ..errors import BadArgument, CompileError
from ..foreign import ForeignProgram, text_of
from ..scratch import temporary_folder
from .spirv import renamed

_OLDEST = "sm_75"  # that CUDA 13 knows
_SECONDS = 600


def spirv_of(program: Program, twin: Program | None) -> bytes:
    """`twin` is the WGSL program, traced for "spirv". If it cannot be traced, that is WGSL too."""
    if isinstance(program, ForeignProgram) and program.slang_file:
        return slang.compile_file(program.slang_file, program.entry, "spirv")
    is_traced = twin is not None and twin.source != program.source
    if twin and is_traced and slang.library():
        return renamed(slang.compile_source(twin.source, twin.entry, "spirv"), program.entry)
    if shutil.which("naga"):
        return _run(program, "naga", "kernel.wgsl", "kernel.spv")
    if shutil.which("tint"):
        return _run(program, "tint", "kernel.wgsl", "--format", "spirv", "-o", "kernel.spv")
    if is_traced:
        raise CompileError(f"a .spv needs Slang's compiler: {slang.MISSING}")
    raise CompileError(
        f"{program.entry} exists only as WGSL, so its .spv needs naga or tint on PATH: install one "
        "(cargo install naga-cli), or export from its script"
    )


def cuda_image(program: Program, extension: str, architectures: Sequence[str]) -> bytes:
    """PTX is for the oldest of the architectures, and a fatbin has that and a cubin for each."""
    for name in architectures:
        if not re.fullmatch(r"sm_\d{2,3}", name):
            raise BadArgument(f"an architecture is written as sm_90, not as {name!r}")
    numbers = sorted({int(name[3:]) for name in architectures or [_OLDEST]})
    if extension == "ptx":
        return cuda.compile(program, f"compute_{numbers[0]}")
    if extension == "cubin":
        if len(architectures) != 1:
            raise BadArgument("a cubin is for one GPU: give one --architecture, such as sm_90")
        return cuda.compile(program, architectures[0])
    codes = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in numbers]
    codes.append(f"-gencode=arch=compute_{numbers[0]},code=compute_{numbers[0]}")
    options = "-fatbin -std=c++17 -Xfatbin=-compress=false -o kernel.fatbin".split()
    return _run(program, "nvcc", "kernel.cu", *codes, *options)


def _run(program: Program, tool: str, source: str, *options: str) -> bytes:
    """The last option names the result. Names are relative, so no path gets into it."""
    if (command := shutil.which(tool)) is None:
        suffix = Path(options[-1]).suffix
        raise CompileError(f"a {suffix} needs {tool} on PATH: install the CUDA toolkit")
    with temporary_folder() as folder:
        Path(folder, source).write_bytes(text_of(program).encode())
        try:
            done = subprocess.run(
                [command, source, *options],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise CompileError(f"{tool} took over {_SECONDS} s for {program.entry}") from None
        if done.returncode or not Path(folder, options[-1]).is_file():
            log = (done.stderr + done.stdout).decode(errors="replace").strip()
            raise CompileError(f"{tool} refused {program.entry}: {log[:1000]}")
        return Path(folder, options[-1]).read_bytes()
