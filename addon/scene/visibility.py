"""What a render shows, which is not what the viewport does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .. import current
from ..journal import Journal
from . import evaluate
from .volumes import is_volume


def rendered_objects(selected_only: bool = False) -> list[Any]:
    """The objects of the view layer, and of the background scenes, that a render takes in."""
    found = _rendered_in(current.context().view_layer)
    if selected_only:
        return [obj for obj in found if obj.select_get()]
    behind = (obj for scene in background_scenes() for obj in _rendered_in(scene.view_layers[0]))
    return list(dict.fromkeys([*found, *behind]))


def _rendered_in(view_layer: Any) -> list[Any]:
    layers = _rendered_layers(view_layer.layer_collection)
    found = dict.fromkeys(obj for layer in layers for obj in layer.collection.objects)
    return [obj for obj in found if not obj.hide_render]


def background_scenes() -> list[Any]:
    """The scene's background scene, that one's own, and so on."""
    scenes = [current.context().scene]
    while (behind := scenes[-1].background_set) and behind not in scenes:
        scenes.append(behind)
    return scenes[1:]


def link_background(journal: Journal) -> None:
    """Bring what the background scenes show into the scene, where Blender's exporter looks."""
    if not background_scenes():
        return
    scene, view_layer = current.context().scene, current.context().view_layer
    own, shown = set(_rendered_in(view_layer)), rendered_objects()
    linked = {obj for obj in shown if obj not in own}
    present = set(scene.objects)
    for obj in list(linked):  # The exporter finds a child only through its parent.
        while (obj := obj.parent) and obj not in present and obj not in linked:
            journal.set(obj, "hide_render", True)
            linked.add(obj)
    journal.callback(view_layer.update)
    journal.set(scene, "background_set", None)
    for obj in linked - set(scene.collection.objects):
        journal.link(obj, scene.collection)
    view_layer.update()


def is_unseen(obj: Any) -> bool:
    """Whether the camera sees no surface of a rendered object, nor of what it instances."""
    if obj.type not in evaluate.SURFACE_TYPES and obj.instance_type == "NONE":
        return is_volume(obj)
    is_matte = obj.is_holdout or obj.is_shadow_catcher or obj.holdout_get()
    return is_matte or not obj.visible_camera or obj.indirect_only_get() or is_volume(obj)


def seen_surfaces(objects: Sequence[Any]) -> list[Any]:
    """Those that the camera sees, among these objects and all that they instance."""
    found = evaluate.with_instanced(obj for obj in objects if not is_unseen(obj))
    return [obj for obj in found if not is_unseen(obj)]


def hides_own_mesh(obj: Any) -> bool:
    """Whether a render shows only the hair or the instances of an emitter."""
    spreads = obj.instance_type != "NONE" or len(obj.particle_systems) > 0
    return spreads and not obj.show_instancer_for_render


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


def hide_others(objects: Sequence[Any], journal: Journal) -> None:
    """Hide all other objects of the view layer. They are still evaluated."""
    for obj in set(current.context().view_layer.objects).difference(objects):
        if obj.visible_get():
            journal.callback(obj.select_set, obj.select_get())  # Hiding deselects.
            journal.callback(obj.hide_set, False)
            obj.hide_set(True)


def _rendered_layers(layer: Any) -> Iterator[Any]:
    if not layer.collection.hide_render:
        if not layer.exclude:
            yield layer
        for child in layer.children:
            yield from _rendered_layers(child)
