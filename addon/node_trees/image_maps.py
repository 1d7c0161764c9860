"""A node material's maps that can stay in the space of its images, as the planner takes them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...bake.maps import MAPS
from ...nodes.image_spaces import ImageSpace, image_spaces
from ...nodes.material import Description, to_material
from ...nodes.pose import Pose
from ...nodes.run import TABLES, Inputs
from ...plan.image_maps import ImageMaps, SourceFile
from ..scene.mesh_arrays import MAX_UV_MAPS

# A ramp may make a sharp edge between two pixels. An odd factor keeps each pixel's centre.
_FINER, _MOST_REFINED = 3, 512


class Split(NamedTuple):
    """A material's image maps, and the pairs of UV maps that must be the same for them to hold."""

    maps: tuple[ImageMaps, ...] = ()
    tangents: tuple[tuple[str, str], ...] = ()

    def fits(self, mesh: Any, default_uv: str) -> bool:
        """Whether a mesh has the UV maps that they need, and room for those to be worked out."""
        named = [each.uv_map or default_uv for each in self.maps if each.source == "uv"]
        added = 1 + sum(each.transform is None for each in self.maps)
        return (
            all(name in mesh.uv_layers for name in named)
            and all((one or default_uv) == (other or default_uv) for one, other in self.tangents)
            and len(mesh.uv_layers) + added <= MAX_UV_MAPS
        )


def split(description: Description, pixels: dict[str, Any]) -> Split:
    """`pixels` has the material's images."""
    spaces, is_whole = image_spaces(description.unlowered, frozenset(MAPS))
    found, tangents = [], list[tuple[str, str]]()
    for space in spaces:
        own = _maps(space, description, pixels)
        if space.tangent_uvs and own.transform is None:  # Tangents follow a UV map of the mesh.
            own, is_whole = replace(own, maps=own.maps - {"normal", "clearcoat_normal"}), False
        else:
            tangents += [(own.uv_map, name) for name in space.tangent_uvs]
        found += [own] if own.maps else []
    if is_whole:
        found[0] = replace(found[0], has_all_constants=True)
    return Split(tuple(found), tuple(tangents))


def _maps(space: ImageSpace, description: Description, pixels: dict[str, Any]) -> ImageMaps:
    (at, wrap, is_nearest), inputs = space.lookup, Inputs([space.result])
    flat = replace(description, result=space.result, pose=Pose(space.result))
    values = inputs.values(pixels)
    if TABLES in values:
        values[TABLES] = np.array(values[TABLES], np.float32)
    size = np.max([values[name].shape[1::-1] for name in inputs.pictures], axis=0)
    if space.has_curves and not is_nearest and size.max() <= _MOST_REFINED:
        size *= _FINER
    files = (
        SourceFile(each.name, each.file(), values[name]) for name, each in inputs.pictures.items()
    )
    return ImageMaps(
        shader=to_material(flat, inputs),
        values=values,
        maps=space.maps,
        size=(int(size[0]), int(size[1])),
        source="uv" if at.is_attribute else at.source,
        uv_map=at.source if at.is_attribute else "",
        matrix=np.array(at.matrix[:2], np.float64),
        wrap=wrap,
        is_nearest=is_nearest,
        files=[each for each in files if each.data],
    )
