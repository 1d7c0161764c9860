"""Simulations, and kernels on point clouds, curves, particles and instances."""

import time
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from kernel_scenes import get, link, patch, pixels, points, put
from support import blender_scenes as scenes
from support.versions import needs

from shadeloom.addon import tasks
from shadeloom.addon.kernels import spool
from shadeloom.addon.kernels.steps import kernel_steps
from shadeloom.addon.scripting import assigned, controls
from shadeloom.edsl.errors import Cancelled

PROBES = Path(__file__).with_name("simulation_probes.py")


def probe(name):
    return f"{PROBES}:{name}"


def moving_goal():
    goal = bpy.data.objects.new("Goal", None)
    bpy.context.scene.collection.objects.link(goal)
    for frame, height in ((1, 0), (12, 5)):
        goal.location.z = height
        goal.keyframe_insert("location", frame=frame)
    return goal


def test_each_frame_starts_from_the_last_and_reads_the_scene(run, scene):
    goal, obj = moving_goal(), patch()
    weight, expected = np.linspace(0.01, 0.1, 10), {}
    put(obj.data, "weight", "FLOAT", "POINT", weight)
    position, speed = points(obj), 0
    for frame in range(1, 12):
        scene.frame_set(frame)
        speed = speed + (np.array(goal.location) - position) * weight[:, None]
        expected[frame] = position = position + speed
    scene.frame_set(3)
    run(probe("fall"), "goal=@Goal", frames="1-11:5", simulate=True)
    assert scene.frame_current == 3 and len(obj.data.shape_keys.key_blocks) == 4
    assert np.allclose(get(obj.data, "speed_0011"), speed, atol=1e-5)
    for frame in (1, 6, 11):
        scene.frame_set(frame)
        assert np.allclose(points(obj), expected[frame], atol=1e-5)


def test_images_carry_on_and_become_floats_if_they_must(run, tmp_path):
    run(probe("counted"), frames="1-5", simulate=True, only_last=True, width=4)
    assert np.allclose(pixels("glow")[..., 0], 0.1, atol=1e-4)
    run(probe("brighten"), "by=0.25", frames="1-4", simulate=True, directory=str(tmp_path))
    files = sorted(tmp_path.glob("*.exr"))
    found = [bpy.data.images.load(str(file)).pixels[0] for file in files]
    assert np.allclose(found, [0.35, 0.6, 0.85, 1.1], atol=1e-4)


def test_the_panels_keyframes_are_read_at_each_frame(run, scene):
    assigned.assign(scene.shadeloom.kernel, probe("brighten"))
    (by,) = (each for each in controls.in_use(scene.shadeloom.kernel) if each.parameter == "by")
    for frame, value in ((1, 0.5), (2, 0.125)):
        by["value"] = value
        by.keyframe_insert('["value"]', frame=frame)
    bpy.ops.shadeloom.run_kernel(frames="1-3", simulate=True, only_last=True, width=4)
    assert np.allclose(pixels("glow")[..., 0], 0.75, atol=1e-4)


def options(frames, **more):
    usual = {"domain": "AUTO", "width": 0, "height": 0, "directory": "", "backend": "wgpu"}
    return SimpleNamespace(**usual | more, frames=frames, simulate=True, only_last=False)


def test_cancelling_half_way_leaves_the_scene_as_it_was(run, scene):
    moving_goal()
    put((obj := patch()).data, "weight", "FLOAT", "POINT", np.zeros(10))
    before = scenes.snapshot()
    task = tasks.Task(kernel_steps([obj], options("1-200"), probe("fall"), "goal=@Goal"))
    while task.progress[0] < 0.1:
        assert not task.advance()
        time.sleep(0.002)
    assert "Patch, frame" in task.progress[1]
    task.cancel()
    with pytest.raises(Cancelled):
        task.advance()
    tasks.stop_all()
    assert not scenes.changes(before) and scene.frame_current == 1


