"""From an operator's `material=`, `mask=` and `values=` to a new layer or mask. All or nothing."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import bpy
from mathutils import Matrix, Quaternion, Vector

from ...edsl.errors import ShadeloomError
from .. import current, editors, presets
from ..journal import Journal, is_editable
from ..scripting import assigned, source_values, sources
from ..scripting.properties import FIRST_FEED
from . import edit, painting
from .properties import GENERATOR_VALUES, LAYER_KINDS, MASK_KINDS

# What the sidebar's menu adds, before anything is chosen. No preset or file can have such a name.
EMPTY_PREFIX = "new:"

KERNEL_MASKS = {"weathering": "kernel:run_off"}  # presets that have a place in the menu
_MASK_WORDS = {kind.lower(): kind for kind, *_ in MASK_KINDS} | {"group": "VERTEX_GROUP"}
_LAYER_VALUES = ("color", "metallic", "roughness", "emission", "scale")
_MASK_VALUES = (*GENERATOR_VALUES, "opacity", "low", "high", "gamma", "invert")


@contextmanager
def material_of(obj: Any) -> Iterator[Any]:
    """The active one, which is made if there is none, and taken away again if the block fails."""
    if obj is None or not hasattr(obj.data, "materials"):
        raise ShadeloomError("Select a mesh, a curve or a text")
    with Journal() as journal:
        if (material := assigned.active_original(obj)) is None:
            if linked := next((each for each in (obj, obj.data) if not is_editable(each)), None):
                raise ShadeloomError(f"{linked.name} is linked from another file: make it local")
            if not obj.material_slots:
                journal.callback(obj.data.materials.clear)
            material = journal.own(assigned.new_material(obj))
        edit.require_editable(material)
        yield material
        journal.pop_all()


def add_layer(obj: Any, spec: str, values: str = "", mask: str = "", name: str = "") -> Any:
    """Above the active layer of the object's active material."""
    title, choose = _source(spec, values)
    with material_of(obj) as material, Journal() as journal:
        stack = material.shadeloom
        journal.keep(stack, "active_layer")
        layer = edit.new_layer(material, name or title)
        journal.callback(edit.remove, stack, "layers", stack.active_layer)
        if mask:
            add_mask(layer, mask, obj)
        choose(layer, obj)
        journal.pop_all()
    return layer


def _source(spec: str, values: str) -> tuple[str, Callable[[Any, Any], None]]:
    """A name for the layer, and what gives a layer on an object this source."""
    word, _, rest = spec.partition(":")
    kinds = {kind.lower(): (kind, title) for kind, title, *_ in LAYER_KINDS}
    if not spec or (word + ":" == EMPTY_PREFIX and rest in kinds):
        kind, title = kinds[rest or "fill"]
        return title, _own_settings(values, kind=kind)
    if word in ("image", "box", "decal") and ":" in spec:
        image = sources.named("image", rest) if rest else None
        projection = {"image": "MAPPED", "box": "BOXED", "decal": "DECAL"}[word]
        title = os.path.splitext(rest)[0] or word.title()
        return title, _own_settings(values, image=image, projection=projection, kind="IMAGE")
    if word == "kernel" and rest:
        fed, own = _kernel_values(rest, values, _LAYER_VALUES)

        def choose(layer: Any, obj: Any) -> None:
            _own_settings(own, kind="IMAGE")(layer, obj)
            source_values.store_feed(layer, "image", fed)

        return presets.label(fed["image"].kernel.name), choose
    if word == "nodes" and rest:
        return rest, _own_settings(
            values, material=sources.named("material", rest), kind="NODES_OF"
        )
    return _scripted(_nearest_meaning(spec), values)


def _kernel_values(spec: str, values: str, others: tuple[str, ...]) -> tuple[dict[str, Any], str]:
    """What feeds `image`; and the text of those `others` that the kernel does not have."""
    from ...layers.stack import MASK_SHADERS
    from ...loading.feeds import PREFIX, split_output

    names = {slot.name for slot in sources.kernel(split_output(spec)[0]).slots}
    own, given = [], [f"image={PREFIX}{spec}"]
    for text in filter(None, map(str.strip, values.split(";"))):
        if (name := text.partition("=")[0].strip()) in others and name not in names:
            own.append(text)
        else:
            given.append(f"image.{text}")
    slots = MASK_SHADERS["image"].signature.slots[1:2]
    reader = SimpleNamespace(name=spec, slots=slots, parameters=())
    return sources.parse_values(reader, ";".join(given), as_datablocks=True), ";".join(own)


def _nearest_meaning(spec: str) -> str:
    """A script's bare name that is no file here may be a text's, or lie beside the .blend file."""
    if not spec.lower().endswith(".py") or os.path.basename(spec) != spec or os.path.exists(spec):
        return spec
    if spec in bpy.data.texts:
        return sources.TEXT_PREFIX + spec
    return f"//{spec}" if bpy.data.filepath and sources.absolute(f"//{spec}").exists() else spec


def _scripted(spec: str, values: str) -> tuple[str, Callable[[Any, Any], None]]:
    given = source_values.checked_values(spec, values)
    script, entry = sources.locate(spec)
    stem = spec if script is None else Path(script.name).stem

    def choose(layer: Any, _obj: Any) -> None:
        assigned.assign(layer, spec)
        assigned.refresh(layer)
        source_values.store(layer, given)

    return presets.label(entry or stem), choose


