"""The command on very many objects, materials, instances or triangles, against one plane."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scene import blender
from timing import Cost, cost_of, show

from shadeloom.cli.console import silenced
from shadeloom.gltf.document import Document

_TURNS = 3


def _speckles(scale: float) -> Any:
    material = blender.data.materials.new("Speckles")
    if material.node_tree is None:
        material.use_nodes = True
    nodes, connect = material.node_tree.nodes, material.node_tree.links.new
    noise, surface = nodes.new("ShaderNodeTexNoise"), nodes["Principled BSDF"].inputs
    noise.inputs["Scale"].default_value = scale
    connect(nodes.new("ShaderNodeTexCoord").outputs["Object"], noise.inputs["Vector"])
    connect(noise.outputs[1], surface["Base Color"])
    connect(noise.outputs[0], surface["Roughness"])
    return material


def _added(kind: str, **options: Any) -> Any:
    getattr(blender.ops.mesh, f"primitive_{kind}_add")(**options)
    blender.context.object.data.materials.append(_speckles(3))
    return blender.context.object


def _plane(_count: int) -> None:
    _added("plane")


def _objects(count: int) -> None:
    """No two have the same shape, so that none can share a bake."""
    first = _added("cube", size=1)
    for number in range(1, count):
        obj = blender.data.objects.new(f"Box {number}", first.data.copy())
        obj.location.xy = divmod(2 * number, 100)
        obj.data.vertices[0].co.z -= number / count / 10
        blender.context.scene.collection.objects.link(obj)


def _materials(count: int) -> None:
    _objects(count)
    for number, obj in enumerate(blender.data.objects):
        obj.data.materials[0] = _speckles(3 + 3 * number / count)


def _instances(count: int) -> None:
    source, ground = _added("cube", size=0.5), blender.data.meshes.new("Points")
    source.hide_render = True
    ground.from_pydata([(*divmod(number, 200), 0) for number in range(count)], [], [])
    tree = blender.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints"
    points, info, scatter = map(tree.nodes.new, kinds)
    info.inputs[0].default_value = source
    tree.links.new(points.outputs[0], scatter.inputs["Points"])
    tree.links.new(info.outputs["Geometry"], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    obj = blender.data.objects.new("Scattered", ground)
    obj.modifiers.new("Scatter", "NODES").node_group = tree
    blender.context.scene.collection.objects.link(obj)


def _triangles(count: int) -> None:
    side = round((count / 2) ** 0.5)
    _added("grid", x_subdivisions=side, y_subdivisions=side)


def _shown(document: Document) -> int:
    return sum("mesh" in node for node in document.all("nodes"))


def _drawn(document: Document) -> int:
    (primitive,) = document.all("meshes")[0]["primitives"]
    return int(document.all("accessors")[primitive["indices"]]["count"] // 3)


# For each: what builds a scene with so many, how many there usually are, and how many a file has.
KINDS: dict[str, tuple[Callable[[int], None], int, Callable[[Document], int]]] = {
    "instances": (_instances, 30_000, _shown),
    "materials": (_materials, 300, _shown),
    "objects": (_objects, 1_000, _shown),
    "triangles": (_triangles, 125_000, _drawn),
}


def _export(
    build: Callable[[int], None], count: int, counted: Callable[[Document], int], turns: int
) -> Cost:
    """The least of its turns, with the default settings. The file must hold all, with maps."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "scene.blend"), Path(folder, "scene.glb")
        with silenced():
            blender.ops.wm.read_factory_settings(use_empty=True)
            build(count)
            blender.ops.wm.save_as_mainfile(filepath=str(source))
        costs = [cost_of("-m", "shadeloom", "bake", source, "-o", output) for _ in range(turns)]
        document = Document.load(output)
    looks = (each["pbrMetallicRoughness"] for each in document.all("materials"))
    if counted(document) < 0.99 * count or not all("baseColorTexture" in each for each in looks):
        raise RuntimeError(f"the file does not show all {count:,}, each with its maps")
    return min(costs, key=lambda each: each.cpu)


def against_one_plane() -> None:
    plane = _export(_plane, 1, _shown, _TURNS)
    show("One plane", f"{plane.cpu:.1f} CPU s")
    for name, (build, count, counted) in KINDS.items():
        cost = _export(build, count, counted, _TURNS)
        show(f"{count:,} {name}", f"{cost.cpu:.1f} CPU s, {cost.cpu / plane.cpu:.1f} times")


def growth() -> None:
    for name, (build, count, counted) in KINDS.items():
        few, many = (_export(build, each, counted, 1) for each in (count, 10 * count))
        time = f"{many.cpu:.0f} CPU s, {many.cpu / few.cpu:.1f} times"
        memory = f"{many.peak / 1e6:.0f} MB, {many.peak / few.peak:.1f} times"
        show(f"{10 * count:,} {name}, against {count:,}", f"{time}; {memory}")
