"""A stack as a script, a smart material and a bundle, in Cycles, and under the command."""

import subprocess
import sys

import bpy
import numpy as np
import pytest
from PIL import Image
from support import sidebar
from support.baked_scenes import graded, wearing
from support.blender_scenes import render
from support.layered import RUST, add_fill, baked, do, fill_image, grey_attribute, red_plane, stack

from shadeloom.addon import presets
from shadeloom.cli.main import main
from shadeloom.loading.resolve import load_material

pytestmark = pytest.mark.usefixtures("addon")
HOSTILE = 'x"""\nraise SystemExit  # \\'


def every_kind():
    """A plane with one layer of each kind that needs nothing of its scene."""
    plane = red_plane()
    grey_attribute(plane, [0, 1, 0.2, 0.8])
    image = bpy.data.images.new("Dots", 4, 4, alpha=True)
    fill_image(image, (0.2, 0.6, 0.9, 0.5), (0, 0, 0.5, 1))
    sidebar.new_text(RUST, "rust.py"), graded("Graded")
    do("add_layer", material="nodes:Graded", opacity=0.7, name=HOSTILE)
    do(
        "add_layer",
        material="text:rust.py",
        values="color=0.1,0.3,0.9",
        mask="noise",
        mode="SCREEN",
    )
    do("add_mask", mask="attribute:Mask", values="low=0.1; gamma=2; invert=1; opacity=0.8")
    do("add_layer", material="image:Dots", values="scale=2", opacity=0.4)
    add_fill("0.9,0.5,0.1", mask="image:Dots", mode="OVERLAY").channels = {"COLOR"}
    return plane


def test_a_script_a_bundle_and_a_smart_material_bake_as_the_stack_does(tmp_path, monkeypatch):
    monkeypatch.setattr("shadeloom.addon.thumbnails.refresh", lambda only: iter_nothing())
    plane = every_kind()
    wanted = baked()
    assert wanted.std(axis=(0, 1)).min() > 5
    with pytest.raises(RuntimeError, match="need a file"):
        do("convert")
    do("convert", filepath=str(script := tmp_path / "mixed.py"))
    assert 'layering.blend(result, top, mask, mode="screen")' in script.read_text()
    assert main(["export", str(script), "-o", str(tmp_path / "mixed.zip")]) == 0
    assert np.abs(baked(material=str(tmp_path / "mixed.zip")) - wanted).max() <= 1

    do("save_smart_material", name="My Mix", description=HOSTILE)
    assert "my_mix" in [item[0] for item in presets.items("material")]
    with pytest.raises(RuntimeError, match="turn on Replace"):
        do("save_smart_material", name="my mix")
    with pytest.raises(RuntimeError, match="choose another name"):
        do("save_smart_material", name="Oak", replace=True)
    bpy.data.batch_remove([*bpy.data.materials, *bpy.data.images, *bpy.data.texts])
    do("set_source", material="my_mix")
    assert np.abs(baked() - wanted).max() <= 1
    do("edit_layers")
    assert [layer.kind for layer in stack(plane).layers] == ["FILE", "FILE", "IMAGE", "FILL"]
    assert np.abs(baked() - wanted).max() <= 1


def iter_nothing():
    """A thumbnail takes seconds on a software adapter. The window's tutorial makes one."""
    yield from ()
    return []


def test_editing_a_smart_material_keeps_its_controls_values():
    sidebar.small_bakes()
    red_plane("cube")
    do("set_source", material="chipped_steel", values="scale=0.5; seed=3; paint=0.1,0.6,0.2")
    wanted = baked(size=64)
    do("edit_layers")
    assert len(stack().layers) == 4 and np.abs(baked(size=64) - wanted).mean() < 0.1


def test_cycles_renders_the_stack_and_the_layers_stay(addon):
    plane = wearing(graded("Graded", red=1))
    grey_attribute(plane, 0.25)
    add_fill("0,0,0", mask="attribute:Mask").emission = 0, 0, 2
    do("use_source_in_cycles")
    for opacity in (1, 0.5):
        stack().layers[0].opacity = opacity
        do("use_source_in_cycles")
        assert render(addon, 8)[4, 4, :3] == pytest.approx((0, 0, opacity / 2), abs=0.01)
    assert stack().base_nodes.name == "Graded" and baked()[16, 16, 0] == 240


def test_the_command_bakes_and_converts_a_stack_once_its_scripts_are_trusted(tmp_path):
    def call(*arguments):
        command = [sys.executable, "-m", "shadeloom", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)

    (tmp_path / "rust.py").write_text(RUST)
    grey_attribute(red_plane(), [0.25, 0.25, 0.25, 0.251])
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "plane.blend"))
    do("add_layer", material="//rust.py", mask="attribute:Mask")
    do("add_layer", material="rust.py", opacity=0)  # which is found beside the file too
    bpy.ops.wm.save_mainfile()
    refused = call("convert", blend, "--material", "Red", "-o", tmp_path / "red.py")
    assert refused.returncode == 1 and "--trust-scripts" in refused.stderr
    with pytest.raises(RuntimeError, match=r"rust\.py"):
        do("convert", filepath=str(tmp_path / "rust.py"))
    assert (tmp_path / "rust.py").read_text() == RUST
    done = call("bake", blend, "-o", f"{tmp_path}/maps/", "--size", 32, "--trust-scripts")
    assert done.returncode == 0, done.stderr
    (file,) = (tmp_path / "maps").glob("*base_color.png")
    assert np.asarray(Image.open(file))[28, 4, :3].tolist() == [225, 0, 137]
    do("convert", filepath=str(tmp_path / "red.py"))
    assert load_material(str(tmp_path / "red.py")).name == "red"
