"""Kernels that feed a material, a layer or a mask, as the sidebar stores them."""

import bpy
import numpy as np
import pytest
from support import sidebar
from support.layered import add_fill, baked, do, red_plane, stack

from shadeloom import load_material
from shadeloom.addon.layers import outputs
from shadeloom.addon.scripting import assigned, controls, trust
from shadeloom.addon.watching import stamps

SCRIPT = """from shadeloom import *

@kernel
def level(sh, grey: OutputImage[Float], half: OutputImage[Float], value: Float = 0.0):
    sh.at = thread_position().xy
    with sh.if_(any(sh.at > 0)):
        grey[sh.at], half[sh.at] = value, value / 2

@kernel
def top(sh, points: Buffer[Vec3], out: OutputImage[Float]):
    out[thread_position().xy] = points[0].z

@material
def pictured(sh, s: Surface, picture: Image[Vec4]) -> PBR:
    return PBR(base_color=Color(picture.sample(s.uv).x, s.uv.x, 0.0))
"""
QUARTER, HALF = 137, 188  # as sRGB bytes


@pytest.fixture
def script(addon, tmp_path):
    (path := tmp_path / "fed.py").write_text(SCRIPT)
    return path


def middle():
    return baked()[16, 16].tolist()


def test_a_material_follows_its_kernel_through_a_saved_file(script, tmp_path):
    values = f"picture=kernel:{script}:level#half; picture.value=1; picture.grid=4"
    sidebar.plane_with(script, values)
    assert middle()[0] == HALF
    sidebar.reopen(tmp_path / "fed.blend")
    trust.allow(script)
    plane, feed = bpy.context.object, sidebar.control("picture").kernel
    assert not stamps.is_out_of_date(plane)
    controls.assign(feed, {"value": 0.5})
    assert stamps.is_out_of_date(plane)
    assert middle()[0] == QUARTER and not stamps.is_out_of_date(plane)
    feed.output = "grey"
    assert stamps.is_out_of_date(plane) and middle()[0] == HALF


def test_an_export_bakes_again_with_a_kernel_that_the_caller_named(script, tmp_path):
    (other := tmp_path / "other.py").write_text(SCRIPT)
    red_plane()
    values = f"picture=kernel:{other}:level#half; picture.value=1; picture.grid=4"
    assert baked(material=str(script), values=values)[16, 16, 0] == HALF
    do("export_gltf", filepath=str(tmp_path / "fed.glb"), size=32, samples=1, strict=True)
    assert b"baseColorTexture" in (tmp_path / "fed.glb").read_bytes()


def test_a_stored_kernel_needs_permission(script):
    text = sidebar.new_text(SCRIPT, "kernels.py", allowed=False)
    sidebar.plane_with(script)
    control = sidebar.control("picture")
    control.uses_kernel = True
    control.kernel.text, control.kernel.entry, control.kernel.kind = text, "level", "TEXT"
    assert assigned.is_held_up(assigned.sources_on(bpy.context.object)[1])
    with pytest.raises(RuntimeError, match=r"kernels\.py"):
        sidebar.bake()


def test_a_mask_follows_another_objects_points(script):
    bpy.ops.mesh.primitive_plane_add(location=(0, 0, 0.25))
    bpy.context.object.name = "Drops"
    bpy.ops.object.select_all(action="DESELECT")
    plane = red_plane()
    add_fill()
    do("add_mask", mask=f"kernel:{script}:top", values="points=Drops; grid=4")
    assert middle()[2] == QUARTER and not stamps.is_out_of_date(plane)
    drops = bpy.data.objects["Drops"].data
    drops.vertices[0].co.z = 0.25
    drops.update()
    bpy.context.view_layer.update()
    assert stamps.is_out_of_date(plane) and middle()[2] == HALF


def test_layers_keep_their_kernels_as_copies_scripts_and_smart_materials(script, tmp_path):
    plane = red_plane()
    do("add_layer", material=f"kernel:{script}:level", values="value=0.5; grid=4; roughness=0.1")
    do("add_mask", mask=f"kernel:{script}:level#half", values="value=1; grid=4")
    do("duplicate_layer")
    stack().layers[0].visible = False
    expected = [225, QUARTER, QUARTER]
    assert middle() == expected
    converted, _ = outputs.convert(stack().id_data, plane)
    (path := tmp_path / "converted.py").write_text(converted.text)
    assert len(load_material(str(path)).program().computed) == 4
    assert baked(material=str(path))[16, 16].tolist() == expected
    do("save_smart_material", name="Fed")
    sidebar.plane_with("fed")
    assert middle() == expected
    do("edit_layers")
    assert stack().layers[-1].masks[0].kind == "KERNEL" and middle() == expected
    assert np.isclose(controls.in_use(stack().layers[-1].kernel)[0]["value"], 0.5)


def test_weathering_is_a_mask_that_follows_the_objects_pose(addon):
    cube = red_plane("cube")
    add_fill()
    do("add_mask", mask="weathering", values="cells=32; drops=200; strength=2")
    blue = baked()[..., 2]
    assert blue.max() > 200 and blue.min() == 0 and not stamps.is_out_of_date(cube)
    cube.rotation_euler.x = np.pi / 2
    bpy.context.view_layer.update()
    assert stamps.is_out_of_date(cube)
    assert np.abs(baked()[..., 2].astype(int) - blue).mean() > 10
