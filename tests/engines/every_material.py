"""`make test-live`: every preset and six artists' materials, in three.js and in MaterialX."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from live_materials import GRADIENTS, exported, subject_of
from PIL import Image
from support import mtlx
from support.live_three import assert_alike

from shadeloom.engines.subject import on_model
from shadeloom.files.srgb import to_linear
from shadeloom.loading.resolve import load_material

ROOT = Path(__file__).parents[2]
PRESETS = sorted(path.stem for path in (ROOT / "presets/materials").glob("*.py"))
ARTISTS = {
    "AlienFlesh": "AlienFlesh",
    "AlienSkin": "alien 2 ",
    "Chocolate&Nuts": "chocolate and nut fragments",
    "Toffee&Nuts": "Toffee&Nuts",
    "06_reptile": "Material.001",
    "12_paper": "Material",
}
SIZE = 128
EDGES = """
@material
def edges(s: Surface) -> PBR:
    return PBR(base_color=Color(0.5 * s.curvature_at(0.5)), unlit=1)
"""


def judge(three, subject):
    found = assert_alike(three.beside_a_bake(subject, SIZE))
    texts = (
        f"{name} {share:.2%}" + ("" if gap is None else f" (grain's spread {gap:.2f})")
        for name, (share, gap) in found.items()
    )
    print(f"\n{subject.material.name}: {', '.join(texts)}", flush=True)


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_in_three_js(three, name):
    judge(three, on_model(load_material(name), {})[0])


@pytest.mark.bpy
@pytest.mark.parametrize("file", ARTISTS)
def test_an_artists_material_in_three_js(three, corpus, file):
    from shadeloom.addon.exporting.shader_folder import read_subject
    from shadeloom.addon.node_trees.node_script import find_material
    from shadeloom.addon.scripting.stored_sources import open_with_sources

    with open_with_sources(corpus / f"materials/{file}.blend", False):
        subject = read_subject(find_material(ARTISTS[file]), None, "wgpu")
    judge(three, subject)


def rendered(document):
    """Linear RGB, with the top row first."""
    command = "xvfb-run", "-a", sys.executable, mtlx.__file__, document
    subprocess.run(
        command, check=True, env=os.environ | {"PYTHONPATH": str(ROOT / "build/materialx")}
    )
    return np.asarray(Image.open(document.with_suffix(".png")).convert("RGB")) / 255


def test_materialx_draws_the_axes_the_uvs_and_an_image(tmp_path):
    photo = np.zeros((8, 8, 4), np.float32)
    photo[4:] = 0.5
    subject = subject_of(GRADIENTS, "cube", photo=photo)
    picture = to_linear(rendered(exported(subject, "materialx", tmp_path)))
    # The face towards -Y, from 0.8 below and left of its middle to as far above and right.
    for row, column, x, z in ((210, 46, -0.8, -0.8), (46, 210, 0.8, 0.8), (46, 46, -0.8, 0.8)):
        v = 0.75 + 0.14 * z
        assert picture[row, column] == pytest.approx((x / 2 + 0.5, v, 0.5 * (z > 0)), abs=0.02)


def test_materialx_draws_the_masks(tmp_path):
    picture = to_linear(rendered(exported(subject_of(EDGES, "cube"), "materialx", tmp_path, 256)))
    # A right angle peaks at 0.8 / radius.
    assert picture[128, (27, 128, 228), 0] == pytest.approx((0.8, 0, 0.8), abs=0.08)
