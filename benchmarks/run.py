"""Runs the benchmarks: the usual ones, or those named. docs/performance.md has the figures."""

from __future__ import annotations

import argparse
import importlib
import os
import platform
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import show


def _module(name: str) -> Any:
    """Imported on demand, so that those which need no Blender run without it."""
    return importlib.import_module(name)


def _tracing(_: argparse.Namespace) -> None:
    for label, figure in _module("tracing").measure().items():
        show(label, f"{figure:,.0f}")


def _by_hand(options: argparse.Namespace) -> None:
    mesh = _module("on_device").mesh_of(options.model)
    _module("against_by_hand").run(options.size, options.backend, mesh)


BENCHMARKS: dict[str, Callable[[argparse.Namespace], None]] = {
    "tracing": _tracing,
    "maps": lambda o: _module("in_blender").maps_in_blender(o.size),
    "command": lambda o: _module("in_blender").whole_command(o.size),
    "engine": lambda o: _module("on_device").engine(o.size, o.backend, o.model),
    "lava": lambda o: _module("on_device").whole_command(o.size, o.backend, o.model),
    "sidebar": lambda _: _module("sidebar").run(),
    "layers": lambda _: _module("layer_stack").run(),
    "corpus": lambda o: _module("in_blender").corpus(o.size),
    "by-hand": _by_hand,
    "taichi": lambda o: _module("against_taichi").run(o.size, o.backend),
    "fields": lambda _: _module("sparse_fields").run(["cuda", "wgpu"]),
    "crowds": lambda _: _module("crowds").against_one_plane(),
    "growth": lambda _: _module("crowds").growth(),
    "large-mesh": lambda _: _module("large_mesh").run(),
    "batch": lambda _: _module("batch").run(),
    "scene": lambda o: _module("in_blender").save_scene(o.model),
}
USUAL = ("tracing", "maps", "command", "crowds", "engine", "sidebar", "layers", "corpus")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--size", type=int, default=2048)
    parser.add_argument("--backend", default="wgpu", help="for engine, lava, by-hand and taichi")
    parser.add_argument("--model", type=Path, help="a .glb, such as `scene` writes")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}")
    print(f"{platform.platform()}, {os.cpu_count()} cores, maps of {options.size}, one sample")
    for name in options.names or USUAL:
        print(f"\n{name}", flush=True)
        BENCHMARKS[name](options)


if __name__ == "__main__":
    main()
