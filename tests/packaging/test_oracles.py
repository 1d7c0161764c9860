"""The outside judges of the other tests are themselves exact, and able to fail."""

import json

import numpy as np
import pytest
from support.validator import assert_valid

VALUES = np.float32([0, 1, -1, 0.1, -3.75, 1e-9, -1e-9, 16777215, 3e30, -3e30])
VECTORS = np.stack([VALUES, -VALUES[::-1], np.roll(VALUES, 3)], axis=1)
COLORS = np.concatenate([VECTORS, np.ones((len(VALUES), 1), np.float32)], axis=1)


def scaled(factors):
    def build(tree, inputs):
        nodes = [tree.nodes.new("ShaderNodeMath") for _ in factors]
        for node, factor in zip(nodes, factors, strict=True):
            node.operation = "MULTIPLY"
            node.inputs[1].default_value = factor
            tree.links.new(inputs["x"], node.inputs[0])
        return [node.outputs[0] for node in nodes]

    return build


@pytest.mark.parametrize("osl", [False, True])
def test_cycles_hands_values_back_exactly(scene, osl):
    import bpy
    from support.cycles import evaluate_many

    inputs = {"x": VALUES, "p": VECTORS, "c": COLORS}
    cases = [(lambda tree, sockets: sockets, inputs), (scaled(range(20)), {"x": VALUES[:5]})]
    same, products = evaluate_many(cases, osl=osl)
    np.testing.assert_array_equal(same["x"], VALUES)
    np.testing.assert_array_equal(same["p"], VECTORS)
    np.testing.assert_array_equal(same["c"], VECTORS)
    np.testing.assert_array_equal(products, np.outer(np.arange(20, dtype="f4"), VALUES[:5]))
    assert (list(bpy.data.scenes), list(bpy.data.materials)) == ([scene], [])


def test_cycles_runs_osl_and_refuses_what_does_not_compile(scene):
    from support.cycles import evaluate, script_node

    def build(tree, inputs):
        node = script_node(tree, "shader s(float x = 0, output float y = 0) { y = -2 * x; }")
        tree.links.new(inputs["x"], node.inputs["x"])
        return node.outputs["y"]

    np.testing.assert_array_equal(evaluate(build, {"x": VALUES}, osl=True), -2 * VALUES)
    with pytest.raises((AssertionError, RuntimeError), match="compile"):
        evaluate(lambda tree, _: script_node(tree, "shader s("), {}, osl=True)


def test_a_rendered_model_is_framed_and_lit(scene, tmp_path):
    import bpy
    from support.cycles import render_glb

    bpy.ops.mesh.primitive_cube_add(location=(30, 0, 0))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "cube.glb"))
    pixels = render_glb(tmp_path / "cube.glb", tmp_path / "cube.png", size=16, samples=2)
    assert pixels[8, 8].min() > 0.2
    assert pixels[0, 0, 3] == 0


def test_the_validator_tells_good_from_bad(tmp_path):
    good, bad = tmp_path / "good.gltf", tmp_path / "bad.gltf"
    good.write_text(json.dumps({"asset": {"version": "2.0"}}))
    bad.write_text(json.dumps({"asset": {"version": "2.0"}, "scene": 3}))
    assert_valid(good)
    with pytest.raises(AssertionError, match="UNRESOLVED_REFERENCE"):
        assert_valid(bad, good)
