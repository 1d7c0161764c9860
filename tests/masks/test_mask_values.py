"""Masks on shapes whose answers are known in closed form."""

from dataclasses import replace

import numpy as np
import pytest

from shadeloom import *
from shadeloom import cache
from shadeloom.bake import shapes
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.bake.masks.layers import SheetPoints
from shadeloom.bake.passes import mask_patches, mask_rays, project
from shadeloom.bake.passes.shade import Variant, shading_program
from shadeloom.bake.raster import coverage, sheets
from shadeloom.bake.vertices import bake_vertices
from shadeloom.geometry.mesh import Occluder
from shadeloom.geometry.tangents import build_mesh
from shadeloom.runtime import cuda
from shadeloom.runtime.device import get_device

PLANE, CUBE, BALL = shapes.plane(), shapes.cube(), shapes.sphere(32, 16)
SIZE = 48
X, Y = np.meshgrid(*[(np.arange(SIZE) + 0.5) / SIZE * 2 - 1] * 2)
OPEN, OWN, INSIDE, THICKNESS, CURVATURE = range(5)
# It stands on the plane's edge at x = 1.
WALL = Occluder(np.float32([(1, -40, -9), (1, 40, -9), (1, 0, 80)]), np.int32([(0, 1, 2)]))


@material
def probe(
    sh,
    s,
    kind: Int = 0,
    reach: Float = 1.0,
    spread: Float = 0.0,
    gain: Float = 1.0,
    samples: Int = 128,
):
    sh.distance = reach + spread * s.uv.y
    asked = [select(kind == number, sh.distance, 0.0) for number in range(5)]
    answers = (
        s.ambient_occlusion(asked[OPEN], samples) - 1,
        s.ambient_occlusion(asked[OWN], samples, only_local=True) - 1,
        s.ambient_occlusion(asked[INSIDE], inside=True) - 1,
        s.thickness(asked[THICKNESS]),
        s.curvature_at(asked[CURVATURE]),
    )
    return PBR(height=(sum(answers) + Float(kind < THICKNESS)) * gain)


def probed(mesh, kind, reach, *, size=SIZE, backend="wgpu", values=(), **fields):
    part = Part(mesh, probe, {"kind": kind, "reach": reach, **dict(values)}, **fields)
    return bake([part], Settings(size, size, 1, backend=backend, height_map=True))


def beside_wall(gap, reach):
    """The wall hides a segment of the disc that cosine-weighted directions fill evenly."""
    share = np.minimum(gap / reach, 1)
    return 1 - (np.arccos(share) - share * np.sqrt(1 - share**2)) / np.pi


def top_of_cube():
    """With the plane's UVs."""
    lifted = replace(PLANE, positions=PLANE.positions + np.float32((0, 0, 1)))
    return {"mesh": lifted, "whole": CUBE}


def test_occlusion_beside_a_wall(backend):
    found = probed(PLANE, OPEN, 1.5, occluders=[WALL], backend=backend).height
    errors = np.abs(found - beside_wall(1 - X, 1.5))
    assert errors.mean() < 0.004 and errors.max() < 0.02
    assert np.abs(np.diff(found, axis=0)).max() < 0.015, "there is noise along the wall"


def test_more_samples_come_nearer():
    """A quarter of the samples are rays of each of nine texels, and one of those is the error."""
    for samples in (64, 512):
        found = probed(PLANE, OPEN, 1.5, values={"samples": samples}, occluders=[WALL]).height
        assert np.abs(found - beside_wall(1 - X, 1.5)).mean() < 1.5 / (samples / 4 * 9)


def test_only_local_leaves_other_objects_out_and_the_whole_object_in():
    assert (probed(PLANE, OWN, 1.5, occluders=[WALL]).height == 1).all()
    normals, uv = np.tile((-1, 0, 0), (3, 1)), np.eye(3, 2)
    wall = build_mesh(WALL.triangles, WALL.positions, normals, uv)[0]
    found = probed(PLANE, OWN, 1.5, whole=wall).height
    assert np.abs(found - beside_wall(1 - X, 1.5)).mean() < 0.004


