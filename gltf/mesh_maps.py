"""Mesh maps for a finished glTF file, on one more set of UVs. Its own maps stay as they are.

It is a step from a document to a document, so it serves any material from any exporter.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..bake.job import Progress, Settings, share_of
from ..bake.maps import Maps, MeshMap
from ..bake.memory_check import check_memory
from ..bake.mesh_maps.baker import MeshMapBaker, Wearing
from ..bake.mesh_maps.facing import facing
from ..bake.mesh_maps.images import as_png
from ..bake.mesh_maps.light import LightBaker
from ..bake.result import BakeResult
from ..edsl.calls.material import Material
from ..files.png import encode_png
from ..files.srgb import to_linear, to_srgb
from ..geometry.topology import Array
from ..geometry.uv_check import FIRST_TILE
from ..naming import listed
from ..plan.mesh_maps import plan_lightmap, sharing_warnings, with_id_colors
from ..plan.options import MeshMapOptions
from ..plan.plan import Plan, Submesh
from ..runtime.device import get_device
from . import look_materials as looks
from .document import Document
from .mesh_map_writer import Pictures, write_mesh_maps
from .model_looks import ModelLooks
from .surfaces import SurfaceReader, Worn

_COLOR_SAMPLES = 16  # A tiled image may be much finer than the map that it goes into.
_MOST_UV_SETS = 4  # as in three.js
_CLIPPED_SHARE = 0.02  # of the texels


def add_mesh_maps(
    document: Document,
    result: BakeResult,
    options: MeshMapOptions,
    settings: Settings,
    progress: Progress | None = None,
    light: LightBaker | None = None,
) -> None:
    """To the document that holds this bake, whose notes and warnings are added to."""
    progress, source = share_of(progress, 0, 1), result.plan
    progress(0.0, "Reading the surfaces")
    reader = SurfaceReader(document, options)
    scene = reader.scene(source.scene.instances, source.options.weights)
    if reader.stay_lit:
        result.notes.append(
            f"{listed([*reader.stay_lit])}: the light is not baked in, since glass, crowds,"
            " variants and animated materials must stay lit"
        )
    if not scene.instances:
        result.notes.append("No surface has a use for the mesh maps")
        return
    if {"ao", "light"}.intersection(options.names):
        scene = facing(scene, reader.eyes, get_device(settings.backend))
    scene = with_id_colors(scene) if "id" in options.names else scene
    plan = plan_lightmap(scene, replace(source.options, mesh_maps=options), partial(progress, 0.0))
    (texture,) = plan.sets
    check_memory([replace(settings, width=texture.size[0], height=texture.size[1], bits=16)])
    pictures = _Pictures(document, plan, settings, light).bake(progress)
    uv_sets = write_mesh_maps(document, plan, reader.geometry, pictures)
    result.notes.append(
        f"The mesh maps have {texture.size[0]}x{texture.size[1]} texels, on new UVs in "
        + listed([f"TEXCOORD_{number}" for number in sorted(uv_sets)])
    )
    result.notes.extend(plan.notes)
    if max(uv_sets) >= _MOST_UV_SETS:
        plan.warnings.append(
            f"The mesh maps lie on TEXCOORD_{max(uv_sets)}, and viewers read {_MOST_UV_SETS} sets"
            " of UVs at most: remove the UV maps that are not used"
        )
    lit_crowds = replace(options, names=tuple(x for x in options.names if x != "light"))
    result.warnings += plan.warnings
    result.warnings += sharing_warnings(scene, lit_crowds if options.is_unlit else options)


class _Pictures:
    def __init__(
        self, document: Document, plan: Plan, settings: Settings, light: LightBaker | None
    ) -> None:
        self._document, self._plan, self._settings, self._light = document, plan, settings, light
        self._options, (self._texture,) = plan.options.mesh_maps, plan.sets
        self._dtype = np.uint8 if settings.bits == 8 else np.uint16

    def bake(self, progress: Progress) -> Pictures:
        worn = [_worn(each) for each in self._texture.members]
        unneeded = {"ao"} if all(each.goes_unlit for each in worn) else set()
        if self._options.is_unlit and not any(each.goes_unlit for each in worn):
            unneeded.add("light")
        names = tuple(name for name in self._options.names if name not in unneeded)
        options = replace(self._plan.options, mesh_maps=replace(self._options, names=names))
        self._baker = MeshMapBaker(replace(self._plan, options=options), self._settings)
        is_bumpy = "light" in names and self._any_has("normalTexture")
        normals = self._wearing(looks.shading_normal, looks.NORMAL) if is_bumpy else None
        tiles = self._baker.run(share_of(progress, 0, 0.9), self._light, normals)[self._texture]
        found, last = (
            {name: x[FIRST_TILE] for name, x in tiles.items()},
            share_of(progress, 0.9, 0.1),
        )
        self._plan.warnings += self._baker.warnings
        pictures = Pictures()
        if "ao" in found:
            pictures.occlusion = self._occlusion(found.pop("ao"), last)
        if "light" in found and self._options.is_unlit:
            pictures.colors = self._colors(found.pop("light"), last)
        for name, each in found.items():
            facts = {"colorSpace": "srgb" if name == "light" else "data", **each.facts}
            if name == "light":  # Browsers load eight bits, which need the curve.
                png = encode_png(MeshMap(to_srgb(each.texels)).levels(self._dtype))
            else:
                png = as_png(name, each, self._dtype)
            pictures.beside[name] = png, facts
        return pictures

    def _any_has(self, texture: str) -> bool:
        indices = {_worn(each).number for each in self._texture.members}
        return any(texture in self._document.all("materials")[k] for k in indices if k is not None)

    def _wearing(self, material: Material, channels: Collection[str]) -> Wearing:
        reader = ModelLooks(self._document, channels)

        @cache
        def values(worn: Worn) -> Mapping[str, Any]:
            return looks.values_of(reader.get(worn.number), worn.has_color)

        return lambda member: (material, values(_worn(member)))

    def _own(self, material: Material, channels: Collection[str], progress: Progress) -> Maps:
        """The file's own materials, on the new UVs."""
        wearing, samples = (
            self._wearing(material, channels),
            max(self._settings.samples, _COLOR_SAMPLES),
        )
        baked = self._baker.bake(self._texture, wearing, progress, samples=samples, from_high=False)
        return baked[FIRST_TILE]

    def _occlusion(self, ao: MeshMap, progress: Progress) -> bytes:
        """A material has one occlusion texture, so any that it had goes into this one."""
        shares = ao.shares()
        if self._any_has("occlusionTexture"):
            own = self._own(looks.own_occlusion, looks.OCCLUSION, progress).images["orm"]
            shares *= MeshMap(own[..., :1]).shares()
        return encode_png(MeshMap(shares).levels(self._dtype))

    def _colors(self, light: MeshMap, progress: Progress) -> bytes:
        own = self._own(looks.reflected, looks.COLORS, progress)
        linear = to_linear(np.arange(0x10000) / 0xFFFF).astype(np.float32)
        colors = linear[own.images["base_color"][..., :3]] * light.values()
        colors += linear[own.images["emission"][..., :3]] * np.float32(
            own.scales.get("emission", 1)
        )
        shown = self._shown(colors, progress)
        if own.constants.get("alpha") != 1:
            shown = np.dstack([shown, MeshMap(own.images["base_color"][..., 3]).shares()])
        return encode_png(MeshMap(shown).levels(self._dtype))

    def _shown(self, colors: Array, progress: Progress) -> Array:
        if self._options.light_as == "display":
            assert self._light is not None
            return self._light.display(colors, progress)
        if (clipped := float((colors.max(axis=2) > 1).mean())) > _CLIPPED_SHARE:
            self._plan.notes.append(
                f"{clipped:.0%} of the lit colours are brighter than white, and are cut off. Write"
                " the light as displayed, or as a lightmap, to keep them"
            )
        return to_srgb(colors)


def _worn(member: Submesh) -> Worn:
    assert isinstance(member.material.origin, Worn)
    return member.material.origin
