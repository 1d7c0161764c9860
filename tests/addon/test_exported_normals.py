"""The normals that a viewer decodes from an exported file."""

import bpy
import numpy as np
import pytest
from support import blender_scenes as scenes
from support.blender_exports import bake, export
from support.blender_scenes import add, node, node_material

pytestmark = pytest.mark.usefixtures("addon")


def viewer_normals(glb, node_name):
    """The world normal, in Blender's axes, that a glTF viewer decodes at each vertex."""
    item = glb.named("nodes", node_name)
    (primitive,) = glb["meshes"][item["mesh"]]["primitives"]
    scale, info = item.get("scale", (1, 1, 1)), glb["materials"][0]["normalTexture"]
    image = glb.texels(info)[::-1]
    uv = glb.attribute(primitive, f"TEXCOORD_{info.get('texCoord', 0)}")
    column, row = (uv * len(image)).astype(int).clip(0, len(image) - 1).T
    texels = image[row, column, :3]
    tangent, sign = np.hsplit(glb.attribute(primitive, "TANGENT"), [3])
    tangent, normal = unit(tangent * scale), unit(glb.attribute(primitive, "NORMAL") / scale)
    x, y, z = np.hsplit(texels / 127.5 - 1, 3)
    decoded = unit(x * tangent + y * sign * np.cross(normal, tangent) + z * normal)
    return decoded[:, [0, 2, 1]] * (1, -1, 1), texels, sign[:, 0]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def test_a_mirrored_island_decodes_to_the_same_normal(tmp_path):
    grid = add("grid", x_subdivisions=2, y_subdivisions=1)
    uv = scenes.get_uv(grid.data) * (0.5, 1)
    uv[4:, 0] = 1.2 - uv[4:, 0]
    scenes.set_uv(grid.data, uv)
    glb = export(tmp_path / "out.glb", "paint", values="slope=0.5")
    normals, texels, signs = viewer_normals(glb, "Grid")
    assert set(signs) == {-1, 1}
    assert (
        np.abs(texels[:, 0] - np.where(signs == signs[texels[:, 0].argmin()], 70, 185)).max() <= 1
    )
    assert np.abs(normals - unit(np.array([-0.5, 0, 1]))).max() < 0.01


def test_normals_are_right_under_uneven_scale_in_a_viewer_and_in_blender(addon, tmp_path):
    plane = add("plane")
    plane.scale = (2, 1, 0.5)
    expected = unit(np.array([-0.25, 0, 1]))  # the height rises by 1 over 4 units

    def in_cycles():
        tree = addon.objects["Plane"].active_material.node_tree
        normal = tree.nodes["Principled BSDF"].inputs["Normal"].links[0].from_socket
        emission = node(
            tree, "Emission", [(0, node(tree, "VectorMath", {0: normal, 1: (1,) * 3})[0])]
        )
        tree.links.new(emission[0], tree.get_output_node("ALL").inputs[0])
        return scenes.render(addon, 8)[4, 4, :3] - 1

    glb = export(tmp_path / "out.glb", "paint", values="slope=0.5")
    assert np.abs(viewer_normals(glb, "Plane")[0] - expected).max() < 0.01
    bake(values="slope=0.5")
    assert np.abs(in_cycles() - expected).max() < 0.015
    scenes.replace_with_import(addon, glb.path)
    assert np.abs(in_cycles() - expected).max() < 0.01
    assert tuple(addon.objects["Plane"].dimensions) == pytest.approx((4, 2, 0))


@pytest.mark.parametrize("scale", [(1, 1, 1), (-2, 1, 1)])
def test_custom_normals_reach_the_material_and_the_file(tmp_path, scale):
    plane = add("plane")
    leaning = unit(
        np.array([(0.5 * x, 0.25 * y, 1) for x, y, _ in (v.co for v in plane.data.vertices)])
    )
    plane.data.shade_smooth()
    plane.data.normals_split_custom_set_from_vertices(leaning)
    plane.scale = scale

    def build(tree):
        coordinates = node(tree, "TexCoord")
        x = node(tree, "SeparateXYZ", {0: coordinates["Normal"]})[0]
        bump = node(tree, "Bump", {"Height": coordinates["Object"], "Distance": 0.1})[0]
        return {"Roughness": node(tree, "Math", {0: x, 1: 0.5})[0], "Normal": bump}

    plane.data.materials.append(node_material("Leaning", build))
    glb = export(tmp_path / "out.glb", size=64, strict=True)
    roughness = glb.texels(glb["materials"][0]["pbrMetallicRoughness"]["metallicRoughnessTexture"])
    assert roughness[0, [0, -1], 1] / 255 - 0.5 == pytest.approx(leaning[:2, 0], abs=0.015)
    scenes.replace_with_import(bpy.context.scene, glb.path)
    obj = bpy.data.objects["Plane"]
    turn = obj.matrix_world.to_3x3()
    assert obj.matrix_world.to_scale()[:] == pytest.approx((1, 1, 1))
    for loop in obj.data.loops:
        x, y, _ = np.array(turn @ obj.data.vertices[loop.vertex_index].co) / scale
        expected = unit(np.array([0.5 * x, 0.25 * y, 1]) / scale)
        assert (turn @ loop.normal)[:] == pytest.approx(expected, abs=0.002)
