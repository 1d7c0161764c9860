"""Turning a compiler's log into an error at the Python line."""

from __future__ import annotations

import re

from ..edsl.program import Program
from .errors import CompileError
from .foreign import code_of, text_of

_NVRTC_ERROR = re.compile(r"^.*?\((\d+)\): (?:catastrophic )?error[^:]*: (.*)$", re.MULTILINE)
_NAGA_POSITION = re.compile(r"┌─ .*:(\d+):\d+")
_NAGA_UNDERLINED = re.compile(r"^ *(\d+) │.*\n *│[ │]*\^", re.MULTILINE)
_NAGA_NOISE = re.compile(r"Validation Error|Caused by:|In wgpu\w+|\d* *[│┌·].*")
_NAGA_PREFIX = re.compile(r"^(= |Shader.*? error: )")


def compile_error(program: Program, log: str) -> CompileError:
    """The compiler's reason in the first line, and the source line that it is about below."""
    reason, numbers = _read_nvrtc(log) if program.target == "cuda" else _read_naga(log)
    message = f"{program.entry} does not compile as {program.target.upper()}: {reason}"
    if isinstance(code_of(program), bytes):
        return CompileError(f"The compiled {program.entry} cannot be loaded: {reason}")
    if not numbers:
        return CompileError(message)
    number = next((n for n in numbers if program.origin_of(n)), numbers[0])
    text = "".join(text_of(program).split("\n")[number - 1 : number]).strip()
    return CompileError(f"{message}\n  line {number}: {text[:200]}", program.origin_of(number))


def _read_nvrtc(log: str) -> tuple[str, list[int]]:
    match = _NVRTC_ERROR.search(log)
    return (match[2], [int(match[1])]) if match else (log.strip(), [])


def _read_naga(log: str) -> tuple[str, list[int]]:
    """Naga gives the position of the whole function, and underlines the expression at fault."""
    numbers = _NAGA_UNDERLINED.findall(log)[::-1] + _NAGA_POSITION.findall(log)
    lines = (line.strip() for line in log.splitlines())
    reasons = [_NAGA_PREFIX.sub("", x) for x in lines if x and not _NAGA_NOISE.fullmatch(x)]
    return "; ".join(dict.fromkeys(reasons)), [int(number) for number in numbers]
