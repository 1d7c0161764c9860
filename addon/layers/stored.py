"""Questions about a material's layers that need neither a script nor the engine."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...edsl.errors import ShadeloomError
from ..properties import is_stored
from .properties import STACK_VERSION

SCRIPTED = ("PRESET", "TEXT", "FILE")  # the kinds of source that have controls
SOLO, MASK = "SOLO", "MASK"

# Left out of a layer's state, since a bake does not show them or the source's digest has them.
_UNSEEN = {"rna_type", "name", "version", "active_mask", "masks", "controls", "controls_made_for"}
_UNSEEN |= {"preset", "preset_in_grid", "filepath", "kernel", "uses_kernel"}


def has_layers(material: Any) -> bool:
    """Whether any lie on a material, which may be None."""
    if material is None or not is_stored(material):
        return False
    return bool(material.shadeloom.layers) or is_newer(material)


def is_newer(material: Any) -> bool:
    return bool(material.shadeloom.layers_version > STACK_VERSION)


def require_known(material: Any) -> None:
    """Refuse a stack that this release could misread."""
    if is_newer(material):
        raise ShadeloomError(f"{material.name} has layers of a newer Shadeloom: update the add-on")


def visible(material: Any) -> list[Any]:
    """The layers that an export has, from the bottom up."""
    if not has_layers(material) or is_newer(material):
        return []
    return [layer for layer in material.shadeloom.layers if layer.visible]


def viewed(material: Any) -> Any:
    """The layer that is solo, or whose mask is on show; None if the whole stack is."""
    layers = material.shadeloom.layers if has_layers(material) else ()
    return next((layer for layer in layers if layer.view), None)


def in_use(material: Any) -> list[Any]:
    """The layers that a bake or an export may read."""
    shown = viewed(material)
    return list(dict.fromkeys([*visible(material), *filter(None, [shown])]))


def active(material: Any) -> Any:
    """The layer that the sidebar is about, if any."""
    layers = material.shadeloom.layers if has_layers(material) else ()
    return layers[min(max(material.shadeloom.active_layer, 0), len(layers) - 1)] if layers else None


def active_mask(layer: Any) -> Any:
    masks = layer.masks
    return masks[min(max(layer.active_mask, 0), len(masks) - 1)] if masks else None


def nodes_of(material: Any) -> Any:
    """The material whose nodes lie under a material's layers. It is nearly always itself."""
    return (has_layers(material) and material.shadeloom.base_nodes) or material


def parts(material: Any) -> Iterator[Any]:
    """The layers in use, and their masks."""
    for layer in in_use(material):
        yield layer
        yield from layer.masks


def images(material: Any) -> list[Any]:
    """Those that layers and masks read themselves."""
    return [
        each.image for each in parts(material) if each.kind in ("IMAGE", "PAINT") and each.image
    ]


def node_materials(material: Any) -> list[Any]:
    return [each.material for each in in_use(material) if each.kind == "NODES_OF" and each.material]


def masks_of_kind(material: Any, kind: str) -> list[Any]:
    masks = (mask for layer in in_use(material) for mask in layer.masks)
    return [mask for mask in masks if mask.kind == kind]


def state(material: Any) -> list[Any]:
    """Plain data that differs whenever a setting of a layer or a mask does."""
    return [
        [_plain(getattr(part, name)) for name in settings_of(part) if name not in _UNSEEN]
        for part in parts(material)
    ]


def settings_of(part: Any) -> list[str]:
    """The names of a layer's or a mask's properties."""
    return list(part.bl_rna.properties.keys())


def _plain(value: Any) -> Any:
    if hasattr(value, "matrix_world"):
        return value.name_full, value.empty_display_size, _plain(value.matrix_world)
    if hasattr(value, "name_full"):
        return value.name_full
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, set):
        return sorted(value)
    is_simple = value is None or isinstance(value, str | int)
    return value if is_simple else [_plain(item) for item in value]
