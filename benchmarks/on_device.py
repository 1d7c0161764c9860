"""The engine alone, which needs no Blender: a changed parameter, and an edited script."""

from __future__ import annotations

import itertools
import os
import tempfile
from pathlib import Path

from timing import Stages, seconds, show

from shadeloom.bake import shapes
from shadeloom.bake.baker import bake
from shadeloom.bake.coverage_cache import forget_meshes
from shadeloom.bake.job import Part, Settings
from shadeloom.gltf.bake import bake_model
from shadeloom.gltf.scene import read_scene
from shadeloom.loading.resolve import load_material, load_text
from shadeloom.runtime.device import get_device

SCRIPT = Path(__file__).with_name("three_noises.py")


def engine(size: int, backend: str, model: Path | None) -> None:
    """On the model's first mesh, or else on a sphere."""
    show("Adapter", str(get_device(backend).info))
    mesh = read_scene(model)[0].mesh if model else shapes.sphere()
    material, settings = load_material(str(SCRIPT)), Settings(size, size, 1, backend=backend)
    depths = ({"depth": 0.005 + 1e-5 * turn} for turn in itertools.count())

    def rebake(stages: Stages | None = None) -> None:
        bake([Part(mesh, material, next(depths))], settings, stages)

    def from_the_mesh() -> None:
        forget_meshes()
        rebake()

    rebake()
    show("A new mesh to three maps in host memory", f"{seconds(from_the_mesh, 5) * 1e3:.1f} ms")
    show("A changed parameter to three maps in host memory", f"{seconds(rebake, 9) * 1e3:.1f} ms")
    rebake(stages := Stages("Setting out"))
    show("", str(stages))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.glb")

        def to_disk() -> None:
            bake_model(model or "sphere", material, next(depths), settings, None).save(path)

        elapsed = seconds(to_disk, 5)
        show(
            "A changed parameter to a .glb",
            f"{elapsed * 1e3:.0f} ms, {path.stat().st_size / 1e6:.1f} MB",
        )

    def edit() -> None:
        # A number that no run has used, so that no driver's cache holds the shader.
        scale = 11 + int.from_bytes(os.urandom(3)) / 2**24
        edited = load_text(SCRIPT.read_text().replace("scale=11", f"scale={scale}"), "edited")
        bake([Part(mesh, edited)], settings)  # type: ignore[arg-type]

    show("An edited script to three maps", f"{seconds(edit, 5) * 1e3:.0f} ms")
