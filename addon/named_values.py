"""Showing a value of the active material on its object. The scene is only read."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..bake.job import Part, Progress, Settings
from ..bake.parts import part_of
from ..edsl.calls.material import Material
from ..edsl.errors import ShadeloomError
from ..edsl.watching import Name, names_of
from ..files.writing import system_errors
from ..geometry.tangents import build_mesh
from ..loading.failures import script_errors
from ..loading.names import find_name
from ..nodes.shown import name_of_output
from ..plan.scene import Scene
from ..preview.camera import Camera
from ..preview.named_values import ValuePicture, picture_of_value
from . import preferences, tasks
from .baking.read import read_scene
from .baking.read_materials import MaterialReader
from .baking.request import BakeRequest
from .journal import object_mode
from .layers import stored
from .node_trees import node_outputs
from .scene.procedural import uses_nodes
from .scripting import assigned

SIZE = 384  # pixels a side


def names(obj: Any) -> list[str]:
    """Those that the picker offers. A script is run for it."""
    material, found = _material(obj), []
    with script_errors():
        if script := _script(material, obj, Settings(backend=preferences.get("backend"))):
            found = [str(n) for n in names_of(*script) if not (n.is_inner or n.is_component)]
    nodes = _nodes(material)
    return found + [each.title for each in (node_outputs.outputs_of(nodes) if nodes else ())]


def picture_steps(obj: Any, text: str, camera: Camera) -> tasks.Steps[ValuePicture]:
    """On the faces of the active slot, as its source gives it, even if they show a bake."""
    preferences.configure_devices()
    settings = Settings(backend=preferences.get("backend"))
    with system_errors(), script_errors(), object_mode():
        shader, values, name, title = _find(obj, text, settings)
        request = BakeRequest(shader, values, settings, slot=obj.active_material_index)
        scene = read_scene([obj], request)
    if not any(instance.slots_of for instance in scene.instances):
        raise ShadeloomError(f"No face of {obj.name} has the active material")
    del obj  # which may be gone after the next step
    settings = replace(settings, time=scene.time, frame=scene.frame)

    def work(progress: Progress) -> ValuePicture:
        with system_errors(), script_errors():
            return picture_of_value(_parts(scene), name, (SIZE, SIZE), camera, settings, progress)

    picture: ValuePicture = yield work
    return replace(picture, name=title)


def _material(obj: Any) -> Any:
    material = assigned.active_original(obj)
    if not (material and (_has_script(material) or _nodes(material))):
        raise ShadeloomError("Select an object whose active material has a script or nodes")
    return material


def _has_script(material: Any) -> bool:
    return bool(assigned.source_of(material) or stored.has_layers(material))


def _script(material: Any, obj: Any, settings: Settings) -> tuple[Material, Any] | None:
    """Its script or its stack of layers, with their values."""
    if not _has_script(material):
        return None
    for source in assigned.sources_in(material):
        assigned.refresh(source)
    read = MaterialReader(BakeRequest(settings=settings)).read(material, obj, must_trace=True)
    assert read.shader is not None
    return read.shader, read.values


def _nodes(material: Any) -> Any:
    """The material whose nodes it shows, if any."""
    base = stored.nodes_of(material)
    return base if uses_nodes(base) and not assigned.source_of(material) else None


def _find(obj: Any, text: str, settings: Settings) -> tuple[Material, Any, Name, str]:
    material = _material(obj)
    nodes = _nodes(material)
    is_node = nodes and node_outputs.matching(nodes, text)
    if not is_node and (script := _script(material, obj, settings)):
        name = find_name(text, names_of(*script), material.name)
        return *script, name, str(name)
    output = node_outputs.find_output(nodes, text)
    traced = node_outputs.trace_output(nodes, obj, output, settings.backend)
    return traced.material, traced.values, name_of_output(output.socket.type), output.title


def _parts(scene: Scene) -> list[Part]:
    parts = []
    for instance in scene.instances:
        mesh = instance.mesh
        uv = np.zeros((len(mesh.positions), 2), np.float32) if mesh.uv is None else mesh.uv
        uv = np.nan_to_num(uv, posinf=0, neginf=0)
        shape = mesh.triangles, mesh.positions, mesh.normals
        whole = build_mesh(*shape, uv, uv, mesh.generated, mesh.attributes)[0]
        for material, slots in instance.slots_of.items():
            some = whole.select(mesh.in_slots(slots))
            parts.append(part_of(some, whole, material, instance, scene.occluders))
    return parts
