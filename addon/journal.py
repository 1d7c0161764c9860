"""Changes to Blender data that can be taken back, last first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self, TypeVar

import bpy

from . import current

Block = TypeVar("Block", bound=bpy.types.ID)

_SET_ASIDE = " (set aside)"
_NUMEROUS = ("MESH", "MATERIAL")
_COLLECTIONS = {
    "MESH": "meshes",
    "OBJECT": "objects",
    "MATERIAL": "materials",
    "IMAGE": "images",
    "NODETREE": "node_groups",
    "SCENE": "scenes",
    "CURVE": "curves",
    "POINTCLOUD": "pointclouds",
    "ACTION": "actions",
}


class Journal(ExitStack):
    """Leaving the `with` block undoes everything recorded, unless `pop_all` kept it."""

    _batch: list[Any] | None = None  # the datablocks that the latest entry removes, if any

    def callback(self, undo: Any, /, *arguments: Any, **named: Any) -> Any:
        self._batch = None
        return super().callback(undo, *arguments, **named)

    def pop_all(self) -> Self:
        self._batch = None
        return super().pop_all()

    def set(self, owner: Any, name: str, value: Any) -> None:
        """Assign a property. An equal value is not assigned, as that would re-evaluate things."""
        old = getattr(owner, name)
        if old != value:
            setattr(owner, name, value)
            self.callback(setattr, owner, name, old)

    def keep(self, owner: Any, *names: str) -> None:
        """Put back these properties, if something else changes them."""
        for name in names:
            self.callback(_put_back, owner, name, _copy(getattr(owner, name)))

    def own(self, block: Block) -> Block:
        """Remove this new datablock when undoing."""
        if block.id_type not in _NUMEROUS:
            self.callback(remove, block)
        elif self._batch:
            self._batch.append(block)
        else:
            self.callback(_remove_together, batch := [block])
            self._batch = batch
        return block

    def link(self, obj: bpy.types.Object, collection: bpy.types.Collection) -> None:
        """Put an object in a collection."""
        collection.objects.link(obj)
        self.callback(collection.objects.unlink, obj)

    def take_name(self, block: bpy.types.ID, holder: bpy.types.ID) -> None:
        """Give a temporary datablock the name of the one that it stands for."""
        name = holder.name.removesuffix(_SET_ASIDE)
        if is_editable(holder) and name == holder.name:
            self.set(holder, "name", name[:40] + _SET_ASIDE)
        self.set(block, "name", name)


def _copy(value: Any) -> Any:
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value


def _put_back(owner: Any, name: str, value: Any) -> None:
    if _copy(getattr(owner, name)) != value:
        setattr(owner, name, value)


def remove(block: bpy.types.ID) -> None:
    """Delete a datablock of one of the kinds that the add-on makes."""
    getattr(bpy.data, _COLLECTIONS[block.id_type]).remove(block)


def _remove_together(blocks: list[Any]) -> None:
    """Blender searches the whole file for the users of what it removes, once for each call."""
    bpy.data.batch_remove(blocks)
    blocks.clear()


def copy_of(material: Any) -> Any:
    """Blender 4.2 counts the copy's nodes twice among the users of their images and groups."""
    nodes = material.node_tree.nodes if material.node_tree else ()
    held = (getattr(node, name, None) for node in nodes for name in ("image", "node_tree"))
    expected = {each: each.users + uses for each, uses in Counter(filter(None, held)).items()}
    copy = material.copy()
    for block, users in expected.items():
        if block.users > users:
            _set_users(block, users)
    return copy


def _set_users(block: Any, users: int) -> None:
    """A script can only clear the count. The same fault, in a scratch material, raises it again."""
    is_kept, is_image = block.use_fake_user, block.id_type == "IMAGE"
    scratch: Any = bpy.data.materials.new("Shadeloom scratch")
    scratch.use_nodes = True
    block.user_clear()
    block.use_fake_user = is_kept
    for _ in range(users - block.users):
        node = scratch.node_tree.nodes.new("ShaderNodeTexImage" if is_image else "ShaderNodeGroup")
        setattr(node, "image" if is_image else "node_tree", block)
    remove(scratch.copy())
    remove(scratch)


def is_editable(block: bpy.types.ID) -> bool:
    """Whether a change to this datablock would be saved with the file."""
    return block.library is None and block.override_library is None


@contextmanager
def object_mode() -> Iterator[None]:
    """Leave edit, sculpt or paint mode for a while, so that meshes hold what the user sees."""
    active: Any = current.context().view_layer.objects.active
    mode: Any = active.mode if active else "OBJECT"
    if mode == "OBJECT":
        yield
        return
    edited = [obj for obj in current.context().view_layer.objects if obj.mode == mode]
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        # Entering a mode takes in the selected objects, which need not be those that were in it.
        with Journal() as journal:
            for obj in current.context().view_layer.objects:
                if obj.select_get() != (obj in edited):
                    journal.callback(obj.select_set, obj.select_get())
                    obj.select_set(obj in edited)
            bpy.ops.object.mode_set(mode=mode)


@contextmanager
def alone(obj: bpy.types.Object) -> Iterator[Any]:
    """A scratch scene in which operators see this object only. The user's selection stays."""
    with Journal() as journal:
        scene = journal.own(bpy.data.scenes.new("Shadeloom scratch"))
        scene.collection.objects.link(obj)
        layer = scene.view_layers[0]
        layer.update()
        layer.objects.active = obj
        obj.select_set(True, view_layer=layer)
        members = {
            "scene": scene,
            "view_layer": layer,
            "object": obj,
            "active_object": obj,
            "edit_object": obj,
            "selected_objects": [obj],
            "selected_editable_objects": [obj],
        }
        with bpy.context.temp_override(**members):  # type: ignore[arg-type]
            yield scene
