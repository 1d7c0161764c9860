"""Giving objects a material as an OSL Script node, so that Cycles renders it with no bake."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import bpy

from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError
from ...edsl.program import Program
from ...edsl.targets.osl_shader import notes
from ...loading.failures import script_errors
from ...runtime.convert import check_names
from .. import current, generated_texts
from ..journal import Journal, is_editable
from ..scene import evaluate
from ..stored import switch, wiring
from . import osl_nodes, osl_script

MARK = "shadeloom_osl"  # on a Blender material: the name of the Python one that it was made from


@dataclass(frozen=True)
class Attached:
    """The new Blender material, and what the user should know about it."""

    material: Any
    warnings: tuple[str, ...]


def attach(objects: Sequence[Any], material: Material, values: Mapping[str, Any]) -> Attached:
    """Put it in every slot of the objects, and set the scene to Cycles with OSL; all or nothing.

    The materials that it displaces stay in the file, but for one from an earlier call with the
    same material, which it replaces.
    """
    surfaces = evaluate.with_instanced(objects)
    if not surfaces:
        raise ShadeloomError("Select a mesh, a curve or a text to render")
    for obj in surfaces:
        if not is_editable(obj) or not (obj.material_slots or is_editable(obj.data)):
            raise ShadeloomError(f"{obj.name} is linked from another file: make it local")
    fixed, given = material.split(values)
    with script_errors():
        program = material.program("osl", **fixed)
        required = program.attributes and material.program("wgsl", **fixed).required_attributes
    names = [each.name for each in material.slots] + [each.name for each in program.parameters]
    check_names(material.name, "parameter", values, names)
    scene = current.context().scene
    with Journal() as journal:
        osl_script.turn_on_osl(scene, journal)
        made = _new_material(material.name, program, given, journal)
        displaced = {old for obj in surfaces for old in _assign_material(obj, made, journal) if old}
        journal.pop_all()
    for old in displaced:
        _keep_or_replace(old, made)
    return Attached(made, (*notes(program), *_scene_warnings(scene, surfaces, required)))


def _new_material(name: str, program: Program, values: Mapping[str, Any], journal: Journal) -> Any:
    made: Any = journal.own(bpy.data.materials.new(f"{name} (OSL)"))
    made[MARK] = name
    tree = wiring.with_nodes(made)
    tree.nodes.clear()
    script = osl_script.add_script_node(tree, program, journal)
    script.label = name
    osl_nodes.set_parameters(script, program, values)
    osl_nodes.wire(tree, script, program)
    return made


def _assign_material(obj: Any, made: Any, journal: Journal) -> list[Any]:
    """Gives the materials that the object had."""
    switch.show(obj, False, journal)
    if not obj.material_slots:
        obj.data.materials.append(None)
        journal.callback(obj.data.materials.pop)
    before = [slot.material for slot in obj.material_slots]
    for index in range(len(before)):
        switch.put(obj, index, made, journal)
    return before


def _keep_or_replace(old: Any, made: Any) -> None:
    if old.users or not is_editable(old):
        return
    if old.get(MARK) != made[MARK]:
        old.use_fake_user = True  # or saving the file would drop it
        return
    name, texts = old.name, _texts(old)
    bpy.data.materials.remove(old)
    made.name = name
    for text in texts:
        if not generated_texts.is_unedited(text):
            text.use_fake_user = True  # or saving the file would drop the edits
        elif not text.users:
            text_name = text.name
            bpy.data.texts.remove(text)
            _texts(made)[0].name = text_name


def _texts(material: Any) -> list[Any]:
    return [n.script for n in material.node_tree.nodes if n.type == "SCRIPT" and n.script]


def _scene_warnings(scene: Any, objects: Sequence[Any], required: Sequence[str]) -> list[str]:
    warnings = []
    if scene.cycles.device == "GPU":
        warnings.append("Cycles runs OSL on the CPU or with OptiX only: check the render device")
    for obj in objects if required else ():
        # Modifiers can add attributes.
        evaluated = obj.evaluated_get(current.context().evaluated_depsgraph_get())
        present = getattr(evaluated.data, "attributes", ())
        warnings += [
            f"{obj.name} lacks the attribute {name!r}, which reads as 0"
            for name in required
            if name not in present
        ]
    return warnings
