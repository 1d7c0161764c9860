"""Drivers whose Python does not run. Blender gives 0 for them, and says so only in its window."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy

from .. import current

_MOST_NAMED = 8


class Driver(NamedTuple):
    """A driver whose expression is more than Blender can evaluate without Python."""

    collection: str  # of bpy.data
    block: Any
    in_node_tree: bool  # whether it is in the block's own tree of nodes, as a material's may be
    curve: Any

    def __str__(self) -> str:
        index = f"[{self.curve.array_index}]" * bool(self.curve.array_index)
        return f"{self.block.name}: {self.curve.data_path}{index}"


def python_drivers() -> list[Driver]:
    """Those that are switched on, in data that is in use."""
    return [
        Driver(collection, block, owner is not block, curve)
        for collection, block, owner in _animated()
        for curve in owner.animation_data.drivers
        if not curve.mute and curve.driver.type == "SCRIPTED"
        if curve.driver.expression.strip() and not curve.driver.is_simple_expression
    ]


def hold_saved_values(trusted: bool) -> list[Driver]:
    """In a file just opened, make each driver that cannot run a constant. Gives those drivers."""
    drivers = python_drivers()
    failing = [each for each in drivers if not each.curve.driver.is_valid]
    if not trusted:
        failing += _refused([each for each in drivers if each.curve.driver.is_valid])
    held = []
    for driver, value in list(_saved_values(failing)):
        _make_constant(driver.curve, value)
        held.append(driver)
    if held:
        current.context().view_layer.update()
    return held


def held_warnings(held: Sequence[Driver], cause: str) -> list[str]:
    """One warning that names them, or none."""
    return [f"these drivers hold their saved values, since {cause}: {_listed(held)}"] * bool(held)


def failure_warnings() -> list[str]:
    """Of drivers that have failed, as all that need Python do while auto-run is off."""
    failed = [each for each in python_drivers() if not each.curve.driver.is_valid]
    mend = "Mend them, or reopen the file and allow its scripts"
    warning = f"these drivers give 0, since their Python does not run: {_listed(failed)}. {mend}"
    return [warning] * bool(failed)


def _listed(drivers: Sequence[Driver]) -> str:
    more = len(drivers) - _MOST_NAMED
    return "; ".join(map(str, drivers[:_MOST_NAMED])) + f"; and {more} more" * (more > 0)


def _animated() -> Iterator[tuple[str, Any, Any]]:
    data = current.context().blend_data
    for each in data.bl_rna.properties:
        if each.type != "COLLECTION" or each.fixed_type.identifier == "ID":
            continue
        for block in getattr(data, each.identifier):
            tree = getattr(block, "node_tree", None)
            for owner in (block, tree) if block.users else ():
                if getattr(owner, "animation_data", None):
                    yield each.identifier, block, owner


def _refused(drivers: Sequence[Driver]) -> list[Driver]:
    """Those that Blender will refuse once their hidden object is evaluated.

    It runs harmless arithmetic without trust, and tells which only by trying. So it tries copies.
    """
    if not drivers:
        return []
    context = current.context()
    probe: Any = bpy.data.objects.new("Shadeloom's drivers", None)
    try:
        context.scene.collection.objects.link(probe)
        curves, copies = probe.animation_data_create().drivers, []
        for number, driver in enumerate(drivers):
            probe[f"value{number}"] = 0.0
            copy = curves.from_existing(src_driver=driver.curve)
            copy.data_path, copy.array_index = f'["value{number}"]', 0
            copies.append(copy)
        context.view_layer.update()
        pairs = zip(drivers, copies, strict=True)
        return [driver for driver, copy in pairs if not copy.driver.is_valid]
    finally:
        bpy.data.objects.remove(probe)
        context.view_layer.update()


def _saved_values(drivers: Sequence[Driver]) -> Iterator[tuple[Driver, float]]:
    """Opening a file evaluates it before any handler runs, so its values are read once more."""
    by_file: dict[str, list[Driver]] = {}
    for driver in drivers:
        library = driver.block.library
        path = bpy.path.abspath(library.filepath) if library else bpy.data.filepath
        by_file.setdefault(path, []).append(driver)
    data: Any = bpy.data
    for path, own in by_file.items():
        with data.temp_data(filepath=f"{path}.saved") as saved:  # No file can link from itself.
            with saved.libraries.load(path, link=True) as (_, wanted):
                for collection, name in {_linkable(driver) for driver in own}:
                    getattr(wanted, collection, []).append(name)
            for driver in own:
                if (value := _saved_value(saved, path, driver)) is not None:
                    yield driver, value


def _linkable(driver: Driver) -> tuple[str, str]:
    """Shape keys come only with their mesh, curve or lattice."""
    if driver.collection != "shape_keys":
        return driver.collection, driver.block.name
    user = driver.block.user
    return {"MESH": "meshes", "LATTICE": "lattices"}.get(user.id_type, "curves"), user.name


def _saved_value(saved: Any, path: str, driver: Driver) -> float | None:
    """None if the driver's property is gone."""
    blocks = (each for each in getattr(saved, driver.collection) if each.name == driver.block.name)
    # The file's own libraries may have a block of the same name.
    block = max(blocks, key=lambda each: each.library.filepath == path, default=None)
    if block is None:
        return None
    owner, curve = block.node_tree if driver.in_node_tree else block, driver.curve
    try:
        value = owner.path_resolve(curve.data_path)
        if isinstance(value, str):  # a menu, which is driven by the number of its item
            holder = owner.path_resolve(curve.data_path, False).data
            menu = holder.bl_rna.properties[curve.data_path.rpartition(".")[2]]
            return float(menu.enum_items[value].value)
        return float(value if isinstance(value, int | float) else value[curve.array_index])
    except (ValueError, LookupError, TypeError):
        return None


def _make_constant(curve: Any, value: float) -> None:
    """A muted driver would let a keyframe of the same property take over."""
    curve.keyframe_points.clear()
    for items in (curve.modifiers, curve.driver.variables):
        while len(items):
            items.remove(items[0])
    curve.driver.expression = repr(value)
    curve.driver.is_valid = True
