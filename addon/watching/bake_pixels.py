"""Keeps the pixels of a bake's images in step with undo, which restores only their files."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy

from ..names import MAP_MARK
from ..stored import switch

TOKEN = "shadeloom_bake"  # a custom property of each image, which each bake sets anew
_tokens_in_memory: dict[int, str] = {}  # by session_uid, the bake whose pixels an image has loaded
_strokes: dict[tuple[int, str], bytes] = {}  # by that and a token: a file with unsaved painting


def images_of(obj: Any) -> list[Any]:
    """The images of the object's bake."""
    nodes = (node for bake in switch.bakes_of(obj).values() for node in bake.node_tree.nodes)
    found = dict.fromkeys(getattr(node, "image", None) for node in nodes)
    return [image for image in found if image and MAP_MARK in image]


def mark_images(obj: Any, token: str) -> None:
    """Note which bake the object's images have just been given."""
    for image in images_of(obj):
        image[TOKEN] = _tokens_in_memory[image.session_uid] = token


def keep_strokes(objects: Iterable[Any]) -> None:
    """Before a bake. No undo step holds unsaved painting, so undoing the bake would lose it."""
    for image in {image for obj in objects for image in images_of(obj)}:
        if image.is_dirty and image.packed_file and image.source == "FILE":
            image.pack()
            _strokes[image.session_uid, image.get(TOKEN)] = image.packed_file.data


def drop_undone_pixels() -> None:
    """Undo brings back an image's packed file, but keeps the pixels that it had loaded."""
    for image in bpy.data.images:
        token = image.get(TOKEN)
        if (png := _strokes.get((image.session_uid, token))) and not image.is_dirty:
            image.pack(data=png, data_len=len(png))
        if _tokens_in_memory.get(image.session_uid, token) != token and not image.is_dirty:
            _tokens_in_memory[image.session_uid] = token
            image.buffers_free()
            image.update_tag()


def forget() -> None:
    """Another file has been opened."""
    _tokens_in_memory.clear()
    _strokes.clear()
