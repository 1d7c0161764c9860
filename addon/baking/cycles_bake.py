"""Baking with Cycles, on temporary copies, for a material whose nodes cannot be traced."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...bake.job import Settings
from ...bake.maps import DEFAULTS, MAPS, Maps
from ...bake.texels import encode
from ...edsl.errors import ShadeloomError
from ...geometry.mesh import Floats
from ...plan.plan import Plan, TextureSet
from .. import current
from ..journal import Journal, alone, copy_of
from ..scene import evaluate
from ..scene import mesh_arrays as arrays
from ..scene.evaluate import Piece
from ..stored.links import link_of
from ..stored.wiring import with_nodes
from .backs import add_backs
from .read import find_objects, key_of, show_originals, still_fits
from .read_meshes import MeshReader

_TARGET_UV = "Shadeloom target"
_METALS = {"BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_METALLIC"}
_MAX_NODES, _MAX_NESTING = 100_000, 100
_CONSTANT_WITHIN = {"normal": 2e-3}

# Gives what a shader node is to emit in one pass: a colour or three numbers, and a strength.
Reading = Callable[[Any], tuple[Any, Any]]


def bake_with_cycles(
    plan: Plan, sets: Sequence[TextureSet], settings: Settings
) -> dict[TextureSet, dict[int, Maps]]:
    """Base colour, metallic, roughness, alpha, emission and normal, for each tile of these sets."""
    if "cycles" not in current.context().preferences.addons:
        name = sets[0].members[0].material.name
        raise ShadeloomError(f"{name} needs Cycles to bake: enable it in Preferences")
    found = find_objects(plan.scene)
    owners = {instance: obj for obj, each in found.items() for instance in each.values()}
    objects = list(dict.fromkeys(owners[each.members[0].instance] for each in sets))
    with Journal() as journal:
        bakes = {each.session_uid for each in bpy.data.materials if link_of(each)}
        as_shown = {obj for at, obj in owners.items() if bakes.intersection(key_of(at).materials)}
        show_originals([obj for obj in objects if obj not in as_shown], journal)
        add_backs(plan.scene.backs, journal)
        evaluate.use_render_settings(objects, journal)
        pieces = evaluate.freeze(objects, journal)
        if plan.scene.contents:
            plan.scene.contents.apply(pieces, journal)
        meshes, baked = MeshReader(evaluate.undeformed_positions(objects)), {}
        for texture in sets:
            instance = texture.members[0].instance
            if not still_fits(pieces[obj := owners[instance]], found[obj]):
                raise ShadeloomError(f"{obj.name} was edited during the bake: bake it again")
            piece = pieces[obj][key_of(instance).number]
            sized = replace(settings, width=texture.size[0], height=texture.size[1])
            baked[texture] = _bake_set(
                obj, piece, meshes.rest_positions(obj, piece), plan, texture, sized
            )
    return baked


def _bake_set(
    obj: Any, piece: Piece, undeformed: Floats, plan: Plan, texture: TextureSet, settings: Settings
) -> dict[int, Maps]:
    ((submesh, chart),) = texture.charts.items()
    material, mesh = piece.materials[submesh.slots[0]], submesh.mesh
    trees, baked = _trees(material), {}
    with Journal() as journal:
        copy = _copy_object(obj, piece, undeformed, submesh.instance.matrix, journal)
        with alone(copy) as scene:
            scene.render.engine = "CYCLES"
            scene.frame_current = int(plan.scene.frame)
            scene.cycles.samples = settings.samples
            scene.cycles.use_denoising = False
            scene.cycles.shading_system = any([*map(_has_script, trees)])
            for tile in chart.tile_numbers:
                # Other faces stay, for their normals and shadows, but lie outside the image.
                uv = np.full((len(mesh.positions), 2), -9, np.float32)
                inside = slice(None) if chart.tiles is None else chart.tiles == tile
                uv[submesh.triangles[inside]] = (chart.corners(submesh) - chart.origin(tile))[
                    inside
                ]
                arrays.write_uv(copy.data, _TARGET_UV, uv)
                copy.data.uv_layers.active = copy.data.uv_layers[_TARGET_UV]
                baked[tile] = _bake_maps(copy, material, settings)
    return baked


def _copy_object(obj: Any, piece: Piece, undeformed: Floats, matrix: Any, journal: Journal) -> Any:
    mesh = journal.own(piece.mesh.copy())
    copy: Any = journal.own(bpy.data.objects.new("Shadeloom copy", mesh))
    journal.take_name(copy, obj)  # Object Info's Random comes from the name
    copy.color, copy.pass_index = obj.color, obj.pass_index
    copy.matrix_world = Matrix(matrix.tolist())
    mesh.use_auto_texspace = False
    mesh.texspace_location, mesh.texspace_size = piece.texture_space
    if not mesh.uv_layers:
        arrays.write_uv(mesh, "UVMap", np.zeros((len(mesh.loops), 2), np.float32))
    points = arrays.positions(mesh)
    if not np.array_equal(points, undeformed):
        # Generated coordinates come from the basis, and the shape from the key.
        mesh.vertices.foreach_set("co", undeformed.ravel())
        copy.shape_key_add()
        key = copy.shape_key_add()
        key.data.foreach_set("co", points.ravel())
        key.value = 1
    return copy


def _group_nodes(tree: Any) -> list[Any]:
    return [node for node in tree.nodes if getattr(node, "node_tree", None)]


def _trees(material: Any) -> list[Any]:
    """The material's own tree, and then each group in it, once."""
    trees: dict[Any, int] = {}
    level, size = Counter([material.node_tree]), 0
    for _ in range(_MAX_NESTING):
        trees |= level
        size += sum(len(tree.nodes) * uses for tree, uses in level.items())
        outer, level = level, Counter()
        for tree, uses in outer.items():
            for node in _group_nodes(tree):
                level[node.node_tree] += uses
    if level or size > _MAX_NODES:
        raise ShadeloomError(
            f"The material {material.name!r} is too large for Cycles too: it may have"
            f" {_MAX_NODES:,} nodes, counting each use of a group, {_MAX_NESTING} groups deep"
        )
    return list(trees)


