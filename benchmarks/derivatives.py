"""Would bumps gain from derivatives? CPU time, and the distance from Cycles, both ways.

The trial is patched in from here. docs/architecture.md has the outcome.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cycles_peer
import numpy as np
import psutil
from in_blender import CORPUS
from scene import blender, suzanne

import shadeloom
from shadeloom.addon.baking.compute import compute
from shadeloom.addon.baking.read import read_scene
from shadeloom.addon.baking.request import BakeRequest
from shadeloom.addon.osl.osl_material import attach
from shadeloom.bake import baker
from shadeloom.bake.job import Settings
from shadeloom.bake.passes import shade
from shadeloom.cli.console import silenced
from shadeloom.edsl.calls.material import Material
from shadeloom.edsl.derivatives.surfaces import own_copy
from shadeloom.edsl.derivatives.tangents import Directions, Tangents
from shadeloom.edsl.lib import normals
from shadeloom.edsl.tracer.body import active
from shadeloom.edsl.types.surface import Step, Surface

NODES, STEPPED = "three noises", "stepped noise"
FILES = ("AlienFlesh", "Toffee&Nuts")
PRESETS = ("brick", "leather")
_CYCLES_SAMPLES = 16
_TURNS = 4


def _with_rises(s: Any, heights: Callable[[Any], Sequence[Any]], count: int) -> list[Any]:
    """How the first items change over each of the surface's steps, and all the items."""
    body = active()
    s, follower = own_copy(body, s, "s"), Tangents(body, Directions(2, 1.0), None)
    moving = [name for name in Step._fields if name != "world_normal"]
    steps = [{name: getattr(step, name) for name in moving} for step in (s.step_x, s.step_y)]
    body.follower = follower
    here = heights(follower.mark(s, tuple(Surface._zero()._with(each) for each in steps)))
    follower.end()
    return [*zip(*map(follower.family, here[:count]), strict=True), here]


def _probed(s: Any, _: Any, heights: Any, more: Any, kinds: Any, rounds: int, count: int) -> Any:
    return _with_rises(s, lambda s: heights(s, *more), count)[:rounds]


def _with_height_in_normal(s: Any, material: Material, fixed: Any, **_: bool) -> Any:
    def shaded(s: Any) -> list[Any]:
        pbr = material.shade(s, fixed)
        return [pbr.height, pbr]

    if "height" not in material.program("wgsl", **fixed).channels:
        return material.shade(s, fixed)
    (x,), (y,), (_, pbr) = _with_rises(s, shaded, 1)
    return pbr.replace(normal=s.to_tangent(s.bumped(s.to_world(pbr.normal), x, y)))


WAYS: dict[str, list[tuple[Any, str, Any]]] = {
    "as it is": [],
    "derived bumps": [
        (normals, "_evaluate", _probed),
        (normals, "_over_steps", lambda _, x, y, __: list(zip(x, y, strict=True))),
        (shade, "with_height_in_normal", _with_height_in_normal),
    ],
}


def _cpu_seconds() -> float:
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (own, *own.children(recursive=True)))


@contextmanager
def _tried(way: str, size: int, times: list[float]) -> Iterator[None]:
    """`times` gets that of each run of a compiled bake."""
    cached, run = Material.cached, baker._Job.run

    def apart(material: Any, key: Any, *more: Any) -> Any:
        return cached(material, (way, key) if isinstance(key, tuple) else key, *more)

    def timed(job: Any, *more: Any) -> None:
        run(job, *more)
        turns = _TURNS * 4 // job.settings.samples if job.settings.width == size else 0
        started = _cpu_seconds()
        for _ in range(turns):
            run(job, *more)
        times.extend([(_cpu_seconds() - started) / turns] if turns else [])

    with ExitStack() as stack:
        for change in (*WAYS[way], (Material, "cached", apart), (baker._Job, "run", timed)):
            stack.enter_context(patch.object(*change))
        yield


def _ours(obj: Any, script: Any, way: str, size: int, samples: int) -> tuple[Any, float]:
    request = BakeRequest(script, {}, Settings(size, size, samples))
    times: list[float] = []
    with _tried(way, size, times):
        (maps,) = compute(read_scene([obj], request), request).folder_sets.values()
    return maps, times[-1]


