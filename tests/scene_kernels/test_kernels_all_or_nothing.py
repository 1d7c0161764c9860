"""A run is one step: it is undone whole, and a refusal leaves no trace."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from kernel_scenes import get, image, link, patch, pixels, points, put, weights
from support.blender_scenes import add, changes, select, snapshot

from shadeloom.addon.kernels import ports
from shadeloom.addon.kernels.apply import apply
from shadeloom.addon.kernels.compute import compute
from shadeloom.addon.kernels.job import KernelRun
from shadeloom.addon.kernels.read import read
from shadeloom.edsl.calls.computed import is_from_scene
from shadeloom.edsl.errors import Cancelled, ShadeloomError
from shadeloom.loading.resolve import load

PROBES = Path(__file__).with_name("kernel_probes.py")


def furnished():
    obj = patch()
    put(obj.data, "value", "INT", "FACE", [1, 2, 3, 4])
    obj.vertex_groups.new(name="weight").add([1], 0.5, "REPLACE")
    return obj


def test_one_undo_takes_everything_back(run):
    before = points(furnished())
    run("fill", "data=picture", width=2)
    bpy.ops.ed.undo_push()
    run("everything", undo=True)
    assert pixels("picture")[0, 0, 0] == 1 and weights(bpy.data.objects[0], "weight")[0] == 0.25
    bpy.ops.ed.undo()
    obj = bpy.data.objects[0]
    assert np.array_equal(points(obj), before) and "tint" not in obj.data.attributes
    assert get(obj.data, "value").tolist() == [1, 2, 3, 4]
    assert weights(obj, "weight")[:2] == [None, 0.5]
    assert pixels("picture")[0, 0, 0] == pytest.approx(0.5, abs=1e-4)


def test_undo_in_edit_mode(run):
    furnished()
    bpy.ops.ed.undo_push()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.ed.undo_push()
    run("floats", "source=area; out=group:New", undo=True)
    run("lift", undo=True)
    for height, groups in ((1, 2), (0, 2), (0, 1)):
        obj = bpy.data.objects[0]
        assert bmesh.from_edit_mesh(obj.data).verts[:][1].co.z == height
        assert len(obj.vertex_groups) == groups
        bpy.ops.ed.undo()


@pytest.mark.parametrize("frames", ["", "1-2"])
def test_a_failure_in_the_last_write_takes_back_the_others(run, tmp_path, frames):
    obj = furnished()
    image("picture", np.ones((1, 2, 4)))
    (tmp_path / "file").touch()
    before = snapshot()
    with pytest.raises(RuntimeError, match="cannot write"):
        run("everything", frames=frames, directory=str(tmp_path / "file"))
    # A replaced attribute comes back last in the mesh's list.
    assert {path for path in changes(before) if ".attributes[" not in path} == set()
    assert get(obj.data, "value").tolist() == [1, 2, 3, 4]
    assert [a.name for a in obj.data.attributes if a.name[0] != "."].count("tint") == 0
    assert np.array_equal(points(obj), points(patch()))
    assert weights(obj, "weight") == [None, 0.5, *[None] * 8]


def test_refusals_say_why_and_change_nothing(run):
    bpy.data.images.new("Lost", 1, 1).source = "FILE"
    link(None, "Axes")
    obj = furnished()
    obj.data.attributes.new("words", "STRING", "POINT")
    obj.vertex_groups.new(name="Locked").lock_weight = True
    before = snapshot()
    for kernel, values, options, words in [
        ("everything", "last=1e30", {}, "value is NaN or infinite in 10 of 10"),
        ("everything", "weight=value", {}, "Two outputs are bound to 'value'"),
        ("floats", "source=wieght", {}, "no attribute or vertex group 'wieght'. Did you mean"),
        ("floats", "sorce=weight", {}, "Did you mean 'source'"),
        ("floats", "source", {}, "name=value"),
        ("floats", "source=words", {}, "holds STRING"),
        ("floats", "source=value; out=Locked", {}, "is locked"),
        ("floats", "source=value; out=group:value", {}, "has an attribute 'value'"),
        ("floats", "source=value; out=position", {}, "A position takes Vec3"),
        ("floats", "source=value; out=.corner_vert", {}, "cannot be written"),
        ("floats", f"source=value; out={'é' * 32}", {}, "63 bytes"),
        ("floats", "source=value@Axes", {}, "Axes has no points"),
        ("vectors", "source=value; out=weight", {}, "A vertex group takes Float"),
        ("matrices", "source=value", {}, "holds no matrices"),
        ("snap", "", {}, "Choose an object for 'target'"),
        ("snap", "target=Axis", {}, "Did you mean 'Axes'"),
        ("snap", "target=Axes", {}, "Axes has no faces"),
        ("copy_image", "source=Lost", {}, "its file is missing"),
        ("fill", f"color={'a' * 60}", {"frames": "1-2"}, "63 bytes"),
        ("fill", "", {"width": 10**6}, "16384 pixels a side"),
        ("fill", "", {"directory": "//here"}, "is not saved yet"),
        ("clock", "", {"frames": "5-2"}, "1-24"),
        ("displace", "scale=-1", {}, "scale must be from"),
        ("rusty_paint", "", {}, "is a material"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            run(kernel, values, **options)
    assert changes(before) == {}


def test_meshes_that_cannot_take_a_result_are_refused(run, tmp_path):
    with pytest.raises(RuntimeError, match="Select a mesh"):
        run("lift")
    link(bpy.data.meshes.new("Void"), "Void")
    with pytest.raises(RuntimeError, match="Void has no points"):
        run("lift")
    obj = patch()
    select(obj, link(obj.data, "Twin"))
    with pytest.raises(RuntimeError, match="Patch and Twin share a mesh"):
        run("vectors", "source=world_position")
    bpy.data.libraries.write(library := str(tmp_path / "library.blend"), {obj.data})
    with bpy.data.libraries.load(library, link=True) as (_, wanted):
        wanted.meshes = ["Patch"]
    select(obj, link(wanted.meshes[0], "Linked"))
    with pytest.raises(RuntimeError, match="Linked is linked"):
        run("lift")
    assert points(obj)[1, 2] == 0


def test_computing_can_be_left_to_another_thread_and_cancelled(scene):
    obj = add("plane")
    job = read([obj], KernelRun(load(f"{PROBES}:lift")))

    def cancel(_share, _stage):
        raise Cancelled("enough")

    with ThreadPoolExecutor(1) as pool:
        assert isinstance(pool.submit(compute, job, cancel).exception(), Cancelled)
        outcome = pool.submit(compute, job).result()
    obj.name = "Renamed"
    apply(outcome)
    assert points(obj)[:, 2].tolist() == [1] * 4
    with pytest.raises(ShadeloomError, match="changed while the kernel ran"):
        apply(outcome)


def test_a_panel_learns_what_to_offer():
    kernel = load("distance_mask")
    assert ports.pickers(kernel) == [
        ("target", "object", False, "target"),
        ("mask", "attribute", True, "mask"),
    ]
    assert [each.kind for each in ports.pickers(load("blur"))] == ["image", "image"]
    assert [p.name for p in load("displace").parameters if is_from_scene(p)] == ["time"]
    text = ports.format_bindings({"target": (name := ' a; b="c" '), "mask": ""})
    assert ports.split_values(kernel, f"fade=2; {text}") == ({"target": name}, ["fade=2"])
