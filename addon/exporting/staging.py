"""Dressing the scene for Blender's glTF exporter, through a journal that undresses it again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy

from ...bake.result import BakeResult
from .. import current
from ..baking.backs import add_backs
from ..baking.read import find_objects, show_originals
from ..journal import Journal
from ..scene import evaluate
from ..scene.material_keys import hold_keyed
from ..scene.procedural import color_attributes
from ..scene.visibility import hidden_members, is_unseen, seen_surfaces
from ..stored import images
from .dresser import Dresser
from .export_meshes import export_pieces
from .facets import split_bent_faces
from .install import add_spares, install
from .material_fixes import prepare_materials
from .options import ExporterOptions
from .scattering import read_scattered
from .shape_keys import needs_rewriting
from .skins import needs_checking
from .staged import Staged
from .variant_meshes import join_variants


def stage(
    result: BakeResult,
    exported: Sequence[Any],
    journal: Journal,
    *,
    proxies: bool = False,
    without: Sequence[Any] = (),
    options: ExporterOptions = ExporterOptions(),
) -> Staged:
    """Give the exported objects the meshes that a render shows, and their baked materials.

    The exporter must then not apply modifiers. With `proxies`, the materials only hold a place.
    `without` lose their faces, as do the hidden objects of instanced collections.
    """
    found, contents = find_objects(result.plan.scene), result.plan.scene.contents
    shown = [obj for obj in seen_surfaces(exported) if obj not in without]
    show_originals([*found, *shown], journal)
    add_backs(result.plan.scene.backs, journal)
    keyed = hold_keyed(journal)
    members = {x for obj in exported for x in evaluate.instanced_by(obj)}
    omitted = frozenset(current.context().scene.objects).difference(exported, members)
    options = options._replace(omitted=omitted)
    emitters = [obj for obj in shown if any(evaluate.scattered_by(obj))]
    sources = set(shown).intersection(x for obj in emitters for x in evaluate.scattered_by(obj))
    unseen = filter(is_unseen, [*exported, *evaluate.with_instanced(exported)])
    hidden = {*without, *hidden_members(exported), *unseen}
    left_out = hidden - sources
    targets = {obj: each for obj, each in found.items() if obj not in left_out}
    special = {*sources, *emitters}
    others = [
        obj
        for obj in shown
        if obj not in targets and obj not in left_out
        if obj in special or contents.changes(obj) or _needs_evaluating(obj, options)
    ]
    objects, dresser = [*targets, *others], Dresser(result, journal, proxies, keyed)
    with Journal() as scratch:
        evaluate.use_render_settings(objects, scratch)
        copies = read_scattered(emitters, sources)
        for obj in () if options.applies_modifiers else others:
            _leave_unmodified(obj, obj.session_uid in contents.stand_ins, scratch)
        pieces = export_pieces(objects, targets, result, dresser.staged, options, journal)
    for obj in objects:
        for number, piece in enumerate(pieces[obj]):
            name = f"{obj.name} {piece.stand_in.label}" if piece.stand_in else obj.data.name
            dresser.dress(piece, targets.get(obj, {}).get(number), name)
        join_variants(obj, pieces[obj], dresser.staged, dresser.sources, result.warnings, journal)
    install(pieces, copies, hidden, journal, dresser.staged if proxies else None)
    add_spares(dresser.spares, exported, journal)
    dresser.staged.is_y_up = options.is_y_up
    for image in bpy.data.images:
        if image.source == "TILED" and image.packed_files and image.users:
            images.lend_tiles(image, journal)
    current.context().view_layer.update()
    dresser.staged.tinted |= {each.name for each in bpy.data.materials if color_attributes(each)}
    split_bent_faces(shown, dresser.staged, journal)
    result.warnings += prepare_materials(shown, dresser.staged, dresser.sources, keyed)
    return dresser.staged


def _leave_unmodified(obj: Any, has_hair: bool, journal: Journal) -> None:
    """Geometry nodes that make hair stay on, or the mesh that they replace would show beside it."""
    for modifier in obj.modifiers:
        if modifier.type != "ARMATURE" and not (has_hair and modifier.type == "NODES"):
            journal.set(modifier, "show_viewport", False)


def _needs_evaluating(obj: Any, options: ExporterOptions) -> bool:
    if obj.type != "MESH":
        return options.applies_modifiers or obj.type == "META"
    if needs_rewriting(obj) or needs_checking(obj, options):
        return True
    return options.applies_modifiers and any(
        each.type != "ARMATURE" or not options.has_skins for each in evaluate.render_modifiers(obj)
    )
