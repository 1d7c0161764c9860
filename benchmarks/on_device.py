"""The engine alone, which needs no Blender: a changed parameter, an edited script, the command."""

from __future__ import annotations

import io
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pygltflib
from PIL import Image
from timing import Stages, seconds, show, unseen_number

from shadeloom import cache
from shadeloom.bake import shapes
from shadeloom.bake.baker import bake
from shadeloom.bake.executor import Executor
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.maps import Maps
from shadeloom.geometry.mesh import Mesh
from shadeloom.gltf.bake import Model
from shadeloom.gltf.read import ModelReader, open_model
from shadeloom.gltf.scene import read_scene
from shadeloom.loading.resolve import load_material, load_text
from shadeloom.plan.options import PlanOptions
from shadeloom.runtime.device import close_devices, get_device

PREVIEW_SIZE, PREVIEW_MARGIN = 512, 4  # the sidebar's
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
        return sum(pool.map(size, maps.textured))


def _require_equal(found: Iterable[Any], expected: Iterable[Any]) -> None:
    """Raises unless they are the same pictures, in any order."""
    ours, theirs = (sorted((x.shape, x.tobytes()) for x in each) for each in (found, expected))
    if ours != theirs or not ours:
        raise RuntimeError("the maps differ from those of the plain route")


def _decoded(png: bytes) -> Any:
    return np.asarray(Image.open(io.BytesIO(png)))[::-1]


def _plain(source: Path | str, material: Any, values: dict[str, float], settings: Settings) -> Maps:
    """From a new worker that has nothing kept, and with nothing compressed on its GPU."""
    close_devices()
    cache.clear()
    (maps,) = Model(source, for_folder=True).bake(material, values, settings).sets.values()
    return maps


def _check_glb(path: Path, plain: Maps) -> str:
    """Pillow must find the plain route's texels in it. Tells how large it is."""
    document = pygltflib.GLTF2.load_binary(path)  # type: ignore[no-untyped-call]
    blob, views = document.binary_blob(), document.bufferViews
    used = [views[image.bufferView] for image in document.images]
    files = [blob[view.byteOffset :][: view.byteLength] for view in used]
    _require_equal(map(_decoded, files), map(plain.pixels, plain.textured))
    size, on_cpu = sum(map(len, files)), sum(map(len, plain.to_png().values()))
    return (
        f"{size / 1e6:.1f} MB of PNG: {size / on_cpu:.2f} times the CPU encoder's, "
        f"{size / _at_level_6(plain):.2f} times level 6"
    )


def engine(size: int, backend: str, model: Path | None) -> None:
    show("Adapter", str(get_device(backend).info))
    settings = Settings(size, size, 1, backend=backend)
    _to_maps(mesh_of(model), settings)
    _to_glb(model or "sphere", settings)
    _edited(model, settings)


def _to_maps(mesh: Mesh, settings: Settings) -> None:
    material = load_material(str(SCRIPT))
    depths = (0.005 + 1e-5 * turn for turn in itertools.count())

    def rebake(stages: Stages | None = None, depth: float = 0.0) -> Maps:
        return bake([Part(mesh, material, {"depth": depth or next(depths)})], settings, stages)

    def from_the_mesh() -> None:
        cache.clear()
        rebake()

    first = [image.copy() for image in rebake(depth=0.004).images.values()]
    show("A new mesh to three maps in host memory", f"{seconds(from_the_mesh, 5) * 1e3:.1f} ms")
    show("A changed parameter to three maps in host memory", f"{seconds(rebake, 15) * 1e3:.1f} ms")
    _require_equal(rebake(stages := Stages("Setting out"), 0.004).images.values(), first)
    show("", str(stages))


def _to_glb(source: Path | str, settings: Settings) -> None:
    material, opened = load_material(str(SCRIPT)), Model(source)
    values = {"depth": 0.005}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.glb")

        def to_disk(stages: Stages | None = None) -> None:
            values["depth"] += 1e-5
            baked = opened.bake(material, values, settings, stages)
            if stages:
                stages(1, "Assembling and writing")
            baked.save(path)

        to_disk()
        show("A changed parameter to a .glb", f"{seconds(to_disk, 9) * 1e3:.0f} ms")
        to_disk(stages := Stages("Setting out"))
        stages(1, "")
        show("", str(stages))
        show("", _check_glb(path, _plain(source, material, values, settings)))


def _edited(model: Path | None, settings: Settings) -> None:
    """Each edit is a shader that no driver's cache holds."""
    mesh, reader = mesh_of(model), ModelReader(open_model(model or "sphere"), (), 0.0)
    options = PlanOptions((settings.width, settings.height))

    def edited() -> Any:
        text = SCRIPT.read_text().replace("scale=11", f"scale={unseen_number(11)}")
        return load_text(text, "edited")

    def preview(stages: Stages | None = None) -> tuple[Any, dict[str, bytes]]:
        """The sidebar's steps, up to the files that it hands to Blender."""
        material = edited()
        executor = Executor(reader.scene(material, {}), settings, stages)
        (baked,) = executor.draft(executor.plan(options), PREVIEW_SIZE).baked.values()
        return material, next(iter(baked.files.values()))

    def to_maps() -> None:
        bake([Part(mesh, edited())], settings)

    preview()
    show("An edited script to its first preview", f"{seconds(preview, 9) * 1e3:.0f} ms")
    material, files = preview(stages := Stages("Loading"))
    stages(1, "")
    show("", str(stages))
    show("An edited script to three maps", f"{seconds(to_maps, 5) * 1e3:.0f} ms")
    side = min(PREVIEW_SIZE, settings.width)
    small = Settings(side, side, 1, PREVIEW_MARGIN, settings.backend)
    plain = _plain(model or "sphere", material, {}, small)
    _require_equal(map(_decoded, files.values()), (plain.images[name] for name in plain.textured))


def whole_command(size: int, backend: str, model: Path | None) -> None:
    """`lava`, with the default samples. The first run may fill the driver's cache."""
    source = model or "sphere"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.glb")
        words = [sys.executable, "-m", "shadeloom", "bake", str(source), "-o", str(path)]
        words += ["--material", "lava", "--size", str(size), "--backend", backend]

        def run() -> None:
            subprocess.run(words, check=True, capture_output=True)

        close_devices()
        first, later = seconds(run, 1), seconds(run, 5)
        show("The whole command, lava to a .glb", f"{later:.2f} s, and {first:.2f} s at first")
        plain = _plain(source, load_material("lava"), {}, Settings(size, size, backend=backend))
        show("", _check_glb(path, plain))
