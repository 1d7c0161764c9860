"""Small Blender scenes, and ways to look at what the add-on did to them."""

import hashlib
import tempfile
from pathlib import Path

import bpy
import numpy as np
from support.versions import needs

_SINCE = {"TexGabor": (4, 3), "BsdfMetallic": (4, 3), "Filter Width": (4, 4)}


def add(kind, **options):
    """A mesh primitive, selected beside what was selected before."""
    selected = list(bpy.context.selected_objects)
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    for obj in selected:
        obj.select_set(True)
    return bpy.context.object


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def node(tree, kind, inputs=(), **properties):
    """A node's outputs. Inputs are values or sockets, by name or index."""
    inputs = dict(inputs)
    for later in _SINCE.keys() & {kind.removeprefix("ShaderNode"), *inputs}:
        needs(_SINCE[later], later)
    made = tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
    for name, value in properties.items():
        setattr(made, name, value)
    for name, value in inputs.items():
        feed(made.inputs[name], value)
    return made.outputs


def feed(socket, value):
    if isinstance(value, bpy.types.NodeSocket):
        socket.id_data.links.new(value, socket)
    else:
        socket.default_value = value


def node_material(name, build=lambda tree: {}):
    """A Principled material with the inputs that `build(tree)` returns."""
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    for key, value in build(material.node_tree).items():
        feed(material.node_tree.nodes["Principled BSDF"].inputs[key], value)
    return material


def coordinate_material(output="Generated"):
    return node_material(output, lambda tree: {"Base Color": node(tree, "TexCoord")[output]})


def geometry_nodes(obj, build):
    """Add a modifier whose output is `build(tree, input_geometry)`."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    node(tree, "NodeGroupOutput", {0: build(tree, node(tree, "NodeGroupInput")[0])})
    obj.modifiers.new("Nodes", "NODES").node_group = tree


def get_uv(mesh, name="UVMap"):
    uv = np.empty((len(mesh.loops), 2), np.float32)
    mesh.uv_layers[name].uv.foreach_get("vector", uv.ravel())
    return uv


def set_uv(mesh, uv, name="UVMap"):
    mesh.uv_layers[name].uv.foreach_set("vector", np.asarray(uv, np.float32).ravel())


def png_texels(png):
    """The bytes of a PNG file as Blender decodes them, (height, width, 4), bottom row first."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "image.png").write_bytes(png)
        image = bpy.data.images.load(str(Path(folder, "image.png")))
        image.alpha_mode = "CHANNEL_PACKED"
        result = texels(image)
    bpy.data.images.remove(image)
    return result


def texels(image):
    values = np.empty((image.size[1], image.size[0], 4), np.float32)
    image.pixels.foreach_get(values.ravel())
    return np.rint(values * 255).astype(int)


def baked_image(obj, name, slot=0):
    return obj.material_slots[slot].material.node_tree.nodes[name].image


def render(scene, size=48, samples=1):
    """Linear RGBA from the scene's camera, or from one that looks down at a slant."""
    if scene.camera is None:
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.location, scene.camera.rotation_euler = (0, -10, 10), (np.pi / 4, 0, 0)
        scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 6
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.cycles.samples, scene.cycles.use_denoising = samples, False
    scene.render.image_settings.file_format = "OPEN_EXR"
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder, "render.exr"))
        bpy.ops.render.render(write_still=True)
        image = bpy.data.images.load(scene.render.filepath)
        values = np.empty((size, size, 4), np.float32)
        image.pixels.foreach_get(values.ravel())
    bpy.data.images.remove(image)
    return values


def replace_with_import(scene, path):
    """Swap all that the scene shows, but its camera and lights, for a glTF file."""
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type not in {"CAMERA", "LIGHT"}])
    kept = set(bpy.data.objects)
    bpy.ops.import_scene.gltf(filepath=str(path))
    for obj in set(bpy.data.objects) - kept:
        obj.hide_render |= obj.type == "LIGHT"


_KINDS = (
    "actions", "armatures", "collections", "curves", "images", "materials", "meshes",
    "node_groups", "objects", "particles", "scenes", "shape_keys",
)  # fmt: skip
# Derived, held by a mesh's attributes too, or created by the very act of reading them.
_VOLATILE = {
    "rna_type", "depsgraph", "original", "pixels", "loop_triangles", "loop_triangle_polygons",
    "execution_time", "bound_box", "dimensions", "tool_settings", "preview", "tag", "has_data",
    "is_library_indirect", "vertices", "edges", "loops", "polygons", "uv_layer_clone",
    "uv_layer_stencil", "pin", "pin_uv", "vertex_selection", "edge_selection", "storage_type",
}  # fmt: skip


def snapshot():
    """Every property of the file's data that Blender's API can reach, by its path."""
    bpy.context.view_layer.update()
    found = {"mode": bpy.context.mode}
    for kind in _KINDS:
        for block in getattr(bpy.data, kind):
            _walk(block, f"{kind}[{block.name_full}]", found, set())
    for obj in bpy.context.view_layer.objects:
        found[f"base[{obj.name_full}]"] = obj.select_get(), obj.hide_get()
    return found


def changes(before):
    """What differs from an earlier snapshot."""
    after = snapshot()
    keys = sorted(before.keys() | after.keys())
    return {k: (before.get(k), after.get(k)) for k in keys if before.get(k) != after.get(k)}


def _walk(struct, path, found, seen):
    if (key := (struct.as_pointer(), struct.bl_rna.identifier)) in seen:
        return
    for name, rna in struct.bl_rna.properties.items():
        if name in _VOLATILE or (name, key[1]) == ("data", "MeshUVLoopLayer"):
            continue
        value = getattr(struct, name, None)
        if rna.type in {"COLLECTION", "POINTER"}:
            seen.add(key)  # only these can lead back here
        if rna.type == "COLLECTION":
            for index, item in enumerate(value or ()):
                _follow(item, f"{path}.{name}[{index}]", found, seen)
        elif rna.type == "POINTER":
            _follow(value, f"{path}.{name}", found, seen)
        elif isinstance(value, bytes):
            found[f"{path}.{name}"] = hashlib.sha256(value).hexdigest()
        else:
            is_array = getattr(rna, "is_array", False)
            found[f"{path}.{name}"] = np.array(value).tolist() if is_array else value


def _follow(value, path, found, seen):
    if isinstance(value, bpy.types.ID) and not value.is_embedded_data:
        found[path] = value.name_full
    elif isinstance(value, bpy.types.bpy_struct):
        _walk(value, path, found, seen)
