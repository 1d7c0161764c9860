"""How the add-on feels: live previews, how long the main thread is held, Esc, and enabling."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from scene import blender, suzanne
from timing import show

import shadeloom
from shadeloom.addon import actions, status, tasks
from shadeloom.addon.exporting import export
from shadeloom.addon.node_trees.node_material import trace_ahead
from shadeloom.addon.watching import live, watcher
from shadeloom.addon.watching.bake_pixels import images_of
from shadeloom.cli.console import silenced

CHANGES = 15
_ENABLE = """import time, bpy
started = time.perf_counter()
import shadeloom
shadeloom.register()
print(time.perf_counter() - started)"""


def until(condition: Callable[[], object]) -> None:
    """Be Blender's timer."""
    while (wait := watcher.tick()) and not condition():
        time.sleep(min(wait, 0.004))
    if status.last.error:
        raise RuntimeError(status.last.error)


def previews(obj: Any, change: Callable[[float], None]) -> str:
    """From a change until the images hold the new pixels, decoded as the viewport needs them."""
    times = []
    for step in range(CHANGES + 1):
        started, bakes = time.perf_counter(), status.last.serial
        change(0.3 + step / 50)
        blender.context.view_layer.update()
        until(lambda: status.last.serial != bakes)  # noqa: B023
        sizes = {image.size[0] for image in images_of(obj)}
        times.append(time.perf_counter() - started)
        assert sizes == {512}
    until(lambda: not live.is_active())
    return (
        f"median {statistics.median(times[1:]) * 1e3:.0f} ms, worst {max(times[1:]) * 1e3:.0f} ms"
    )


def _full_bake(obj: Any, size: int) -> tasks.Task[Any]:
    blender.context.scene.shadeloom.size = size
    request = actions.make_request(blender.context.scene.shadeloom)
    return tasks.Task(actions.bake_steps([obj], request))


def _holds(obj: Any) -> str:
    """The steps on the main thread, and its longest wait for Python's lock in between."""
    task, steps, waits, is_done = _full_bake(obj, 2048), [], [], False
    while not is_done:
        started = time.perf_counter()
        is_done = task.advance()
        steps.append((middle := time.perf_counter()) - started)
        time.sleep(0.002)
        waits.append(time.perf_counter() - middle)
    read, wait, store = (1e3 * each for each in (max(steps[:-1]), max(waits), steps[-1]))
    return f"read {read:.0f}, between {wait:.0f}, store {store:.0f} ms"


def _longest_step(steps: tasks.Steps[Any]) -> str:
    """On the main thread, waits for Python's lock included, without Blender's own exporter."""
    task, longest, is_done, in_exporter = tasks.Task(steps), 0.0, False, list[float]()
    run_exporter = export._run_exporter

    def timed(*given: Any) -> bytes:
        started = time.perf_counter()
        data = run_exporter(*given)
        in_exporter.append(time.perf_counter() - started)
        return data

    with mock.patch.object(export, "_run_exporter", timed):
        while not is_done:
            started = time.perf_counter()
            is_done = task.advance()
            longest = max(longest, (middle := time.perf_counter()) - started - sum(in_exporter))
            in_exporter.clear()
            time.sleep(0.002)
            longest = max(longest, time.perf_counter() - middle)
    return f"{longest * 1e3:.0f} ms"


def _measure_scene(path: Path) -> dict[str, str]:
    blender.ops.wm.open_mainfile(filepath=str(path), load_ui=False)
    settings, objects = blender.context.scene.shadeloom, list(blender.context.view_layer.objects)
    settings.atlas, settings.live = True, False

    def steps(output: Path | None) -> tasks.Steps[Any]:
        yield from trace_ahead(objects)
        request = actions.make_request(settings, for_gltf=bool(output))
        if output:
            return (yield from actions.export_steps(output, request, False))
        return (yield from actions.bake_steps(objects, request))

    with tempfile.TemporaryDirectory() as folder:
        label = f"Longest step, One Atlas on {path.stem}"
        exporting = _longest_step(steps(Path(folder, "scene.glb")))
        return {f"{label}, export": exporting, f"{label}, bake": _longest_step(steps(None))}


def _cancelling(obj: Any) -> str:
    task = _full_bake(obj, 4096)
    while task.progress[0] < 0.1:
        task.advance()
        time.sleep(0.002)
    started = time.perf_counter()
    task.cancel()
    while tasks.is_busy():
        time.sleep(0.002)
    return f"{(time.perf_counter() - started) * 1e3:.0f} ms"


def _measure(kind: str) -> dict[str, str]:
    obj = suzanne()
    material = obj.active_material
    if kind == "preset":
        blender.ops.shadeloom.set_source(material="rusty_paint")

    def change(value: float) -> None:
        if kind == "preset":
            material.shadeloom.controls["rusty_paint.wear"]["value"] = value
            material.update_tag()
        else:
            material.node_tree.nodes["Noise Texture"].inputs["Roughness"].default_value = value

    blender.ops.shadeloom.bake(size=512)
    until(lambda: not live.is_active())
    return {
        f"A change to a 512 px preview, {kind}": previews(obj, change),
        f"Main thread in a 2048 bake, {kind}": _holds(obj),
        f"Esc until the work has stopped, {kind}": _cancelling(obj),
    }


def run() -> None:
    """Print the figures."""
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", _ENABLE]
        printed = [subprocess.check_output(command, env=variables, timeout=60) for _ in range(4)]
    enabling = statistics.median(float(each.split()[0]) for each in printed[1:])
    show("Enabling the add-on", f"{enabling * 1e3:.0f} ms")
    shadeloom.register()
    with silenced():
        rows = _measure("preset") | _measure("nodes")
        if corpus := os.environ.get("SHADELOOM_CORPUS"):
            rows |= _measure_scene(Path(corpus, "scenes", "kitchen.blend"))
    shadeloom.unregister()
    for label, figure in rows.items():
        show(label, figure)


if __name__ == "__main__":
    run()
