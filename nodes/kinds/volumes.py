"""Volume shaders: what they absorb under a surface, or else a skin that stands for them."""

from __future__ import annotations

from typing import Any

from ...edsl.calls.intrinsics import saturate, sqrt
from ...edsl.lib import bsdf
from ...edsl.types.basic_types import Color
from ..expression import Expr, call
from ..table import kind
from ..view import NodeView

_SKIN = "a volume is baked as a skin on its surface"
_ONLY_ABSORBS = "glTF's volumes only absorb light, so what this scatters or emits is left out"


@kind(
    "ShaderNodeVolumePrincipled",
    "ShaderNodeVolumeScatter",
    "ShaderNodeVolumeAbsorption",
    exact=False,
    note="Under glass, what it absorbs. Alone, a skin that hides as much as one unit of depth.",
)
def volume(node: NodeView, output: str) -> Expr:
    if node.walk.is_inside:
        return call(bsdf.absorption_bsdf, _absorbed(node))
    node.warn(_SKIN)
    given: dict[str, Any] = {}
    if node.differs("Emission Strength", 0):
        given["emission"] = node["Emission Color"] * node["Emission Strength"]
    return call(bsdf.fog_bsdf, node["Color"], node["Density"], **given)


def _absorbed(node: NodeView) -> Any:
    """For each unit of depth."""
    unscattered = (1.0 - call(saturate, node["Color"])) * node["Density"]
    if node.data.kind == "ShaderNodeVolumeAbsorption":
        return unscattered
    node.warn(_ONLY_ABSORBS)
    if node.data.kind == "ShaderNodeVolumeScatter":
        return 0.0
    return unscattered * (1.0 - call(sqrt, call(saturate, node["Absorption Color"])))


@kind("ShaderNodeVolumeCoefficients", exact=False, note="As the other volumes.")
def volume_coefficients(node: NodeView, output: str) -> Expr:
    if node.walk.is_inside:
        others = "Scatter Coefficients", "Emission Coefficients"
        if any(node.differs(name, (0.0, 0.0, 0.0)) for name in others):
            node.warn(_ONLY_ABSORBS)
        return call(bsdf.absorption_bsdf, node["Absorption Coefficients"])
    node.warn(_SKIN)
    scatter = node["Scatter Coefficients"]
    lost = scatter + node["Absorption Coefficients"]
    density = (lost[0] + lost[1] + lost[2]) / 3.0
    return call(bsdf.fog_bsdf, call(Color, scatter / lost), density, node["Emission Coefficients"])
