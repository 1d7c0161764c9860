"""Groups, muted nodes, zones and uniforms."""

import functools

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from support import cycles, nodes
from support.blender_scenes import feed, node, node_material
from support.node_materials import bake, group, shaded, wear

from shadeloom.addon.node_trees.node_material import from_blender
from shadeloom.nodes.errors import Untraceable
from shadeloom.plan.dependence import Dependence, dependence
from shadeloom.runtime.device import get_device

RANDOM = np.random.default_rng(1)
INPUTS = {"x": RANDOM.uniform(-2, 2, 32), "p": RANDOM.uniform(-2, 2, (32, 3))}

needs_zones = pytest.mark.skipif(bpy.app.version < (5, 0), reason="came with Blender 5")


def math(tree, operation, *inputs):
    return node(tree, "Math", enumerate(inputs), operation=operation)[0]


def assert_as_in_cycles(build):
    ours, theirs = nodes.evaluate(build, INPUTS), cycles.evaluate(build, INPUTS)
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], atol=1e-4, rtol=1e-4, err_msg=name)


def wobble():
    def build(tree, given):
        return [math(tree, "SINE", math(tree, "MULTIPLY", given[0], given[1])), given[0]]

    return group("wobble", build, {"a": "Float", "b": "Float"}, {"sine": "Float", "a": "Color"})


def test_groups_reroutes_and_muting_are_as_in_cycles(scene):
    inner = wobble()

    def twice(tree, given):
        first = node(tree, "Group", {0: given[0], 1: 3}, node_tree=inner)
        return [node(tree, "Group", {0: first[0], 1: first[1]}, node_tree=inner)[0]]

    outer = group("twice", twice, {"x": "Vector"}, {"y": "Float", "open": "Vector"})
    whole = group("whole", lambda tree, given: [given[0]], {"n": "Int"}, {"n": "Float"})

    def build(tree, given):
        x, p = given.values()
        cut = math(tree, "ADD", x, 2)
        cut.node.inputs[0].links[0].is_muted = True
        unfed = node(tree, "Math", {0: 7, 1: 8}, mute=True)[0]
        return {
            "nested": node(tree, "Group", {0: p}, node_tree=outer)[0],
            "open output": node(tree, "Group", {0: p}, node_tree=outer)[1],
            "open input": math(tree, "ADD", node(tree, "Group", {0: x}, node_tree=inner)[1]),
            "integer": node(tree, "Group", {0: x}, node_tree=whole)[0],
            "muted group": math(
                tree, "ADD", node(tree, "Group", {0: x}, node_tree=inner, mute=True)[0]
            ),
            "reroute": math(tree, "ADD", node(tree, "NodeReroute", {0: p})[0]),
            "muted": math(tree, "ADD", node(tree, "Math", {0: x, 1: 5}, mute=True)[0]),
            "muted and unfed": math(tree, "ADD", unfed, x),
            "muted link": cut,
        }

    assert_as_in_cycles(build)


def test_sockets_that_pass_a_value_on_convert_it_as_in_cycles(scene):
    def build(tree, given):
        colour, number = node(tree, "RGB")[0], node(tree, "Value")[0]
        colour.default_value, number.default_value = (1, 0.5, 0, 1), 1.7
        sources = {**given, "colour": colour, "number": number}
        sources["constant"] = node(tree, "CombineXYZ", {0: number, 1: 4})[0]
        passed = {
            f"{name} as {kind}": node(tree, "Group", {0: source}, node_tree=through)[0]
            for kind, through in groups.items()
            for name, source in sources.items()
        }
        passed["open reroute"] = node(tree, "NodeReroute")[0]
        passed["muted vector"] = node(tree, "Math", {0: given["p"]}, mute=True)[0]
        for kind in ("Math", "Value", "MixRGB"):
            passed[f"muted {kind}"] = node(tree, kind, mute=True)[0]
        sums = {name: node(tree, "VectorMath", {0: (9, 9, 9)})[0] for name in passed}
        for name, socket in passed.items():
            feed(sums[name].node.inputs[0], socket)
        return sums

    groups = {
        kind: group(kind, lambda tree, given: [given[0]], {"in": kind}, {"out": "Vector"})
        for kind in ("Float", "Int", "Bool", "Color")
    }
    assert_as_in_cycles(build)


def test_a_group_is_traced_once(scene):
    inner = wobble()

    def build(tree):
        value = node(tree, "TexGradient")[1]
        for factor in range(5):
            value = node(tree, "Group", {0: value, 1: factor}, node_tree=inner)[0]
        return {"Roughness": value}

    source = from_blender(node_material("m", build)).material.program().source
    assert (source.count("fn wobble"), source.count("wobble("), source.count("sin(")) == (1, 6, 1)