def test_memory_does_not_grow_with_the_frames(run, tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_IN_MEMORY", 1)
    noise = np.random.default_rng(0).random((128, 128, 4)).ravel()
    peaks = []
    for frames in (1, 9, 39):
        image = bpy.data.images.new(f"glow{frames}", 128, 128, float_buffer=True)
        image.pixels = noise / 2
        values = f"by=0.001; glow={image.name}; new_glow={image.name}"
        tracemalloc.start()
        run(probe("brighten"), values, frames=f"1-{frames}", simulate=True, directory=str(tmp_path))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    added = 30 * next(tmp_path.glob("glow39*")).stat().st_size
    assert peaks[2] - peaks[1] < added / 4


def test_particles_are_those_of_blenders_own_playback(run, scene):
    emitter = scenes.add("cube")
    emitter.modifiers.new("Rain", "PARTICLE_SYSTEM")
    settings = emitter.particle_systems[0].settings
    settings.count, settings.frame_end, settings.lifetime = 12, 15, 9
    ground = patch()
    ground.location.x = 2
    run(probe("gather"), "points=@Cube", frames="1-20", simulate=True, only_last=True)
    settings.count, expected = 12, np.zeros(3)  # which empties Blender's cache
    for frame in range(1, 21):
        scene.frame_set(frame)
        shown = emitter.evaluated_get(bpy.context.evaluated_depsgraph_get()).particle_systems[0]
        alive = (each for each in shown.particles if each.alive_state == "ALIVE")
        expected += sum(np.array(each.location) - (2, 0, 0) for each in alive)
    assert expected[2] < -5 and np.allclose(get(ground.data, "total"), expected, atol=1e-3)


@pytest.mark.parametrize("node", ["GeometryNodeMeshToPoints", "GeometryNodeInstanceOnPoints"])
def test_what_geometry_nodes_make_is_read(run, node):
    source = scenes.add("cube")
    source.location = 1, 2, 3

    def build(tree, geometry):
        inputs = (
            {"Mesh": geometry} if "Mesh" in node else {"Points": geometry, "Instance": geometry}
        )
        return scenes.node(tree, node, inputs)[0]

    scenes.geometry_nodes(source, build)
    obj = patch()
    run(probe("gather"), "points=@Cube")
    assert np.allclose(get(obj.data, "total"), (8, 16, 24))


def hair():
    data = bpy.data.hair_curves.new("Hair")
    data.add_curves([3, 2])
    data.attributes["position"].data.foreach_set("vector", np.arange(15, dtype="f4"))
    return link(data, "Hair")


def cloud():
    if bpy.app.version < (4, 5):
        pytest.skip("this Blender has no operator that makes a point cloud")
    scenes.add("cube")
    needs((4, 5), "a way to make a point cloud")
    bpy.ops.object.convert(target="POINTCLOUD")
    return bpy.context.object


@pytest.mark.parametrize("make", [hair, cloud])
def test_points_are_read_and_written(run, make):
    obj = make()
    before = get(obj.data, "position")
    run(probe("swell"), frames="1-2", simulate=True)
    assert np.allclose(get(obj.data, "position_0002"), before * 4)
    run(probe("swell"))
    assert np.allclose(get(obj.data, "position"), before * 2)
    assert (abs(get(obj.data, "radius") - 1.03) < 0.03).all()


def test_a_thread_runs_for_each_curve_and_a_bezier_keeps_its_handles(run):
    obj = hair()
    run(probe("root_height"))
    assert obj.data.attributes["curve_root"].domain == "CURVE"
    assert get(obj.data, "curve_root").tolist() == [2, 11]
    bpy.ops.curve.primitive_bezier_curve_add()
    point = bpy.context.object.data.splines[0].bezier_points[0]
    place, arm = point.co.copy(), point.handle_left - point.co
    run(probe("swell"))
    assert (point.co, point.radius) == (place * 2, 2) and point.handle_left - point.co == arm
    with pytest.raises(RuntimeError, match="only position, radius and tilt"):
        run(probe("root_height"))
