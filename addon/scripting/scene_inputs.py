"""A script's parameters that are given an image or an object of the scene, and not numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...edsl.errors import ShadeloomError
from ...edsl.types.buffers import is_resource_annotation, split_annotation
from ...edsl.types.images import Image
from ...files.srgb import to_linear
from ..node_trees.node_images import picture


def image_slots(source: Any) -> dict[str, Any]:
    """The layout of a texel, for each `Image` that a material or a kernel reads."""
    found = {}
    for slot in source.slots:
        if is_resource_annotation(slot.annotation):
            kind, element = split_annotation(slot.annotation)
            if kind is Image:
                found[slot.name] = (element or Image._default_element)._layout
    return found


def takes_object(parameter: Any) -> bool:
    """Whether a parameter can be an object's matrix, from its own space to the world's."""
    return bool(parameter.layout.shape == (4, 4) and parameter.layout.name == "Mat4")


def object_matrix(obj: Any) -> tuple[tuple[float, ...], ...]:
    """The value of a parameter that is given an object."""
    return tuple(tuple(row) for row in obj.matrix_world)


def image_texels(image: Any, layout: Any) -> Any:
    """Linear values, as an Image Texture node gives. Packed elements take the stored ones."""
    found = picture(image)
    if found.missing or found.problem:
        raise ShadeloomError(
            f"cannot read the image {image.name!r}: {found.problem or 'its file is missing'}"
        )
    texels = found.read()
    if texels.dtype.kind == "u":
        plain = np.linspace(0, 1, np.iinfo(texels.dtype).max + 1, dtype=np.float32)
        linear = to_linear(plain)
        colors = linear if found.is_srgb and not layout.scalar.startswith("unorm") else plain
        texels = np.dstack([colors[texels[..., :3]], plain[texels[..., 3]]])
    return texels[..., : layout.shape[0]] if layout.shape else texels[..., 0]
