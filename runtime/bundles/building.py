"""Compiling source to artifacts, with the compilers that the machine has."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ...edsl.program import Program
from .. import cuda
from ..errors import BadArgument, CompileError
from ..foreign import text_of
from ..scratch import temporary_folder

_OLDEST = "sm_75"  # that CUDA 13 knows
_SECONDS = 600


def build(program: Program, extension: str, architectures: Sequence[str]) -> bytes:
    """PTX is for the oldest of the architectures, and a fatbin has that and a cubin for each."""
    for name in architectures:
        if not re.fullmatch(r"sm_\d{2,3}", name):
            raise BadArgument(f"an architecture is written as sm_90, not as {name!r}")
    numbers = sorted({int(name[3:]) for name in architectures or [_OLDEST]})
    if extension == "spv":
        if shutil.which("naga") or not shutil.which("tint"):
            return _run(program, "naga", "kernel.wgsl", "kernel.spv")
        return _run(program, "tint", "kernel.wgsl", "--format", "spirv", "-o", "kernel.spv")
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
        mend = (
            "the CUDA toolkit" if tool == "nvcc" else "it (cargo install naga-cli), or Dawn's tint"
        )
        raise CompileError(f"a {Path(options[-1]).suffix} needs {tool} on PATH: install {mend}")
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
