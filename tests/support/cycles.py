"""Cycles as an oracle: what its nodes and OSL shaders give for exact inputs.

    def build(tree, inputs):
        node = tree.nodes.new("ShaderNodeTexNoise")
        tree.links.new(inputs["p"], node.inputs["Vector"])
        return {"value": node.outputs[0], "color": node.outputs[1]}

    results = evaluate(build, {"p": points})  # {"value": (n,), "color": (n, 3)}

An input of shape (n,) is a float socket, (n, 3) a vector, and (n, 4) a colour. `build` returns a
socket, or a list or dict of sockets, and the results come in the same form, as float32. Negative
and huge values are exact. Cycles turns NaN and infinity into 0.

Each sample is one triangle, with its inputs as face attributes, whose emission is baked to a
colour attribute. Many cases should go to `evaluate_many`, which bakes once for all of them.
"""

import contextlib
import math
from collections.abc import Mapping

import bpy
import mathutils
import numpy as np
from support.versions import needs

OUTPUTS_PER_MATERIAL = 16  # more would strain the stack of Cycles' shader machine
SELECTOR = "oracle_output"
KINDS = {3: ("FLOAT_VECTOR", "vector"), 4: ("FLOAT_COLOR", "color")}


def evaluate(build, inputs, *, osl=False):
    """What the sockets that `build(tree, input_sockets)` returns hold at each sample."""
    return evaluate_many([(build, inputs)], osl=osl)[0]


def evaluate_many(cases, *, osl=False, matrix=None):
    """The result of each (build, inputs) pair, from one bake. A dict of pairs gives a dict.

    `matrix` places the baked object in the world.
    """
    if isinstance(cases, Mapping):
        results = evaluate_many(cases.values(), osl=osl, matrix=matrix)
        return dict(zip(cases, results, strict=True))
    with _scratch_scene(osl) as scene:
        sheet = _Sheet()
        placed = [sheet.add(build, inputs) for build, inputs in cases]
        colors = _bake(scene, sheet.mesh(), matrix)
    return [_map_form(lambda place: colors[place].copy(), form) for form in placed]


def script_node(tree, source):
    """A Script node for OSL source, for use in a `build` that is evaluated with `osl=True`."""
    text = bpy.data.texts.new("oracle.osl")
    text.from_string(source)
    node = tree.nodes.new("ShaderNodeScript")
    node.script = text
    assert node.outputs, "the OSL source did not compile: the compiler's message is in the output"
    return node


