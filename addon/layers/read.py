"""A material's stored layers as a plain Stack. Main thread only; it changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ...bake.masks.bvh import build_bvh
from ...edsl.errors import ShadeloomError
from ...edsl.lib.layering import CHANNELS
from ...geometry.transforms import transform_points
from ...layers.stack import (
    MATERIAL,
    NODES,
    TEXT,
    Layer,
    Mask,
    Source,
    Stack,
    built_in,
    kernel_mask,
    mask_view,
)
from ...layers.tracing import LAYER_SETTINGS, MASK_SETTINGS, layer_prefix
from ...loading.failures import script_errors
from ..node_trees.node_graph import read_graph
from ..node_trees.node_images import picture
from ..scene import evaluate
from ..scene.file_references import missing_link
from ..scene.neighbours import triangles_of
from ..scene.procedural import uses_nodes
from ..scripting import assigned, feeds, source_values
from . import stored
from .properties import GENERATOR_VALUES

# Gives the source for a material's nodes, whose inputs' names are to have this prefix.
NodeReader = Callable[[Any, str], Source]

_UNCHOSEN = Source("painted")  # It is as clear as a layer that nobody has painted on.


class StackReader:
    """Readers that are given the same `pixels` read each image once between them."""

    def __init__(self, nodes: NodeReader, pixels: dict[str, Any] | None = None) -> None:
        self._nodes, self._pixels = nodes, {} if pixels is None else pixels

    def stack(self, material: Any, base: Source | None = None, as_viewed: bool = False) -> Stack:
        """`base` spares reading that. `as_viewed`, it has only what is solo, or shows a mask."""
        stored.require_known(material)
        shown = stored.viewed(material) if as_viewed else None
        if shown and shown.view == stored.MASK:
            is_one = 0 <= shown.viewed_mask < len(shown.masks)
            with _blaming(shown):
                masks = [shown.masks[shown.viewed_mask]] if is_one else _in_use(shown)
                found = tuple(map(self._mask, masks))
            return mask_view((replace(found[0], opacity=1.0),) if is_one else found)
        chosen = [shown] if shown else stored.visible(material)
        layers = tuple(self._layer(layer, number) for number, layer in enumerate(chosen))
        return Stack(base or self._base(material), layers)

    def _base(self, material: Any) -> Source:
        if source := assigned.source_of(material):
            return _scripted(source)
        return self._of_nodes(stored.nodes_of(material), "")

    def _of_nodes(self, material: Any, prefix: str) -> Source:
        if uses_nodes(material):
            return self._nodes(material, prefix)
        values = {name: getattr(material, name) for name in ("metallic", "roughness")}
        return built_in("fill", {"color": material.diffuse_color[:3], **values})

    def _layer(self, layer: Any, number: int) -> Layer:
        with _blaming(layer):
            source, masks = self._source(layer, number), tuple(map(self._mask, _in_use(layer)))
        return Layer(
            layer.name,
            source,
            masks,
            channels=tuple(name for name in CHANNELS if name.upper() in layer.channels),
            **{name: getattr(layer, name).lower() for name in ("mode", "surface_mode", "bump")},
            **{name: getattr(layer, name) for name in LAYER_SETTINGS},
        )

    def _source(self, layer: Any, number: int) -> Source:
        if layer.kind in stored.SCRIPTED:
            if layer.kind == "TEXT":
                _pointed_at(layer, "text")
            return _scripted(layer) if assigned.is_chosen(layer) else _UNCHOSEN
        if layer.kind == "NODES_OF":
            material = _pointed_at(layer, "material")
            if material and assigned.is_more_than_nodes(material):
                raise ShadeloomError(
                    f"{material.name} is more than nodes: choose its preset or script here,"
                    " or save its layers as a smart material"
                )
            return self._of_nodes(material, layer_prefix(number)) if material else _UNCHOSEN
        values = {name: getattr(layer, name) for name in ("metallic", "roughness", "scale")}
        if layer.kind == "FILL":
            return built_in(
                "fill", values | {"color": layer.color[:], "emission": layer.emission[:]}
            )
        kind = "painted" if layer.kind == "PAINT" else layer.projection.lower()
        if kind == "decal" and (obj := _pointed_at(layer, "object")):
            size = obj.empty_display_size if obj.type == "EMPTY" else 1.0
            matrix = np.array(obj.matrix_world) * (size, size, size, 1)
            values["projector"] = tuple(map(tuple, matrix.tolist()))
        return built_in(kind, values | self._image(layer))

    def _mask(self, mask: Any) -> Mask:
        kind = "painted" if mask.kind == "PAINT" else mask.kind.lower()
        values = {name: getattr(mask, name) for name in GENERATOR_VALUES}
        values["name"] = mask.attribute or None
        if kind == "kernel":
            kind, values = kernel_mask(self._image(mask), values)
        elif kind in ("image", "painted"):
            values |= self._image(mask)
        elif kind == "near" and (obj := _pointed_at(mask, "object")):
            values |= {"point": obj.matrix_world.translation[:], "mesh": _tree_of(obj)}
            kind = "near" if values["mesh"] is None else "near_mesh"
        settings = {name: getattr(mask, name) for name in MASK_SETTINGS}
        return Mask(built_in(kind, values, for_mask=True), mask.mode.lower(), **settings)

    def _image(self, owner: Any) -> dict[str, Any]:
        if feed := feeds.feed_of(owner):
            return source_values.read_feed(feed, "image") if assigned.is_chosen(feed) else {}
        if (image := _pointed_at(owner, "image")) is None:
            return {}
        found = picture(image)
        problem = "it has UDIM tiles" if found.tiles else found.problem
        if problem or found.missing:
            raise ShadeloomError(
                f"cannot read the image {image.name!r}: {problem or 'its file is missing'}"
            )
        if (key := f"layer image {found.name}") not in self._pixels:
            texels = self._pixels[key] = found.read()
            if found.alpha_mode in ("NONE", "CHANNEL_PACKED"):
                texels[..., 3] = np.iinfo(texels.dtype).max if texels.dtype.kind == "u" else 1
        return {"image": self._pixels[key], "srgb": found.is_srgb}


def with_graphs(material: Any, obj: Any) -> Stack:
    """For writing it down. Its nodes are not traced."""

    def nodes(of: Any, _prefix: str) -> Source:
        return Source(NODES, graph=read_graph(of, obj))

    return StackReader(nodes).stack(material)


def missing_on(material: Any, obj: Any) -> Iterator[str]:
    """Warnings of masks that read what an object lacks."""
    if (
        obj is None or obj.type != "MESH" or evaluate.has_geometry_nodes(obj)
    ):  # which may add anything
        return
    held = {"ATTRIBUTE": obj.data.attributes, "VERTEX_GROUP": obj.vertex_groups}
    for layer in stored.visible(material):
        for mask in _in_use(layer):
            if mask.kind in held and mask.attribute and mask.attribute not in held[mask.kind]:
                what = f"{mask.kind.lower().replace('_', ' ')} {mask.attribute!r}"
                yield f'{obj.name} has no {what}, so that mask of the layer "{layer.name}" is black'


def _in_use(layer: Any) -> list[Any]:
    return [mask for mask in layer.masks if mask.visible]


@contextmanager
def _blaming(layer: Any) -> Iterator[None]:
    try:
        with script_errors():
            yield
    except ShadeloomError as error:
        if not error.message.startswith(owner := assigned.owner_of(layer)):
            error.message = f"{owner}: {error.message}"
        raise


def _pointed_at(owner: Any, name: str) -> Any:
    """None if nothing has been chosen yet."""
    block, known = getattr(owner, name), getattr(owner, f"{name}_name")
    if block is None and known:
        raise ShadeloomError(f"the {name} {known!r} has been deleted: choose another")
    if block is not None and block.is_missing:
        raise ShadeloomError(missing_link(block))
    return block


def _scripted(source: Any) -> Source:
    script = assigned.load(source)
    values = source_values.read(source, script)
    if source.kind == "TEXT":
        entry = source.entry or assigned.name_in_text(source)
        return Source(TEXT, script, values, entry, source.text.as_string())
    return Source(MATERIAL, script, values, assigned.spec_of(source))


def _tree_of(obj: Any) -> Any:
    """Of its faces in the world; None if it has none."""
    if (found := triangles_of(obj)) is None:
        return None
    matrix = np.array(obj.matrix_world, np.float32)
    return build_bvh(transform_points(found[0], matrix), found[1])
