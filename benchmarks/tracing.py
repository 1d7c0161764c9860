"""How fast shaders are traced, in this process's CPU time, and how much source they make."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from shadeloom import Float, Output, Shader, Vec3, dot, kernel, mix, var

STATEMENTS = 20_000
REPEATS = 30  # over several seconds, since a shared machine slows down for some at a time


def assignments(sh: Shader, out: Output[Float], a: Float, b: Float) -> None:
    """Each statement reads a variable, applies two operators and stores."""
    sh.x = var(a)
    for _ in range(STATEMENTS):
        sh.x = sh.x * a + b
    out[0] = sh.x


def mixture(sh: Shader, out: Output[Float], p: Vec3, t: Float) -> None:
    """Vectors, literals, swizzles, intrinsics and branches, five statements at a time."""
    sh.total = var(0.0)
    for _ in range(STATEMENTS // 5):
        sh.q = p * 2.0 + p.zxy
        sh.d = dot(sh.q, p)
        with sh.if_(sh.d > 0.5):
            sh.w = mix(sh.d, 1.0, t)
            sh.total += sh.w
    out[0] = sh.total


def squares(sh: Shader, out: Output[Float], x: Float) -> None:
    for _ in range(20):
        x = x * x
    out[0] = x


def statements_per_second(shader: Callable[..., Any]) -> float:
    """The best of a few tracings to WGSL, from the first line to the finished source."""
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        kernel(shader).program()
        times.append(time.process_time() - start)
    return STATEMENTS / min(times)


def measure() -> dict[str, float]:
    return {
        "assignments_per_second": statements_per_second(assignments),
        "mixed_statements_per_second": statements_per_second(mixture),
        "bytes_for_20_squarings": len(kernel(squares).program().source),
    }


if __name__ == "__main__":
    for name, figure in measure().items():
        print(f"{name}: {figure:,.0f}")
