"""The other files that the open .blend reads, and what is lost where one is missing."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import bpy

from .. import current
from ..scripting import assigned
from . import drivers, timeline
from .procedural import color_attributes, is_procedural, uses_nodes

_NUMBERS = {"TILED": r"1\d{3}|u\d+_v\d+", "SEQUENCE": r"\d+"}  # in the names of an image's files


def referenced_files() -> tuple[list[str], list[str]]:
    """Absolute paths, missing ones too; and glob patterns for images that are several files."""
    paths = map(os.path.abspath, bpy.utils.blend_paths(absolute=True, packed=False, local=False))
    images = (image for image in bpy.data.images if not image.packed_files)
    patterns = [_pattern(image) for image in images if image.source in ("TILED", "SEQUENCE")]
    return sorted(set(paths)), patterns


def files_read() -> list[Path]:
    """The open file, and each file that it or one of its libraries refers to."""
    images = (path for image in bpy.data.images for path in image_files(image))
    paths = map(Path, filter(None, [bpy.data.filepath, *referenced_files()[0]]))
    return [*paths, *images, *assigned.script_files()]


def image_files(image: Any) -> list[Path]:
    """Its file, and those of its other tiles or frames."""
    if image.packed_files or not image.filepath_raw:
        return []
    path = Path(os.path.abspath(bpy.path.abspath(image.filepath_raw, library=image.library)))
    if image.source not in _NUMBERS:
        return [path]
    name = f"(?:{_NUMBERS[image.source]})".join(map(re.escape, _around_number(image, path.name)))
    found = map(Path, glob.glob(_pattern(image)))
    return [path, *(each for each in found if re.fullmatch(name, each.name, re.IGNORECASE))]


def unlisted_input(runs_scripts: bool) -> str | None:
    """Why the scene may depend on more than `referenced_files`, or None."""
    data = current.context().blend_data
    modifiers = (modifier for obj in data.objects for modifier in obj.modifiers)
    if timeline.has_simulation() or any(getattr(each, "is_cached", False) for each in modifiers):
        return "a simulation may read its cache"
    if any(each.is_sequence for each in (*data.volumes, *data.cache_files)):
        return "it has a sequence of volumes or of caches"
    trees = filter(None, [*data.node_groups, *(each.node_tree for each in data.materials)])
    for node in (node for tree in trees for node in tree.nodes):
        if node.bl_idname.startswith(("ShaderNodeScript", "GeometryNodeImport")):
            return f'the node "{node.name}" may read any file'
    if runs_scripts and drivers.python_drivers():
        return "its drivers run Python"
    return None


def python_texts() -> dict[str, str]:
    """The content of each text block, by name. Any of them may be a script."""
    return {text.name_full: text.as_string() for text in bpy.data.texts}


def export_warnings(objects: Sequence[Any], *, with_materials: bool) -> list[str]:
    """What Blender has left out or replaced, and its exporter would pass over without a word."""
    slots = (slot for obj in objects for slot in obj.material_slots if with_materials)
    materials = list(dict.fromkeys(filter(None, (slot.material for slot in slots))))
    scene = current.context().scene
    blocks = [*scene.collection.children_recursive, *scene.objects, *materials]
    for obj in objects:
        groups = (getattr(modifier, "node_group", None) for modifier in obj.modifiers)
        blocks += [obj, obj.data, obj.instance_collection, *groups]
    lost = [block for block in dict.fromkeys(blocks) if block is not None and block.is_missing]
    images = (warning for material in materials for warning in _missing_images(material))
    looks = _other_looks(objects) if with_materials else ()
    failed = drivers.failure_warnings()
    return [*version_warnings(), *map(missing_link, lost), *images, *looks, *failed]


def _other_looks(objects: Sequence[Any]) -> Iterator[str]:
    for obj in objects:
        if obj.type != "MESH" or len(obj.material_slots) < 2:
            continue
        tinted = (slot.material for slot in obj.material_slots if color_attributes(slot.material))
        plain = (material for material in tinted if not is_procedural(material))
        default = obj.data.attributes.default_color_name
        names = {name or default for material in plain for name in color_attributes(material)}
        if len(names) > 1:
            yield (
                f"{obj.name}: its materials read {len(names)} colour attributes, and the exporter"
                " gives them all one. Separate it by material"
            )


def version_warnings() -> list[str]:
    """Blender opens most files of a later version, and drops what it does not know."""
    major, minor, _ = bpy.data.version
    if (major, minor) <= tuple(bpy.app.version_file[:2]):
        return []
    own = bpy.app.version_string
    return [f"the file is from Blender {major}.{minor}, and {own} may misread it: use that version"]


def missing_link(block: Any) -> str:
    """What to say of the empty stand-in that Blender makes for linked data that it cannot find."""
    path = os.path.abspath(bpy.path.abspath(block.library.filepath))
    cause = "no longer has it" if os.path.isfile(path) else "is missing"
    kind = block.id_type.lower().replace("nodetree", "node group")
    return f'the {kind} "{block.name}" is linked from {path}, which {cause}'


def _missing_images(material: Any) -> Iterator[str]:
    """Those of a material that is exported as it is. A bake tells of its own."""
    if uses_nodes(material) and not is_procedural(material):
        yield from missing_images(material, "material")


def missing_images(owner: Any, kind: str) -> Iterator[str]:
    """Among the nodes of a material or a world, which may be None."""
    for node in owner.node_tree.nodes if owner and owner.node_tree else ():
        image = node.image if node.type in ("TEX_IMAGE", "TEX_ENVIRONMENT") else None
        if image is None or not any(output.is_linked for output in node.outputs):
            continue
        if image.is_missing:
            yield missing_link(image)
        elif image.source == "FILE" and not (image.packed_file or image.has_data):
            path = bpy.path.abspath(image.filepath_raw, library=image.library)
            if not os.path.isfile(path):
                yield f'{kind} "{owner.name}": the image "{image.name}" is not at {path}'


def _pattern(image: Any) -> str:
    folder, name = os.path.split(bpy.path.abspath(image.filepath_raw, library=image.library))
    return os.path.join(
        glob.escape(folder), "*".join(map(glob.escape, _around_number(image, name)))
    )


def _around_number(image: Any, name: str) -> list[str]:
    return re.split(r"<UDIM>|<UVTILE>" if image.source == "TILED" else r"\d+(?=\D*\.\w+$)", name)