def test_an_object_hides_itself_whether_or_not_the_occluders_list_it():
    own = Occluder(CUBE.positions, CUBE.triangles)
    for occluders in ((), [WALL], [WALL, own]):
        found = probed(kind=INSIDE, reach=0.5, occluders=occluders, **top_of_cube()).height
        assert np.abs(found[24, :24] - beside_wall(1 + X[24, :24], 0.5)).max() < 0.02


@pytest.mark.parametrize("shift", [0, 500])
def test_a_convex_shape_hides_nothing_from_itself(shift):
    matrix = np.diag([1.0, -2, 0.5, 1])
    matrix[:3, 3] = shift
    for mesh in (CUBE, BALL):
        assert probed(mesh, OPEN, 5.0, matrix=matrix).height.min() > 0.999


def test_thickness_of_a_slab_and_of_a_ball(backend):
    slab = np.diag([4, 4, 0.1, 1])
    found = probed(kind=THICKNESS, reach=1.0, matrix=slab, backend=backend, **top_of_cube()).height
    np.testing.assert_allclose(found[4:-4, 4:-4], 0.2, atol=1e-3)
    found = probed(kind=THICKNESS, reach=0.15, matrix=slab, **top_of_cube()).height
    np.testing.assert_allclose(found[4:-4, 4:-4], 0.15, atol=1e-4)
    # A chord at an angle to the normal reaches a depth of the diameter times its squared cosine.
    depth = 2 * (1 - np.sin(np.radians(20)) ** 2 / 2)
    np.testing.assert_allclose(probed(BALL, THICKNESS, 5.0).height, depth, rtol=0.015)


@pytest.mark.parametrize("radius", [0.02, 0.3, 1.0])
@pytest.mark.parametrize("scale", [0.5, -2.0])
def test_a_ball_curves_by_one_over_its_radius(radius, scale, backend):
    matrix = np.diag([scale, scale, scale, 1])
    found = probed(BALL, CURVATURE, radius, matrix=matrix, backend=backend).height
    np.testing.assert_allclose(found, 1 / abs(scale), rtol=0.002)