def render_glb(model, png, *, size=256, samples=16, direction=(1.0, -1.3, 0.8)):
    """Replace the open file with a lit model and render it. Gives RGBA, the top row first."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(model))
    scene = bpy.context.scene
    _frame(scene, mathutils.Vector(direction).normalized())
    _light(scene)
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = samples, False
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.film_transparent = True
    scene.view_settings.view_transform = "Standard"
    scene.render.filepath = str(png)
    bpy.ops.render.render(write_still=True)
    pixels = np.empty((size, size, 4), np.float32)
    bpy.data.images.load(str(png)).pixels.foreach_get(pixels.ravel())
    return pixels[::-1]


class _Sheet:
    """Rows of triangles: one row for each output of each case, with a triangle for each sample."""

    def __init__(self):
        self.materials = []
        self.rows = []  # (triangles, material, output of that material, attributes)
        self.count = 0

    def add(self, build, inputs):
        """Lay out one case. Gives, in the form of its outputs, their indices in the bake."""
        arrays = {name: np.asarray(values, np.float32) for name, values in inputs.items()}
        (samples,) = {len(values) for values in arrays.values()} or {1}
        material = _empty_material()
        tree, attributes, sockets = material.node_tree, {}, {}
        for index, (name, values) in enumerate(arrays.items()):
            width = values[0].size
            attributes[f"oracle_{width}_{index}"] = values.reshape(samples, width)
            sockets[name] = _attribute(tree, f"oracle_{width}_{index}", width)
        outputs, first = [], self.count

        def place(socket):
            start = first + samples * len(outputs)
            outputs.append((socket.node.name, list(socket.node.outputs).index(socket)))
            scalar = socket.type not in ("VECTOR", "RGBA")
            return np.s_[start : start + samples, 0 if scalar else slice(3)]

        places = _map_form(place, build(tree, sockets), leaf=bpy.types.NodeSocket)
        self._add_rows(material, outputs, samples, attributes)
        return places

    def _add_rows(self, material, outputs, samples, attributes):
        starts = range(0, len(outputs), OUTPUTS_PER_MATERIAL)
        copies = [material, *(material.copy() for _ in starts[1:])]
        for start, copy in zip(starts, copies, strict=True):
            chunk = outputs[start : start + OUTPUTS_PER_MATERIAL]
            _emit(copy.node_tree, [copy.node_tree.nodes[name].outputs[i] for name, i in chunk])
            for choice in range(len(chunk)):
                row = slice(self.count, self.count + samples)
                self.rows.append((row, len(self.materials), choice, attributes))
                self.count += samples
            self.materials.append(copy)

    def mesh(self):
        mesh = _triangles(self.count)
        slots = np.zeros(self.count, np.int32)
        columns = {SELECTOR: np.zeros((self.count, 3), np.float32)}
        for row, slot, choice, attributes in self.rows:
            slots[row], columns[SELECTOR][row] = slot, choice
            for name, values in attributes.items():
                if name not in columns:
                    columns[name] = np.zeros((self.count, max(3, values.shape[1])), np.float32)
                columns[name][row] = values
        for material in self.materials:
            mesh.materials.append(material)
        mesh.polygons.foreach_set("material_index", slots)
        for name, values in columns.items():
            kind, field = KINDS[values.shape[1]]
            mesh.attributes.new(name, kind, "FACE").data.foreach_set(field, values.ravel())
        return mesh


def _map_form(function, form, leaf=tuple):
    if isinstance(form, leaf):
        return function(form)
    if isinstance(form, Mapping):
        return {name: function(item) for name, item in form.items()}
    return [function(item) for item in form]


@contextlib.contextmanager
def _scratch_scene(osl):
    """A scene to bake in. It goes afterwards, with the objects and materials made meanwhile."""
    kinds = (bpy.data.scenes, bpy.data.objects, bpy.data.meshes, bpy.data.materials)
    before = {block for kind in kinds for block in kind}
    scene = bpy.data.scenes.new("oracle")
    scene.render.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    scene.cycles.shading_system = osl
    scene.cycles.sample_clamp_direct = scene.cycles.sample_clamp_indirect = 0
    if osl:
        needs((4, 4), "OSL in its Python module")
        bpy.utils.expose_bundled_modules()
    # Script nodes are compiled by the engine of the scene in the context.
    try:
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            yield scene
    finally:
        bpy.data.batch_remove({block for kind in kinds for block in kind} - before)


def _with_nodes(block):
    if block.node_tree is None:
        block.use_nodes = True
    return block


def _empty_material():
    material = _with_nodes(bpy.data.materials.new("oracle"))
    material.node_tree.nodes.clear()
    material.cycles.emission_sampling = "NONE"
    return material


def _attribute(tree, name, width):
    node = tree.nodes.new("ShaderNodeAttribute")
    node.attribute_name = name
    if width > 1:
        return node.outputs["Vector" if width == 3 else "Color"]
    # Blender 5's own float output averages three copies of the value, which rounds it.
    separate = tree.nodes.new("ShaderNodeSeparateXYZ")
    tree.links.new(node.outputs["Vector"], separate.inputs[0])
    return separate.outputs["X"]


def _emit(tree, sockets):
    """Emit the socket that the selector names. A Mix Shader at 0 or 1 leaves a value exact."""
    selector = _attribute(tree, SELECTOR, 1)
    shader = None
    for index, socket in enumerate(sockets):
        emission = tree.nodes.new("ShaderNodeEmission")
        tree.links.new(socket, emission.inputs["Color"])
        if shader is None:
            shader = emission.outputs[0]
            continue
        reached, mix = tree.nodes.new("ShaderNodeMath"), tree.nodes.new("ShaderNodeMixShader")
        reached.operation = "GREATER_THAN"
        reached.inputs[1].default_value = index - 0.5
        tree.links.new(selector, reached.inputs[0])
        sources = (reached.outputs[0], shader, emission.outputs[0])
        for source, target in zip(sources, mix.inputs, strict=True):
            tree.links.new(source, target)
        shader = mix.outputs[0]
    output = tree.get_output_node("CYCLES") or tree.nodes.new("ShaderNodeOutputMaterial")
    tree.links.new(shader, output.inputs["Surface"])


def _triangles(count):
    rows, columns = np.divmod(np.arange(count), math.isqrt(count) + 1)
    origins = np.stack([columns, rows, np.zeros(count)], axis=1)
    corners = origins[:, None] + [[0, 0, 0], [0.5, 0, 0], [0, 0.5, 0]]
    mesh = bpy.data.meshes.new("oracle")
    mesh.vertices.add(3 * count)
    mesh.vertices.foreach_set("co", corners.astype(np.float32).ravel())
    mesh.loops.add(3 * count)
    mesh.loops.foreach_set("vertex_index", np.arange(3 * count, dtype=np.int32))
    mesh.polygons.add(count)
    mesh.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype=np.int32))
    mesh.update()
    return mesh


def _bake(scene, mesh, matrix=None):
    mesh.color_attributes.active_color = mesh.color_attributes.new("baked", "FLOAT_COLOR", "CORNER")
    sheet = bpy.data.objects.new("oracle", mesh)
    if matrix is not None:
        sheet.matrix_world = matrix
    scene.collection.objects.link(sheet)
    scene.view_layers[0].update()
    with bpy.context.temp_override(active_object=sheet, object=sheet, selected_objects=[sheet]):
        sheet.select_set(True)
        assert bpy.ops.object.bake(type="EMIT", target="VERTEX_COLORS") == {"FINISHED"}
    colors = np.empty((len(mesh.polygons), 3, 4), np.float32)
    mesh.color_attributes["baked"].data.foreach_get("color", colors.ravel())
    return colors[:, 0]


def _frame(scene, direction):
    bpy.context.view_layer.update()
    meshes = [item for item in scene.objects if item.type == "MESH"]
    corners = np.array([m.matrix_world @ mathutils.Vector(c) for m in meshes for c in m.bound_box])
    low, high = corners.min(axis=0), corners.max(axis=0)
    diagonal = float(np.linalg.norm(high - low))
    scene.camera = camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    camera.location = mathutils.Vector((low + high) / 2) + direction * 1.5 * diagonal
    camera.rotation_euler = direction.to_track_quat("Z", "Y").to_euler()
    camera.data.clip_start, camera.data.clip_end = diagonal / 100, diagonal * 10
    scene.collection.objects.link(camera)


def _light(scene):
    sun = bpy.data.objects.new("sun", bpy.data.lights.new("sun", "SUN"))
    sun.data.energy, sun.rotation_euler = 2.5, (0.8, 0.2, 0.3)
    scene.collection.objects.link(sun)
    scene.world = _with_nodes(bpy.data.worlds.new("sky"))
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (0.5, 0.5, 0.5, 1)