def _cycles(obj: Any, size: int, samples: int, names: Sequence[str]) -> dict[str, Any]:
    """Each pass in levels of a byte, and colours in linear light."""
    scene, nodes = blender.context.scene, obj.active_material.node_tree.nodes
    scene.cycles.use_denoising = False
    scene.cycles.samples, scene.cycles.use_adaptive_sampling = samples, False
    target = nodes.active = nodes.new("ShaderNodeTexImage")
    target.image = blender.data.images.new("Pass", size, size, is_data=True, float_buffer=True)
    found = {name: np.zeros((size, size, 3)) for name in cycles_peer.PASSES}
    for name in names:
        only_color = {"pass_filter": {"COLOR"}} if name == "base_color" else {}
        blender.ops.object.bake(type=cycles_peer.PASSES[name], margin=0, **only_color)
        found[name] = np.array(target.image.pixels).reshape(size, size, 4)[..., :3] * 255
    nodes.remove(target)
    return found


def _row(maps: Any, theirs: dict[str, Any], inside: Any) -> str:
    def ours(name: str, otherwise: Any) -> Any:
        image = maps.images.get(name)
        return (theirs[otherwise] if image is None else image[..., :3])[inside].astype(float)

    a, b = (each - 127.5 for each in (ours("normal", "normal"), theirs["normal"][inside]))
    angles = np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))
    linear = np.clip(theirs["base_color"][inside] / 255, 0, 1)
    shown = np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055) * 255
    has_color = "base_color" in maps.images and shown.any()
    errors = ours("base_color", "base_color") - shown if has_color else np.array([np.nan])
    roughness = ours("orm", "roughness")[:, 1].mean() or np.nan
    return (
        f"{angles.mean():9.3f}{np.quantile(angles, 0.99):9.2f}"
        f"{errors.std():9.2f}{errors.mean():9.2f}{roughness:11.1f}"
    )


def _put_a_step_before_the_bump(tree: Any) -> None:
    height, above = tree.nodes["Bump"].inputs["Height"], tree.nodes.new("ShaderNodeMath")
    above.operation, above.inputs[1].default_value = "GREATER_THAN", 0.5
    tree.links.new(height.links[0].from_socket, above.inputs[0])
    tree.links.new(above.outputs[0], height)


def compare(name: str, size: int) -> None:
    script = None
    with silenced():
        if name in CORPUS:
            file = Path(os.environ["SHADELOOM_CORPUS"], "materials", f"{name}.blend")
            obj = suzanne(file, CORPUS[name])
        else:
            obj = suzanne()
        blender.context.scene.render.engine, blender.context.scene.cycles.samples = "CYCLES", 1
        inside = cycles_peer.islands(obj, size)
        if name == STEPPED:
            _put_a_step_before_the_bump(obj.active_material.node_tree)
        elif name != NODES and name not in CORPUS:
            script = shadeloom.load_material(name)
            attach([obj], script, {})
    for samples, theirs in ((1, 1), (4, _CYCLES_SAMPLES)):
        with silenced():
            # OSL is slow, so scripts are judged by their normals alone.
            names = ["normal"] if script or samples == 1 else ["normal", "base_color"]
            passes = _cycles(obj, size, theirs, names)
        for way in WAYS:
            maps, seconds = _ours(obj, script, way, size, samples)
            label = f"{Path(name).stem:17}{samples:8}  {way:14}{seconds * 1000:7.0f}"
            print(label + _row(maps, passes, inside), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    files = FILES if "SHADELOOM_CORPUS" in os.environ else ()
    parser.add_argument("names", nargs="*", default=[NODES, STEPPED, *PRESETS, *files])
    parser.add_argument("--size", type=int, default=256)
    options = parser.parse_args()
    shadeloom.register()
    print(
        f"{'Material':17} Samples  {'Way':14} CPU ms  Degrees  Top 1 %   Colour     Bias  Roughness"
    )
    for name in options.names:
        compare(name, options.size)


if __name__ == "__main__":
    main()
