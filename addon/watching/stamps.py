"""What a bake was made from, as digests, to tell when it is out of date."""

from __future__ import annotations

import functools
import hashlib
import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import bpy

from .. import current
from ..layers import stored as layers
from ..names import BAKE_UV, COLORS
from ..scene.procedural import is_procedural
from ..scripting import assigned, controls
from ..scripting.assigned import digest_of
from ..stored import links, switch
from . import surroundings
from .bake_pixels import TOKEN, images_of, mark_images
from .node_digests import digest_of_nodes

Stamp = dict[str, str]  # by part. An empty digest is one that cannot be told.
_Array = tuple[Any, str, int, Any]  # the arguments of mesh_arrays.read

_PREVIEW = "preview"
_SIMPLE = ("BOOLEAN", "INT", "FLOAT", "ENUM", "STRING")
_CURVE_FORM = ("body", "size", "extrude", "offset", "bevel_depth", "resolution_u")
_MODIFIER_LOOKS = ("name", "is_active", "use_pin_to_last", "show_", "open_")


def of_materials(obj: Any, known: dict[Any, str] | None = None) -> Stamp:
    """The parts that live mode follows, and `text`, which it leaves to Run.

    Calls that are given the same `known` read each material's nodes once between them.
    """
    known = {} if known is None else known
    return _of_sources(obj, assigned.originals(obj), known) | _of_generated(obj, known)


def _of_sources(obj: Any, materials: list[Any], known: dict[Any, str]) -> Stamp:
    from ..node_trees.node_objects import asks_object

    def of_nodes(material: Any) -> str:
        if (key := (material, asks_object(material.node_tree) and obj)) not in known:
            known[key] = digest_of_nodes(material, obj)
        return known[key]

    values, files, texts = list[Any](), list[str](), list[str]()
    materials = [each for each in materials if is_procedural(each)]
    for material in materials:
        for source in assigned.sources_in(material):
            values.append([source.kind, source.text and source.text.name, *controls.state(source)])
            values += surroundings.of_arrays(source)
            (texts if source.kind == "TEXT" else files).append(assigned.code_digest(source))
        if not assigned.source_of(material):
            values.append([of_nodes(layers.nodes_of(material))])
        if layers.has_layers(material):
            nodes = list(map(of_nodes, layers.node_materials(material)))
            values.append([layers.state(material), nodes, surroundings.of_neighbours(material)])
    return {
        "values": digest_of(values),
        "code": digest_of(files) if all(files) else "",
        "text": digest_of(texts),
        "pixels": surroundings.of_images(materials),
    }


def _of_generated(obj: Any, known: dict[Any, str]) -> Stamp:
    """The sources that modifiers bring, which are known only from the bake."""
    own = assigned.originals(obj)
    found = dict.fromkeys(map(links.original_of, switch.bakes_of(obj).values()))
    others = [each for each in found if each not in own]
    return {"generated": digest_of(_of_sources(obj, others, known))}


def of_shape(obj: Any) -> Stamp:
    """The object's data, its modifiers and what those make, without what a bake adds."""
    main, rest = list[str](), list[str]()
    if obj.type == "MESH":
        main = ["position", "material_index", *obj.data.uv_layers.keys()]
        names = sorted(obj.data.attributes.keys())
        # Names with a dot are Blender's own, and hold such things as the selection.
        rest = [".corner_vert", *(name for name in names if name[0] != "." and name not in main)]
    main, rest = ([n for n in names if n not in (BAKE_UV, COLORS)] for names in (main, rest))
    stand_ins = switch.stand_in_modifiers(obj)
    stack = [_settings(modifier) for modifier in obj.modifiers if modifier not in stand_ins]
    form = [getattr(obj.data, name, None) for name in _CURVE_FORM] + _of_groups(obj)
    return {
        "shape": digest_of(_of_arrays(_attributes(obj, main)), stack),
        "detail": digest_of(_of_arrays([*_attributes(obj, rest), *_splines(obj)]), form),
        **surroundings.of_evaluated(obj),
    }


def _of_groups(obj: Any) -> list[Any]:
    """Weights are slow to read, so they count only where a mask does so."""
    from ...cache import digest
    from ..scene.mesh_arrays import group_weights

    masks = (layers.masks_of_kind(each, "VERTEX_GROUP") for each in assigned.originals(obj))
    if obj.type != "MESH" or not any(masks):
        return []
    return [obj.vertex_groups.keys(), digest(*group_weights(obj.data)).hex()]


def _attributes(obj: Any, names: list[str]) -> Iterator[_Array]:
    from ..scene.mesh_arrays import ATTRIBUTE_TYPES

    for attribute in filter(None, (obj.data.attributes.get(name) for name in names)):
        if attribute.data_type in ATTRIBUTE_TYPES:
            yield attribute.data, *ATTRIBUTE_TYPES[attribute.data_type]


def _splines(obj: Any) -> Iterator[_Array]:
    for spline in obj.data.splines if obj.type in ("CURVE", "SURFACE") else ():
        yield spline.points, "co", 4, "float32"
        for member in ("co", "handle_left", "handle_right"):
            yield spline.bezier_points, member, 3, "float32"