def test_a_hollow_is_negative_and_a_dense_faceted_ball_is_still_round():
    hollow = replace(BALL, normals=-BALL.normals, triangles=BALL.triangles[:, ::-1])
    np.testing.assert_allclose(probed(hollow, CURVATURE, 0.1).height, -1, rtol=0.002)
    dense = shapes.sphere(192, 96)
    corners = dense.positions[dense.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).repeat(3, 0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    triangles = np.arange(len(normals), dtype=np.int32).reshape(-1, 3)
    facets = replace(dense, positions=corners.reshape(-1, 3), normals=normals, triangles=triangles)
    np.testing.assert_allclose(probed(BALL, CURVATURE, 0.8, whole=facets).height, 1, rtol=0.01)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_hard_edge_is_spread_over_the_radius(mirror):
    radius, matrix = 0.4, np.diag([mirror, 1, 1, 1])
    found = probed(kind=CURVATURE, reach=radius, matrix=matrix, **top_of_cube()).height[24]
    gap = (1 - np.abs(X[24]))[:, None, None] / radius
    across, along = np.meshgrid(*[(np.arange(400) + 0.5) / 200 - 1] * 2)
    own = np.maximum(1 - across**2 - along**2, 0) ** 2 * (across < gap)
    side = np.maximum(1 - gap**2 - across**2 - along**2, 0) ** 2 * (across > 0)
    edge = np.maximum(1 - gap[:, 0, 0] ** 2, 0) ** 2.5 * 16 / 15
    expected = np.pi / 4 * edge / ((own + side).sum(axis=(1, 2)) / 200**2) / radius
    np.testing.assert_allclose(found, expected, atol=0.01)
    assert found[24] == 0 and found[0] > 0.75 / radius


def test_a_distance_may_vary_over_the_surface():
    found = probed(PLANE, OPEN, 0.3, values={"spread": 1.2}, occluders=[WALL]).height
    errors = np.abs(found - beside_wall(1 - X, 0.3 + 1.2 * (Y + 1) / 2))
    assert errors.mean() < 0.004 and errors.max() < 0.03


def test_a_mask_in_the_height_tilts_the_normal():
    maps = probed(PLANE, OPEN, 1.5, values={"gain": 0.5}, occluders=[WALL])
    normals = maps.images["normal"][..., :3] / 127.5 - 1
    rise = (beside_wall(1 - X - 1e-4, 1.5) - beside_wall(1 - X, 1.5)) / 1e-4 * 0.5
    assert np.abs(-normals[..., 0] / normals[..., 2] - rise).mean() < 0.02
    assert rise.min() < -0.2
    # Texels at the border share fewer rays, and differ from the rest by one ray at most.
    assert np.abs(normals[4:-4, 4:-4, 1]).max() < 0.01
    assert np.abs(normals[..., 1]).max() < 0.5 / 144 * SIZE / 2


def test_a_mask_that_one_texel_alone_asks_for():
    @material
    def seldom(sh, s):
        sh.open = var(1.0)
        with sh.if_(all(IVec2(s.uv * 128) == (120, 2))):
            sh.open = s.ambient_occlusion(1.0)
        return PBR(occlusion=sh.open, emission=Color(2 * sh.open), roughness=exp(sh.open * 99) / 9)

    maps = bake([Part(PLANE, seldom, occluders=[WALL])], Settings(128, 128, 1))
    assert maps.images["orm"][2, 120, 0] / 255 == pytest.approx(beside_wall(15 / 128, 1), abs=0.02)
    assert f"at {128 * 128 - 1} texels" in maps.warnings[0]


def test_a_rebake_computes_no_mask_until_the_distance_or_the_scene_changes(monkeypatch):
    computed, values = [], SheetPoints.values
    monkeypatch.setattr(SheetPoints, "values", lambda *a: computed.append(a[1]) or values(*a))
    first = probed(PLANE, OPEN, 1.25, occluders=[WALL]).height
    compiled = get_device().statistics.pipelines_compiled
    again = probed(shapes.plane(), OPEN, 1.25, values={"gain": 2}, occluders=[WALL]).height
    assert len(computed) == 1 and (again == 2 * first).all()
    probed(PLANE, OPEN, 0.75, occluders=[WALL])
    moved = replace(WALL, positions=WALL.positions + np.float32((9, 0, 0)))
    assert (probed(PLANE, OPEN, 1.25, occluders=[moved]).height == 1).all()
    assert [question.distance for question in computed] == [1.25, 0.75, 1.25]
    assert get_device().statistics.pipelines_compiled == compiled


def test_sheets_and_bands_leave_no_seams(monkeypatch):
    whole = probed(PLANE, OPEN, 1.5, size=96, occluders=[WALL])
    monkeypatch.setattr(sheets, "MOST_THREADS", 96 * 32)
    monkeypatch.setattr(coverage, "_BAND_TEXELS", 96 * 90)
    cache.clear()
    pieces = probed(PLANE, OPEN, 1.5, size=96, occluders=[WALL])
    np.testing.assert_allclose(pieces.height, whole.height, atol=1e-4)
    assert np.abs(pieces.images["normal"].astype(int) - whole.images["normal"]).max() <= 1


def test_no_light_leaks_into_a_corner():
    """These vertices lie in the wall itself."""

    @material
    def shade(sh, s):
        return PBR(occlusion=s.ambient_occlusion(1.5))

    found = bake_vertices(Part(PLANE, shade, occluders=[WALL])).channels["occlusion"]
    np.testing.assert_allclose(found, beside_wall(1 - PLANE.positions[:, 0], 1.5), atol=0.02)


def test_odd_geometry_and_distances_give_flat_masks():
    nothing = Occluder(np.zeros((0, 3), np.float32), np.zeros((0, 3), np.int32))
    assert (probed(PLANE, OPEN, 1.0, occluders=[nothing]).height == 1).all()
    for kind, flat in ((OPEN, 1), (CURVATURE, 0)):
        assert (probed(CUBE, kind, -1.0).height == flat).all()
        assert (probed(PLANE, kind, 1e30).height == flat).all()
        assert (probed(CUBE, kind, 0.5, matrix=np.diag([0, 0, 0, 1])).height == flat).all()
    hidden, over = (Part(PLANE, probe, occluders=each) for each in ([WALL], ()))
    assert (bake([hidden, over], Settings(SIZE, SIZE, 1, height_map=True)).height == 1).all()


def test_masks_fit_beside_every_map():
    @material
    def lavish(sh, s):
        names = "emission specular clearcoat sheen_roughness transmission anisotropy".split()
        shade = s.ambient_occlusion(1.5) * s.attribute("absent", default=1.0)
        return PBR(clearcoat_normal=(0, 0.6, 0.8), **dict.fromkeys(names, shade))

    maps = bake([Part(PLANE, lavish, occluders=[WALL])], Settings(SIZE, SIZE))
    assert np.abs(maps.images["sheen"][..., 3] / 255 - beside_wall(1 - X, 1.5)).mean() < 0.005


def test_a_material_without_masks_binds_nothing_for_them():
    @material
    def plain(sh, s):
        return PBR(roughness=s.uv.x)

    sources = (shading_program(m, {}, "wgsl", Variant(False, 8, False)) for m in (plain, probe))
    assert ["mask" in program.source for program in sources] == [False, True]


def test_the_passes_compile_for_cuda():
    pytest.importorskip("cuda")
    programs = [
        mask_rays.cast_rays.program("cuda", thickness=True),
        mask_patches.integrate.program("cuda", bevel=False),
        project.sample_points_program(probe, {}, "cuda"),
    ]
    assert all(cuda.compile(program, "compute_75") for program in programs)


def test_vertices_get_masks_and_every_channel(backend):
    @material
    def painted(sh, s, tint: Color = (1, 1, 1)):
        return PBR(
            base_color=tint * Color(s.uv, s.time),
            occlusion=s.ambient_occlusion(1.5),
            emission=Color(s.curvature * 3),
        )

    matrix = np.eye(4)
    matrix[0, 3] = -0.25
    part = Part(BALL, painted, {"tint": (0.5, 1, 1)}, matrix, occluders=[WALL])
    found = bake_vertices(part, Settings(time=0.25, backend=backend))
    channels, count = found.channels, len(BALL.uv)
    expected = np.column_stack([BALL.uv * (0.5, 1), np.full(count, 0.25)])
    np.testing.assert_allclose(channels["base_color"], expected, atol=1e-5)
    np.testing.assert_allclose(channels["emission"], 3, rtol=0.002)
    np.testing.assert_allclose(channels["normal"], BALL.normals, atol=1e-5)
    assert (channels["roughness"] == 0.5).all() and len(found.vertices) == count
    # Facing a wall, only the rays that would run further than the reach get away.
    nearest = BALL.positions[:, 0].argmax()
    assert channels["occlusion"][nearest] == pytest.approx((0.25 / 1.5) ** 2, abs=0.01)
    assert (channels["occlusion"][BALL.positions[:, 0] < -0.3] > 0.999).all()
    assert bake_vertices(replace(part, mesh=BALL.select(slice(1)))).vertices.size == 3
    assert bake_vertices(replace(part, mesh=BALL.select(slice(0)))).vertices.size == 0
