"""Millions of triangles to large maps in Blender: memory, and how time grows."""

from __future__ import annotations

import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from timing import Stages, show

# Triangles and the maps' side. Each has four times the triangles and texels of the one before.
CASES = ((125_000, 2048), (500_000, 4096), (2_000_000, 8192))
SCRIPT = str(Path(__file__).with_name("three_noises.py"))


def run() -> None:
    """Each case has a process of its own, so that none inherits memory from another."""
    for triangles, size in CASES:
        subprocess.run([sys.executable, __file__, str(triangles), str(size)], check=True)


def _terrain(triangles: int) -> Any:
    """A smooth, wavy grid of triangles in no order, which is the worst for locality."""
    import bpy

    blender: Any = bpy
    blender.ops.wm.read_factory_settings(use_empty=True)
    cells = round((triangles / 2) ** 0.5)
    u, v = (axis.ravel() for axis in np.meshgrid(*[np.linspace(0, 1, cells + 1, dtype="f4")] * 2))
    first = np.arange(len(u), dtype=np.int32).reshape(cells + 1, -1)[:-1, :-1].reshape(-1, 1)
    faces = (first + np.array([0, 1, cells + 2, 0, cells + 2, cells + 1], np.int32)).reshape(-1, 3)
    corners = np.random.default_rng(0).permutation(faces).ravel()
    mesh = blender.data.meshes.new("Terrain")
    for items, count in ((mesh.vertices, len(u)), (mesh.loops, len(corners))):
        items.add(count)
    mesh.polygons.add(len(faces))
    points = np.column_stack([u * 2, v * 2, np.sin(u * 20) * np.cos(v * 17) / 10])
    mesh.attributes["position"].data.foreach_set("vector", points.ravel())
    mesh.loops.foreach_set("vertex_index", corners)
    mesh.polygons.foreach_set("loop_start", np.arange(0, len(corners), 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    mesh.uv_layers.new().uv.foreach_set("vector", np.column_stack([u, v])[corners].ravel())
    obj = blender.data.objects.new("Terrain", mesh)
    blender.context.scene.collection.objects.link(obj)
    blender.context.view_layer.update()
    return obj


def _family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def _memory() -> int:
    """Of this process and the worker. What they share counts once on Linux, and else twice."""
    found = (process.memory_full_info() for process in _family())
    return sum(getattr(each, "pss", each.rss) for each in found)


def _cpu_seconds() -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in _family()))


def _measure(triangles: int, size: int) -> None:
    import shadeloom
    from shadeloom.addon import actions, tasks
    from shadeloom.addon.baking.request import BakeRequest
    from shadeloom.bake import shapes
    from shadeloom.bake.baker import bake
    from shadeloom.bake.job import Part, Settings
    from shadeloom.cli.console import silenced
    from shadeloom.loading.resolve import load_material

    with silenced():
        obj, material = _terrain(triangles), load_material(SCRIPT)
    peaks = {"Blender alone": _memory()}
    shadeloom.register()
    bake([Part(shapes.plane(), material)], Settings(64, 64, samples=1))  # which compiles
    stages, done, doing = Stages("Reading the mesh"), threading.Event(), ["Reading the mesh"]

    def progress(share: float, stage: str) -> None:
        doing[0] = stage
        stages(share, stage)

    def watch() -> None:
        while not done.wait(0.2):
            peaks[doing[0]] = max(peaks.get(doing[0], 0), _memory())

    watcher = threading.Thread(target=watch)
    started, cpu = time.perf_counter(), _cpu_seconds()
    watcher.start()
    try:
        request = BakeRequest(material, {}, Settings(size, size, samples=1))
        tasks.finish(actions.bake_steps([obj], request), progress)
    finally:
        done.set()
        watcher.join()
    stages(1, "")
    elapsed, cpu = time.perf_counter() - started, _cpu_seconds() - cpu
    shadeloom.unregister()
    stage = max(peaks, key=peaks.__getitem__)
    extra = (peaks[stage] - peaks["Blender alone"]) / 1e9
    figure = f"{elapsed:.1f} s, {cpu:.1f} CPU s; {extra:.2f} GB beyond Blender's, in {stage!r}"
    show(f"{triangles:,} triangles at {size}", figure)
    show("", str(stages))


if __name__ == "__main__":
    _measure(*map(int, sys.argv[1:])) if sys.argv[1:] else run()