def _of_arrays(arrays: Iterable[_Array]) -> str:
    from ..scene.mesh_arrays import read

    digest = hashlib.sha1(usedforsecurity=False)
    for each in arrays:
        digest.update(read(*each).ravel().data)
    return digest.hexdigest()


def of_pose(obj: Any) -> Stamp:
    """The parts that matter to some materials only."""
    matrix = obj.matrix_world
    return {
        "scale": digest_of([round(number, 4) for number in matrix.to_scale()]),
        "place": digest_of([round(number, 4) + 0.0 for row in matrix for number in row]),
        "frame": digest_of(current.context().scene.frame_current_final),
    }


def take(
    objects: Mapping[Any, Any], request: Any, early: Mapping[int, Stamp] | None = None
) -> dict[int, Stamp]:
    """By session_uid, for objects and their instances, which have just been read.

    `early` has what `of_shape`, and perhaps `of_materials`, gave before that.
    """
    from ...plan.dependence import Dependence, widest_dependence

    stamps = {}
    if request.material is not None or request.slot is not None or request.high_poly:
        return {obj.session_uid: {} for obj in objects}  # the file cannot repeat it
    others, known = functools.cache(surroundings.of_others), dict[Any, str]()
    for obj, instances in objects.items():
        materials = [material for each in instances.values() for material in each.slots_of]
        stamp = ((early or {}).get(obj.session_uid) or of_shape(obj)) | of_pose(obj)
        if "values" not in stamp:
            stamp |= of_materials(obj, known)
        if widest_dependence(materials) <= Dependence.SCALE:
            del stamp["place"]
        if widest_dependence(materials) == Dependence.SCENE:
            stamp["others"] = others()
        if not any(map(_reads_time, materials)):
            del stamp["frame"]
        stamps[obj.session_uid] = stamp
    return stamps


def write(stamps: Mapping[int, Stamp], is_preview: bool = False) -> None:
    """Mark objects that have just been given their bakes."""
    token, known = secrets.token_hex(8), dict[Any, str]()
    for uid, obj in by_uid(stamps).items():
        more = (
            _of_generated(obj, known) | {TOKEN: token} | ({_PREVIEW: "yes"} if is_preview else {})
        )
        obj.shadeloom.stamp = json.dumps(stamps[uid] | more) if stamps[uid] else ""
        mark_images(obj, token)


def stored(obj: Any) -> Stamp:
    """Empty if there is no bake, or none that the file's own materials made."""
    record = switch.record_of(obj)
    try:
        stamp = json.loads(record.stamp) if record else {}
    except ValueError:
        return {}
    return stamp if isinstance(stamp, dict) else {}


def token_of(obj: Any) -> str:
    """Differs from bake to bake. It is empty without one."""
    return stored(obj).get(TOKEN, "")


def is_torn(obj: Any) -> bool:
    """Whether the bake is a preview, or an undo has taken back a part of a live update."""
    stamp = stored(obj)
    others = (image.get(TOKEN) != stamp[TOKEN] for image in images_of(obj))
    return TOKEN in stamp and (_PREVIEW in stamp or any(others))


def differs(obj: Any, now: Stamp) -> bool:
    """Whether any of these parts has changed since the object's bake."""
    stamp = stored(obj)
    return any(now[part] and stamp[part] != now[part] for part in now.keys() & stamp.keys())


def is_out_of_date(obj: Any) -> bool:
    """Whether baking again would give something else."""
    if not stored(obj):
        return is_borrowed(obj)
    now = of_materials(obj) | of_pose(obj) | of_shape(obj) | of_others(obj)
    return is_torn(obj) or differs(obj, now)


def is_borrowed(obj: Any) -> bool:
    """Whether it was given a material that was baked for another object."""
    return not switch.record_of(obj) and bool(switch.shown_bakes(obj))


def of_others(obj: Any) -> Stamp:
    """Empty unless the object's bake looked at them."""
    return {"others": surroundings.of_others()} if "others" in stored(obj) else {}


def by_uid(uids: Iterable[int]) -> dict[int, Any]:
    """Those of the objects that still exist."""
    wanted = set(uids)
    return {obj.session_uid: obj for obj in bpy.data.objects if obj.session_uid in wanted}


def _reads_time(material: Any) -> bool:
    from ...edsl.types.surface import FRAME, TIME

    parameters = material.program.parameters if material.program else ()
    return any(each.name in (FRAME, TIME) for each in parameters)


def _settings(modifier: Any) -> list[Any]:
    found: list[Any] = [modifier.type, modifier.show_render]
    for each in modifier.bl_rna.properties:
        name = each.identifier
        if each.type in _SIMPLE and not each.is_readonly and not name.startswith(_MODIFIER_LOOKS):
            value = getattr(modifier, name)
            is_array = getattr(each, "is_array", False)
            found.append(
                str(value[:]) if is_array else sorted(value) if each.is_enum_flag else value
            )
    return found
