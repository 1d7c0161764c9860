"""The preset point_density on a scene's points and particles."""

import bpy
import numpy as np
import pytest
from support import sidebar
from support.colors import from_srgb
from support.layered import add_fill, baked, do, red_plane

from shadeloom.addon.watching import stamps

SCRIPT = """from shadeloom import *

@material
def wet(sh, s: Surface, density: Field[Float]) -> PBR:
    return PBR(base_color=Color(1.0, 0.0, saturate(density.sample(s.world_position))))
"""


def drops(*places):
    mesh = bpy.data.meshes.new("Drops")
    mesh.from_pydata(places, [], [])
    bpy.context.collection.objects.link(obj := bpy.data.objects.new("Drops", mesh))
    return obj


def assert_balls(colors, places, radius):
    """The plane is 2 m wide. Filtering between cells rounds a ball's peak off."""
    along = (np.arange(len(colors)) + 0.5) / len(colors) * 2 - 1
    texels = np.stack([*np.meshgrid(along, along), np.zeros(colors.shape[:2])], axis=2)
    squares = (((texels[:, :, None] - places) / radius) ** 2).sum(axis=3)
    expected = np.minimum((np.maximum(1 - squares, 0) ** 2).sum(axis=2), 1)
    blue = colors[..., 2] / 255
    blue = from_srgb(blue)
    assert expected.max() > 0.7 and np.abs(blue - expected).max() < 0.17


def test_a_mask_follows_points_in_the_world(addon):
    obj = drops((0.5, 0.25, 0), (-0.5, -0.5, 0.1), (0, 0, 3))
    plane = red_plane()
    add_fill()
    do("add_mask", mask="kernel:point_density", values="points=Drops; radius=0.4")
    places = np.array([vertex.co for vertex in obj.data.vertices])
    assert_balls(baked(), places, 0.4)
    obj.location.y = 0.3
    bpy.context.view_layer.update()
    assert stamps.is_out_of_date(plane)
    assert_balls(baked(), places + np.array([0, 0.3, 0]), 0.4)


def test_a_script_takes_the_field_of_falling_particles(addon, tmp_path):
    obj = drops((0.4, -0.3, 1), (-0.4, 0.5, 1))
    settings = obj.modifiers.new("Rain", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.emit_from, settings.normal_factor = 2, "VERT", 0
    settings.frame_start = settings.frame_end = 1
    for frame in range(1, 13):
        bpy.context.scene.frame_set(frame)
    system = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).particle_systems[0]
    places = np.array([particle.location for particle in system.particles])
    (path := tmp_path / "wet.py").write_text(SCRIPT)
    values = "density=kernel:point_density; density.points=Drops; density.radius=0.5"
    sidebar.plane_with(path, values)
    assert_balls(baked(), places, 0.5)


def test_a_field_that_runs_out_or_has_no_place_in_the_scene_says_so(addon):
    drops((0.5, 0.25, 0), (-0.5, -0.5, 0))
    red_plane()
    with pytest.raises(RuntimeError, match="is a field, which a scene cannot hold"):
        do("run_kernel", kernel="point_density")
    add_fill()
    do("add_mask", mask="kernel:point_density", values="points=Drops; blocks=1")
    with pytest.raises(RuntimeError, match="ran out of blocks"):
        baked()
