"""Storing each vertex once, in an order that compresses well and suits a GPU's cache."""

from __future__ import annotations

import numpy as np

from ...geometry.topology import weld
from ..accessors import add_indices, add_selection, padded_bytes, read_stored
from ..document import Document
from .primitives import all_primitives, is_blended, triangles_of


def reorder(document: Document) -> None:
    """Blended triangles keep their order, which decides what is seen through what."""
    import meshopt

    for primitive in all_primitives(document):
        if not len(triangles := triangles_of(document, primitive)):
            continue
        tables = (primitive["attributes"], *primitive.get("targets", ()))
        columns = [read_stored(document, index) for table in tables for index in table.values()]
        first = weld(*(padded_bytes(rows).view(np.uint32) for rows in columns))
        corners, places, count = meshopt.reorder_mesh(
            first[triangles].astype(np.uint32), not is_blended(document, primitive), optsize=True
        )
        order = np.argsort(places)[:count]
        for table in tables:
            table |= {name: add_selection(document, old, order) for name, old in table.items()}
        primitive["indices"] = add_indices(document, corners)
