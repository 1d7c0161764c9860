"""The engine alone, which needs no Blender: a changed parameter, and an edited script."""

from __future__ import annotations

import io
import itertools
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image
from timing import Stages, seconds, show, unseen_number

from shadeloom import cache
from shadeloom.bake import shapes
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.maps import Maps
from shadeloom.geometry.mesh import Mesh
from shadeloom.gltf.bake import Model
from shadeloom.gltf.scene import read_scene
from shadeloom.loading.resolve import load_material, load_text
from shadeloom.runtime.device import get_device

SCRIPT = Path(__file__).with_name("three_noises.py")


def mesh_of(model: Path | None) -> Mesh:
    """The model's first mesh, or else a sphere."""
    return read_scene(model)[0].mesh if model else shapes.sphere()


def _at_level_6(maps: Maps) -> int:
    """The bytes of the maps as Pillow writes them."""

    def size(name: str) -> int:
        Image.fromarray(maps.pixels(name)).save(file := io.BytesIO(), "png", compress_level=6)
        return file.tell()

    with ThreadPoolExecutor() as pool:
        return sum(pool.map(size, maps.images))


def engine(size: int, backend: str, model: Path | None) -> None:
    show("Adapter", str(get_device(backend).info))
    mesh = mesh_of(model)
    material, settings = load_material(str(SCRIPT)), Settings(size, size, 1, backend=backend)
    depths = ({"depth": 0.005 + 1e-5 * turn} for turn in itertools.count())

    def rebake(stages: Stages | None = None) -> None:
        bake([Part(mesh, material, next(depths))], settings, stages)

    def from_the_mesh() -> None:
        cache.clear()
        rebake()

    rebake()
    show("A new mesh to three maps in host memory", f"{seconds(from_the_mesh, 5) * 1e3:.1f} ms")
    show("A changed parameter to three maps in host memory", f"{seconds(rebake, 9) * 1e3:.1f} ms")
    rebake(stages := Stages("Setting out"))
    show("", str(stages))

    with tempfile.TemporaryDirectory() as folder:
        path, opened = Path(folder, "model.glb"), Model(model or "sphere")

        def to_disk() -> None:
            opened.bake(material, next(depths), settings).save(path)

        to_disk()
        elapsed, written = seconds(to_disk, 5), path.stat().st_size
        maps = bake([Part(mesh, material)], settings)
        ratio = written / _at_level_6(maps)
        sizes = f"{written / 1e6:.1f} MB, {ratio:.2f} times its PNGs at level 6"
        show("A changed parameter to a .glb", f"{elapsed * 1e3:.0f} ms, {sizes}")
        encoding = seconds(maps.to_png)
        show("", f"of which encoding {encoding * 1e3:.0f} ms")

    def edit(stages: Stages | None = None) -> None:
        scale = unseen_number(11)
        edited = load_text(SCRIPT.read_text().replace("scale=11", f"scale={scale}"), "edited")
        bake([Part(mesh, edited)], settings, stages)  # type: ignore[arg-type]

    show("An edited script to three maps", f"{seconds(edit, 5) * 1e3:.0f} ms")
    edit(stages := Stages("Loading"))
    show("", str(stages))
