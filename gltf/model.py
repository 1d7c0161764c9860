"""A model with its baked maps, ready to be saved."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ..bake.files import write_files
from ..bake.maps import Maps
from .document import Document
from .layout import Layout
from .materials import Textures, build_material
from .prune import prune
from .save import to_files
from .schema import Json


class BakedModel:
    """The maps by the name of their set, and the model that they belong on."""

    def __init__(self, layout: Layout, sets: Mapping[str, Maps], material_name: str) -> None:
        self.sets = dict(sets)
        self.notes = tuple(layout.notes)  # what was changed
        of_bakes = (warning for maps in sets.values() for warning in maps.warnings)
        self.warnings = (*layout.warnings, *dict.fromkeys(of_bakes))
        self.new_uvs = layout.new_uvs  # If so, the maps fit the saved model and not the source.
        self._layout = layout
        self._material_name = material_name

    def save(self, path: Path | str) -> list[Path]:
        """Write a .glb, or a .gltf with its buffer and images, whole or not at all."""
        return write_files(self.files(path))

    def files(self, path: Path | str) -> dict[Path, bytes]:
        """What `save` would write."""
        return to_files(self._document, Path(path))

    @cached_property
    def _document(self) -> Document:
        """Made on demand, since encoding the maps is wasted on those who want only `sets`."""
        document = self._layout.document
        textures = Textures(document)
        for name, maps in self.sets.items():
            baked = build_material(maps, name, textures)
            baked["name"] = self._material_name + (f" ({name})" if len(self.sets) > 1 else "")
            added: dict[str, int] = {}
            for primitive in self._layout.sets[name].primitives:
                old = (
                    document.root["materials"][primitive["material"]]
                    if "material" in primitive
                    else {}
                )
                material = _inheriting(baked, old)
                if (key := json.dumps(material)) not in added:
                    added[key] = document.add("materials", material)
                primitive["material"] = added[key]
        prune(document)
        return document


def _inheriting(baked: Json, old: Json) -> Json:
    """The baked material, with what the old one said that is not about its look."""
    material = baked | {key: old[key] for key in ("doubleSided", "extras") if key in old}
    if "KHR_materials_volume" in baked.get("extensions", ()):
        material["doubleSided"] = False  # A volume has an inside.
    others = {name: x for name, x in old.get("extensions", {}).items() if "_materials_" not in name}
    if others:
        material["extensions"] = others | baked.get("extensions", {})
    # A copy, so that no object is in the document twice and gets renumbered twice.
    copy: Json = json.loads(json.dumps(material))
    return copy
