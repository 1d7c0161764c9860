"""`ddx`, `ddy` and `fwidth` in bakes, bundles and Cycles."""

import numpy as np
import pytest
from support.tiles import bake_tile

from shadeloom import *
from shadeloom.bake.baker import bake
from shadeloom.bake.job import Part, Settings
from shadeloom.edsl import masks
from shadeloom.edsl.errors import MisplacedStatement, TypeMismatch, Unsupported
from shadeloom.edsl.linking.exporting import library_of
from shadeloom.edsl.linking.linker import LinkedMaterial
from shadeloom.edsl.watching import names_of
from shadeloom.geometry.tangents import build_mesh

WIDTH, HEIGHT = 32, 16
UV = np.float32([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
U, V = np.meshgrid((np.arange(WIDTH) + 0.5) / WIDTH, (np.arange(HEIGHT) + 0.5) / HEIGHT)


def heights(material, samples=1, offset=0):
    """On a plane of 3 by 1, whose texels are not square."""
    positions = np.float32(np.column_stack([UV * (3, 1) + offset, np.zeros(6)]))
    triangles, up = np.arange(6, dtype=np.int32).reshape(2, 3), np.float32([(0, 0, 1)] * 6)
    mesh, _ = build_mesh(triangles, positions, up, UV, attributes={"wear": UV[:, 0] * 5})
    settings = Settings(WIDTH, HEIGHT, samples, height_map=True)
    return np.squeeze(bake([Part(mesh, material)], settings).height)


@function
def bowl(p: Vec2) -> Float:
    return dot(p, p)


@material
def measured(sh, s: Surface) -> PBR:
    sh.depth = bowl(s.uv * (1, 2)) + s.position.x + s.attribute("wear")
    return PBR(height=ddx(sh.depth) + 10 * ddy(sh.depth))


MEASURED = (2 * U + 3 + 5) / WIDTH + 10 * 8 * V / HEIGHT


@pytest.mark.parametrize(("samples", "offset"), [(1, 0), (4, 0), (1, 500)])
def test_a_bake_measures_one_texel(samples, offset):
    """Far from the origin, the baker lengthens its steps, and each axis by its own amount."""
    found = heights(measured, samples, offset)
    np.testing.assert_allclose(found[1:-1, 1:-1], MEASURED[1:-1, 1:-1], rtol=1e-3)


def bundled(material):
    library, usage = library_of(material, "wgsl", {})
    return LinkedMaterial(material.name, material.slots, {"wgsl": library}, usage)


def test_a_bundle_keeps_its_derivatives_and_has_one_itself():
    np.testing.assert_allclose(heights(bundled(measured)), MEASURED, rtol=1e-3)
    ramp = bundled(material(lambda sh, s: PBR(roughness=s.stepped(s.step_x).uv.y * 3)))
    outer = material(lambda sh, s: PBR(height=fwidth(ramp(s).roughness)))
    np.testing.assert_allclose(heights(outer), 3 / HEIGHT, rtol=1e-3)


STEPS = {"step_x": {"position": (0.5, 0, 0)}, "step_y": {"position": (0, 0.25, 0)}}


def at(x, y):
    return Surface(position=(x, y, 0), **STEPS)


def test_a_layered_material_follows_the_coordinates_that_it_is_given():
    @material
    def inner(sh, s: Surface) -> PBR:
        return PBR(height=fwidth(s.position.x - s.position.y), roughness=s.position.x**2)

    @material
    def outer(sh, s: Surface) -> PBR:
        sh.first = inner(s=s.replace(position=s.position * 4))
        return PBR(height=sh.first.height, roughness=ddx(sh.first.roughness), ior=1.5 + ddx(2.0))

    found = outer(at(1, 0))
    assert (inner(at(1, 0)).height, found.height, found.roughness, found.ior) == (0.75, 3, 16, 1.5)
    program = outer.program()
    assert program.channels == {"height", "roughness"}
    assert program.reads == {"position", "texel_size", "derivatives"}
    assert "first.height" in map(str, names_of(outer, {}))


def test_gradients_and_masks_have_derivatives():
    @material
    def bent(sh, s: Surface) -> PBR:
        masks.supply_masks(lambda mask, s, distance, samples: s.position.y * 8 + distance)
        sh.slope = gradient(lambda p: bowl(p) * s.position.x, s.position.xy)
        return PBR(height=ddx(sh.slope.x), roughness=ddy(s.curvature_at(s.position.y)))

    found = bent(at(3, 1))
    assert (found.height, found.roughness) == (4 * 3 * 0.5, 9 * 0.25)


def test_the_library_of_textures_agrees_with_differences():
    fields = [
        lambda p: noise(p.x, 2, 1.5) + noise(p.xy, 2, 1) + noise(Vec4(p, p.x), 2),
        lambda p: textures.noise(p, 2, 1, distortion=0.5, kind="ridged_multifractal").value,
        lambda p: textures.voronoi(p.xy, 2, feature="smooth_f1").distance,
        lambda p: textures.voronoi(p, 2).distance + textures.voronoi_edge(p.xy, 2),
        lambda p: textures.gabor(p.xy, 1).value,
        lambda p: textures.wave(p, 0.3, kind="rings") + textures.magic(p, 1).g,
        lambda p: textures.gradient(p, "radial") + textures.checker(p),
        lambda p: textures.brick(p, 1, mortar_size=0.1, mortar_smooth=1).mortar,
        lambda p: sdf.union(sdf.torus(p, 1, 0.3), sdf.cone(p, 1, 1), sdf.box(p, 0.5), smooth=0.2),
    ]
    direction, step = np.array([0.6, -0.48, 0.64]), 2.0**-10
    points = np.random.default_rng(1).uniform(-2, 2, (300, 3))

    def both(p):
        def with_slope(field):
            value = []
            slope = gradient(lambda q: value.append(field(q)) or value[0], p)
            return Vec2(value[0], dot(slope, tuple(direction)))

        return Array([with_slope(field) for field in fields])

    near = np.float32([points + direction * step * side for side in (-1, 0, 1)])
    before, here, after = np.asarray(evaluate_shader(both, near))
    expected = (after - before)[..., 0] / (2 * step)
    assert (np.abs(expected) > 0.05).mean(axis=0).min() > 0.2
    # The others have an edge or a crease between their two neighbours.
    assert np.isclose(here[..., 1], expected, rtol=5e-3, atol=5e-3).mean(axis=0).min() > 0.97


@pytest.mark.bpy
def test_osl_measures_one_pixel(scene):
    import bpy
    from support import blender_scenes
    from support.node_materials import bake_in_cycles

    from shadeloom.addon.osl.osl_material import attach

    @material
    def shown(sh, s: Surface) -> PBR:
        sh.depth = bowl(s.position.xy)
        return PBR(emission=Color(ddx(sh.depth) ** 2 + ddy(sh.depth) ** 2, 0, 0))

    plane = blender_scenes.add("plane")
    attach([plane], shown, {})
    x, y = np.meshgrid(*[(np.arange(16) + 0.5) / 8 - 1] * 2)
    pixel = 1 / 8 if bpy.app.version >= (5, 0) else 1 / 16  # Cycles 4 bakes across half a texel
    expected = 4 * (x * x + y * y) * pixel**2
    np.testing.assert_allclose(bake_in_cycles(plane, 16)[..., 0], expected, 0.01, 1e-4)


def test_mistakes_are_refused():
    with pytest.raises(MisplacedStatement, match="belongs in a material"):
        evaluate_shader(ddx, np.float32([1, 2, 3, 4, 5]))
    with pytest.raises(TypeMismatch, match="must be a Float or a vector"):
        material(lambda sh, s: PBR(height=ddx(s.triangle))).program()


@pytest.mark.parametrize("slope", [fwidth, lambda x: gradient(sin, x)])
def test_a_tile_refuses_them(slope):
    with pytest.raises(Unsupported, match="seamless tile"):
        bake_tile(material(lambda sh, s: PBR(height=slope(s.uv.x))))
