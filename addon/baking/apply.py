"""The last step of a bake: put a result into the scene. Main thread only; all or nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy

from ...bake.result import BakeResult
from ...edsl.errors import ShadeloomError
from ..journal import Journal, is_editable, remove
from ..names import BAKE_UV
from ..stored import links, painted, stand_in, switch, wiring
from ..stored.materials import Materials, SlotRequest
from ..stored.switch import Place
from .dressing import Dressing, wishes_of
from .read import find_objects
from .request import BakeRequest


def require_local(objects: list[Any]) -> None:
    """Refuse objects on which a bake would be lost when the file is saved."""
    for obj in objects:
        if not is_editable(obj):
            raise ShadeloomError(
                f"{obj.name} is linked from another file and cannot keep a bake:"
                " make it local, or use Export glTF"
            )


def apply(result: BakeResult, request: BakeRequest, has_same_layout: bool = False) -> None:
    """Give each object its baked materials. With `has_same_layout`, it has their UVs already."""
    targets = find_objects(result.plan.scene)
    require_local(list(targets))
    earlier = {obj: switch.bakes_of(obj) for obj in targets}
    olds = list(dict.fromkeys(old for each in earlier.values() for old in each.values()))
    _check_strokes(result, olds, request)
    leftovers = _blocks(olds, list(targets))
    wishes = wishes_of(result, targets, {} if request.discards_edits else earlier, BAKE_UV)
    kept = {obj: _other_slots(earlier[obj], wishes[obj], request.slot) for obj in targets}
    free = (
        set(olds) - _of_others(targets) - {old for each in kept.values() for old in each.values()}
    )
    with Journal() as journal:
        made = Materials(
            [wish for each in wishes.values() for wish in each.values()], free, journal
        )
        dressing = None
        if not (has_same_layout and made.are_all_reused):
            worn = {
                obj: kept[obj] | {at: w.material for at, w in wishes[obj].items()} for obj in kept
            }
            dressing = Dressing(result, BAKE_UV, journal)
            dressing.dress(targets, worn)
        journal.pop_all()
    made.finish()
    for wish in made.chosen:
        links.link(
            wish.material,
            wish.source,
            request.recipe._replace(
                high_poly=wish.high_poly,
                reach=request.reach if wish.high_poly else 0.0,
                cage=request.cage if wish.high_poly else (),
            ),
        )
        link = wish.material.shadeloom.bake
        link.size, link.is_size_chosen = wish.baked.planned.size, request.is_size_chosen
    if dressing:
        dressing.record()
    _remove_unused(leftovers, spares_edits=not request.discards_edits, wishes=wishes)
    for obj, group in dressing.stand_ins.items() if dressing else ():
        stand_in.name_after(obj, group)  # now that the last bake's names are free


def _check_strokes(result: BakeResult, olds: list[Any], request: BakeRequest) -> None:
    known = result.plan.scene.strokes_read
    for image in {image for old in olds for image in painted.baked_images(old).values()}:
        if not request.discards_edits and painted.fresh_strokes(image) not in (b"", *known):
            raise ShadeloomError(f"{image.name} was painted on during the bake: bake again")


def _other_slots(
    earlier: Mapping[Place, Any], wishes: Mapping[Place, SlotRequest], only: int | None
) -> dict[Place, Any]:
    return {at: old for at, old in earlier.items() if only is not None and at not in wishes}


def _of_others(targets: Mapping[Any, Any]) -> set[Any]:
    """The bakes that must be left alone, such as the ones that a duplicate took along."""
    others = (obj for obj in bpy.data.objects if obj not in targets)
    return {material for obj in others for material in switch.bakes_of(obj).values()}


def _blocks(olds: list[Any], objects: list[Any]) -> list[Any]:
    """The datablocks of the last bake, each before those that it uses."""
    groups = (record.stand_in for record in map(switch.record_of, objects) if record)
    found = [block for group in groups if group for block in stand_in.blocks_of(group)]
    images = (image for old in olds for image in painted.baked_images(old).values())
    return list(dict.fromkeys([*found, *olds, *images]))


def _remove_unused(
    blocks: list[Any], spares_edits: bool, wishes: Mapping[Any, Mapping[Place, SlotRequest]]
) -> None:
    continued = {wish.earlier for each in wishes.values() for wish in each.values()}
    for block in blocks:
        if block.users or not is_editable(block):
            continue
        is_dropped = spares_edits and block.id_type == "MATERIAL" and block not in continued
        if is_dropped and (wiring.is_personal(block) or painted.may_be_painted(block)):
            block.use_fake_user = True
        else:
            remove(block)
