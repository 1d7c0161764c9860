"""A model with its baked maps, ready to be saved."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ..bake.maps import Maps
from ..files.writing import write_files
from .document import Document
from .layout import Layout, Member
from .materials import Look, Textures, build_material, inheriting
from .prune import prune
from .save import to_files
from .schema import Json


class BakedModel:
    """The maps by the name of their set, and the model that they belong on."""

    def __init__(
        self,
        layout: Layout,
        sets: Mapping[str, Maps],
        material_name: str,
        alpha_modes: Mapping[str, str] | None = None,
    ) -> None:
        self.sets = {name: maps for name, maps in sets.items() if maps.images}
        self._maps, self._alpha_modes = dict(sets), alpha_modes or {}  # also of vertex colours
        self.notes = tuple(layout.notes)  # what was changed
        of_bakes = (warning for maps in sets.values() for warning in maps.warnings)
        self.warnings = (*layout.warnings, *dict.fromkeys(of_bakes))
        self.new_uvs = layout.new_uvs  # If so, the maps fit the saved model and not the source.
        self._layout = layout
        self._material_name = material_name

    def save(self, path: Path | str) -> list[Path]:
        """Write a .glb, or a .gltf with its buffer and images, whole or not at all."""
        return write_files(to_files(self._document, Path(path)))

    def files(self, path: Path | str) -> dict[Path, bytes]:
        """What `save` would write."""
        files = to_files(self._document, Path(path))
        return {file: x if isinstance(x, bytes) else b"".join(x) for file, x in files.items()}

    @cached_property
    def _document(self) -> Document:
        """Made on demand, since encoding the maps is wasted on those who want only `sets`."""
        document = self._layout.document.copy()  # The layout may serve further bakes.
        textures = Textures(document)
        for name, maps in self._maps.items():
            members, repeats = self._layout.sets[name]
            look = Look(repeats, alpha_mode=self._alpha_modes.get(name, ""))
            baked = build_material(maps, name, textures, look)
            baked["name"] = self._material_name + (f" ({name})" if len(self._maps) > 1 else "")
            added: dict[str, int] = {}
            for member in members:
                for primitive in self._primitives(document, member):
                    index = primitive.get("material")
                    old = {} if index is None else document.root["materials"][index]
                    material = inheriting(baked, old)
                    if (key := json.dumps(material)) not in added:
                        added[key] = document.add("materials", material)
                    primitive["material"] = added[key]
        prune(document)
        return document

    def _primitives(self, document: Document, member: Member) -> list[Json]:
        """A member's primitives in a copy of the layout's document."""
        ours, theirs = (
            each.root["meshes"][member.mesh_number]["primitives"]
            for each in (self._layout.document, document)
        )
        twins = {id(primitive): twin for primitive, twin in zip(ours, theirs, strict=True)}
        return [twins[id(member.geometry.primitives[number])] for number in member.numbers]
