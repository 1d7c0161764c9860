"""Draw the README's picture: a scene, Blender's own glTF export of it, and Shadeloom's.

Cycles renders all three from one camera under one sun, the last two from their .glb files. The
README shows 23_planet.blend, from fletchgraham/nodevember on GitHub (CC0).
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image, ImageDraw, ImageFont

PICTURE = Path(__file__).parents[1] / "docs/images/before-after.webp"
SIDE, CAPTION_HEIGHT, SAMPLES = 320, 36, 16
BACKGROUND = (24, 26, 31)
TO_CAMERA = Vector((0.6, -1, 0.5)).normalized()
DISTANCE = 1.95  # in half diagonals of the scene's box, which just fits a ball
blender: Any = bpy  # its stubs do not know Cycles, glTF, or what a new scene has


def open_source(path: Path) -> None:
    blender.ops.wm.open_mainfile(filepath=str(path), use_scripts=False, load_ui=False)


def open_model(path: Path) -> None:
    blender.ops.wm.read_factory_settings(use_empty=True)
    blender.ops.import_scene.gltf(filepath=str(path))


def shown_meshes() -> list[Any]:
    objects = blender.context.scene.objects
    return [each for each in objects if each.type == "MESH" and not each.hide_render]


def camera_position() -> Any:
    corners = np.array(
        [each.matrix_world @ Vector(corner) for each in shown_meshes() for corner in each.bound_box]
    )
    low, high = Vector(corners.min(0)), Vector(corners.max(0))
    return (low + high) / 2 + TO_CAMERA * DISTANCE * (high - low).length / 2


def render(position: Any, path: Path) -> Image.Image:
    """The open file's meshes, in a new scene that has none of its lights or settings."""
    scene = blender.data.scenes.new("Picture")
    scene.camera = blender.data.objects.new("Camera", blender.data.cameras.new("Camera"))
    scene.camera.location = position
    scene.camera.rotation_euler = TO_CAMERA.to_track_quat("Z", "Y").to_euler()
    sun = blender.data.objects.new("Sun", blender.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 13, (0.9, 0, -0.1)
    for each in (*shown_meshes(), scene.camera, sun):
        scene.collection.objects.link(each)
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.cycles.samples, scene.render.filepath = SAMPLES, str(path)
    blender.ops.render.render(write_still=True, scene=scene.name)
    with Image.open(path) as picture:
        return picture.convert("RGBA")


def side_by_side(pictures: dict[str, Image.Image]) -> Image.Image:
    sheet = Image.new("RGB", (SIDE * len(pictures), SIDE + CAPTION_HEIGHT), BACKGROUND)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(18)
    for index, (caption, picture) in enumerate(pictures.items()):
        sheet.paste(picture, (index * SIDE, 0), picture)
        draw.text(((index + 0.5) * SIDE, SIDE + 4), caption, "white", font, anchor="mt")
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, metavar="SCENE.blend")
    source = parser.parse_args().source.resolve()
    with tempfile.TemporaryDirectory() as name:
        stock, baked, scratch = (Path(name, each) for each in ("stock.glb", "baked.glb", "a.png"))
        subprocess.run([sys.executable, "-m", "shadeloom", "bake", source, "-o", baked], check=True)
        open_source(source)
        blender.ops.export_scene.gltf(filepath=str(stock), export_apply=True, use_renderable=True)
        position = camera_position()
        pictures = {"The .blend file": render(position, scratch)}
        for caption, model in (
            ("Blender's glTF export", stock),
            ("Shadeloom's glTF export", baked),
        ):
            open_model(model)
            pictures[caption] = render(position, scratch)
    side_by_side(pictures).save(PICTURE, quality=82, method=6)


if __name__ == "__main__":
    main()
