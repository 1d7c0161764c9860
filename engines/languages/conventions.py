"""The axes, the units and the nodes of Unity and of Unreal."""

from __future__ import annotations

from dataclasses import dataclass

from ...edsl.targets.hlsl import HLSL


class _BottomUp(HLSL):
    top_row_first = False


@dataclass(frozen=True)
class Conventions:
    """Those of one engine."""

    ending: str
    language: type[HLSL]
    to_y_up: str  # a vector {0} in glTF's axes
    to_z_up: tuple[str, str]  # a matrix into Blender's axes and metres, and its inverse
    metres: str  # a factor on a position
    is_v_down: bool
    nodes: dict[str, str]  # for each of `Feed.directions`, the node that gives it
    outputs: dict[str, tuple[str, str]]  # where a channel has another name: that, and its formula
    most_uv_sets: int


UNITY = Conventions(
    ending="_unity.hlsl",
    language=_BottomUp,
    to_y_up="float3(-{0}.x, {0}.y, {0}.z)",
    to_z_up=("-1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0", "-1, 0, 0, 0, 0, 0, 1, 0, 0, -1, 0, 0"),
    metres="",
    is_v_down=False,
    nodes={
        "position": "Position, in Object space",
        "normal": "Normal Vector, in Object space",
        "world_position": "Position, in Absolute World space",
        "tangent": "Tangent Vector, in World space",
        "bitangent": "Bitangent Vector, in World space",
        "world_normal": "Normal Vector, in World space",
    },
    outputs={"roughness": ("Smoothness", "1.0 - {roughness}")},
    most_uv_sets=4,
)
UNREAL = Conventions(
    ending=".ush",
    language=HLSL,
    to_y_up="{0}.xzy",
    to_z_up=(
        "0.01, 0, 0, 0, 0, -0.01, 0, 0, 0, 0, 0.01, 0",
        "100, 0, 0, 0, 0, -100, 0, 0, 0, 0, 100, 0",
    ),
    metres=" * 0.01",
    is_v_down=True,
    nodes={
        "position": "Local Position",
        "normal": "VertexNormalWS, through Transform from World to Local",
        "world_position": "Absolute World Position",
        "tangent": "(1, 0, 0), through Transform from Tangent to World",
        "bitangent": "(0, 1, 0), through Transform from Tangent to World",
        "world_normal": "VertexNormalWS",
    },
    # Its Specular of 0.5 reflects 4%.
    outputs={
        "specular": ("Specular", "{specular} * pow(abs(1.0 - 2.0 / ({ior} + 1.0)), 2.0) / 0.08")
    },
    most_uv_sets=8,
)
