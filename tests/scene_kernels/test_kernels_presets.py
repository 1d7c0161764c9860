"""The presets, through the operator, against Blender's own results and numpy."""

import bmesh
import bpy
import numpy as np
import pytest
from kernel_scenes import by_nodes, get, image, pixels, points, weights, world_points
from numpy.testing import assert_allclose, assert_array_equal
from support.blender_scenes import add, node, select

from shadeloom.cli.main import main
from shadeloom.loading.resolve import load


def test_displacement_is_blenders_noise_along_the_normal(run, scene):
    obj = add("ico_sphere")
    obj.vertex_groups.new(name="Half").add(range(20), 0.5, "REPLACE")
    start, normals = points(obj), np.array([v.normal for v in obj.data.vertices])
    inputs = {"Scale": 3, "Detail": 2.5, "Roughness": 0.7, "W": (2 * 7.3 + 0.5) / 3}
    noise = by_nodes(
        obj, lambda tree: node(tree, "TexNoise", inputs, noise_dimensions="4D")[0], "FLOAT", "POINT"
    )
    scene.frame_set(12)
    run("displace", "scale=3; detail=2.5; roughness=0.7; seed=2; speed=1; influence=Half")
    heights = (noise - 0.5) * 0.3 * 0.5 * (np.arange(len(start)) < 20)
    assert_allclose(points(obj), start + normals * heights[:, None], atol=1e-5)


def test_plain_smoothing_is_the_smooth_modifier(run):
    obj = add("monkey")
    modifier = obj.modifiers.new("Smooth", "SMOOTH")
    modifier.factor, modifier.iterations = 0.8, 3  # it goes towards the middles of the edges
    expected = points(obj)
    obj.modifiers.remove(modifier)
    run("smooth", "passes=3; factor=0.4; keep_volume=off; pin_boundary=off")
    assert_allclose(points(obj), expected, atol=1e-5)


def test_smoothing_keeps_volume_and_rims(run):
    ball, sheet = add("ico_sphere", subdivisions=4), add("grid")
    run("displace", "scale=20; strength=0.2")
    rough, before = np.linalg.norm(points(ball), axis=1), points(sheet)
    run("smooth")
    radii = np.linalg.norm(points(ball), axis=1)
    assert radii.std() < rough.std() / 2 and radii.mean() == pytest.approx(rough.mean(), abs=0.003)
    (mesh := bmesh.new()).from_mesh(sheet.data)
    assert_array_equal((points(sheet) == before).all(axis=1), [v.is_boundary for v in mesh.verts])


def test_the_mask_measures_in_the_world_and_leaves_its_target_out(run):
    box, ground = add("cube", location=(0.5, 0, 0.7), size=1), add("grid", rotation=(0, 0, 0.3))
    ground.scale = (3, 1, 1)
    select(box, ground)
    run("distance_mask", "target=Cube; reach=0.3; fade=1; mask=group:Near")
    gaps = np.linalg.norm((abs(world_points(ground) - box.location) - 0.5).clip(0), axis=1)
    t = (gaps - 0.3).clip(0, 1)
    assert_allclose([w or 0 for w in weights(ground, "Near")], 1 - t * t * (3 - 2 * t), atol=1e-5)
    assert not box.vertex_groups
    run("distance_mask", "target=Cube; reach=0.3; fade=1; invert=on")
    assert_allclose(get(ground.data, "mask"), t * t * (3 - 2 * t), atol=1e-5)


def test_bundles_bind_as_their_scripts_do(run, tmp_path):
    add("cube", size=1)
    results = []
    for name in ("smooth", "distance_mask"):
        assert main(["export", name, "--target=wgsl", "-o", str(tmp_path / f"{name}.zip")]) == 0
    for spec in ("{}", str(tmp_path / "{}.zip")):
        select(obj := add("monkey"))
        run(spec.format("smooth"), "passes=3")
        run(spec.format("distance_mask"), "target=Cube")
        results.append(np.c_[points(obj), get(obj.data, "mask")])
    assert_array_equal(*results)
    assert np.ptp(results[0][:, 3]) > 0.9


@pytest.mark.parametrize(("tiling", "radius"), [(False, 4.5), (True, 12), (False, 0)])
def test_blur_is_a_gaussian_of_premultiplied_colour(run, tiling, radius):
    stored = np.random.default_rng(1).uniform(0.05, 1, (9, 14, 4))
    stored[..., :3] *= stored[..., 3:] * 3
    stored[4, 4] = 0 if radius else 1
    image("image", stored, float_buffer=True)
    run("blur", f"radius={radius}; tiling={tiling}")
    reach = int(np.ceil(radius))
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / ((radius or 1) / 3)) ** 2)
    padded = np.pad(stored, [(reach, reach)] * 2 + [(0, 0)], "wrap" if tiling else "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (len(bell),) * 2, (0, 1))
    expected = (windows * np.outer(bell, bell)).sum(axis=(3, 4)) / bell.sum() ** 2
    expected[..., :3] /= expected[..., 3:]
    assert_allclose(pixels("blurred"), expected, atol=1e-5)


def heights(values):
    image("height", np.dstack([values] * 3 + [np.ones_like(values)]), float_buffer=True)


def test_the_normal_of_a_slope_is_right_up_to_the_edges(run):
    y, x = np.mgrid[:6, :16] / 16
    heights(0.5 * x - 0.25 * y)
    for directx, green in ((False, 0.25), (True, -0.25)):
        run("normal_map", f"depth=1; tiling=off; directx={directx}")
        normal = np.array([-0.5, green, 1]) / np.linalg.norm([0.5, 0.25, 1])
        assert_allclose(pixels("normals")[..., :3] * 2 - 1, np.tile(normal, (6, 16, 1)), atol=1e-4)
    assert bpy.data.images["normals"].colorspace_settings.is_data


def test_the_normals_of_a_wave_tile(run):
    angle = np.tile(np.arange(64) * 2 * np.pi / 64, (4, 1))
    heights(0.5 + 0.5 * np.sin(angle))
    run("normal_map", "depth=0.1")
    normals = pixels("normals")[..., :3] * 2 - 1
    assert_allclose(-normals[..., 0] / normals[..., 2], 0.1 * np.pi * np.cos(angle), atol=1e-3)


@pytest.mark.parametrize("name", ["reaction_diffusion", "erosion"])
def test_a_simulation_stores_what_its_graph_gives(run, name):
    if name == "erosion":
        heights(ground := np.random.default_rng(3).uniform(0.3, 0.7, (8, 12)))
        expected = load(name).run(height=ground, steps=5)._asdict()
        run(name, "steps=5")
    else:
        expected = {"pattern": load(name).run(pattern=(8, 12), steps=5, cells=32)}
        run(name, "steps=5; cells=32", width=12, height=8)
    for output, values in expected.items():
        assert values.std() > 0
        assert_allclose(pixels(output)[..., 0], values, atol=1e-4)
