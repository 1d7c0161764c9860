"""Runs the benchmarks: all, or those named. docs/performance.md has the figures and method."""

from __future__ import annotations

import argparse
import importlib
import os
import platform
from collections.abc import Callable
from pathlib import Path

from timing import show


def _tracing(_: argparse.Namespace) -> None:
    for label, figure in importlib.import_module("tracing").measure().items():
        show(label, f"{figure:,.0f}")


def _in_blender(name: str, options: argparse.Namespace) -> None:
    getattr(importlib.import_module("in_blender"), name)(options.size)


# Modules are imported on demand, so that those which need no Blender run without it.
BENCHMARKS: dict[str, Callable[[argparse.Namespace], None]] = {
    "tracing": _tracing,
    "maps": lambda options: _in_blender("maps_in_blender", options),
    "command": lambda options: _in_blender("whole_command", options),
    "corpus": lambda options: _in_blender("corpus", options),
    "engine": lambda options: importlib.import_module("on_device").engine(
        options.size, options.backend, options.model
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--backend", default="wgpu", help="for engine")
    parser.add_argument("--model", type=Path, help="a .glb, for engine")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, maps of {options.size}, one sample")
    for name in options.names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        BENCHMARKS[name](options)


if __name__ == "__main__":
    main()
