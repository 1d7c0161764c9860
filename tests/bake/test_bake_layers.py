"""Layers in scripts, against the mathematics: bumps, heights, channels, levels and generators."""

import numpy as np
import pytest
from bake_meshes import baked, flat_mesh, rectangle

from shadeloom import *
from shadeloom.edsl import masks
from shadeloom.layers.record import from_record
from shadeloom.loading.resolve import load

SQUARE = flat_mesh(rectangle(0, 0, 1, 1))


def as_normal(slope_x, slope_y):
    normal = np.array([-slope_x, -slope_y, 1])
    return (normal / np.linalg.norm(normal) * 0.5 + 0.5) * 255


def test_the_slopes_of_heights_add_up_and_so_do_those_of_normals():
    @material
    def slopes(sh, s: Surface, of_normals: Float = 0.0) -> PBR:
        def sloped(x, y):
            height = (x * s.position.x + y * s.position.y) * (1 - of_normals)
            return PBR(height=height, normal=normalize(Vec3(Vec2(-x, -y) * of_normals, 1)))

        added, covered = (
            layering.blend(sloped(0.3, 0.5), sloped(0.6, -0.2), 0.5, bump=bump, strength=2)
            for bump in ("add", "cover")
        )
        return mix(added, covered, Float(s.uv.x > 0.5))

    for of_normals in (0, 1):
        normals = baked(SQUARE, slopes, values={"of_normals": of_normals}).images["normal"]
        assert np.abs(normals[16, 8, :3] - as_normal(0.3 + 0.6, 0.5 - 0.2)).max() < 1
        assert np.abs(normals[16, 24, :3] - as_normal(0.15 + 0.6, 0.25 - 0.2)).max() < 1


def test_blending_by_height_by_channel_and_by_alpha():
    @kernel
    def blends(sh, x: Buffer[Float], out: Output[Array[Float, 8]]):
        sh.x = x[thread_index()]
        below = PBR(base_color=Color(0.5), roughness=0.4, height=sh.x, alpha=0.9, ior=1.4)
        top = PBR(base_color=Color(0.2), roughness=0.5, alpha=0.5, ior=2, clearcoat=1)
        sh.water = layering.blend(below, top.replace(alpha=1), bump="height", level=0.3, softness=0)
        sh.some = layering.blend(below, top, sh.x, surface_mode="multiply", channels=["roughness"])
        sh.whole = layering.blend(
            below, top, sh.x, mode="add", channels=["color", "alpha", "other"]
        )
        own = [sh.some.roughness, sh.some.base_color.r, sh.whole.base_color.r, sh.whole.alpha]
        level = layering.levels(sh.x, low=0.2, high=0.6, gamma=2, invert=True)
        out[thread_index()] = [sh.water.clearcoat, sh.water.height, *own, sh.whole.ior, level]

    x = np.linspace(0, 1, 18)
    wanted = [x < 0.3, np.maximum(x, 0.3), 0.4 - 0.1 * x, 0.5 + 0 * x, 0.5 + 0.2 * x, 0.9 - 0.4 * x]
    wanted += [1.4 + 0 * x, 1 - np.sqrt(((x - 0.2) / 0.4).clip(0, 1))]
    np.testing.assert_allclose(blends.run(x=x), np.transpose(wanted), atol=1e-5)


def test_generators_follow_the_shape_and_run_from_nothing_to_all():
    def shape(mask, surface, distance, samples):
        return surface.uv.x * 0.8 / distance if mask.name == masks.CURVATURE else 1 - surface.uv.x

    @kernel
    def cover(sh, p: Buffer[Vec3], cue: Float, amount: Float, out: Output[Array[Float, 6]]):
        masks.supply_masks(shape)
        sh.p = p[thread_index()]
        places = {"position": sh.p, "world_position": sh.p, "generated": Vec3(1 - cue)}
        sh.s = Surface(uv=Vec2(cue), world_normal=Vec3(1 - cue, 0, cue), **places)
        names = "edge_wear", "dirt", "facing_up", "height", "streaks", "noise"
        out[thread_index()] = [getattr(generators, name)(sh.s, amount) for name in names]

    points = np.random.default_rng(0).uniform(-2, 2, (2000, 3))

    def share(cue, amount):
        return cover.run(p=points, cue=cue, amount=amount).mean(axis=0)

    assert share(1, 0) == pytest.approx(0, abs=1e-6) and share(0, 1) == pytest.approx(1)
    assert (share(1, 0.5)[:4] > 0.9).all() and (share(0, 0.5)[:4] < 0.1).all()
    assert share(1, 0.5)[4] == 0 and share(0, 0.5)[4:] == pytest.approx(0.45, abs=0.1)


def test_a_script_that_loads_another_follows_its_edits(tmp_path):
    def write(name, color, load=""):
        text = f"from shadeloom import *\n{load}\n@material\ndef {name}(sh, s: Surface) -> PBR:\n"
        (tmp_path / f"{name}.py").write_text(f"{text}    return {color}\n")

    over = "layering.blend(under(s), PBR(base_color=(0, 0, 1)), 0.25 + 0.001 * s.uv.x)"
    write("top", over, 'under = load_material("under.py")')
    for color, wanted in (((1, 0, 0), [225, 0, 137]), ((0, 1, 0), [0, 225, 137])):
        write("under", f"PBR(base_color={color})")
        maps = baked(SQUARE, load(str(tmp_path / "top.py")))
        assert maps.images["base_color"][0, 0, :3].tolist() == wanted
    write("under", "PBR()", 'top = load_material("top.py")')
    with pytest.raises(ShadeloomError, match=r"top\.py loads itself"):
        load(str(tmp_path / "top.py"))


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"material": "oek"}, "layer \"A\": there is no preset 'oek'"),
        ({"fill": {"colour": 1}}, "fill has no colour"),
        ({"fill": {}, "masks": [{"scratches": {}}]}, "needs one of attribute, dirt"),
        ({"fill": {}, "opacty": 1}, "opacty"),
        ({"mapped": {"image": {"file": "gone.npz"}}}, "cannot read the image gone.npz"),
    ],
)
def test_a_wrong_smart_material_says_why(layer, message):
    with pytest.raises(ShadeloomError, match=message):
        from_record({"version": 1, "layers": [{"name": "A", **layer}]})
    with pytest.raises(ShadeloomError, match="newer Shadeloom"):
        from_record({"version": 2, "layers": []})