def test_uses_of_a_costly_group_share_a_loop_and_keep_their_own_values(scene):
    def inside(tree, given):
        ramp = node(tree, "ValToRGB", {0: math(tree, "FRACT", given[0])})[0]
        ramp.node.color_ramp.elements.new(0.3).color = (1, 0.2, 0.6, 1)
        return [ramp, math(tree, "MULTIPLY", ramp, given[1])]

    inner = group("ramped", inside, {"a": "Float", "b": "Float"}, {"c": "Color", "d": "Float"})

    def build(tree, given):
        def use(a, b):
            return node(tree, "Group", {0: a, 1: b}, node_tree=inner)

        uses = [use(math(tree, "ADD", given["x"], i / 7), i + 0.5) for i in range(10)]
        uses += [use(uses[i][1], given["x"]) for i in range(3)]
        return {f"{i} {each.name}": each for i, outputs in enumerate(uses) for each in outputs}

    def summed(tree):
        given = {"x": node(tree, "TexGradient")[1]}
        parts = [each for each in build(tree, given).values() if each.name == "d"]
        return {"Roughness": functools.reduce(functools.partial(math, tree, "ADD"), parts)}

    assert_as_in_cycles(build)
    source = from_blender(node_material("m", summed)).material.program().source
    assert source.count("= ramped(") == 3  # for eight uses, the other two, and those that follow


def test_a_bump_sees_its_height_through_a_groups_input(scene):
    def inside(tree, given):
        return node(tree, "Bump", {"Height": given[0], "Distance": 0.5, "Normal": given[1]})

    bumps = group("bumps", inside, {"height": "Float", "normal": "Vector"}, {"normal": "Vector"})
    bumps.interface.items_tree[-1].hide_value = True

    def build(tree):
        x = node(tree, "SeparateXYZ", {0: node(tree, "TexCoord")["Object"]})[0]
        return {"Normal": node(tree, "Group", {0: x}, node_tree=bumps)[0]}

    normals = bake(wear(node_material("m", build)))[0].images["normal"]
    assert np.abs(normals[..., :3].astype(int) - (70, 128, 242)).max() <= 1


def test_a_bump_evaluates_again_only_its_height(scene):
    def build(tree):
        bump = node(tree, "Bump", {"Height": node(tree, "TexNoise")[0]})[0]
        return {"Base Color": node(tree, "TexMagic")[0], "Normal": bump}

    traced = from_blender(node_material("m", build)).material
    assert dependence(traced.program()) == Dependence.SCALE  # so instances may share a bake
    source = traced.program().source
    heights = source[source.index("fn heights") :].split("\n}")[0]
    assert "noise" in heights
    assert "magic" in source
    assert "magic" not in heights
    assert source.count("params.Noise_Texture_Scale") == 1  # one copy for all three probes


def test_the_output_for_cycles_is_the_one_baked(scene):
    material = shaded(lambda tree: node(tree, "Emission", {0: (1, 0, 0, 1)})[0])
    tree = material.node_tree
    tree.nodes["Material Output"].target = "EEVEE"
    green = node(tree, "Emission", {0: (0, 1, 0, 1)})[0]
    node(tree, "OutputMaterial", {0: green}, target="CYCLES")
    assert bake(wear(material))[0].constants["emission"] == (0, 1, 0)


def test_editing_values_and_ramps_compiles_nothing_and_editing_a_mode_does(scene):
    def build(tree):
        mapped = node(tree, "Mapping", {0: node(tree, "TexCoord")["UV"]}, name="mapping")[0]
        noise = node(tree, "TexNoise", {0: mapped}, name="noise")[0]
        ramp = node(tree, "ValToRGB", {0: noise}, name="ramp")[0]
        return {"Base Color": ramp, "Roughness": ramp}

    material = node_material("m", build)
    plane, parts = wear(material), material.node_tree.nodes
    first, before = from_blender(material, plane).material, bake(plane)[0]
    parts["noise"].inputs["Scale"].default_value = 2
    parts["ramp"].color_ramp.elements.new(0.5).color = (1, 0, 0, 1)
    parts["Principled BSDF"].inputs["Metallic"].default_value = 1
    parts["mapping"].inputs["Rotation"].default_value = (0, 0, 1)
    compiled = get_device().statistics.pipelines_compiled
    after = bake(plane)[0]
    assert get_device().statistics.pipelines_compiled == compiled
    assert from_blender(material, plane).material is first
    assert (before.constants["metallic"], after.constants["metallic"]) == (0, 1)
    assert after.images["base_color"][..., 0].min() > before.images["base_color"][..., 0].min()
    parts["noise"].noise_dimensions = "2D"
    assert from_blender(material, plane).material is not first


