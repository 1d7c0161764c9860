"""The transforms in their order, as a profile and a budget ask for them."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...bake.job import Progress, share_of
from ...edsl.errors import ShadeloomError
from ...naming import counted, listed
from ..document import Document, remove_extension
from ..finish import merge_equal_accessors
from ..prune import declare_extensions, prune, prune_all
from ..save import saved_size
from ..schema import is_understood
from .budget import Search
from .checks import check_for_shipping
from .compressing import compress
from .engines import fit_engine
from .image_uses import all_over, image_of, image_uses
from .images import LIGHTMAP, name_of, open_pictures, store_images, usual_encodings
from .instancing import instance, share_equal_meshes
from .merging import merge_static
from .options import Shipping, size_text
from .pictures import Encoded, Picture
from .pointers import following
from .primitives import all_primitives
from .quantizing import quantize
from .reordering import reorder
from .sizes import what_is_large
from .static_nodes import is_named, pinned_nodes
from .unused import drop_unused, fill_uv_gaps, lower_uv_sets

_PLAINLY_SEEN = 1e-3  # an error of 30 dB


@dataclass
class Shipped:
    document: Document
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def ship(
    document: Document,
    options: Shipping,
    path: Path,
    weights: Mapping[str, float] | None = None,
    progress: Progress | None = None,
) -> Shipped:
    """A changed copy, to be saved at `path`. `weights` say how much nodes matter, by name."""
    if options == Shipping():
        return Shipped(document)
    check_for_shipping(document)
    shipped = Shipped(document := document.copy())
    document.note_references()
    if options.profile:
        lower_uv_sets(document)
    if options.profile not in (None, "web"):
        fit_engine(document, str(options.profile), shipped.notes, shipped.warnings)
    with following(document.root) as animated:
        # Before any merging, which makes one object of the ground and all that stands on it.
        pictures = open_pictures(document, image_uses(document, weights or {}, animated), options)
        images = {id(document.root["images"][k]): each for k, each in pictures.items()}
        if options.profile == "web":
            share_of(progress, 0, 1)(0.0, "Compressing meshes")
            _for_web(shipped, options, pictures, animated)
    # The lists have been renumbered.
    pictures = {k: images[id(x)] for k, x in enumerate(document.all("images")) if id(x) in images}
    if "light" in document.mesh_maps:
        pictures |= open_pictures(document, {LIGHTMAP: all_over()}, options)
    usual = usual_encodings(list(pictures.values()), options, share_of(progress, 0.1, 0.3))
    shipped.document = _with_images(document, pictures, usual, options)
    if options.budget and saved_size(shipped.document, path) > options.budget:
        _meet_budget(
            shipped, document, pictures, usual, options, path, share_of(progress, 0.4, 0.6)
        )
    return shipped


def _for_web(
    shipped: Shipped,
    options: Shipping,
    pictures: Mapping[int, Picture],
    animated: Mapping[int, list[str]],
) -> None:
    document = shipped.document
    for primitive in all_primitives(document):  # Its plain data is there too.
        remove_extension(primitive, "KHR_draco_mesh_compression")
    declare_extensions(document.root)
    if unknown := [x for x in document.root.get("extensionsUsed", ()) if not is_understood(x)]:
        shipped.warnings.append(
            f"The meshes are not compressed, "
            f"since {listed(unknown)} may depend on how they are stored"
        )
        return
    if lightmaps := drop_unused(document):
        shipped.notes.append(
            f"No material reads the second UV set of {counted(lightmaps, 'primitive')}, "
            "which stays for lightmaps"
        )
    _join_nodes(shipped, options, animated)
    reorder(document)
    sources = {k: image_of(texture) for k, texture in enumerate(document.all("textures"))}
    sides = {
        k: max(pictures[x].source.size)
        for k, x in sources.items()
        if x is not None and x in pictures
    }
    filtered = quantize(document, sides)
    fill_uv_gaps(document)
    merge_equal_accessors(document)
    prune_all(document)
    compress(document, filtered)
    prune_all(document)


def _join_nodes(shipped: Shipped, options: Shipping, animated: Collection[int]) -> None:
    document = shipped.document
    shipped.warnings += [
        f"No object is named {pattern!r}, so none was kept apart for it"
        for pattern in options.keep
        if not any(is_named(document, node, [pattern]) for node in document.all("nodes"))
    ]
    merge_equal_accessors(document)
    share_equal_meshes(document, pinned_nodes(document, options.keep, animated))
    instanced = instance(document, pinned_nodes(document, options.keep, animated))
    merged = merge_static(document, pinned_nodes(document, options.keep, animated))
    counts = ((instanced, "drawn as instances"), (merged, "merged"))
    if changes := [f"{counted(count, 'object')} {how}" for count, how in counts if count]:
        shipped.notes.append(
            f"Static objects lost their names, with {', and '.join(changes)}. "
            "To look one up by name, keep it apart"
        )


def _with_images(
    document: Document, pictures: Mapping[int, Picture], chosen: list[Encoded], options: Shipping
) -> Document:
    document = document.copy()
    document.note_references()
    with following(document.root):
        store_images(document, {k: x.data for k, x in zip(pictures, chosen, strict=True)}, options)
        prune(document)
    return document


def _meet_budget(
    shipped: Shipped,
    document: Document,
    pictures: Mapping[int, Picture],
    usual: list[Encoded],
    options: Shipping,
    path: Path,
    progress: Progress,
) -> None:
    assert options.budget
    search = Search(list(pictures.values()), usual, progress)
    least = _with_images(document, pictures, search.least(), options)
    if (size := saved_size(least, path)) > options.budget:
        raise ShadeloomError(what_is_large(least, size, options))
    room, excess = options.budget - size + sum(len(each.data) for each in search.least()), 1
    while excess > 0:  # Larger numbers make the JSON a little longer.
        chosen = search.within(room)
        shipped.document = _with_images(document, pictures, chosen, options)
        excess = saved_size(shipped.document, path) - options.budget
        room = sum(len(each.data) for each in chosen) - excess
    changes = [
        f"{name_of(document, index)} to {_described(new)}"
        for index, old, new in zip(pictures, usual, chosen, strict=True)
        if new is not old
    ]
    shipped.notes.append(f"The budget of {size_text(options.budget)} took {listed(changes)}")
    if (error := search.error(chosen)) > max(_PLAINLY_SEEN, 2 * search.error(usual)):
        shipped.warnings.append(
            f"The budget leaves {size_text(room)} for images, so they visibly lose detail "
            f"({-10 * math.log10(error):.0f} dB): raise it"
        )


def _described(encoded: Encoded) -> str:
    quality = f" at quality {encoded.quality}" if encoded.quality < 100 else ""
    return f"{encoded.size[0]}x{encoded.size[1]}{quality}"
