"""The table of node kinds, and the tests of textures, keep up with the running Blender."""

import pytest

pytest.importorskip("bpy")

from support import node_modes
from textures.test_texture_nodes import RECIPES

from shadeloom.nodes.table import all_kinds

pytestmark = pytest.mark.bpy


def test_every_node_is_supported_or_declared_unsupported():
    listed = node_modes.listed_kinds()
    assert {"ShaderNodeMath", "ShaderNodeBsdfPrincipled", "NodeReroute"} <= set(listed)
    assert [kind for kind in listed if kind not in all_kinds()] == []


def test_every_procedural_texture_is_compared_with_cycles():
    traced = {kind for kind, entry in all_kinds().items() if entry.translate and "NodeTex" in kind}
    not_procedural = {"ShaderNodeTexCoord", "ShaderNodeTexImage", "ShaderNodeTexEnvironment"}
    assert traced - not_procedural == {f"ShaderNodeTex{name}" for name in RECIPES}
