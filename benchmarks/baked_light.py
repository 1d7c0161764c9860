"""Bakes a scene's light into unlit materials, and judges the file by Cycles' render of the scene.

    python benchmarks/baked_light.py [SCENE.blend] [--size N] [--samples N] [--picture OUT.png]

Without a scene it builds a room. The picture shows the render, the file and their difference.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from PIL import Image

SIDE = 320
context: Any = bpy.context


def paint(color: tuple[float, float, float]) -> Any:
    material = bpy.data.materials.new("Paint")
    if material.node_tree is None:
        material.use_nodes = True
    inputs: Any = material.node_tree.nodes["Principled BSDF"].inputs  # type: ignore[union-attr]
    inputs["Base Color"].default_value, inputs["Roughness"].default_value = (*color, 1), 0.9
    return material


def add(kind: str, material: Any, smooth: bool = False, **options: Any) -> Any:
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    context.object.data.materials.append(material)
    if smooth:
        context.object.data.shade_smooth()
    return context.object


def build_room(path: Path) -> None:
    """A cube seen from within, with a sunken box and its twin, a bumpy ball and a thin rod."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    room = add("cube", paint((0.7, 0.65, 0.55)), size=6, location=(0, 0, 3))
    room.data.materials.append(paint((0.7, 0.08, 0.05)))
    room.data.polygons[0].material_index = 1
    blue, mottled = paint((0.1, 0.25, 0.7)), paint((1, 1, 1))
    twin = add("cube", blue, size=1, location=(-1.3, 1, 0.45), rotation=(0, 0, 0.5)).copy()
    twin.location = 2.3, 2.3, 0.5
    context.scene.collection.objects.link(twin)
    nodes, link = mottled.node_tree.nodes, mottled.node_tree.links.new
    noise, bump = nodes.new("ShaderNodeTexNoise"), nodes.new("ShaderNodeBump")
    bump.inputs["Distance"].default_value = 0.1
    link(noise.outputs[0], bump.inputs["Height"])
    link(noise.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])
    link(bump.outputs[0], nodes["Principled BSDF"].inputs["Normal"])
    add("uv_sphere", mottled, True, radius=0.7, location=(1, 0.5, 0.7))
    head = add("monkey", paint((0.8, 0.8, 0.8)), True, size=1.2, location=(-0.2, 1.8, 1.6))
    head.modifiers.new("Smooth", "SUBSURF").render_levels = 1
    add("cylinder", blue, radius=0.015, depth=3, location=(-0.4, 0, 1.5))
    bpy.ops.object.light_add(type="AREA", location=(1, -1, 5))
    context.object.data.energy = 110
    bpy.ops.object.camera_add(location=(0, -2.9, 2), rotation=(1.3, 0, 0))
    context.scene.camera, context.object.data.lens = context.object, 20
    bpy.ops.wm.save_as_mainfile(filepath=str(path))


def render(path: Path, samples: int, denoises: bool) -> Any:
    scene = context.scene
    output, view = scene.render, scene.view_settings
    output.engine, output.film_transparent, output.use_compositing = "CYCLES", True, False
    output.resolution_x, output.resolution_y, output.resolution_percentage = SIDE, SIDE, 100
    output.image_settings.file_format, output.image_settings.color_mode = "PNG", "RGBA"
    output.filepath, scene.camera.data.dof.use_dof = str(path), False
    scene.cycles.samples, scene.cycles.use_denoising = samples, denoises
    view.view_transform, view.look, view.exposure = "Standard", "None", 0
    bpy.ops.render.render(write_still=True)
    return np.asarray(Image.open(path).convert("RGBA"), float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", type=Path)
    parser.add_argument("--size", default="512")
    parser.add_argument("--samples", default="16")
    parser.add_argument("--picture", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        source, model = given.scene or Path(name, "room.blend"), Path(name, "lit.glb")
        if not given.scene:
            build_room(source)
        command = [sys.executable, "-m", "shadeloom", "bake", str(source), "-o", str(model)]
        command += ["--maps", "light", "--size", given.size, "--light-samples", given.samples]
        started = time.perf_counter()
        subprocess.run(command, check=True)
        seconds = time.perf_counter() - started
        bpy.ops.wm.open_mainfile(filepath=str(source))
        wanted, camera = render(Path(name, "source.png"), 48, True), context.scene.camera
        place, camera.parent = camera.matrix_world.copy(), None
        camera.matrix_world = place
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != camera])
        bpy.ops.import_scene.gltf(filepath=str(model))
        found = render(Path(name, "model.png"), 16, False)
    errors = (found - wanted)[wanted[..., 3] == 255, :3]
    if given.picture:
        sides = np.hstack([wanted, found, 4 * np.abs(found - wanted)])[..., :3]
        Image.fromarray(sides.clip(0, 255).astype(np.uint8)).save(given.picture)
    print(f"{10 * np.log10(255**2 / np.square(errors).mean()):.1f} dB, baked in {seconds:.0f} s")


if __name__ == "__main__":
    main()
