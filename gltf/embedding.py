"""Adding data to the JSON of a file whose binary part is already written."""

from __future__ import annotations

import base64

from .schema import Json


def _add(root: Json, collection: str, item: Json) -> int:
    root.setdefault(collection, []).append(item)
    return len(root[collection]) - 1


def _uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def embed_view(root: Json, data: bytes) -> int:
    """The number of a new buffer view."""
    buffer = {"byteLength": len(data), "uri": _uri("application/octet-stream", data)}
    view = {"buffer": _add(root, "buffers", buffer), "byteLength": len(data)}
    return _add(root, "bufferViews", view)


def embed_texture(root: Json, png: bytes, sampler: Json) -> int:
    """The number of a new texture."""
    image = _add(root, "images", {"uri": _uri("image/png", png)})
    return _add(root, "textures", {"source": image, "sampler": _add(root, "samplers", sampler)})
