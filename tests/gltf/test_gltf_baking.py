import numpy as np
import pytest
from support.models import QUAD, QUAD_UV, Builder, Glb
from support.validator import assert_valid

from shadeloom import *
from shadeloom.bake.job import Settings
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.gltf.bake import Model, bake_model

SMALL = Settings(64, 64, samples=1)


@material
def probe(sh, s: Surface) -> PBR:
    return PBR(
        occlusion=s.world_position.z / 4,
        roughness=s.uv.x / 4,
        metallic=s.attribute("_WEAR", Float),
        height=0.5 * s.position.x,
    )


def at_centres(glb, primitive, texture):
    """The texture at the centre of each triangle, as a viewer would look it up."""
    picture = glb.picture(texture)
    u, v = glb.corners(primitive, "TEXCOORD_0").reshape(-1, 3, 2).mean(axis=1).T * len(picture)
    return picture[v.astype(int), u.astype(int)] / 255


def worn(b, primitive):
    primitive["attributes"]["_WEAR"] = b.accessor(1 - QUAD[:, 0])
    return primitive


@pytest.mark.parametrize("atlas", [False, True])
def test_the_material_reads_the_source_and_lands_on_new_uvs(tmp_path, atlas):
    b = Builder()
    b.show(worn(b, b.quad(QUAD_UV + 0.5)), translation=[0, 2, 0])
    b.show(worn(b, b.quad()))
    shares = []
    source = b.save(tmp_path / "a.gltf")
    model = bake_model(source, probe, {}, SMALL, lambda share, _: shares.append(share), atlas)
    assert len(model.sets) == 2 - atlas and shares == sorted(shares) and shares[-1] == 1
    assert_valid(*model.save(tmp_path / "a.glb"), allow_warnings=False)
    glb = Glb(tmp_path / "a.glb")
    for mesh, moved in zip(glb.root["meshes"], (1, 0), strict=True):
        (primitive,) = mesh["primitives"]
        texture = glb.root["materials"][primitive["material"]]["occlusionTexture"]
        expected = [((c + 2 * moved) / 4, (c + moved / 2) / 4, 1 - c) for c in (1 / 3, 2 / 3)]
        assert np.allclose(at_centres(glb, primitive, texture), expected, atol=1 / 32)
    assert bake_model(source, probe, {}, SMALL, atlas=atlas).files("a.glb") == model.files("a.glb")


def test_a_mirrored_and_a_turned_island_decode_to_the_same_normal(tmp_path):
    b = Builder()
    layouts = [QUAD_UV, QUAD_UV[[1, 0, 3, 2]], QUAD_UV[[1, 3, 0, 2]]]
    b.show(*(worn(b, b.quad(uv * 0.25 + k / 3, 2 * k)) for k, uv in enumerate(layouts)))
    model = bake_model(b.save(tmp_path / "a.gltf"), probe, {}, SMALL)
    glb = Glb(*model.files("a.glb").values())
    signs = []
    for primitive in glb.root["meshes"][0]["primitives"]:
        x, y, z = at_centres(glb, primitive, glb.root["materials"][0]["normalTexture"])[0] * 2 - 1
        normal, tangent = (glb.corners(primitive, name)[0] for name in ("NORMAL", "TANGENT"))
        decoded = x * tangent[:3] + y * np.cross(normal, tangent[:3]) * tangent[3] + z * normal
        assert np.allclose(decoded, np.array([-1, 0, 2]) / np.sqrt(5), atol=2 / 255)
        signs.append(tangent[3])
    assert signs == [1, -1, 1] and not model.new_uvs


def test_models_that_cannot_be_baked_are_refused_by_name(tmp_path):
    b = Builder()
    b.show(b.quad(mode=0))
    with pytest.raises(ShadeloomError, match=r"a\.gltf: it has no triangles"):
        bake_model(b.save(tmp_path / "a.gltf"), probe)
    b.show(*(b.quad() for _ in range(5)))
    with pytest.raises(ShadeloomError, match="5 sets of maps"):
        bake_model(b.save(tmp_path / "a.gltf"), probe, {}, Settings(16384, 16384))


def test_vertex_colours_bring_the_tangents_that_anisotropy_demands(tmp_path):
    @material
    def brushed(sh, s: Surface) -> PBR:
        return PBR(base_color=Color(s.uv.x), anisotropy=0.5)

    (path,) = Model("cube").bake_vertices(brushed).save(tmp_path / "a.glb")
    assert Glb(path).root["extensionsUsed"] == ["KHR_materials_anisotropy"]
    assert_valid(path, allow_warnings=False)


def test_a_second_bake_keeps_the_colours_that_the_first_set_aside(tmp_path):
    @material
    def red(sh, s: Surface) -> PBR:
        return PBR(base_color=Color(1, 0, 0))

    b = Builder()
    quad = b.quad()
    quad["attributes"]["COLOR_0"] = b.accessor(QUAD)
    b.show(quad)
    path = b.save(tmp_path / "a.gltf")
    for _ in range(2):
        (path,) = Model(path).bake_vertices(red).save(tmp_path / "a.glb")
    glb = Glb(path)
    attributes = glb.root["meshes"][0]["primitives"][0]["attributes"]
    assert (glb.array(attributes["_COLOR_0"]) == QUAD).all()
    assert (glb.array(attributes["_COLOR_1"]) == (1, 0, 0, 1)).all()
    assert_valid(path)
