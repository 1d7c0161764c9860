"""What a render shows, which is not what the viewport does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .. import current
from ..journal import Journal


def rendered_objects(selected_only: bool = False) -> list[Any]:
    """The objects of the view layer that a render shows."""
    layers = _rendered_layers(current.context().view_layer.layer_collection)
    found = dict.fromkeys(obj for layer in layers for obj in layer.collection.objects)
    return [obj for obj in found if not obj.hide_render and (obj.select_get() or not selected_only)]


def hidden_members(objects: Sequence[Any]) -> list[Any]:
    """The objects of collections that these instance, which a render shows nowhere."""
    members, shown, waiting = set(), set(objects), list(objects)
    while waiting:
        obj = waiting.pop()
        if obj.instance_type == "COLLECTION" and obj.instance_collection:
            members.update(obj.instance_collection.all_objects)
            new = set(_rendered_members(obj.instance_collection)) - shown
            shown |= new
            waiting.extend(new)
    return list(members - shown)


def _rendered_members(collection: Any) -> Iterator[Any]:
    if not collection.hide_render:
        yield from (obj for obj in collection.objects if not obj.hide_render)
        for child in collection.children:
            yield from _rendered_members(child)


def reveal(objects: Sequence[Any], journal: Journal) -> None:
    """Show these rendered objects in the viewport, which is all that scripts can evaluate."""
    top = current.context().view_layer.layer_collection
    for layer in _rendered_layers(top):
        if layer != top:
            journal.set(layer, "hide_viewport", False)
            journal.set(layer.collection, "hide_viewport", False)
    for obj in objects:
        journal.set(obj, "hide_viewport", False)
        if obj.hide_get():
            obj.hide_set(False)
            journal.callback(obj.hide_set, True)


def _rendered_layers(layer: Any) -> Iterator[Any]:
    if not layer.collection.hide_render:
        if not layer.exclude:
            yield layer
        for child in layer.children:
            yield from _rendered_layers(child)
