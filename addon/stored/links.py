"""The link from a baked material to its source. It is on the material, and goes where that goes."""

from __future__ import annotations

import json
import secrets
from typing import Any, NamedTuple

from ..properties import is_stored


class Recipe(NamedTuple):
    """The arguments of a bake that showed something other than the slot's own material."""

    material: str = ""
    values: str = ""
    high_poly: tuple[str, ...] = ()
    reach: float = 0.0
    is_known: bool = True
    cage: tuple[str, ...] = ()


def link_of(material: Any) -> Any:
    """None for an ordinary material, which a bake also is once its source has been deleted."""
    if material is None or not is_stored(material):
        return None
    link = material.shadeloom.bake
    return link if link.token and (link.source or not link.has_source) else None


def original_of(material: Any) -> Any:
    """What a slot held before it got this material, which may be nothing."""
    link = link_of(material)
    return link.source if link else material


def recipe_of(material: Any) -> Recipe:
    """Of a bake."""
    recipe = Recipe(**json.loads(material.shadeloom.bake.recipe or "{}"))
    return recipe._replace(high_poly=tuple(recipe.high_poly), cage=tuple(recipe.cage))


def link(material: Any, source: Any, recipe: Recipe) -> None:
    """Make a material the bake of a source."""
    stored = material.shadeloom.bake
    stored.token, stored.source, stored.has_source = secrets.token_hex(8), source, bool(source)
    stored.recipe = json.dumps(recipe._asdict())


def unlink(material: Any) -> None:
    """Make a bake an ordinary material."""
    material.shadeloom.property_unset("bake")