def _has_script(tree: Any) -> bool:
    scripts = [node for node in tree.nodes if node.type == "SCRIPT" and not node.mute]
    if scripts and not bpy.app.build_options.cycles_osl:
        raise ShadeloomError(f"The node {scripts[0].name!r} needs OSL, which this Blender lacks")
    for node in scripts:
        if any(output.is_linked for output in node.outputs) and not _is_compiled(node):
            raise ShadeloomError(f"The Script node {node.name!r} is not compiled: update it")
    return bool(scripts)


def _is_compiled(node: Any) -> bool:
    return bool(node.bytecode or (node.mode == "EXTERNAL" and node.filepath))


def _bake_maps(copy: Any, material: Any, settings: Settings) -> Maps:
    color, mixture, holes, emission, normal = (
        _bake_pass(copy, material, reading, settings)
        for reading in (_color, _mixture, _holes, _emission, None)
    )
    weight = mixture[..., :1].clip(1e-6)
    solid = (1 - holes[..., :1]).clip(1e-6, 1)
    channels = {
        "base_color": (color[..., :3] / solid).clip(0, 1),
        "alpha": (solid - mixture[..., :1] + holes[..., 1:2]).clip(0, 1),
        "roughness": (mixture[..., 1:2] / weight).clip(0, 1),
        "metallic": (mixture[..., 2:3] / weight).clip(0, 1),
        "emission": (emission[..., :3] / solid).clip(0),
        "normal": normal[..., :3] * 2 - 1,
    }
    return _to_maps(channels, color[..., 3] > 0.5, np.uint8 if settings.bits == 8 else np.uint16)


def _to_maps(channels: dict[str, Any], covered: Any, dtype: Any) -> Maps:
    constants, scales = dict(DEFAULTS), {}
    for name, values in channels.items():
        seen = values[covered] if covered.any() else np.atleast_2d(DEFAULTS[name])
        typical = np.array(DEFAULTS[name]) if name == "normal" else seen[0].round(6)
        values[~covered] = typical
        if np.abs(seen - typical).max() <= _CONSTANT_WITHIN.get(name, 1e-5):
            constants[name] = tuple(typical.tolist()) if len(typical) > 1 else float(typical[0])
        else:
            del constants[name]
            if name == "emission" and seen.max() > 1:
                scales[name] = float(seen.max())
    images = {}
    for key in ("base_color", "orm", "normal", "emission"):
        images[key] = image = np.full((*covered.shape, 4), np.iinfo(dtype).max, dtype)
        for slot in MAPS[key]:
            values = channels.get(slot.channel, 1.0) / scales.get(slot.channel, 1.0)
            image[..., slot.first : slot.first + slot.width] = encode(values, slot, dtype)
    return Maps(images, constants, scales, adapter="Cycles (CPU)")


