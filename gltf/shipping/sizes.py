"""Telling what makes a file too large for its budget."""

from __future__ import annotations

import json
from collections import Counter

from ...naming import counted
from ..document import Document
from ..save import image_data
from ..schema import Json
from .options import Shipping, size_text

_SHOWN = 4


def what_is_large(document: Document, size: int, options: Shipping) -> str:
    """For a file of `size` bytes, whose images are as small as they can be."""
    sizes, shares = Counter[str](), _shares(document)
    names = {node["mesh"]: node.get("name") for node in document.all("nodes") if "mesh" in node}

    def add(label: str, accessors: list[int | None]) -> None:
        sizes[label] += round(sum(shares.pop(index, 0) for index in accessors if index is not None))

    for number, mesh in enumerate(document.all("meshes")):
        name = names.get(number) or mesh.get("name") or f"mesh {number}"
        for primitive in mesh["primitives"]:
            tables = (primitive["attributes"], *primitive.get("targets", ()))
            add(
                _label(document, name, primitive, len(mesh["primitives"]) > 1),
                [primitive.get("indices"), *(x for table in tables for x in table.values())],
            )
    for number, animation in enumerate(document.all("animations")):
        keys = [x.get(key) for x in animation.get("samplers", ()) for key in ("input", "output")]
        add(f"the animation {animation.get('name', number)}", keys)
    add("the instances and skins", list(shares))
    for number, image in enumerate(document.all("images")):
        sizes[f"the image {image.get('name', number)}"] += len(image_data(document, image))
    sizes.update({f"the {name} map": len(data) for name, data in document.mesh_maps.items()})
    rest = {key: x for key, x in document.root.items() if key not in ("buffers", "images")}
    nodes = counted(len(document.all("nodes")), "node")
    sizes[f"the JSON, with {nodes}"] = len(json.dumps(rest, separators=(",", ":")))
    largest = "; ".join(f"{label}: {size_text(x)}" for label, x in sizes.most_common(_SHOWN) if x)
    mend = "Raise it, or use fewer triangles"
    mend += "" if options.profile else ", or the web profile, which compresses meshes"
    return (
        f"nothing was written: even with the smallest images the file has {size_text(size)}, and "
        f"the budget is {size_text(options.budget or 0)}. {mend}. The largest parts are {largest}"
    )


def _label(document: Document, name: str, primitive: Json, has_others: bool) -> str:
    source = primitive.get("indices", primitive["attributes"].get("POSITION"))
    triangles = 0 if source is None else document.root["accessors"][source]["count"] // 3
    if has_others and "material" in primitive:
        name += f" in {document.root['materials'][primitive['material']].get('name', 'a material')}"
    return f"{name} ({triangles:,} triangles)"


def _shares(document: Document) -> dict[int, float]:
    """Each accessor's part of its view's bytes, which may be compressed."""
    stored = {k: x for k, x in enumerate(document.all("accessors")) if "bufferView" in x}
    counts = Counter[int]()
    for accessor in stored.values():
        counts[accessor["bufferView"]] += accessor["count"]
    return {
        index: len(document.views[x["bufferView"]]) * x["count"] / (counts[x["bufferView"]] or 1)
        for index, x in stored.items()
    }
