"""What buttons do in steps: the scene is the user's between them. tests/window has real events."""

import threading
import time
from types import SimpleNamespace

import bpy
import pytest
from support.blender_scenes import add, changes, coordinate_material, node, snapshot

from shadeloom.addon import tasks
from shadeloom.addon.baking.request import BakeRequest
from shadeloom.addon.baking.vertex_colors import vertex_color_steps
from shadeloom.addon.exporting import map_folder, scene_bake
from shadeloom.addon.node_trees.node_material import from_blender, trace_ahead
from shadeloom.bake.job import Settings
from shadeloom.edsl.calls import material as materials
from shadeloom.edsl.errors import Cancelled, ShadeloomError

REQUEST = BakeRequest(settings=Settings(16, 16, 1))


@pytest.fixture
def plane(addon):
    plane = add("plane")
    plane.data.materials.append(coordinate_material())
    yield plane
    tasks.stop_all()


def run(task, until=lambda: False):
    while not task.advance() and not until():
        time.sleep(0.002)


def start_maps(folder, end=30):
    """Runs until the first frame's files have been drafted."""
    known = bpy.ops.shadeloom.export_maps.get_rna_type().properties
    options = {name: getattr(each, "default", None) for name, each in known.items()}
    options |= {"directory": str(folder), "animation": True, "frame_start": 2, "frame_end": end}
    task = tasks.Task(map_folder.export_steps(REQUEST, SimpleNamespace(**options)))
    run(task, until=folder.exists)
    return task


def test_maps_are_written_while_the_scene_stays_as_it_is(plane, tmp_path):
    before = snapshot()
    task = start_maps(tmp_path / "maps", end=4)
    run(task, until=lambda: changes(before))
    assert not changes(before) and bpy.context.scene.frame_current == 1
    assert len(list(tmp_path.glob("maps/*base_color*"))) == 3 and task.result.sets


@pytest.mark.parametrize("how", ["cancel", "delete", "load"])
def test_interrupted_maps_leave_no_file(plane, tmp_path, how):
    task = start_maps(tmp_path / "maps")
    {
        "cancel": task.cancel,
        "delete": lambda: bpy.data.objects.remove(plane),
        "load": lambda: bpy.ops.wm.read_homefile(use_empty=True),
    }[how]()
    with pytest.raises(Cancelled if how == "cancel" else ShadeloomError, match=r"Canc|deleted"):
        run(task)
    tasks.stop_all()
    assert not (tmp_path / "maps").exists()


def test_a_simulation_goes_on_from_frame_to_frame(addon, plane, tmp_path, monkeypatch):
    found, expected, frames, compute = [], [], range(1, 6), scene_bake.compute

    def noting(scene, *others):
        found.append(scene.instances[0].mesh.positions[0, 2])
        return compute(scene, *others)

    monkeypatch.setattr(scene_bake, "compute", noting)
    plane.modifiers.new("Cloth", "CLOTH")
    bpy.ops.shadeloom.export_maps(directory=str(tmp_path), frame_end=5, size=16, samples=1)
    assert list(bpy.data.objects) == [plane]
    plane.modifiers.clear()  # with its cache
    plane.modifiers.new("Cloth", "CLOTH")
    for frame in frames:
        addon.frame_set(frame)
        mesh = plane.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        expected.append(mesh.vertices[0].co.z)
    assert found == pytest.approx(expected, abs=1e-5) and found[-1] < -0.05


@pytest.mark.parametrize("how", ["deleted", "changed"])
def test_vertex_colors_are_not_written_to_what_has_changed(plane, how):
    task = tasks.Task(vertex_color_steps([plane], REQUEST, "Paint", "base_color"))
    assert not task.advance()
    mesh = plane.data
    if how == "deleted":
        bpy.data.objects.remove(plane)
    else:
        mesh.flip_normals()
    with pytest.raises(ShadeloomError, match=f"{how} during the bake"):
        run(task)
    assert not mesh.color_attributes


def test_nodes_are_traced_ahead_on_another_thread(plane, monkeypatch):
    threads, trace = [], materials.trace_kernel

    def noting(*arguments):
        threads.append(threading.current_thread().name)
        return trace(*arguments)

    monkeypatch.setattr(materials, "trace_kernel", noting)
    tree = plane.active_material.node_tree  # A structure that no other test has.
    sine = node(tree, "Math", {0: node(tree, "TexCoord")["Generated"]}, operation="SINH")[0]
    tree.links.new(sine, tree.nodes["Principled BSDF"].inputs["Sheen Roughness"])
    tree.links.new(sine, tree.nodes["Principled BSDF"].inputs["Metallic"])
    run(tasks.Task(trace_ahead([plane])))
    from_blender(plane.active_material, plane)
    assert threads == ["Shadeloom"]


def test_an_edit_after_tracing_ahead_is_not_missed(plane):
    material = plane.active_material
    roughness = material.node_tree.nodes["Principled BSDF"].inputs["Roughness"]
    for edited in (0.25, 0.75):
        roughness.default_value = 0.25
        run(tasks.Task(trace_ahead([plane])))
        roughness.default_value = edited
        values = from_blender(material, plane).values.values()
        assert (0.75 in [each for each in values if isinstance(each, float)]) == (edited == 0.75)
