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
from .baking.request import BakeRequest
from .journal import object_mode
from .node_trees import node_outputs
from .scene.procedural import uses_nodes
from .scripting import assigned

SIZE = 384  # pixels a side


def names(obj: Any) -> list[str]:
    """Those that the picker offers. A script is run for it."""
    material = _material(obj)
    if not assigned.source_of(material):
        return [each.title for each in node_outputs.outputs_of(material)]
    with script_errors():
        found = names_of(*assigned.trace(material)[:2])
    return [str(name) for name in found if not (name.is_inner or name.is_component)]


def picture_steps(obj: Any, text: str, camera: Camera) -> tasks.Steps[ValuePicture]:
    """On the faces of the active slot, as its source gives it, even if they show a bake."""
    preferences.configure_devices()
    settings = Settings(backend=preferences.get("backend"))
    with system_errors(), script_errors(), object_mode():
        shader, values, name, title = _find(obj, text, settings.backend)
        request = BakeRequest(shader, values, settings, slot=obj.active_material_index)
        scene = read_scene([obj], request)
    if not any(instance.slots_of for instance in scene.instances):
        raise ShadeloomError(f"No face of {obj.name} has the active material")
    del obj  # which may be gone after the next step
    settings = replace(settings, time=scene.time, frame=scene.frame)

    def work(progress: Progress) -> ValuePicture:
        with system_errors(), script_errors():
            return picture_of_value(_parts(scene), name, (SIZE, SIZE), camera, settings, progress)

    return replace((yield work), name=title)


def _material(obj: Any) -> Any:
    material = assigned.active_original(obj)
    if material is None or not (assigned.source_of(material) or uses_nodes(material)):
        raise ShadeloomError("Select an object whose active material has a script or nodes")
    return material


def _find(obj: Any, text: str, backend: str) -> tuple[Material, dict[str, Any], Name, str]:
    material = _material(obj)
    if source := assigned.source_of(material):
        assigned.refresh(source)
        shader, values = assigned.trace(material)[:2]
        name = find_name(text, names_of(shader, values), material.name)
        return shader, values, name, str(name)
    output = node_outputs.find_output(material, text)
    traced = node_outputs.trace_output(material, obj, output, backend)
    return traced.material, dict(traced.values), name_of_output(output.socket.type), output.title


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
