"""Every node in the table that computes from its inputs alone, in every mode, against Cycles.

A new entry in the table, or a new mode in Blender, is compared without an edit here.
"""

import functools

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from support import node_modes
from support.node_modes import Comparison, Recipe, Values

from shadeloom.nodes.table import all_kinds

pytestmark = pytest.mark.bpy

# These read the surface, an image or the view, and are compared on whole scenes.
NEED_A_SCENE = {
    "ShaderNodeAmbientOcclusion",
    "ShaderNodeBevel",
    "ShaderNodeBump",
    "ShaderNodeDisplacement",
    "ShaderNodeFresnel",
    "ShaderNodeLayerWeight",
    "ShaderNodeLightFalloff",
    "ShaderNodeNormalMap",
    "ShaderNodeVectorDisplacement",
    "ShaderNodeWireframe",
}


def ramp(color_mode, interpolation, node):
    ramp = node.color_ramp
    ramp.color_mode = color_mode
    setattr(ramp, "interpolation" if color_mode == "RGB" else "hue_interpolation", interpolation)
    ramp.elements[0].position, ramp.elements[1].position = 0.1, 0.93
    stops = {0.3: (0.9, 0.1, 0.2, 0.5), 0.55: (0.1, 2.5, 0.4, 0.1), 0.56: (0.2, 0.3, 0.8, 1)}
    for position, color in stops.items():
        ramp.elements.new(position).color = color


def curves(extend, handle, clip, node):
    mapping = node.mapping
    mapping.extend, mapping.use_clip = extend, clip
    for index, curve in enumerate(mapping.curves):
        curve.points[0].location = 0.1 * index - 0.2, 0.1
        curve.points[1].location = 0.9 + 0.1 * index, 0.8
        curve.points.new(0.3, 0.1 * index + 0.7).handle_type = handle
        curve.points.new(0.6, 0.3).handle_type = handle
    mapping.update()


def point_normal(direction, node):
    node.outputs["Normal"].default_value = direction


def mix_mode_counts(mode):
    if mode["data_type"] != "VECTOR" and mode["factor_mode"] != "UNIFORM":
        return False
    return mode["data_type"] == "RGBA" or (mode["blend_type"] == "MIX" and not mode["clamp_result"])


def two_sides_partly_rounded(label, inputs):
    return (inputs["Sides"] <= 2) & (inputs["Roundness"] > 0) & (inputs["Roundness"] < 1)


def zero_to_a_negative_power(label, inputs):
    is_infinite = label.startswith("POWER") and bpy.app.version < (5, 0)
    return is_infinite & (inputs["Value"] == 0) & (inputs["Value_001"] < 0)


RAMPS = {
    f"{color_mode} {interpolation}": functools.partial(ramp, color_mode, interpolation)
    for color_modes, interpolations in (
        (["RGB"], ["LINEAR", "EASE", "CARDINAL", "B_SPLINE", "CONSTANT"]),
        (["HSV", "HSL"], ["NEAR", "FAR", "CW", "CCW"]),
    )
    for color_mode in color_modes
    for interpolation in interpolations
}
CURVES = Recipe(
    variants={
        "as added": lambda node: None,
        "extrapolated": functools.partial(curves, "EXTRAPOLATED", "AUTO", True),
        "unclipped": functools.partial(curves, "EXTRAPOLATED", "VECTOR", False),
        "level": functools.partial(curves, "HORIZONTAL", "AUTO_CLAMPED", True),
    }
)


def mirrored_in_nothing(label, inputs):
    """Blender 4.2 divides by the normal's length."""
    return bpy.app.version < (4, 3) and "REF" in label and ~inputs["Vector_001"].any(axis=1)


def hue_below_its_range(label, inputs):
    """Blender 4.2 does not wrap it round."""
    return bpy.app.version < (4, 3) and inputs["Hue"] < -0.5


KELVIN = Values(0, 13000, (-5, 0, 799, 800, 965, 1167, 1449, 1902, 3315, 6365, 12000, 1e6))
RECIPES = {
    "ShaderNodeMath": Recipe(undefined=zero_to_a_negative_power),
    "ShaderNodeVectorMath": Recipe(undefined=mirrored_in_nothing),
    "ShaderNodeHueSaturation": Recipe(undefined=hue_below_its_range),
    "ShaderNodeMix": Recipe(keep=mix_mode_counts),
    "ShaderNodeValToRGB": Recipe({"Fac": Values(-0.1, 1.1)}, variants=RAMPS),
    "ShaderNodeRGBCurve": CURVES,
    "ShaderNodeVectorCurve": CURVES,
    "ShaderNodeFloatCurve": CURVES,
    "ShaderNodeBlackbody": Recipe({"Temperature": KELVIN}),
    "ShaderNodeWavelength": Recipe({"Wavelength": Values(360, 800, (0, 377, 380, 555, 780, 1e6))}),
    "ShaderNodeNormal": Recipe(variants={"": functools.partial(point_normal, (0.2, -0.5, 0.4))}),
    "ShaderNodeVectorTransform": Recipe(keep=lambda mode: "CAMERA" not in mode.values()),
    "ShaderNodeRadialTiling": Recipe(
        {"Sides": Values(2, 8, (0, 2, 2.5, 3, 5, 5.25, 7, 31)), "Roundness": Values(-0.2, 1.2)},
        undefined=two_sides_partly_rounded,
    ),
}


def computes_from_inputs(kind):
    entry = all_kinds().get(kind)
    if not (entry and entry.translate) or kind in NEED_A_SCENE or kind.startswith("ShaderNodeTex"):
        return False
    with node_modes.scratch_tree() as tree:
        node = tree.nodes.new(kind)
        sides = node.inputs, node.outputs
        return all(any(socket.type in node_modes.NUMERIC for socket in side) for side in sides)


KINDS = {
    kind: RECIPES.get(kind, Recipe())
    for kind in node_modes.listed_kinds()
    if computes_from_inputs(kind)
}


@pytest.fixture(scope="module")
def compared():
    return node_modes.compare(KINDS)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, mode) for kind, recipe in KINDS.items() for mode in node_modes.modes(kind, recipe)],
)
def test_node_gives_the_values_of_cycles(compared, kind, mode):
    node_modes.check_mode(compared, kind, mode)


def test_the_comparison_excuses_only_a_few_samples_and_only_at_jumps():
    def check(missing, cycles_nearby):
        ours = np.float32(np.arange(100) < missing)[:, None] * 2e-4
        nudged = np.tile(np.float32(cycles_nearby)[:, None], (missing, 1, 1))
        Comparison({}, ours, np.zeros_like(ours), nudged).check()

    check(1, [0, 1])
    with pytest.raises(AssertionError, match="differ"):
        check(1, [0, 0])
    with pytest.raises(AssertionError, match="at jumps"):
        check(3, [0, 1])
