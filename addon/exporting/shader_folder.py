"""A material of the scene as a live shader, with the objects that wear it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...bake.job import Progress, Settings
from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError
from ...edsl.program import Parameter
from ...edsl.tracer.inputs import describe_parameter
from ...edsl.types.basic_types import Float
from ...edsl.types.value import is_concrete
from ...engines.folder import write_shader
from ...engines.live import Live, make_live
from ...engines.subject import Subject, on_model, own_controls
from ...layers.stack import Source
from ...layers.tracing import BASE, given, layer_prefix, mask_prefix, source_prefix
from ...loading.failures import script_errors
from ...naming import distinct_names, listed
from ...nodes.expression import Setting, in_order
from ...nodes.material import describe
from ...nodes.script import range_of
from ...plan.scene import SceneMaterial
from .. import actions, current, preferences, status, tasks
from ..baking.read import key_of, read_scene
from ..baking.read_materials import MaterialReader
from ..baking.request import BakeRequest
from ..journal import object_mode
from ..kernels.object_inputs import with_objects
from ..layers import stored
from ..layers.read import with_graphs
from ..node_trees.node_graph import read_graph
from ..scene import timeline
from ..scene.origin import scene_origin
from ..scene.procedural import uses_nodes
from ..scene.visibility import rendered_objects
from ..scripting import assigned, sources
from ..stored import links
from .map_folder import checked_folder


def export_steps(options: Any) -> tasks.Steps[Live]:
    """Write what the properties of `shadeloom.export_shader` ask for."""
    folder, backend = checked_folder(options.directory), actions.backend_of(options)
    target, mask_size, strict = options.target, options.mask_size, options.strict
    preferences.configure_devices()
    active = current.context().view_layer.objects.active
    others = current.context().view_layer.objects.selected
    chosen = list(dict.fromkeys(filter(None, [active, *others])))
    if options.material:
        subject = script_on(chosen, *sources.material(options.material, options.values))
    elif options.values.strip("; "):
        raise ShadeloomError("`values` are for a preset or a script: name one in `material`")
    elif (original := assigned.active_original(active)) is None:
        raise ShadeloomError("Select an object with a material, to export that as a shader")
    else:
        if source := assigned.source_of(original):
            assigned.refresh(source)
        subject = read_subject(original, chosen, backend)
    origin = scene_origin()

    def work(progress: Progress) -> tuple[Live, list[Path]]:
        with script_errors():
            live = make_live(subject, mask_size, backend, progress)
            progress(1.0, "Writing")
            return live, write_shader(live, target, folder, origin, strict)

    live, files = yield work
    status.last.wrote(folder, files, file=len(files))
    return live  # type: ignore[no-any-return]


def script_on(objects: Sequence[Any], shader: Material, values: Any) -> Subject:
    """A preset or a script all over these objects, or without any on the ball."""
    worn = SceneMaterial(shader.name, shader, with_objects(values))
    return _on_objects(worn, own_controls(shader, values), objects, None)


def read_subject(material: Any, objects: Sequence[Any] | None, backend: str) -> Subject:
    """On those of the objects that wear it, by default of all that are rendered."""
    material = links.original_of(material)
    candidates = rendered_objects() if objects is None else objects
    wearers = [obj for obj in candidates if material in assigned.originals(obj)]
    # As for a folder of maps: nothing moves the mesh, so displacement must become bump.
    request = BakeRequest(settings=Settings(backend=backend), for_export=True, for_folder=True)
    reader = MaterialReader(request)
    with script_errors():
        worn, *rest = (reader.read(material, obj) for obj in wearers or [None])
        if worn.shader is None:
            cause = str(reader.warnings[-1]).rpartition(". Cycles bakes")[0]
            raise ShadeloomError(f"{cause}. Only Cycles can evaluate that: bake the material")
        controls = _controls(material, next(iter(wearers), None), worn)
    subject = _on_objects(worn, controls, wearers, material)
    subject.scene.warnings += reader.warnings
    pairs = zip(wearers[1:], rest, strict=True)
    if unlike := [obj.name for obj, each in pairs if each is not worn and each.look != worn.look]:
        subject.scene.warnings.append(
            f"{listed(unlike)}: the shader has the Object Info and properties of {wearers[0].name}"
        )
    return subject


def _on_objects(
    worn: SceneMaterial, controls: dict[str, Parameter], objects: Sequence[Any], material: Any
) -> Subject:
    """With a `material`, only its slots count."""
    assert worn.shader is not None
    request = BakeRequest(worn.shader, worn.values, for_export=True, for_folder=True)
    with object_mode():
        scene = read_scene(objects, request)
    instances = []
    shown = {each.session_uid for each in bpy.data.materials if links.original_of(each) == material}
    for each in scene.instances:
        pairs = zip(each.materials, key_of(each).materials, strict=True)
        slots = [worn if used and (not material or uid in shown) else None for used, uid in pairs]
        instances += [replace(each, materials=slots)] * any(slots)
    scene.instances = instances
    if not instances:
        scene = on_model(worn.shader, worn.values)[0].scene
        scene.instances = [replace(each, materials=[worn]) for each in scene.instances]
        scene.notes.append(f"No faces wear {worn.name}, so the model is a ball")
        scene.frame, scene.time = timeline.now()
    render = current.context().scene.render
    return Subject(worn, controls, scene, render.fps / render.fps_base)


def _controls(material: Any, obj: Any, worn: SceneMaterial) -> dict[str, Parameter]:
    assert worn.shader is not None and worn.program is not None
    if stored.has_layers(material):
        found = dict(_of_layers(material, obj))
    elif assigned.source_of(material) or not uses_nodes(material):
        return own_controls(worn.shader, worn.values)
    else:
        found = dict(_of_nodes(read_graph(material, obj), "", ""))
    used = {each.name for each in worn.program.parameters} & worn.values.keys()
    found = {name: each for name, each in found.items() if name in used}
    labels = distinct_names(each.name for each in found.values())
    return {
        name: replace(each, name=label, default=worn.values[name])
        for (name, each), label in zip(found.items(), labels, strict=True)
    }


def _of_nodes(graph: Any, prefix: str, title: str) -> Iterator[tuple[str, Parameter]]:
    """What Convert to Script would make parameters."""
    for each in in_order([describe(graph).result], into_routines=True):
        if isinstance(each, Setting) and each.title:
            label, limits = f"{title} {each.title}".strip(), range_of(each)
            ends = limits.get("min"), limits.get("max")
            yield prefix + each.name, Parameter(label, each.kind._layout, None, *ends)


def _of_layers(material: Any, obj: Any) -> Iterator[tuple[str, Parameter]]:
    """Each layer's opacity and the parameters of its source, and the amount of each mask."""

    def of_source(source: Source, owner: str, title: str) -> Iterator[tuple[str, Parameter]]:
        if source.graph:
            yield from _of_nodes(source.graph, owner * (owner != BASE), title)
        for slot, _ in given(source):
            if is_concrete(slot.annotation):
                label = f"{title} {slot.name}".strip()
                found = describe_parameter(label, slot.annotation, slot.control)
                if found.layout.words <= 4:
                    yield source_prefix(owner) + slot.name, found

    stack = with_graphs(material, obj)
    yield from of_source(stack.base, BASE, "") if stack.base else ()
    for number, layer in enumerate(stack.layers):
        prefix = layer_prefix(number)
        yield f"{prefix}opacity", Parameter(f"{layer.name} opacity", Float._layout, None, 0, 1)
        yield from of_source(layer.source, prefix, layer.name)
        for index, mask, _ in layer.mask_steps():
            label = f"{layer.name} {mask.source.kind.replace('_', ' ')}"
            name = f"{source_prefix(mask_prefix(number, index))}amount"
            yield name, Parameter(label, Float._layout, None, 0, 1)
