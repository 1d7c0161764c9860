import numpy as np

from shadeloom import *
from shadeloom.edsl.types.surface import Step

STEP = 1e-3


@kernel
def on_a_ball(sh, normals: Buffer[Vec3], curved: Float, out: Output[projection.Side]):
    sh.n = normals[thread_index()]
    sh.x = normalize(cross(sh.n, (0.3, 0.5, 0.7))) * STEP
    steps = [Step(position=step, normal=step * curved) for step in (sh.x, cross(sh.n, sh.x))]
    out[thread_index()] = projection.box(
        Surface(position=sh.n + 0.25, normal=sh.n, step_x=steps[0], step_y=steps[1])
    )


def test_each_side_is_upright_and_unmirrored():
    normals = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])
    sides = on_a_ball.run(normals=normals, curved=0)
    assert sides["id"].tolist() == list(range(6))
    np.testing.assert_array_equal(np.cross(sides["u_axis"], sides["v_axis"]), normals)
    assert (sides["v_axis"][:4] == (0, 0, 1)).all()
    axes = np.stack([sides["u_axis"], sides["v_axis"]], axis=1)
    np.testing.assert_allclose(sides["uv"], axes.sum(axis=2) * 0.25)


def test_the_seam_is_measured_along_a_curved_surface_and_absent_from_a_flat_one():
    angles = np.pi / 4 + np.linspace(-0.1, 0.1, 21)
    normals = np.column_stack([np.cos(angles), -np.sin(angles), 0 * angles])
    seam = on_a_ball.run(normals=normals, curved=1)["seam"]
    np.testing.assert_allclose(seam, np.abs(angles - np.pi / 4), atol=0.005)
    assert seam.min() < 0.005
    diagonal = np.array([(1, 1, 0), (1 + 1e-6, 1, 0), (1, 1 + 1e-6, 0)]) / 2**0.5
    flat = on_a_ball.run(normals=diagonal, curved=0)
    assert flat["seam"].min() > 100 and len(set(flat["id"])) == 1


def test_a_heading_follows_the_object_as_it_turns():
    @kernel
    def headings(sh, directions: Buffer[Vec3], out: Output[Vec2]):
        # The object's X lies along the world's Y, and its UVs are turned and sheared.
        turn = Mat3((0, -1, 0), (1, 0, 0), (0, 0, 1))
        steps = [Step(position=v, world_position=turn @ v) for v in (Vec3(0, 2, 0), Vec3(-1, 1, 0))]
        frame = Mat3((-1, 0, 0), (0, -1, 0), (0, 0, 1))
        s = Surface(tangent_frame=frame, step_x=steps[0], step_y=steps[1])
        out[thread_index()] = projection.heading(s, directions[thread_index()])

    found = headings.run(directions=[(0, 1, 0), (1, 0, 0), (3, 4, 9), (0, 0, 1)])
    np.testing.assert_allclose(found, [(1, 0), (0, -1), (0.8, -0.6), (1, 0)], atol=1e-6)


def test_the_higher_layer_shows():
    @kernel
    def layers(sh, heights: Buffer[Float], mask: Float, softness: Float, out: Output[Vec2]):
        top = PBR(metallic=1, height=heights[thread_index()])
        sh.both = PBR(height=0.25).layered(top, mask, softness)
        out[thread_index()] = Vec2(sh.both.metallic, sh.both.height)

    heights = np.linspace(-1, 1, 200)
    share, height = layers.run(heights=heights, mask=1, softness=0).T
    np.testing.assert_array_equal(share, heights > 0.25)
    np.testing.assert_allclose(height, np.maximum(heights, 0.25), atol=1e-6)
    share, height = layers.run(heights=heights, mask=1, softness=0.4).T
    np.testing.assert_array_equal((share > 0) & (share < 1), np.abs(heights - 0.25) < 0.2)
    assert (np.diff(height) >= 0).all() and (height >= np.maximum(heights, 0.25) - 1e-6).all()
    assert (layers.run(heights=heights, mask=0, softness=0.4) == (0, 0.25)).all()
