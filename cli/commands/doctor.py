"""Say what is installed, and check that each backend computes a known result."""

from __future__ import annotations

import argparse
import platform

from ...edsl.errors import ShadeloomError
from ..options import BACKENDS, one_of
from ..report import installed_version

REQUIRED = ("shadeloom", "numpy", "wgpu", "pygltflib", "pillow", "isal")
# A package of each extra, and what the extra is for.
EXTRAS = {
    "bpy": ("blender", ".blend input"),
    "cuda-bindings": ("cuda", "--backend cuda"),
    "OpenImageIO": ("formats", "HDR images as parameters, which bpy also reads"),
    "distributed": ("cluster", "batch --scheduler"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--backend",
        **one_of(*BACKENDS),
        default="wgpu",
        help="the backend that must work for exit status 0 (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    from ..self_test import check_backend

    _row("system", platform.platform())
    _row("Python", platform.python_version())
    for package in REQUIRED:
        _row(package, installed_version(package) or "not installed")
    for package, (extra, purpose) in EXTRAS.items():
        absent = f"not installed: the extra `{extra}` is for {purpose}"
        _row(package, installed_version(package) or absent)
    faults = {}
    for backend in BACKENDS:
        try:
            _row(f"{backend} backend", f"works on {check_backend(backend)}")
        except ShadeloomError as error:
            faults[backend] = error
            _row(f"{backend} backend", f"not usable: {error}")
    if arguments.backend in faults:
        raise faults[arguments.backend]


def _row(name: str, value: str) -> None:
    print(f"{name:<14} {value}", flush=True)