def _bake_pass(copy: Any, material: Any, reading: Reading | None, settings: Settings) -> Any:
    """What the material emits once `reading` has replaced its shaders; or else its normals."""
    with Journal() as journal:
        size = settings.width, settings.height
        image: Any = journal.own(
            bpy.data.images.new("Shadeloom", *size, alpha=True, float_buffer=True, is_data=True)
        )
        image.generated_color = (0, 0, 0, 0)
        stand_in = journal.own(copy_of(material))
        tree = with_nodes(stand_in)
        if reading:
            copies = {each: journal.own(each.copy()) for each in _trees(stand_in)[1:]}
            for each in (tree, *copies.values()):
                for node in _group_nodes(each):
                    node.node_tree = copies[node.node_tree]
                _emit_instead(each, reading)
        target = tree.nodes.new("ShaderNodeTexImage")
        target.image, target.select, tree.nodes.active = image, True, target
        arrays.set_materials(copy.data, [stand_in])
        try:
            bpy.ops.object.bake(
                type="EMIT" if reading else "NORMAL",
                margin=settings.margin,
                margin_type="EXTEND",
                use_clear=False,
                uv_layer=_TARGET_UV,
            )
        except RuntimeError as error:
            raise ShadeloomError(f"Cycles could not bake {material.name!r}: {error}") from error
        pixels = np.empty((size[1], size[0], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        return np.nan_to_num(pixels)


def _emit_instead(tree: Any, reading: Reading) -> None:
    """Replace each shader with an Emission, so that Mix and Add Shader blend plain values."""
    for link in list(tree.links):
        is_colour = link.from_socket.type in {"VALUE", "VECTOR", "RGBA"}
        if is_colour and link.to_socket.type == "SHADER" and not link.is_muted:
            source, target = link.from_socket, link.to_socket  # such a link means an Emission
            light = tree.nodes.new("ShaderNodeEmission")
            tree.links.new(source, light.inputs["Color"])
            tree.links.new(light.outputs[0], target)
    for node in list(tree.nodes):
        outputs = [out for out in node.outputs if out.type == "SHADER" and out.is_linked]
        if node.type == "SCRIPT" and outputs:
            raise ShadeloomError(
                f"The Script node {node.name!r} gives a closure, which has no PBR channels:"
                " give colours and numbers to a Principled BSDF instead"
            )
        if outputs and not node.mute and _is_shader(node):
            emission = tree.nodes.new("ShaderNodeEmission")
            color, strength = reading(node)
            if isinstance(color, list):
                parts, color = color, tree.nodes.new("ShaderNodeCombineXYZ").outputs[0]
                for socket, part in zip(color.node.inputs, parts, strict=True):
                    _copy_input(tree, part, socket)
            _copy_input(tree, color, emission.inputs["Color"])
            _copy_input(tree, strength, emission.inputs["Strength"])
            for socket in [link.to_socket for link in outputs[0].links if not link.is_muted]:
                tree.links.new(emission.outputs[0], socket)


def _is_shader(node: Any) -> bool:
    return bool(_reflects(node) or node.type in {"EMISSION", "BSDF_TRANSPARENT"})


def _reflects(node: Any) -> bool:
    is_bsdf = node.type.startswith("BSDF_") or node.type == "SUBSURFACE_SCATTERING"
    return bool(is_bsdf and node.type != "BSDF_TRANSPARENT")


def _copy_input(tree: Any, source: Any, socket: Any) -> None:
    is_socket = isinstance(source, bpy.types.NodeSocket)
    if not is_socket:
        socket.default_value = source
    elif source.is_output:
        tree.links.new(source, socket)
    elif links := [link for link in source.links if not link.is_muted]:
        tree.links.new(links[0].from_socket, socket)
    else:
        socket.default_value = source.default_value


def _input(node: Any, *names: str, default: Any) -> Any:
    return next((node.inputs[name] for name in names if name in node.inputs), default)


def _color(node: Any) -> tuple[Any, Any]:
    return _input(node, "Base Color", "Color", default=[0.8] * 3), float(_reflects(node))


def _mixture(node: Any) -> tuple[Any, Any]:
    roughness = 1.0 if node.type == "BSDF_DIFFUSE" else _input(node, "Roughness", default=1.0)
    metallic = _input(node, "Metallic", default=float(node.type in _METALS))
    return [1.0, roughness, metallic], float(_reflects(node))


def _holes(node: Any) -> tuple[Any, Any]:
    alpha = _input(node, "Alpha", default=float(_reflects(node)))
    return [float(node.type == "BSDF_TRANSPARENT"), alpha, 0.0], 1.0


def _emission(node: Any) -> tuple[Any, Any]:
    if node.type == "EMISSION":
        return node.inputs["Color"], node.inputs["Strength"]
    color = _input(node, "Emission Color", default=[0.0] * 3)
    return color, _input(node, "Emission Strength", default=0.0)
