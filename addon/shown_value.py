"""The picture of a value that the sidebar shows. It is no part of the file."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ..preview.named_values import ValuePicture


class Shown(NamedTuple):
    material: int  # its session_uid
    picture: ValuePicture
    facts: list[str]
    icon: int


last: Shown | None = None
_previews: Any = None


def show(material: int, picture: ValuePicture) -> Shown:
    global last, _previews
    import bpy.utils.previews

    forget()
    _previews = bpy.utils.previews.new()
    preview, pixels = _previews.new("value"), picture.pixels()
    preview.image_size = pixels.shape[1::-1]
    preview.image_pixels.foreach_set(pixels.view("<i4").ravel())
    last = Shown(material, picture, picture.facts(), preview.icon_id)
    return last


def forget() -> None:
    global last, _previews
    if _previews is not None:
        import bpy.utils.previews

        bpy.utils.previews.remove(_previews)
    last = _previews = None
