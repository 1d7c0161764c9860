"""Changes to a material's lists of layers and masks."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ...edsl.errors import ShadeloomError
from ...naming import distinct_names
from ..journal import is_editable
from ..scene import fcurves
from ..scripting import assigned, controls
from . import painting, stored
from .properties import STACK_VERSION

_NOT_COPIED = {"rna_type", "preset", "preset_in_grid", "masks", "controls", "kind", "view"}
_NOT_COPIED |= {"kernel", "uses_kernel"}


def require_editable(material: Any) -> None:
    if not is_editable(material):
        raise ShadeloomError(f"{material.name} is linked from another file: make it local")
    stored.require_known(material)


def new_layer(material: Any, name: str) -> Any:
    """A fill above the active layer, which becomes the active one."""
    stack, below = material.shadeloom, stored.active(material)
    stack.layers_version = STACK_VERSION
    index = stack.layers.values().index(below) + 1 if below else 0
    name = distinct_names([*stack.layers.keys(), name])[-1]
    stack.layers.add().name = name
    move(stack, "layers", len(stack.layers) - 1, index)
    return stack.layers[index]


def move(owner: Any, items: str, index: int, to: int) -> None:
    """One of a material's "layers" or a layer's "masks", with its keyframes. It becomes active."""
    order = list(range(len(getattr(owner, items))))
    order.insert(to := min(max(to, 0), len(order) - 1), order.pop(index))
    getattr(owner, items).move(index, to)
    _renumber(owner, items, to, lambda old: order.index(old) if old in order else old)


def remove(owner: Any, items: str, index: int) -> None:
    """Likewise. The one before it becomes active."""
    getattr(owner, items).remove(index)
    _renumber(
        owner, items, max(index - 1, 0), lambda old: None if old == index else old - (old > index)
    )


def _renumber(owner: Any, items: str, active: int, new_index: Callable[[int], int | None]) -> None:
    """Keyframes and drivers find an item by its index."""
    setattr(owner, "active_layer" if items == "layers" else "active_mask", active)
    if items == "masks" and owner.viewed_mask >= 0:
        viewed = new_index(owner.viewed_mask)
        owner.viewed_mask = -1 if viewed is None else viewed
    owner.id_data.update_tag()
    if (animation := owner.id_data.animation_data) is None:
        return
    path = re.compile(rf"({re.escape(owner.path_from_id(items))}\[)(\d+)(\].*)")

    def moved(curve: Any) -> bool:
        found = path.fullmatch(curve.data_path)
        return bool(found and new_index(int(found[2])) != int(found[2]))

    action = animation.action
    if (
        action
        and action.users > 1 + action.use_fake_user
        and any(map(moved, fcurves.curves(animation)))
    ):
        animation.action = action.copy()  # The other materials' layers stay where they are.
    for curve in list(filter(moved, [*fcurves.curves(animation), *animation.drivers])):
        start, old, end = path.fullmatch(curve.data_path).groups()  # type: ignore[union-attr]
        if (new := new_index(int(old))) is None:
            _remove_curve(animation, curve)
        else:
            curve.data_path = f"{start}{new}{end}"


def _remove_curve(animation: Any, curve: Any) -> None:
    lists = [animation.drivers, *fcurves.curve_lists(animation)]
    next(each for each in lists if curve in list(each)).remove(curve)


def duplicate(material: Any, index: int) -> None:
    """Above its original, with painting and a decal's empty of its own."""
    stack = material.shadeloom
    stack.active_layer = index
    copy = new_layer(material, stack.layers[index].name)
    name = copy.name
    _copy_layer(stack.layers[index], copy)
    copy.name = name
    for part in (copy, *copy.masks):
        if part.kind == "PAINT" and part.image:
            part.image = painting.copy_of(part.image)
    if copy.kind == "IMAGE" and (empty := copy.object) and empty.type == "EMPTY":
        copy.object = empty.copy()
        for collection in filter(is_editable, empty.users_collection):
            collection.objects.link(copy.object)


def copy_look(material: Any, target: Any) -> None:
    """Give a new material the source and the layers of another. It allows nothing."""
    controls.copy(material.shadeloom, target.shadeloom)
    if stored.has_layers(material):
        for layer in material.shadeloom.layers:
            _copy_layer(layer, new_layer(target, layer.name))
        is_on_nodes = not assigned.source_of(material)
        target.shadeloom.base_nodes = stored.nodes_of(material) if is_on_nodes else None
        target.shadeloom.active_layer = material.shadeloom.active_layer


def _copy_layer(layer: Any, target: Any) -> None:
    _copy_settings(layer, target)
    for mask in layer.masks:
        _copy_settings(mask, copy := target.masks.add())
        copy.kind = mask.kind
    for control in layer.controls:
        _copy_settings(control, copy := target.controls.add())
        copy.kind = control.kind
        if controls.VALUE in control:
            copy[controls.VALUE] = control[controls.VALUE]
            own_ui = control.id_properties_ui(controls.VALUE)
            copy.id_properties_ui(controls.VALUE).update_from(own_ui)
    target.kind = layer.kind  # last, as it loads what is then chosen


def _copy_settings(part: Any, target: Any) -> None:
    for name in stored.settings_of(part):
        if name not in _NOT_COPIED and part.is_property_set(name):
            setattr(target, name, getattr(part, name))
    controls.copy_kernel(part, target)


def toggle_view(material: Any, layer: Any, view: str, mask: int = -1) -> None:
    """Show a layer solo or its mask alone, or the whole stack again if it was so."""
    was_on = (layer.view, layer.viewed_mask) == (view, mask)
    for each in material.shadeloom.layers:
        each.view, each.viewed_mask = "", -1
    if not was_on:
        layer.view, layer.viewed_mask = view, mask
    material.update_tag()