def test_a_chain_may_be_longer_than_pythons_stack(scene):
    def build(tree):
        value = node(tree, "Value")[0]
        value.default_value = 0
        for _ in range(300):
            value = math(tree, "ADD", value, 0.001)
        return {"Roughness": value}

    assert bake(wear(node_material("m", build)))[0].constants["roughness"] == pytest.approx(
        0.3, 1e-4
    )


def repeat(tree, rounds, start, step):
    first, last = (tree.nodes.new(f"GeometryNodeRepeat{end}") for end in ("Input", "Output"))
    first.pair_with_output(last)
    last.repeat_items.clear()
    last.repeat_items.new("FLOAT", "value")
    feed(first.inputs["Iterations"], rounds)
    feed(first.inputs["value"], start)
    feed(last.inputs["value"], step(first.outputs["value"], first.outputs["Iteration"]))
    return last.outputs["value"]


@needs_zones
def test_repeat_zones_are_as_in_cycles(scene):
    def build(tree, given):
        def step(value, index):
            return math(tree, "MULTIPLY_ADD", math(tree, "SINE", value), given["x"], index)

        def nested(value, index):
            return repeat(tree, 2, value, lambda inner, _: step(inner, index))

        return {
            "plain": repeat(tree, 4, given["x"], step),
            "never": repeat(tree, 0, given["x"], step),
            "counted": repeat(tree, math(tree, "ADD", 1, 2), 0.3, step),
            "nested": repeat(tree, 3, given["x"], nested),
        }

    assert_as_in_cycles(build)


@needs_zones
def test_iterations_that_vary_are_left_to_cycles(scene):
    def build(tree):
        return {"Alpha": repeat(tree, node(tree, "TexNoise")[0], 0, lambda value, _: value)}

    with pytest.raises(Untraceable, match="iterations"):
        from_blender(node_material("m", build))


def bundle(tree, **items):
    made = tree.nodes.new("NodeCombineBundle")
    for name, value in items.items():
        made.bundle_items.new("FLOAT", name)
        feed(made.inputs[name], value)
    return made.outputs[0]


def unbundle(tree, packed, name):
    made = tree.nodes.new("NodeSeparateBundle")
    made.bundle_items.new("FLOAT", name)
    feed(made.inputs[0], packed)
    return made.outputs[name]


def evaluated(tree, closure, argument):
    made = tree.nodes.new("NodeEvaluateClosure")
    for items in (made.input_items, made.output_items):
        items.new("FLOAT", "value")
    feed(made.inputs["value"], argument)
    if closure:
        feed(made.inputs[0], closure)
    return made.outputs["value"]


@needs_zones
def test_bundles_closures_and_menus_are_as_in_cycles(scene):
    def twice(tree, given):
        return [evaluated(tree, given[0], evaluated(tree, given[0], given[1]))]

    applier = group("twice", twice, {"f": "Closure", "x": "Float"}, {"y": "Float"})

    def build(tree, given):
        x, p = given.values()
        first, last = tree.nodes.new("NodeClosureInput"), tree.nodes.new("NodeClosureOutput")
        first.pair_with_output(last)
        for items in (last.input_items, last.output_items):
            items.new("FLOAT", "value")
        feed(last.inputs["value"], math(tree, "MULTIPLY_ADD", first.outputs["value"], x, 1))
        menu = node(tree, "GeometryNodeMenuSwitch", {1: x, 2: p}, data_type="FLOAT")
        menu[0].node.inputs[0].default_value = "B"
        join = tree.nodes.new("NodeJoinBundle")
        for each in (bundle(tree, a=x, b=3), bundle(tree, b=p, c=5)):
            feed(join.inputs[0], each)
        return {
            "closure": node(tree, "Group", {0: last.outputs[0], 1: p}, node_tree=applier)[0],
            "no closure": evaluated(tree, None, x),
            "menu": math(tree, "ADD", menu[0]),
            "chosen": math(tree, "SUBTRACT", menu[2], menu[1]),
            **{key: math(tree, "ADD", unbundle(tree, join.outputs[0], key)) for key in "abcd"},
        }

    assert_as_in_cycles(build)
