"""Mesh to maps in Blender, and the whole command, each beside Cycles."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cycles_peer
import numpy as np
import psutil
from scene import blender, suzanne
from timing import Stages, seconds, show

import shadeloom
from shadeloom.addon import actions
from shadeloom.addon.plan import Request
from shadeloom.bake.coverage_cache import forget_meshes
from shadeloom.bake.job import Settings
from shadeloom.cli.console import silenced
from shadeloom.loading.resolve import load_material

HERE = Path(__file__).parent
SCRIPT = str(HERE / "three_noises.py")
# The files of the corpus whose material is one Principled BSDF.
CORPUS = {
    "AlienFlesh": "AlienFlesh",
    "AlienSkin": "alien 2 ",
    "Chocolate&Nuts": "chocolate and nut fragments",
    "Toffee&Nuts": "Toffee&Nuts",
    "06_reptile": "Material.001",
    "12_paper": "Material",
}


def _cycles(obj: Any, size: int) -> tuple[float, Any]:
    """Its time, and its roughness as bytes."""
    started = time.perf_counter()
    images = cycles_peer.bake_passes(obj, size)
    elapsed = time.perf_counter() - started
    pixels = np.empty((size, size, 4), np.float32)
    images["roughness"].pixels.foreach_get(pixels.ravel())
    return elapsed, pixels[..., 0] * 255


def _ours(obj: Any, size: int, script: str = "") -> tuple[float, Stages, Any]:
    """The warm time with the mesh rasterised afresh, its stages, and the roughness as bytes."""
    request = Request(
        load_material(script) if script else None, {}, Settings(size, size, samples=1)
    )
    runs: list[tuple[Stages, Any]] = []

    def bake() -> None:
        forget_meshes()
        stages = Stages("Reading the mesh")
        runs[:] = [(stages, actions.bake_objects([obj], request, stages))]
        stages(1, "")

    bake()
    elapsed = seconds(bake)
    actions.show([obj], baked=False)
    stages, result = runs[0]
    (maps,) = result.sets.values()
    return elapsed, stages, maps.images["orm"][..., 1]


def _agreement(ours: Any, theirs: Any) -> str:
    baked = theirs > 0
    share = np.mean(np.abs(ours - theirs)[baked] <= 2) if baked.any() else float("nan")
    return f"{share:.1%} of roughness texels within 2/255"


def maps_in_blender(size: int) -> None:
    shadeloom.register()
    with silenced():
        obj = suzanne()
        cycles, expected = _cycles(obj, size)
        rows = {"script": _ours(obj, size, SCRIPT), "nodes": _ours(obj, size)}
    shadeloom.unregister()
    show("Cycles, three passes", f"{cycles:.2f} s")
    for source, (elapsed, stages, roughness) in rows.items():
        show(f"Shadeloom, from {source}", f"{elapsed:.2f} s, {cycles / elapsed:.1f} times faster")
        show("", _agreement(roughness, expected))
        show("", str(stages))


def corpus(size: int) -> None:
    if not (folder := os.environ.get("SHADELOOM_CORPUS")):
        show("Skipped", "SHADELOOM_CORPUS is not set")
        return
    shadeloom.register()
    ratios = []
    for file, name in CORPUS.items():
        with silenced():
            obj = suzanne(Path(folder, "materials", f"{file}.blend"), name)
            cycles, expected = _cycles(obj, size)
            elapsed, _, roughness = _ours(obj, size)
        ratios.append(cycles / elapsed)
        agreement = _agreement(roughness, expected)
        show(file, f"{cycles:.1f} s against {elapsed:.2f} s: {ratios[-1]:.1f} times; {agreement}")
    shadeloom.unregister()
    show("Geometric mean", f"{statistics.geometric_mean(ratios):.1f} times faster")


def _run(*arguments: object) -> tuple[float, float]:
    """Wall time, and the peak in bytes of the process and its children, sampled at 50 Hz."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.Error:
            pass  # one of them has just ended
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - started, peak


def whole_command(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "scene.blend"), Path(folder, "scene.glb")
        with silenced():
            suzanne()
            blender.ops.wm.save_as_mainfile(filepath=str(source))
        cycles, cycles_peak = _run(HERE / "cycles_peer.py", source, output, size)
        command = "-m", "shadeloom", "bake", source, "-o", output, "--size", size, "--samples", 1
        ours, our_peak = sorted(_run(*command) for _ in range(3))[1]
    show("Cycles and the stock exporter", f"{cycles:.2f} s, {cycles_peak / 1e6:.0f} MB")
    show(
        "shadeloom bake", f"{ours:.2f} s, {our_peak / 1e6:.0f} MB, {cycles / ours:.1f} times faster"
    )