def _own_settings(values: str, **settings: Any) -> Callable[[Any, Any], None]:
    def choose(layer: Any, obj: Any) -> None:
        if settings.get("material") == layer.id_data:
            raise ShadeloomError(f"{layer.id_data.name} cannot be a layer of itself")
        _set_values(layer, values, _LAYER_VALUES)
        for name, value in settings.items():
            setattr(layer, name, value)
        if settings.get("projection") == "DECAL":
            layer.object = _new_projector(obj, layer.name)

    return choose


def add_mask(layer: Any, spec: str, obj: Any, values: str = "") -> Any:
    """After the layer's others. `spec` is a kind, with what it reads after a colon."""
    from ...layers.stack import MASK_SHADERS
    from ...layers.tracing import default_of
    from ...loading.failures import suggest

    word, _, name = KERNEL_MASKS.get(spec.strip().lower(), spec).partition(":")
    if (kind := _MASK_WORDS.get(word.strip().lower().replace(" ", "_"))) is None:
        raise ShadeloomError(
            f"there is no mask '{word}'. {suggest(word, [*_MASK_WORDS, *KERNEL_MASKS], 'masks')}"
        )
    settings: dict[str, Any] = {"kind": kind}
    if kind == "KERNEL":
        fed, values = _kernel_values(name or FIRST_FEED, values, _MASK_VALUES)
    elif kind in ("ATTRIBUTE", "VERTEX_GROUP"):
        settings["attribute"] = name or _active_name(obj, kind)
    elif name and kind in ("IMAGE", "NEAR"):
        what = "image" if kind == "IMAGE" else "object"
        settings[what] = sources.named(what, name)
    elif name:
        raise ShadeloomError(f"the mask '{word}' takes no name: leave out ':{name}'")
    slots = MASK_SHADERS[kind.lower()].signature.slots if kind.lower() in MASK_SHADERS else ()
    settings |= {slot.name: default_of(slot) for slot in slots if slot.name == "softness"}
    with Journal() as journal:
        mask = layer.masks.add()
        journal.callback(layer.masks.remove, len(layer.masks) - 1)
        for key, value in settings.items():
            setattr(mask, key, value)
        _set_values(mask, values, _MASK_VALUES)
        if kind == "KERNEL":
            source_values.store_feed(mask, "image", fed)
        journal.pop_all()
    layer.active_mask = len(layer.masks) - 1
    return mask


def _active_name(obj: Any, kind: str) -> str:
    if obj.type != "MESH":
        return ""
    found = (
        obj.vertex_groups.active
        if kind == "VERTEX_GROUP"
        else obj.data.color_attributes.active_color
    )
    return str(getattr(found, "name", ""))


def _set_values(part: Any, values: str, names: tuple[str, ...]) -> None:
    """Checked as a script's parameters are, against the properties' own types and ranges."""
    from ...edsl.program import Parameter
    from ...edsl.types.basic_types import Bool, Color, Float, Int
    from ...loading.values import parse_assignments

    def parameter(name: str) -> Parameter:
        about = part.bl_rna.properties[name]
        kind: Any = {"BOOLEAN": Bool, "INT": Int}.get(about.type, Float)
        limits = () if kind is Bool else (about.hard_min, about.hard_max)
        return Parameter(name, (Color if about.is_array else kind)._layout, None, *limits)

    texts = list(filter(str.strip, values.split(";")))
    for name, value in parse_assignments(list(map(parameter, names)), texts).items():
        setattr(part, name, value)


def _new_projector(obj: Any, name: str) -> Any:
    """An empty on the surface in the middle of the view, which moves with the object."""
    context, corners = current.context(), [obj.matrix_world @ Vector(c) for c in obj.bound_box]
    centre, size = (corners[0] + corners[6]) / 2, (corners[0] - corners[6]).length or 1.0
    views = (area.spaces.active.region_3d for area in editors.areas("VIEW_3D"))
    view = None if bpy.app.background else next(views, None)
    turn = view.view_rotation.copy() if view else Quaternion()
    towards, inward = turn @ Vector((0, 0, 1)), obj.matrix_world.inverted_safe()
    evaluated = obj.evaluated_get(context.evaluated_depsgraph_get())
    if evaluated.type == "MESH" and obj.mode != "EDIT" and len(evaluated.data.polygons):
        start, direction = inward @ (centre + towards * size), inward.to_3x3() @ -towards
        is_hit, place, *_ = evaluated.ray_cast(start, direction)
        centre = obj.matrix_world @ place if is_hit else centre
    empty: Any = bpy.data.objects.new(name, None)
    empty.empty_display_type, empty.empty_display_size = "CUBE", size / 8
    empty.parent, empty.matrix_parent_inverse = obj, inward
    empty.matrix_basis = Matrix.LocRotScale(centre, turn, None)
    local = (each for each in obj.users_collection if is_editable(each))
    next(local, context.scene.collection).objects.link(empty)
    context.view_layer.update()
    return empty


def paint(obj: Any, part: Any, size: int = 0) -> None:
    """Enter Texture Paint on a paint layer or a mask, which gets an image if it has none."""
    material, is_mask = part.id_data, not hasattr(part, "masks")
    if part.image is None:
        part.image = painting.new_image(
            f"{material.name} {'Mask' if is_mask else part.name}", size, is_mask
        )
    elif not is_editable(part.image):
        part.image = painting.copy_of(part.image)
    painting.own_images(material)
    painting.enter(obj, part.image)
