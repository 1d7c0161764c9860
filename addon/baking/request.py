"""What a user asks of a bake of Blender's scene."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...bake.job import Settings
from ...edsl.calls.material import Material
from ...edsl.errors import ShadeloomError
from ...gltf.shipping.options import Shipping
from ...plan.options import MeshMapOptions, PlanOptions
from ..stored.links import Recipe


@dataclass(frozen=True)
class BakeRequest:
    """The sidebar, the operators and the command all say it so."""

    material: Material | None = None  # None for the objects' own
    values: Mapping[str, Any] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    atlas: bool = False
    strict: bool = False
    density: float = 0.0  # texels for each scene unit; 0 takes the size from `settings`
    auto_size: bool = False  # whether the planner chooses, where there is no density
    weights: Mapping[str, float] = field(default_factory=dict)
    slot: int | None = None  # only this material slot
    high_poly: tuple[str, ...] = ()  # the names of objects whose surface the others take on
    reach: float = 0.0  # how far from a surface those are looked for; 0 suits the object's size
    cage: tuple[str, ...] = ()  # the names of objects from which they are looked for
    mesh_maps: MeshMapOptions = field(default_factory=MeshMapOptions)  # for files alone
    shipping: Shipping = field(default_factory=Shipping)  # for a glTF file
    for_export: bool = False  # whether the maps are for files, and not for the scene
    for_folder: bool = False  # whether they are for a folder, and so need no PNG files
    vertex_channel: str = ""  # a channel to bake to vertex colours, in place of any maps
    custom_properties: bool = False  # whether a glTF file gets them
    recipe: Recipe = Recipe()  # noqa: RUF009 (a tuple)
    discards_edits: bool = False  # whether what a person has changed in the last bake goes
    only_bakes: frozenset[int] = frozenset()  # if any: only the slots that show these materials

    @property
    def repeats_bakes(self) -> bool:
        """Whether a bake on show counts in place of its source, as it does for any output."""
        return bool(self.for_export or self.vertex_channel or self.only_bakes)

    @property
    def is_for_gltf(self) -> bool:
        return self.for_export and not (self.for_folder or self.only_bakes or self.vertex_channel)

    @property
    def is_size_chosen(self) -> bool:
        """Whether the Auto size of a later export should keep it."""
        return bool(self.density or self.settings.width != Settings.width)

    @property
    def takes_any_material(self) -> bool:
        """Whether materials that glTF could hold as they are get baked too."""
        is_for_vertices = bool(self.vertex_channel and not self.for_export)
        return self.material is not None or is_for_vertices or bool(self.options.mesh_maps)

    @property
    def options(self) -> PlanOptions:
        has_size = not (self.auto_size or self.density)
        return PlanOptions(
            size=(self.settings.width, self.settings.height) if has_size else None,
            density=self.density,
            atlas=self.atlas,
            weights=self.weights,
            for_export=self.for_export and not self.only_bakes,
            for_gltf=self.is_for_gltf,
            to_vertices=bool(self.vertex_channel),
            # A glTF file gets them later, on UVs of their own.
            mesh_maps=self.mesh_maps if self.for_folder else MeshMapOptions(),
        )

    def refuse(self, warnings: Sequence[Any]) -> None:
        """Under `strict`, raise them."""
        if self.strict and warnings:
            raise ShadeloomError("\n".join(f"{warning} (refused: strict)" for warning in warnings))
