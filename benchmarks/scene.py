"""The benchmark's scene: a smooth Suzanne of 15,744 triangles, under three noises as nodes."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

blender: Any = bpy  # most of what is set here is missing from Blender's type stubs


def suzanne(material_file: Path | None = None, material_name: str = "") -> Any:
    """A new scene with that one object, selected. The material may come from a .blend file."""
    blender.ops.wm.read_factory_settings(use_empty=True)
    blender.ops.mesh.primitive_monkey_add()
    obj = blender.context.object
    obj.modifiers.new("Smoother", "SUBSURF").levels = 2
    obj.modifiers.new("Triangles", "TRIANGULATE")
    blender.ops.object.convert(target="MESH")
    obj.data.shade_smooth()
    obj.data.materials.append(_loaded(material_file, material_name) if material_file else _noises())
    return obj


def _loaded(path: Path, name: str) -> Any:
    with blender.data.libraries.load(str(path)) as (_, wanted):
        wanted.materials = [name]
    (material,) = wanted.materials
    material.displacement_method = "BUMP"
    return material


def _noises() -> Any:
    material = blender.data.materials.new("Three Noises")
    if material.node_tree is None:
        material.use_nodes = True
    nodes, connect = material.node_tree.nodes, material.node_tree.links.new
    ramp, bump = nodes.new("ShaderNodeValToRGB"), nodes.new("ShaderNodeBump")
    dark, light = ramp.color_ramp.elements
    dark.position, dark.color = 0.4, (0.1, 0.05, 0.02, 1)
    light.position, light.color = 0.6, (0.8, 0.5, 0.3, 1)
    bump.inputs["Distance"].default_value = 0.005
    surface = nodes["Principled BSDF"].inputs
    connect(ramp.outputs[0], surface["Base Color"])
    connect(bump.outputs[0], surface["Normal"])
    position = nodes.new("ShaderNodeTexCoord").outputs["Object"]
    uses = (5, 6, ramp.inputs[0]), (11, 4, surface["Roughness"]), (23, 3, bump.inputs["Height"])
    for scale, detail, socket in uses:
        noise = nodes.new("ShaderNodeTexNoise")
        noise.inputs["Scale"].default_value = scale
        noise.inputs["Detail"].default_value = detail
        connect(position, noise.inputs["Vector"])
        connect(noise.outputs[0], socket)
    return material
