"""Mesh to maps in Blender, and the whole command, each beside Cycles."""

from __future__ import annotations

import io
import os
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cycles_peer
import numpy as np
from PIL import Image
from scene import blender, suzanne
from timing import Stages, cost_of, seconds, show

import shadeloom
from shadeloom import cache
from shadeloom.addon import actions, tasks
from shadeloom.addon.baking.request import BakeRequest
from shadeloom.bake.job import Settings
from shadeloom.bake.maps import Maps
from shadeloom.cli.console import silenced
from shadeloom.gltf.document import Document
from shadeloom.loading.resolve import load_material

_TURNS = 3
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


class _Timed(NamedTuple):
    new: float  # seconds, with nothing kept of the mesh
    again: float
    stages: Stages  # of a new mesh
    maps: Maps


def _cycles(obj: Any, size: int) -> tuple[float, Any, Any]:
    """Its time, its roughness as bytes, and which texels lie inside the islands."""
    started = time.perf_counter()
    images = cycles_peer.bake_passes(obj, size)
    elapsed = time.perf_counter() - started
    pixels = np.empty((size, size, 4), np.float32)
    images["roughness"].pixels.foreach_get(pixels.ravel())
    return elapsed, pixels[..., 0] * 255, cycles_peer.islands(obj, size)


def _ours(obj: Any, size: int, script: str = "") -> _Timed:
    """From the mesh to packed images on a material, with the shader compiled."""
    material = load_material(script) if script else None
    request = BakeRequest(material, {}, Settings(size, size, samples=1))

    def bake(stages: Stages | None = None) -> Any:
        return tasks.finish(actions.bake_steps([obj], request), stages)

    def bake_anew(stages: Stages | None = None) -> Any:
        cache.clear()
        return bake(stages)

    bake()
    new, again = seconds(bake_anew, 5), seconds(bake, 5)
    (maps,) = bake_anew(stages := Stages("Reading the mesh")).sets.values()
    stages(1, "")
    actions.show([obj], baked=False)
    return _Timed(new, again, stages, maps)


def _compare(label: str, ours: _Timed, cycles: float, roughness: Any, inside: Any) -> None:
    share = np.mean(np.abs(ours.maps.images["orm"][..., 1] - roughness)[inside] <= 2)
    for kind, elapsed in (("a new mesh", ours.new), ("the same mesh again", ours.again)):
        show(f"{label}, {kind}", f"{elapsed:.3f} s, {cycles / elapsed:.1f} times faster")
    show("", f"{share:.2%} of the islands' roughness within 2/255")
    show("", str(ours.stages))


def _best(turns: Sequence[_Timed]) -> _Timed:
    return min(turns, key=lambda each: each.new)._replace(again=min(each.again for each in turns))


def maps_in_blender(size: int) -> None:
    shadeloom.register()
    # A shared machine slows down for seconds at a time, so each takes the best of its turns.
    with silenced():
        obj = suzanne()
        turns = [
            (_cycles(obj, size), _ours(obj, size, SCRIPT), _ours(obj, size)) for _ in range(_TURNS)
        ]
    shadeloom.unregister()
    theirs, scripts, nodes = zip(*turns, strict=True)
    cycles = min(theirs, key=lambda each: each[0])
    rows = {"Script": _best(scripts), "Nodes": _best(nodes)}
    show("Cycles, three passes", f"{cycles[0]:.2f} s")
    for source, ours in rows.items():
        _compare(source, ours, *cycles)


def corpus(size: int) -> None:
    if not (folder := os.environ.get("SHADELOOM_CORPUS")):
        show("Skipped", "SHADELOOM_CORPUS is not set")
        return
    shadeloom.register()
    ratios = []
    for file, name in CORPUS.items():
        with silenced():
            obj = suzanne(Path(folder, "materials", f"{file}.blend"), name)
            cycles, ours = _cycles(obj, size), _ours(obj, size)
        ratios.append(cycles[0] / ours.new)
        show(f"{file}, Cycles", f"{cycles[0]:.1f} s")
        _compare(file, ours, *cycles)
    shadeloom.unregister()
    show("Geometric mean, new meshes", f"{statistics.geometric_mean(ratios):.1f} times faster")


def save_scene(path: Path | None) -> None:
    """The benchmark's mesh, for a machine that has no Blender."""
    with silenced():
        suzanne()
        blender.ops.export_scene.gltf(filepath=str(path or "bench.glb"))
    show("Wrote", str(path or "bench.glb"))


def whole_command(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, output, theirs = (Path(folder, x) for x in ("a.blend", "a.glb", "cycles.glb"))
        with silenced():
            obj = suzanne()
            blender.ops.wm.save_as_mainfile(filepath=str(source))
            blender.context.scene.render.engine, blender.context.scene.cycles.samples = "CYCLES", 1
            inside = cycles_peer.islands(obj, size)
        command = "-m", "shadeloom", "bake", source, "-o", output, "--size", size, "--samples", 1
        turns = [
            (cost_of(HERE / "cycles_peer.py", source, theirs, size), cost_of(*command))
            for _ in range(_TURNS)
        ]
        difference = np.abs(_roughness(output) - _roughness(theirs))
    cycles, ours = (min(costs) for costs in zip(*turns, strict=True))
    show("Cycles and the stock exporter", f"{cycles.seconds:.2f} s, {cycles.peak / 1e6:.0f} MB")
    faster = f"{cycles.seconds / ours.seconds:.1f} times faster"
    show("shadeloom bake", f"{ours.seconds:.2f} s, {ours.peak / 1e6:.0f} MB, {faster}")
    show("", f"{np.mean(difference[inside] <= 2):.2%} of the islands' roughness within 2/255")


def _roughness(path: Path) -> Any:
    """Of a file's one material, bottom row first."""
    document = Document.load(path)
    texture = document.all("materials")[0]["pbrMetallicRoughness"]["metallicRoughnessTexture"]
    image = document.all("images")[document.all("textures")[texture["index"]]["source"]]
    pixels = Image.open(io.BytesIO(document.views[image["bufferView"]]))
    return np.asarray(pixels, int)[::-1, :, 1]
