"""From a change in a stack of four layers to its preview of 512 px, which should take 250 ms."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import psutil
from scene import blender, suzanne
from sidebar import CHANGES, previews, until
from timing import show

import shadeloom
from shadeloom.addon.watching import live
from shadeloom.cli.console import silenced


def _generated() -> None:
    blender.ops.shadeloom.set_source(material="chipped_steel")
    blender.ops.shadeloom.edit_layers()


def _mixed() -> None:
    """On the three noises of the nodes."""
    add = blender.ops.shadeloom.add_layer
    add(material="rusty_paint", mask="noise")
    add(values="color=0.5; metallic=1", mask="edge_wear")
    add(values="color=0.03,0.02,0.01", mask="dirt")
    add(values="color=0.1,0.3,0.05")
    blender.ops.shadeloom.paint_mask()
    image = blender.context.scene.tool_settings.image_paint.canvas
    image.pixels[: 4 * 1024 * 200] = [1.0] * 4 * 1024 * 200
    blender.ops.object.mode_set(mode="OBJECT")


def _cpu_seconds() -> float:
    own = psutil.Process()
    return float(sum(sum(each.cpu_times()[:2]) for each in (own, *own.children(recursive=True))))


def _measure(label: str, build: Callable[[], None]) -> dict[str, str]:
    obj = suzanne()
    material: Any = obj.active_material
    build()
    blender.context.scene.shadeloom.samples = 1
    blender.context.scene.shadeloom.size = 512
    started = time.perf_counter()
    until(lambda: obj.active_material != material)
    first = f"{time.perf_counter() - started:.1f} s"
    until(lambda: not live.is_active())

    def change(value: float) -> None:
        material.shadeloom.layers[1].masks[0].amount = value
        material.update_tag()

    before = _cpu_seconds()
    figure = previews(obj, change)
    work = (_cpu_seconds() - before) / (CHANGES + 2)  # with the first, and the full bake
    return {
        f"The first preview, {label}": first,
        f"A change to a preview, {label}": f"{figure}; {work * 1e3:.0f} ms of CPU time",
    }


def run() -> None:
    """Print the figures."""
    shadeloom.register()
    with silenced():
        rows = _measure("chipped_steel", _generated) | _measure("nodes, preset and paint", _mixed)
    shadeloom.unregister()
    for label, figure in rows.items():
        show(label, figure)


if __name__ == "__main__":
    run()
