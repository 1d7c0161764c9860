"""The sidebar's operators take graph presets and bundles."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from shadeloom import addon


@pytest.fixture(autouse=True)
def _registered(scene):
    addon.register()
    yield
    addon.remove_from_blender()


def red(name):
    image = bpy.data.images[name]
    return np.array(image.pixels[:]).reshape(*image.size[:][::-1], 4)[..., 0]


def test_one_graph_preset_feeds_another_that_comes_from_a_bundle(exported):
    run = bpy.ops.shadeloom.run_kernel
    run(kernel="reaction_diffusion", values="cells=32; steps=200", width=48, height=32)
    assert red("pattern").shape == (32, 48) and red("pattern").std() > 0.1
    results = []
    for kernel in ("erosion", str(exported("erosion", suffix=".zip"))):
        run(kernel=kernel, values="height=pattern; steps=40")
        results.append(red("eroded"))
    assert np.array_equal(*results) and np.abs(results[0] - red("pattern")).max() > 0.01


def test_a_bundle_bakes_as_its_preset_does(exported):
    bpy.ops.mesh.primitive_plane_add()
    baked = []
    for material in ("rusty_paint", str(exported("rusty_paint"))):
        bpy.ops.shadeloom.bake(material=material, size=32, values="wear=0.7")
        nodes = bpy.context.object.active_material.node_tree.nodes
        baked.append([node.image.pixels[:] for node in nodes if node.type == "TEX_IMAGE"])
    assert baked[0] == baked[1] and len(baked[0]) == 3
